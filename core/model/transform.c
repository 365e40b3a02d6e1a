#include "model/transform.h"

#include "base/limits.h"
#include "model/density_kernels.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>
#include <string.h>

/* Measuring from a bound further off than this would round away the values near 0. */
#define FARTHEST_BOUND 1e6

/* Within 256 doubles of a bound, or near underflow from a bound of 0, x no longer follows u. */
#define LEAST_RELATIVE_GAP 0x1p-44
#define LEAST_GAP 1e-280

/* A smaller |u| is a gap above 1e-11, which is near a bound only if the range is that narrow. */
#define ORDINARY_COORDINATE 25.0

static struct transform transform_of(double lower, double upper)
{
    bool straddles = lower < 0 && upper > 0;
    bool below = straddles ? lower >= -FARTHEST_BOUND : isfinite(lower);
    bool above = straddles ? upper <= FARTHEST_BOUND : isfinite(upper);
    enum transform_kind kind = below && above ? TRANSFORM_BETWEEN
                               : below        ? TRANSFORM_ABOVE
                               : above        ? TRANSFORM_BELOW
                                              : TRANSFORM_IDENTITY;
    return (struct transform){kind, lower, upper, 1, .log_cells = {-INFINITY, -INFINITY}};
}

/* A bound of 0 needs no cell, since doubles follow a gap from it for 300 decades. */
static void open_bounds(struct transform *transform)
{
    const double bounds[] = {transform->lower, transform->upper};
    const enum transform_kind alone[] = {TRANSFORM_ABOVE, TRANSFORM_BELOW};
    bool between = transform->kind == TRANSFORM_BETWEEN;
    for (size_t side = 0; side < 2; side++) {
        if (bounds[side] == 0 || !(between || transform->kind == alone[side]))
            continue;
        double step = nextafter(bounds[side], bounds[!side]) - bounds[side];
        double cell = fabs(step) / 2 / (between ? bounds[1] - bounds[0] : 1);
        transform->steps[side] = step;
        transform->log_cells[side] =
            (1 - TRANSFORM_CELL_RATE) * math_log(cell) + math_log(TRANSFORM_CELL_RATE);
    }
}

void transform_choose(const struct law *law, const double *lower, const double *upper,
                      struct transform *transforms)
{
    size_t width = shape_width(law->shape);
    for (size_t j = 0; j < width; j++) {
        transforms[j] =
            lower ? transform_of(lower[j], upper[j]) : transform_of(-INFINITY, INFINITY);
        if (law->constraint == LAW_INTEGER)
            transforms[j].kind = TRANSFORM_FLOOR;
        if (law->constraint == LAW_SIMPLEX)
            transforms[j] = (struct transform){TRANSFORM_SOFTMAX, 0, 1, .span = width - j};
        if (transform_may_have_poles(law))
            open_bounds(&transforms[j]);
    }
}

void transform_constrain(const struct transform *transforms, struct coordinates coordinates,
                         const double *u, double *x, double *log_jacobian)
{
    const struct density_kernels *kernels = SIMD_PICK(density_kernels);
    size_t n = coordinates.n;
    for (size_t j = coordinates.first; j < coordinates.first + coordinates.count;
         j += transforms[j].span)
        kernels->constrain(n, &transforms[j], u + j * n, x + j * n,
                           log_jacobian + (coordinates.apart ? (j - coordinates.first) * n : 0));
}

static void unconstrain_column(const struct transform *transform, size_t n, const double *x,
                               struct rng_stream *stream, double *u)
{
    if (transform->kind == TRANSFORM_IDENTITY) {
        memcpy(u, x, n * sizeof *u);
    } else if (transform->kind == TRANSFORM_FLOOR) {
        rng_uniform(stream, n, u);
        for (size_t i = 0; i < n; i++)
            u[i] = x[i] + u[i] < x[i] + 1 ? x[i] + u[i] : x[i];
    } else {
        for (size_t i = 0; i < n; i++)
            u[i] = transform->kind == TRANSFORM_BELOW ? transform->upper - x[i]
                   : transform->kind == TRANSFORM_BETWEEN
                       ? (x[i] - transform->lower) / (transform->upper - x[i])
                       : x[i] - transform->lower;
        array_log(n, u, u);
    }
}

void transform_unconstrain(const struct transform *transforms, struct coordinates coordinates,
                           const double *x, struct rng_stream *stream, double *u)
{
    size_t n = coordinates.n;
    for (size_t j = coordinates.first; j < coordinates.first + coordinates.count; j++)
        unconstrain_column(&transforms[j], n, x + j * n, stream, u + j * n);
}

static bool is_within_rounding(double x, double bound)
{
    return isfinite(bound) && fabs(x - bound) <= fmax(LEAST_RELATIVE_GAP * fabs(bound), LEAST_GAP);
}

bool transform_is_on_bound(const struct transform *transforms, size_t count, const double *x)
{
    for (size_t j = 0; j < count; j++)
        if ((transforms[j].steps[0] != 0 && x[j] == transforms[j].lower) ||
            (transforms[j].steps[1] != 0 && x[j] == transforms[j].upper))
            return true;
    return false;
}

bool transform_is_near_bound(const struct transform *transform, double x)
{
    return transform->kind != TRANSFORM_FLOOR &&
           (is_within_rounding(x, transform->lower) || is_within_rounding(x, transform->upper));
}

enum transform_strain transform_strain(const struct transform *transform, double x, double u)
{
    if (fabs(x) > (transform->kind == TRANSFORM_FLOOR ? LIMIT_COUNT : TRANSFORM_VAST))
        return TRANSFORM_STRAINED;
    if (transform->kind == TRANSFORM_FLOOR || transform->kind == TRANSFORM_IDENTITY ||
        fabs(u) < ORDINARY_COORDINATE)
        return TRANSFORM_EASY;
    bool upper = transform->kind != TRANSFORM_SOFTMAX && is_within_rounding(x, transform->upper);
    if (!upper && !is_within_rounding(x, transform->lower))
        return TRANSFORM_EASY;
    return transform->steps[upper] != 0 ? TRANSFORM_ROUNDING : TRANSFORM_STRAINED;
}
