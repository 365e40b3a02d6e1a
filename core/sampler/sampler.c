#include "sampler/kinds.h"

#include "law/tabled.h"
#include "simd/math.h"

#include <math.h>

static struct sampler *auto_build(const struct sampler_request *request, struct arena *arena,
                                  struct error *error)
{
    const struct law *law = request->target;
    bool drawable =
        law->slots.draw || law->slots.for_drawing || law_can_table(law) || !law->slots.log_density;
    if (!request->proposal && isnan(request->k) && (drawable || request->from_uniforms))
        return quickest_build(request, arena, error);
    return rejection_build(request, arena, error);
}

static const struct {
    const char *name;
    struct sampler *(*build)(const struct sampler_request *request, struct arena *arena,
                             struct error *error);
    bool takes_proposal;
    bool takes_k;
} kinds[SAMPLER_KINDS] = {
    [SAMPLER_AUTO] = {"auto", auto_build, true, true},
    [SAMPLER_DIRECT] = {"direct", direct_build, false, false},
    [SAMPLER_INVERSION] = {"inversion", inversion_build, false, false},
    [SAMPLER_REJECTION] = {"rejection", rejection_build, true, true},
    [SAMPLER_IMPORTANCE] = {"importance", importance_build, true, false},
};

const char *sampler_name(enum sampler_kind kind)
{
    return kinds[kind].name;
}

static bool check_options(const struct sampler_request *request, struct error *error)
{
    const char *unused = request->proposal && !kinds[request->kind].takes_proposal ? "proposal"
                         : !isnan(request->k) && !kinds[request->kind].takes_k     ? "k"
                                                                                   : NULL;
    return !unused || error_input(error, request->where,
                                  "the %s sampler takes no '%s'; remove it, or use 'sampler: "
                                  "rejection'",
                                  sampler_name(request->kind), unused);
}

struct sampler *sampler_build(const struct sampler_request *request, struct arena *arena,
                              struct error *error)
{
    struct sampler *sampler =
        check_options(request, error) ? kinds[request->kind].build(request, arena, error) : NULL;
    if (!sampler)
        error_locate(error, request->where);
    return sampler;
}

struct sampler sampler_blank(const struct sampler_request *request, enum sampler_kind kind,
                             const struct sampler_slots *slots)
{
    return (struct sampler){.slots = slots,
                            .kind = kind,
                            .target = request->target,
                            .arguments = request->target->arguments,
                            .log_k = NAN,
                            .log_normalizer = NAN,
                            .cost = 1};
}

bool sampler_source_draw(struct sampler_source source, struct law_work *work, struct law_tile tile,
                         double *x, struct error *error)
{
    if (source.stream)
        return work->law->slots.draw(work, tile, source.stream, x, error);
    return law_map(work, tile, source.u, x, error);
}

size_t sampler_tries(const struct sampler *sampler)
{
    return sampler->tries;
}

struct sampler_work *sampler_start(const struct sampler *sampler, size_t capacity,
                                   struct arena *arena, struct error *error)
{
    struct sampler_work *work = sampler->slots->start(sampler, capacity, arena, error);
    if (work) {
        work->sampler = sampler;
        sampler_begin_chunk(work);
    }
    return work;
}

void sampler_begin_chunk(struct sampler_work *work)
{
    work->tally = (struct sampler_tally){0};
    work->larger_log_k = NAN;
    if (work->sampler->slots->begin_chunk)
        work->sampler->slots->begin_chunk(work);
}

bool sampler_draw(struct sampler_work *work, struct law_tile tile, struct rng_stream *stream,
                  struct sampler_draws draws, struct error *error)
{
    return work->sampler->slots->draw(work, tile, (struct sampler_source){.stream = stream}, draws,
                                      error);
}

bool sampler_map(struct sampler_work *work, struct law_tile tile, const double *u,
                 struct sampler_draws draws, struct error *error)
{
    return work->sampler->slots->draw(work, tile, (struct sampler_source){.u = u}, draws, error);
}

void sampler_raise_k(struct sampler *sampler, double log_k)
{
    sampler->log_k = log_k;
    sampler->k = math_exp(log_k);
}

struct sampler_report sampler_report(const struct sampler *sampler, struct sampler_tally tally)
{
    struct sampler_report report = {NAN, NAN, sampler->log_normalizer, sampler->target->u_error};
    if (sampler->kind != SAMPLER_REJECTION)
        return report;
    report.k = sampler->k;
    if (tally.candidates > 0)
        report.acceptance = (double)tally.accepted / (double)tally.candidates;
    if (sampler->tries == 1 && law_is_fixed(sampler->target) && isnan(report.log_normalizer))
        report.log_normalizer = sampler->log_k + math_log(report.acceptance);
    return report;
}
