#include "method/chain/link.h"

#include "method/chain/chain_kernels.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>
#include <string.h>

/* Measuring from a bound further off than this would round away the values near 0. */
#define FARTHEST_BOUND 1e6

static struct chain_link link_of(double lower, double upper)
{
    bool straddles = lower < 0 && upper > 0;
    bool below = straddles ? lower >= -FARTHEST_BOUND : isfinite(lower);
    bool above = straddles ? upper <= FARTHEST_BOUND : isfinite(upper);
    enum chain_link_kind kind = below && above ? CHAIN_BETWEEN
                                : below        ? CHAIN_ABOVE
                                : above        ? CHAIN_BELOW
                                               : CHAIN_IDENTITY;
    return (struct chain_link){kind, lower, upper, 1};
}

void chain_link_choose(const struct law *law, const double *lower, const double *upper,
                       struct chain_link *links)
{
    size_t width = shape_width(law->shape);
    for (size_t j = 0; j < width; j++) {
        links[j] = lower ? link_of(lower[j], upper[j]) : link_of(-INFINITY, INFINITY);
        if (law->constraint == LAW_INTEGER)
            links[j].kind = CHAIN_FLOOR;
        if (law->constraint == LAW_SIMPLEX)
            links[j] = (struct chain_link){CHAIN_SOFTMAX, 0, 1, width - j};
    }
}

void chain_constrain(const struct chain_link *links, struct chain_columns columns, const double *u,
                     double *x, double *log_jacobian)
{
    const struct chain_kernels *kernels = SIMD_PICK(chain_kernels);
    size_t n = columns.n;
    for (size_t j = columns.first; j < columns.first + columns.count; j += links[j].span)
        kernels->constrain(n, &links[j], u + j * n, x + j * n,
                           log_jacobian + (columns.apart ? (j - columns.first) * n : 0));
}

static void unconstrain_column(const struct chain_link *link, size_t n, const double *x,
                               struct rng_stream *stream, double *u)
{
    if (link->kind == CHAIN_IDENTITY) {
        memcpy(u, x, n * sizeof *u);
    } else if (link->kind == CHAIN_FLOOR) {
        rng_uniform(stream, n, u);
        for (size_t i = 0; i < n; i++)
            u[i] = x[i] + u[i] < x[i] + 1 ? x[i] + u[i] : x[i];
    } else {
        for (size_t i = 0; i < n; i++)
            u[i] = link->kind == CHAIN_BELOW     ? link->upper - x[i]
                   : link->kind == CHAIN_BETWEEN ? (x[i] - link->lower) / (link->upper - x[i])
                                                 : x[i] - link->lower;
        array_log(n, u, u);
    }
}

void chain_unconstrain(const struct chain_link *links, struct chain_columns columns,
                       const double *x, struct rng_stream *stream, double *u)
{
    size_t n = columns.n;
    for (size_t j = columns.first; j < columns.first + columns.count; j++)
        unconstrain_column(&links[j], n, x + j * n, stream, u + j * n);
}

static bool is_within_rounding(double x, double bound)
{
    return isfinite(bound) && fabs(x - bound) <= fmax(0x1p-44 * fabs(bound), 1e-280);
}

bool chain_link_is_strained(const struct chain_link *link, double x, double u)
{
    if (link->kind == CHAIN_FLOOR)
        return fabs(x) > 0x1p53;
    if (link->kind == CHAIN_IDENTITY || fabs(u) < 25)
        return fabs(x) > CHAIN_VAST;
    return fabs(x) > CHAIN_VAST || is_within_rounding(x, link->lower) ||
           (link->kind != CHAIN_SOFTMAX && is_within_rounding(x, link->upper));
}
