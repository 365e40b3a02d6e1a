/* A random walk in the logarithm of a value's distance from the end of its support, or from its
 * centre if the support has none. It reaches the tail of a power law, which steps of one size do
 * not. It serves a variable that has no proposal from its own law, and whose bound may be drawn and
 * so gives it no log scale. */
#include "method/chain/kernel.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>

/* A step is then a factor of about ten, and a third of them are still taken on a light tail. */
#define LOG_FACTOR_SD 2.5

static bool plan(struct chain_move *move, const struct chain_plan *whole, struct error *error)
{
    move->optional = move->far = true;
    bool planned = chain_walk.plan(move, whole, error);
    move->columns = 0; /* it is made in the walk's turns, but has no scales */
    return planned;
}

static bool transition(struct chain_work *work, const struct chain_move *move, size_t part,
                       struct error *error)
{
    struct coordinates changed = chain_moved(work, move, part);
    size_t n = changed.n;
    size_t count = changed.count * n;
    struct density_conditional law;
    if (!chain_begin_trial(work, move, changed, error) ||
        !density_condition(work->density, move->variable, move->variable->law,
                           chain_position(work, true), &law, error) ||
        !density_support(law, work->noise, work->spare, error))
        return false;

    const double *lower = work->noise + part * n;
    const double *upper = work->spare + part * n;
    double *x = work->group.x + changed.first * n;
    double *factors = work->flags;
    rng_normal(work->stream, count, work->log_ratio);
    array_affine(count, work->log_ratio, 0, LOG_FACTOR_SD, work->log_ratio);
    array_exp(count, work->log_ratio, factors);
    for (size_t i = 0; i < count; i++) {
        double origin = isfinite(lower[i])   ? lower[i]
                        : isfinite(upper[i]) ? upper[i]
                                             : work->tuning->centres[changed.first + i / n];
        x[i] = origin + (x[i] - origin) * factors[i];
    }
    chain_find_coordinates(work, changed);
    if (!chain_evaluate_trial(work, move, changed, error))
        return false;
    chain_end_trial(work, move, changed);
    return true;
}

const struct chain_kernel chain_stretch = {
    .name = "stretch",
    .version = 1,
    .plan = plan,
    .transition = transition,
};
