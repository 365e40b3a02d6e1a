/* Tries points for the search, and keeps its records. ratio_starts.c picks them. */
#include "sampler/ratio.h"

#include "base/tiles.h"
#include "law/tabled.h"
#include "simd/array.h"
#include "simd/math.h"

#include <float.h>
#include <math.h>

/* How far from zero the edge of its fringe lies: as close as leaves room for a pole's value. */
#define EDGE 1e-300

/* One ulp from an end that was itself rounded, as pi is, a log ratio may be out by this much. */
#define DOUBT_AT_END 1.0

/* Depths below the target's typical log density. */
#define DEPTH_OF_MASS 45.0     /* 3e-20, which no run would draw */
#define DEPTH_OF_SUPPORT 500.0 /* where the proposal's density may merely have underflowed */

/* A ratio that still grows beyond these is unbounded in the tail: 140 standard deviations out in a
 * normal one, or at 1e100 in a heavy one, whose density cannot fall that far within doubles. */
#define DEPTH_OF_TAILS 1e4
#define DEPTH_OF_HEAVY_TAILS 100.0
#define FAR 1e100

/* The pilot gives up on a target that is zero at this many of the proposal's values. */
enum { MOST_PILOT_VALUES = 1 << 18 };

/* The log of the least double. */
#define LOG_LEAST (-744.4)

bool ratio_find_mass(const struct law *law, struct mass *mass, struct arena *arena,
                     struct error *error)
{
    struct density density;
    return law_as_density(law, 0, &density, arena, error) &&
           mass_find(&density, mass, arena, error);
}

static double place(const struct ratio_search *search, size_t j, double x, enum ratio_guard guard,
                    double *doubt)
{
    double lower = fmax(search->lower[j], -DBL_MAX);
    double upper = fmin(search->upper[j], DBL_MAX);
    if (law_is_discrete(search->work.pair->target))
        return fmin(fmax(round(x), lower), upper);
    double fringe = guard == RATIO_GUARDED ? RATIO_FRINGE * search->scale[j] : 0;
    if (x - lower > fringe && upper - x > fringe)
        return fabs(x) < fringe ? copysign(EDGE, x) : x;
    double end = x - lower > fringe ? upper : lower;
    double step = fmax(fabs(end) * DBL_EPSILON, EDGE);
    *doubt = end == 0 ? *doubt : DOUBT_AT_END;
    return end == lower ? end + step : end - step;
}

static void place_all(struct ratio_search *search, size_t n, enum ratio_guard guard, double *doubts)
{
    double *x = search->x;
    array_fill(n, 0, doubts);
    for (size_t j = 0; j < search->width; j++) {
        /* Most points need no move. */
        double fringe = RATIO_FRINGE * search->scale[j];
        double lower = search->lower[j] + fringe;
        double upper = search->upper[j] - fringe;
        bool discrete = law_is_discrete(search->work.pair->target);
        for (size_t at = j * n; at < (j + 1) * n; at++)
            if (discrete || !(x[at] > lower && x[at] < upper && fabs(x[at]) > fringe))
                x[at] = place(search, j, x[at], guard, &doubts[at - j * n]);
    }
    for (size_t i = 0; search->work.pair->target->constraint == LAW_SIMPLEX && i < n; i++) {
        double total = 0;
        for (size_t j = 0; j < search->width; j++)
            total += x[j * n + i];
        for (size_t j = 0; j < search->width; j++)
            x[j * n + i] /= total;
    }
}

/* What rounding may add to a log density: it has few digits if the density was subnormal. */
static double slack(double log_density)
{
    bool subnormal = log_density < -700 && log_density > LOG_LEAST - 1;
    return 16 * DBL_EPSILON * fabs(log_density) +
           (subnormal ? 2 * math_exp(LOG_LEAST - log_density) : 0);
}

static double log_ratio(const struct ratio_search *search, double target, double proposal)
{
    if (!isfinite(target) || !(proposal < INFINITY))
        return -INFINITY;
    if (proposal == -INFINITY)
        return target > search->log_level - DEPTH_OF_SUPPORT ? INFINITY : -INFINITY;
    return target - proposal - slack(target) - slack(proposal);
}

