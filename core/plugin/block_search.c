/* The quantile of a law on the integers, from its tails: strides that double lead from a guess to
 * a bracket, which is then halved. A right guess costs two evaluations, and any a bounded number.
 */
#include "plugin/block.h"

#include "simd/math.h"

#include <float.h>

struct bracket {
    double short_of; /* the largest point known to be below the quantile */
    double reached;  /* the least point known not to be */
    double stride;
    double probe;
    double log_p;
};

/* Takes in whether the probe reached the quantile, and picks the next. False when it is found. */
static bool narrow(struct bracket *bracket, bool reached)
{
    *(reached ? &bracket->reached : &bracket->short_of) = bracket->probe;
    double half = floor((bracket->reached - bracket->short_of) / 2);
    double stride = bracket->stride < half ? bracket->stride : half;
    bracket->stride *= 2;
    bracket->probe = reached ? bracket->reached - stride : bracket->short_of + stride;
    return bracket->probe > bracket->short_of && bracket->probe < bracket->reached;
}

/* Returns how many lanes are still open. */
static size_t probe_lanes(struct variate_context *block, enum variate_tail tail, size_t count,
                          uint16_t *open, struct bracket *brackets)
{
    double probes[VARIATE_TILE];
    double tails[VARIATE_TILE];
    struct variate_context subset;
    for (size_t i = 0; i < count; i++)
        probes[i] = brackets[open[i]].probe;
    if (!block_select(block, count, open, &subset))
        return 0;
    block_log_tail(&subset, tail, probes, tails);

    size_t left = 0;
    for (size_t i = 0; i < count && !block->session->failed; i++) {
        struct bracket *bracket = &brackets[open[i]];
        open[left] = open[i];
        left += narrow(bracket, tail == VARIATE_LOWER ? tails[i] >= bracket->log_p
                                                      : tails[i] <= bracket->log_p);
    }
    return left;
}

void block_search_quantile(struct variate_context *block, enum variate_tail tail, const double *p,
                           double *x)
{
    size_t n = block->tile.n;
    struct bracket *brackets = block_take(block, n, sizeof *brackets);
    if (!brackets)
        return;
    double lower[VARIATE_TILE];
    double upper[VARIATE_TILE];
    double log_p[VARIATE_TILE];
    uint16_t open[VARIATE_TILE];
    block_support(block, lower, upper);
    array_log(n, p, log_p);
    for (size_t i = 0; i < n; i++) {
        double guess = fmin(fmax(floor(x[i]), fmax(lower[i], -DBL_MAX)), fmin(upper[i], DBL_MAX));
        double stride = fmax(1, floor(fabs(guess) * DBL_EPSILON));
        brackets[i] = (struct bracket){lower[i] - 1, upper[i], stride, guess, log_p[i]};
        open[i] = (uint16_t)i;
    }
    struct scratch_mark mark = block->session->scratch.top;
    for (size_t count = n; count > 0;) {
        count = probe_lanes(block, tail, count, open, brackets);
        scratch_release(&block->session->scratch, mark);
    }
    for (size_t i = 0; i < n; i++)
        x[i] = brackets[i].reached;
}
