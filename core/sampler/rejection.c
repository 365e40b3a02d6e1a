/* Decides how to reject. rejection_k.c and envelope.c find the bound; rejection_draw.c draws. */
#include "sampler/rejection.h"

#include "simd/math.h"

#include <math.h>

static bool check_request(const struct sampler_request *request, struct error *error)
{
    const struct law *target = request->target;
    const struct law *proposal = request->proposal;
    if (request->from_uniforms)
        return error_input(
            error, request->where,
            "'%s' would be drawn by rejection, which has no inverse CDF for "
            "points of the unit cube to go through; use inversion, importance, or monte_carlo",
            request->variable);
    if (!law_is_fixed(target) && isnan(request->k))
        return error_input(error, request->where,
                           "this %s depends on another random variable, so k cannot be found; give "
                           "it a 'proposal' and a 'k' that holds for every draw, or %s",
                           target->name,
                           target->elementwise ? "leave out 'sampler' and 'proposal'"
                                               : "use method gibbs or metropolis");
    if (proposal && !law_is_fixed(proposal) && isnan(request->k))
        return error_input(error, proposal->where,
                           "the proposal depends on another random variable, so k cannot be "
                           "found; give a 'k' that holds for every draw");
    return true;
}

/* Elements are accepted singly wherever they are independent. */
static size_t take_apart(struct pair *pair)
{
    const struct law *target = pair->target;
    const struct law *proposal = pair->proposal;
    bool shared = pair_is_fixed(pair) && target->element && (!proposal || proposal->element);
    if (shared) {
        pair->target = target->element;
        pair->proposal = proposal ? proposal->element : NULL;
    } else if (proposal && proposal->elementwise) {
        pair->factors = law_factors(target);
    }
    return shared ? law_factors(target) : pair->factors;
}

struct sampler *rejection_build(const struct sampler_request *request, struct arena *arena,
                                struct error *error)
{
    struct rejection *rejection = ARENA_NEW(arena, struct rejection, 1, error);
    if (!rejection || !check_request(request, error))
        return NULL;
    struct sampler *sampler = &rejection->sampler;
    *sampler = sampler_blank(request, SAMPLER_REJECTION, &rejection_slots);
    if (!pair_build(&rejection->pair, sampler, request, arena, error))
        return NULL;
    size_t parts = take_apart(&rejection->pair);
    sampler->tries = request->target->normalised ? 0 : parts;
    sampler->k = request->k;
    sampler->log_k = math_log(request->k);
    rejection->k_given = !isnan(request->k);

    if (!request->proposal)
        return envelope_build(rejection, arena, error) ? sampler : NULL;
    if (pair_is_fixed(&rejection->pair) && !rejection_find_k(rejection, arena, error))
        return NULL;
    return sampler;
}