static void keep(const struct ratio_search *search, size_t n, size_t i, struct ratio_point *point)
{
    column_gather(n, search->width, search->x, 1, &i, point->x);
    point->log_target = search->work.log_target[i];
    point->log_ratio = search->log_ratios[i];
}

static bool is_far(const struct ratio_search *search, size_t n, size_t i)
{
    double depth = search->log_level - search->work.log_target[i];
    for (size_t j = 0; depth > DEPTH_OF_HEAVY_TAILS && j < search->width; j++)
        if (fabs(search->x[j * n + i]) > FAR)
            return true;
    return depth > DEPTH_OF_TAILS;
}

static void remember(struct ratio_search *search, size_t n, size_t i)
{
    double target = search->work.log_target[i];
    double ratio = search->log_ratios[i];
    if (target > search->densest.log_target)
        keep(search, n, i, &search->densest);
    if (ratio >= search->log_uncovered && target > search->uncovered.log_target)
        keep(search, n, i, &search->uncovered);
    if (ratio < INFINITY && ratio > search->highest.log_ratio)
        keep(search, n, i, &search->highest);
    if (ratio < INFINITY && ratio > search->highest_near.log_ratio && !is_far(search, n, i))
        keep(search, n, i, &search->highest_near);
    if (search->mass.count > 0 || target < search->log_level - DEPTH_OF_MASS)
        return;
    for (size_t j = 0; j < search->width; j++) {
        double x = search->x[j * n + i];
        search->mass_low[j] = x < search->mass_low[j] ? x : search->mass_low[j];
        search->mass_high[j] = x > search->mass_high[j] ? x : search->mass_high[j];
    }
}

bool ratio_try(struct ratio_search *search, size_t n, enum ratio_guard guard, struct error *error)
{
    double doubts[RATIO_BATCH];
    place_all(search, n, guard, doubts);
    if (!pair_evaluate(&search->work, law_fixed_tile(n), search->x, error))
        return false;
    for (size_t i = 0; i < n; i++) {
        double target = search->work.log_target[i];
        search->log_ratios[i] = log_ratio(search, target, search->work.log_proposal[i]) - doubts[i];
        if (isfinite(target))
            remember(search, n, i);
    }
    return true;
}

double ratio_score(const struct ratio_search *search, size_t i)
{
    double ratio = search->log_ratios[i];
    if (search->log_uncovered == INFINITY || ratio == -INFINITY)
        return ratio;
    /* A penalty, steeper than the density, keeps climbers a little inside what is uncovered. */
    return search->work.log_target[i] - 3 * fmax(search->log_uncovered + 1 - ratio, 0);
}

static bool score(void *context, size_t n, double *x, double *scores, struct error *error)
{
    (void)x; /* it is search->x */
    if (!ratio_try(context, n, RATIO_GUARDED, error))
        return false;
    for (size_t i = 0; i < n; i++)
        scores[i] = ratio_score(context, i);
    return true;
}

bool ratio_propose(struct ratio_search *search, struct error *error)
{
    if (search->work.pair->proposal)
        return pair_propose(&search->work, law_fixed_tile(RATIO_BATCH),
                            (struct sampler_source){.stream = search->stream}, search->x, error);
    rng_uniform(search->stream, RATIO_BATCH * search->width, search->x);
    for (size_t j = 0; j < search->width; j++) {
        double *column = search->x + j * RATIO_BATCH;
        array_affine(RATIO_BATCH, column, search->lower[j], search->upper[j] - search->lower[j],
                     column);
    }
    return true;
}

