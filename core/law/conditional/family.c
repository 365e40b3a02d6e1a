#include "law/conditional/family.h"

#include "base/whole.h"
#include "plugin/call.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>
#include <string.h>

void family_gather(const struct family *family, struct tile tile, size_t first, size_t count,
                   double *theta)
{
    for (size_t done = 0, length; done < count; done += length) {
        size_t element = (first + done) / tile.n;
        size_t draw = (first + done) % tile.n;
        length = whole_min(tile.n - draw, count - done);
        for (size_t k = 0; k < family->count; k++) {
            const struct family_parameter *parameter = &family->parameters[k];
            struct column column = tile_column(tile, parameter->argument);
            for (size_t j = 0; j < parameter->width; j++) {
                const double *from =
                    column_at(&column, tile.n, parameter->by_element ? element : j);
                double *to = theta + (parameter->first + j) * count + done;
                if (column.varies)
                    memcpy(to, from + draw, length * sizeof *to);
                else
                    array_fill(length, *from, to);
            }
        }
    }
}

bool family_start(struct family_work *work, const struct family *family, struct arena *arena,
                  struct error *error)
{
    size_t room = family->dimension * DENSITY_BATCH;
    *work = (struct family_work){
        .family = family,
        .given = ARENA_NEW(arena, const double *, 1 + family->count, error),
        .ranges = ARENA_NEW(arena, struct formula_range, 1 + family->count, error),
        .spread = {ARENA_NEW(arena, double, room, error), ARENA_NEW(arena, double, room, error)},
        .points = ARENA_NEW(arena, double,
                            family->point_count + MOST_PARAMETER_POINTS +
                                (family->placed ? family->placed->z_point_count : 0),
                            error),
    };
    if (!work->given || !work->ranges || !work->spread[0] || !work->spread[1] || !work->points)
        return false;
    for (size_t i = 0; i < family->point_count; i++)
        work->points[i] = family->points[i];
    if (family->range &&
        !(work->range = formula_machine_new(family->range, DENSITY_BATCH, arena, error)))
        return false;
    if (family->plugin)
        return (work->plugin = law_start(family->plugin, DENSITY_BATCH, arena, error)) != NULL;
    if (formula_has_bounds(family->program) &&
        !(work->bounder = formula_bounder_new(family->program, DENSITY_BATCH, arena, error)))
        return false;
    work->machine = formula_machine_new(family->program, DENSITY_BATCH, arena, error);
    return work->machine != NULL;
}

/* The tile whose arguments are x, then the kernel's parameters. */
static struct tile kernel_tile(struct family_work *work, size_t n, const double *theta,
                               const double *x)
{
    work->given[0] = x;
    for (size_t k = 0; k < work->family->count; k++)
        work->given[k + 1] = theta + work->family->parameters[k].first * n;
    return tile_quiet(n, work->given);
}

static bool run_kernel(struct family_work *work, size_t n, const double *theta, const double *x,
                       double *out, struct error *error)
{
    struct tile tile = kernel_tile(work, n, theta, x);
    work->evaluations += n;
    if (work->plugin)
        return work->plugin->law->slots.log_density(work->plugin, tile_from(tile, 1), x, out,
                                                    error);
    if (!formula_run(work->machine, tile, 0, 1, error))
        return false;
    memcpy(out, formula_outputs(work->machine)[0], n * sizeof *out);
    return true;
}

bool family_support(struct family_work *work, size_t n, const double *theta, double *lower,
                    double *upper, struct error *error)
{
    const struct family *family = work->family;
    struct tile tile = kernel_tile(work, n, theta, NULL);
    array_fill(n, family->ends[0], lower);
    array_fill(n, family->ends[1], upper);
    if (work->range) {
        if (!formula_run(work->range, tile, 0, 2, error))
            return false;
        memcpy(lower, formula_outputs(work->range)[0], n * sizeof *lower);
        memcpy(upper, formula_outputs(work->range)[1], n * sizeof *upper);
    }
    double own[2][DENSITY_BATCH];
    if (work->plugin &&
        !family->plugin->slots.support(work->plugin, tile_from(tile, 1), own[0], own[1], error))
        return false;
    for (size_t i = 0; work->plugin && i < n; i++) {
        lower[i] = lower[i] < own[0][i] || isnan(own[0][i]) ? own[0][i] : lower[i];
        upper[i] = upper[i] > own[1][i] ? own[1][i] : upper[i];
    }
    if (law_is_discrete(family->written)) {
        array_ceil(n, lower, lower);
        array_floor(n, upper, upper);
    }
    return true;
}

