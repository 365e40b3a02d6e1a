#include "sampler/importance.h"

#include "base/number.h"
#include "simd/array.h"
#include "simd/math.h"

#include <float.h>
#include <math.h>

struct importance_work {
    struct sampler_work work;
    struct pair_work pair;
    double *log_weight;
};

static struct sampler_work *start(const struct sampler *sampler, size_t capacity,
                                  struct arena *arena, struct error *error)
{
    const struct importance *importance = (const struct importance *)sampler;
    struct importance_work *work = ARENA_NEW(arena, struct importance_work, 1, error);
    if (!work || !pair_start(&work->pair, &importance->pair, capacity, arena, error))
        return NULL;
    work->log_weight = ARENA_NEW(arena, double, capacity, error);
    return work->log_weight ? &work->work : NULL;
}

/* Moves the draws of weight zero into the target's support, which must be in the work. */
static void move_weightless(const struct importance_work *work, size_t n, const double *log_weight,
                            double *x)
{
    const struct importance *importance = (const struct importance *)work->work.sampler;
    for (size_t j = 0; j < shape_width(importance->pair.target->shape); j++)
        for (size_t i = 0, at = j * n; i < n; i++, at++) {
            double inside = importance->anchor
                                ? importance->anchor[j]
                                : fmin(fmax(x[at], work->pair.lower[at]), work->pair.upper[at]);
            x[at] = log_weight[i] == -INFINITY ? inside : x[at];
        }
}

static bool find_log_weights(struct importance_work *work, struct tile tile, double *x,
                             double *log_weight, struct error *error)
{
    struct pair_work *pair = &work->pair;
    size_t n = tile.n;
    if (!pair_evaluate(pair, tile, x, error))
        return false;
    array_subtract(n, pair->log_target, pair->log_proposal, log_weight);
    if (array_find_outside(n, log_weight, -DBL_MAX, DBL_MAX) == n)
        return true;

    bool faulty = array_find_outside(n, log_weight, -INFINITY, DBL_MAX) < n;
    if (!(faulty ? pair_mend(pair, tile, x, error) : pair_supports(pair, tile, error)))
        return false;
    array_subtract(n, pair->log_target, pair->log_proposal, log_weight);
    move_weightless(work, n, log_weight, x);
    return true;
}

static void add_weights(struct importance_work *work, size_t n, const double *log_weight)
{
    double *weights = work->log_weight;
    array_affine(n, log_weight, -work->work.sampler->log_unit, 1, weights);
    array_exp(n, weights, weights);
    work->work.tally.weights += array_sum(n, weights);
    work->work.tally.squared_weights += array_dot(n, weights, weights);
    work->work.tally.candidates += n;
}

static bool draw(struct sampler_work *base, struct tile tile, struct sampler_source source,
                 const struct sampler_draws *draws, struct error *error)
{
    struct importance_work *work = (struct importance_work *)base;
    struct pair_work *pair = &work->pair;
    double *log_weight = draws->log_weight ? draws->log_weight : work->log_weight;
    if (!pair_propose(pair, tile, source, draws->x, error) ||
        (!pair_is_fixed(pair->pair) && !pair_check_support(pair, tile, draws->x, error)) ||
        !find_log_weights(work, tile, draws->x, log_weight, error))
        return false;
    if (isfinite(base->sampler->log_unit))
        add_weights(work, tile.n, log_weight);
    for (size_t i = 0; draws->log_density && i < tile.n; i++)
        draws->log_density[i] = pair->log_target[i] > -INFINITY ? pair->log_proposal[i] : INFINITY;
    return true;
}

static const struct sampler_slots slots = {.start = start, .draw = draw};

static bool check_request(const struct sampler_request *request, struct error *error)
{
    const struct law *target = request->target;
    if (!target->normalised && !law_is_fixed(target))
        return error_input(error, request->where,
                           "this %s depends on another random variable, so its normaliser changes "
                           "with each draw and weights would be wrong; use rejection with a "
                           "'proposal' and a 'k'",
                           target->name);
    return true;
}

struct sampler *importance_build(const struct sampler_request *request, struct arena *arena,
                                 struct error *error)
{
    struct importance *importance = ARENA_NEW(arena, struct importance, 1, error);
    if (!importance || !check_request(request, error))
        return NULL;
    struct sampler *sampler = &importance->sampler;
    *sampler = sampler_blank(request, SAMPLER_IMPORTANCE, &slots);
    bool built = pair_build(&importance->pair, sampler, request, arena, error) &&
                 (!pair_is_fixed(&importance->pair) ||
                  importance_check_coverage(importance, request->samples, arena, error));
    return built ? sampler : NULL;
}

bool sampler_explain_coverage(const struct sampler *sampler, struct error *error)
{
    const struct importance *importance = (const struct importance *)sampler;
    double percent = round(100 * fmin(importance->missed, 1));
    error_set(error, ERROR_INPUT, sampler->proposal->where,
              "the proposal does not cover the target's support and mass: its weights miss %s%s%% "
              "of the mass, as near %s; widen the proposal, or mix in a law that reaches there",
              percent < 1 ? "under " : "about ", number_format(fmax(percent, 1)).text,
              importance->missed_at.text);
    return false;
}