/* The median and the spread of the quartiles, which heavy tails do not upset. */
static void measure_proposal(struct ratio_search *search, size_t j)
{
    enum { USED = 63 };
    double sorted[USED];
    for (size_t i = 0; i < USED; i++) {
        double x = search->x[j * RATIO_BATCH + i];
        size_t at = i;
        for (; at > 0 && sorted[at - 1] > x; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = x;
    }
    /* A normal's quartiles are 1 / 0.74 standard deviations apart. */
    double scale = 0.74 * sorted[3 * USED / 4] - 0.74 * sorted[USED / 4];
    search->centre[j] = sorted[USED / 2];
    search->scale[j] = scale > 0 && scale < INFINITY ? scale : 1;
}

static bool run_pilot(struct ratio_search *search, struct error *error)
{
    enum { N = RATIO_BATCH };
    /* The target may live where few of the proposal's draws fall. */
    size_t drawn = 0;
    for (; search->log_level == -INFINITY && drawn * search->width < MOST_PILOT_VALUES;
         drawn += N) {
        if (!ratio_propose(search, error) ||
            !pair_log_target(&search->work, law_fixed_tile(N), search->x, error))
            return false;
        for (size_t i = 0; i < N; i++)
            if (isfinite(search->work.log_target[i]))
                search->log_level = fmax(search->log_level, search->work.log_target[i]);
    }
    for (size_t j = 0; j < search->width; j++)
        measure_proposal(search, j);
    if (!ratio_try(search, N, RATIO_AS_GIVEN, error))
        return false;

    double greatest = search->highest.log_ratio;
    double total = 0;
    for (size_t i = 0; i < N; i++)
        if (isfinite(search->log_ratios[i]))
            total += math_exp(search->log_ratios[i] - greatest);
    search->log_normalizer = search->work.pair->target->normalised ? 0
                             : search->mass.count > 0              ? search->mass.log_normalizer
                                                      : greatest + math_log(total / (double)drawn);
    return true;
}

static bool allocate(struct ratio_search *search, struct arena *arena, struct error *error)
{
    struct ratio_point *points[] = {&search->densest, &search->highest, &search->highest_near,
                                    &search->uncovered};
    for (size_t i = 0; i < COUNT_OF(points); i++)
        points[i]->log_target = points[i]->log_ratio = -INFINITY;
    double **vectors[] = {&search->centre,   &search->scale,     &search->lower, &search->upper,
                          &search->mass_low, &search->mass_high, &points[0]->x,  &points[1]->x,
                          &points[2]->x,     &points[3]->x};
    if (!tiles_new(COUNT_OF(vectors), vectors, search->width, arena, error))
        return false;
    search->maximiser = (struct maximiser){
        .dimensions = search->width, .scales = search->scale, .score = score, .context = search};
    search->stream = rng_stream_single(rng_defaults(), 0, arena, error);
    if (!search->stream || !maximiser_start(&search->maximiser, arena, error))
        return false;
    search->x = search->maximiser.trials;
    return true;
}

static bool locate_mass(struct ratio_search *search, struct arena *arena, struct error *error)
{
    const struct law *target = search->work.pair->target;
    array_fill(search->width, INFINITY, search->mass_low);
    array_fill(search->width, -INFINITY, search->mass_high);
    if (target->shape.rank > 0)
        return true;
    if (!ratio_find_mass(target, &search->mass, arena, error)) {
        /* One that is too rough is searched like a joint law, and one that draws shows its mass. */
        search->mass.count = 0;
        return search->mass.unresolved || (target->normalised && target->slots.draw);
    }
    search->mass_low[0] = search->mass.cells[0].low;
    search->mass_high[0] = search->mass.cells[search->mass.count - 1].high;
    return true;
}

bool ratio_search_start(struct ratio_search *search, const struct pair *pair, struct arena *arena,
                        struct error *error)
{
    *search = (struct ratio_search){.arena = arena,
                                    .width = shape_width(pair->target->shape),
                                    .log_level = -INFINITY,
                                    .log_uncovered = INFINITY};
    return allocate(search, arena, error) &&
           pair_start(&search->work, pair, RATIO_BATCH, arena, error) &&
           pair->target->slots.support(search->work.target, law_fixed_tile(1), search->lower,
                                       search->upper, error) &&
           locate_mass(search, arena, error) && run_pilot(search, error);
}

void ratio_mark_mass(const struct ratio_search *search, struct pair *pair, size_t first)
{
    pair->log_level = fmax(pair->log_level, search->log_level);
    for (size_t j = 0; j < search->width; j++) {
        /* Without cells, NaN just past the last point tried may still border on the mass. */
        double length = search->mass_high[j] - search->mass_low[j];
        double margin = search->mass.count > 0 ? 0 : length / 2;
        pair->mass_low[first + j] = length >= 0 ? search->mass_low[j] - margin : -INFINITY;
        pair->mass_high[first + j] = length >= 0 ? search->mass_high[j] + margin : INFINITY;
    }
}