bool family_log_kernel(struct family_work *work, size_t n, const double *theta, const double *x,
                       double *out, struct error *error)
{
    double lower[DENSITY_BATCH];
    double upper[DENSITY_BATCH];
    if (!run_kernel(work, n, theta, x, out, error))
        return false;
    if (!work->plugin || !work->range) /* a formula tests the ends that vary by itself */
        return true;
    if (!family_support(work, n, theta, lower, upper, error))
        return false;
    for (size_t i = 0; i < n; i++)
        out[i] = x[i] < lower[i] || x[i] > upper[i] ? -INFINITY : out[i];
    return true;
}

void family_mask_ends(const struct family *family, size_t n, const double *x, double *log_kernel)
{
    for (size_t i = 0; i < n; i++)
        log_kernel[i] =
            x[i] < family->ends[0] || x[i] > family->ends[1] ? -INFINITY : log_kernel[i];
}

static const double *spread(struct family_work *work, size_t which, const double *theta, size_t n)
{
    for (size_t k = 0; k < work->family->dimension; k++)
        array_fill(n, theta[k], work->spread[which] + k * n);
    return work->spread[which];
}

bool family_log_kernel_at(struct family_work *work, const double *theta, size_t n, const double *x,
                          double *out, struct error *error)
{
    return family_log_kernel(work, n, spread(work, 0, theta, n), x, out, error);
}

void family_bound(struct family_work *work, struct formula_range theta, size_t n,
                  struct formula_range x, double *low, double *high)
{
    const struct family *family = work->family;
    const double *least = spread(work, 0, theta.low, n);
    const double *most = theta.high == theta.low ? least : spread(work, 1, theta.high, n);
    work->ranges[0] = x;
    for (size_t k = 0; k < family->count; k++) {
        size_t at = family->parameters[k].first * n;
        work->ranges[k + 1] = (struct formula_range){least + at, most + at};
    }
    struct formula_range range = formula_bound(work->bounder, n, work->ranges);
    memcpy(low, range.low, n * sizeof *low);
    memcpy(high, range.high, n * sizeof *high);
}

static bool fixed_log_density(void *context, size_t n, const double *x, double *out,
                              struct error *error)
{
    struct family_work *work = context;
    return run_kernel(work, n, spread(work, 0, work->fixed, n), x, out, error);
}

static bool fixed_bound(void *context, size_t n, const double *x_low, const double *x_high,
                        double *low, double *high, struct error *error)
{
    (void)error;
    struct family_work *work = context;
    family_bound(work, (struct formula_range){work->fixed, work->fixed}, n,
                 (struct formula_range){x_low, x_high}, low, high);
    return true;
}

static size_t add_placed_points(const struct family *family, const double *theta, double *points)
{
    const double *arguments[VARIATE_MOST_PARAMETERS];
    for (size_t k = 0; k < family->count; k++)
        arguments[k] = theta + family->parameters[k].first;
    standard_place_points(family->placed, arguments, points);
    return family->placed->z_point_count;
}

bool family_density(struct family_work *work, const double *theta, struct density *density,
                    struct error *error)
{
    const struct family *family = work->family;
    const struct law *written = family->written;
    size_t points = family->dimension <= MOST_PARAMETER_POINTS ? family->dimension : 0;
    memcpy(work->points + family->point_count, theta, points * sizeof *theta);
    if (family->placed)
        points += add_placed_points(family, theta, work->points + family->point_count + points);
    work->fixed = theta;
    *density = (struct density){
        .log_density = fixed_log_density,
        .bound = work->bounder ? fixed_bound : NULL,
        .hides_sign = written->slots.density != NULL,
        .context = work,
        .discrete = law_is_discrete(written),
        .unimodal = written->unimodal,
        .jump_free = written->jump_free,
        .spike_free = written->spike_free,
        .point_count = family->point_count + points,
        .points = work->points,
        .variable = work->family->variable,
        .where = written->where,
    };
    return family_support(work, 1, theta, &density->lower, &density->upper, error);
}

bool family_check(struct family_work *work, const double *theta, struct error *error)
{
    double x = 0;
    double unused;
    struct tile tile = tile_from(kernel_tile(work, 1, theta, &x), 1);
    tile.quiet = false;
    return !work->plugin ||
           work->plugin->law->slots.log_density(work->plugin, tile, &x, &unused, error);
}
