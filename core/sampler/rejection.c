#include "sampler/kinds.h"

struct sampler *rejection_build(const struct sampler_request *request, struct arena *arena,
                                struct error *error)
{
    (void)arena;
    error_set(error, ERROR_INPUT, request->where, "this sampler is not written yet");
    return NULL;
}

struct sampler *importance_build(const struct sampler_request *request, struct arena *arena,
                                 struct error *error)
{
    return rejection_build(request, arena, error);
}

void sampler_probe(const struct sampler *sampler, size_t n, struct sampler_draws draws)
{
    (void)sampler, (void)n, (void)draws;
}

bool sampler_explain_coverage(const struct sampler *sampler, struct error *error)
{
    return error_input(error, sampler->target->where, "this sampler is not written yet");
}
