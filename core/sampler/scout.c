/* Sets a scout up, and tries points. scout_points.c picks them. */
#include "sampler/scout.h"

#include "law/tabled.h"
#include "simd/array.h"
#include "simd/math.h"

#include <float.h>
#include <math.h>

/* How far from zero the edge of its fringe lies. */
#define EDGE 1e-300

/* One ulp from an end that was itself rounded, as pi is, a log ratio may be out by this much. */
#define DOUBT_AT_END 1.0

/* How far below the typical log density a point lies when it is: */
#define DEPTH_OF_MASS 45.0         /* no longer amid the mass */
#define DEPTH_OF_SUPPORT 500.0     /* one where a proposal's density may merely have underflowed */
#define DEPTH_OF_TAILS 1e4         /* far out in a light tail */
#define DEPTH_OF_HEAVY_TAILS 100.0 /* far out in a heavy one, if it is also FAR from zero */
#define FAR 1e100

enum { MOST_PILOT_VALUES = 1 << 18 };

/* The log of the least double. */
#define LOG_LEAST (-744.4)

bool scout_find_mass(const struct law *law, struct mass *mass, struct arena *arena,
                     struct error *error)
{
    struct density density;
    return law_as_density(law, 0, &density, arena, error) &&
           mass_find(&density, mass, arena, error);
}

static double place(const struct scout *scout, size_t j, double x, enum scout_care care,
                    double *doubt)
{
    double lower = fmax(scout->lower[j], -DBL_MAX);
    double upper = fmin(scout->upper[j], DBL_MAX);
    if (law_is_discrete(scout->work.pair->target))
        return fmin(fmax(round(x), lower), upper);
    double fringe = care == SCOUT_GUARDED ? SCOUT_FRINGE * scout->scale[j] : 0;
    if (x - lower > fringe && upper - x > fringe)
        return fabs(x) < fringe ? copysign(EDGE, x) : x;
    double end = x - lower > fringe ? upper : lower;
    double step = fmax(fabs(end) * DBL_EPSILON, EDGE);
    *doubt = end == 0 ? *doubt : DOUBT_AT_END;
    return end == lower ? end + step : end - step;
}

static void place_all(struct scout *scout, size_t n, enum scout_care care)
{
    double *x = scout->x;
    array_fill(n, 0, scout->doubts);
    for (size_t j = 0; j < scout->width; j++) {
        /* Most points need no move. */
        double fringe = SCOUT_FRINGE * scout->scale[j];
        double lower = scout->lower[j] + fringe;
        double upper = scout->upper[j] - fringe;
        bool discrete = law_is_discrete(scout->work.pair->target);
        for (size_t at = j * n; at < (j + 1) * n; at++)
            if (discrete || !(x[at] > lower && x[at] < upper && fabs(x[at]) > fringe))
                x[at] = place(scout, j, x[at], care, &scout->doubts[at - j * n]);
    }
    for (size_t i = 0; scout->work.pair->target->constraint == LAW_SIMPLEX && i < n; i++) {
        double total = 0;
        for (size_t j = 0; j < scout->width; j++)
            total += x[j * n + i];
        for (size_t j = 0; j < scout->width; j++)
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

static double log_ratio(const struct scout *scout, double target, double proposal)
{
    if (!isfinite(target) || !(proposal < INFINITY))
        return -INFINITY;
    if (proposal == -INFINITY)
        return target > scout->log_level - DEPTH_OF_SUPPORT ? INFINITY : -INFINITY;
    return target - proposal - slack(target) - slack(proposal);
}

void scout_keep(const struct scout *scout, size_t n, size_t i, struct scout_point *point)
{
    for (size_t j = 0; j < scout->width; j++)
        point->x[j] = scout->x[j * n + i];
    point->score = scout->scores[i];
    point->log_target = scout->work.log_target[i];
    point->log_ratio = scout->log_ratios[i];
}

static bool is_far(const struct scout *scout, size_t n, size_t i)
{
    double depth = scout->log_level - scout->work.log_target[i];
    for (size_t j = 0; depth > DEPTH_OF_HEAVY_TAILS && j < scout->width; j++)
        if (fabs(scout->x[j * n + i]) > FAR)
            return true;
    return depth > DEPTH_OF_TAILS;
}

static void remember(struct scout *scout, size_t n, size_t i)
{
    double target = scout->work.log_target[i];
    double ratio = scout->log_ratios[i];
    if (target > scout->densest.log_target)
        scout_keep(scout, n, i, &scout->densest);
    if (ratio == INFINITY && target > scout->uncovered.log_target)
        scout_keep(scout, n, i, &scout->uncovered);
    if (ratio < INFINITY && ratio > scout->highest.log_ratio)
        scout_keep(scout, n, i, &scout->highest);
    if (ratio < INFINITY && ratio > scout->highest_near.log_ratio && !is_far(scout, n, i))
        scout_keep(scout, n, i, &scout->highest_near);
    if (scout->mass.count > 0 || target < scout->log_level - DEPTH_OF_MASS)
        return;
    for (size_t j = 0; j < scout->width; j++) {
        double x = scout->x[j * n + i];
        scout->mass_low[j] = x < scout->mass_low[j] ? x : scout->mass_low[j];
        scout->mass_high[j] = x > scout->mass_high[j] ? x : scout->mass_high[j];
    }
}

bool scout_try(struct scout *scout, size_t n, enum scout_care care, struct error *error)
{
    place_all(scout, n, care);
    if (!pair_evaluate(&scout->work, law_fixed_tile(n), scout->x, error))
        return false;
    for (size_t i = 0; i < n; i++) {
        double target = scout->work.log_target[i];
        double ratio = log_ratio(scout, target, scout->work.log_proposal[i]) - scout->doubts[i];
        scout->log_ratios[i] = scout->scores[i] = ratio;
        /* A penalty, steeper than the density, keeps climbers where the ratio is high enough. */
        if (!isnan(scout->log_sought) && ratio > -INFINITY)
            scout->scores[i] = target - 3 * fmax(scout->log_sought - ratio, 0);
        if (isfinite(target))
            remember(scout, n, i);
    }
    return true;
}

void scout_repeat(struct scout *scout, size_t n, const double *x)
{
    for (size_t j = 0; j < scout->width; j++)
        array_fill(n, x[j], scout->x + j * n);
}

bool scout_propose(struct scout *scout, struct error *error)
{
    if (scout->work.pair->proposal)
        return pair_propose(&scout->work, law_fixed_tile(SCOUT_BATCH),
                            (struct sampler_source){.stream = scout->stream}, scout->x, error);
    rng_uniform(scout->stream, SCOUT_BATCH * scout->width, scout->x);
    for (size_t j = 0; j < scout->width; j++) {
        double *column = scout->x + j * SCOUT_BATCH;
        array_affine(SCOUT_BATCH, column, scout->lower[j], scout->upper[j] - scout->lower[j],
                     column);
    }
    return true;
}

/* The median and the spread of the quartiles, which heavy tails do not upset. */
static void measure_proposal(struct scout *scout, size_t j)
{
    enum { USED = 63 };
    double sorted[USED];
    for (size_t i = 0; i < USED; i++) {
        double x = scout->x[j * SCOUT_BATCH + i];
        size_t at = i;
        for (; at > 0 && sorted[at - 1] > x; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = x;
    }
    double scale = 0.74 * sorted[3 * USED / 4] - 0.74 * sorted[USED / 4];
    scout->centre[j] = sorted[USED / 2];
    scout->scale[j] = scale > 0 && scale < INFINITY ? scale : 1;
}

static bool run_pilot(struct scout *scout, struct error *error)
{
    enum { N = SCOUT_BATCH };
    /* The target may live where few of the proposal's draws fall. */
    size_t drawn = 0;
    for (; scout->log_level == -INFINITY && drawn * scout->width < MOST_PILOT_VALUES; drawn += N) {
        if (!scout_propose(scout, error) ||
            !pair_log_target(&scout->work, law_fixed_tile(N), scout->x, error))
            return false;
        for (size_t i = 0; i < N; i++)
            if (isfinite(scout->work.log_target[i]))
                scout->log_level = fmax(scout->log_level, scout->work.log_target[i]);
    }
    for (size_t j = 0; j < scout->width; j++)
        measure_proposal(scout, j);
    if (!scout_try(scout, N, SCOUT_AS_GIVEN, error))
        return false;

    double greatest = scout->highest.log_ratio;
    double total = 0;
    for (size_t i = 0; i < N; i++)
        if (isfinite(scout->log_ratios[i]))
            total += math_exp(scout->log_ratios[i] - greatest);
    scout->log_normalizer = scout->work.pair->target->normalised ? 0
                            : scout->mass.count > 0              ? scout->mass.log_normalizer
                                                    : greatest + math_log(total / (double)drawn);
    return true;
}

static bool allocate(struct scout *scout, struct arena *arena, struct error *error)
{
    double **vectors[] = {&scout->centre, &scout->scale,    &scout->lower,
                          &scout->upper,  &scout->mass_low, &scout->mass_high};
    struct scout_point *points[] = {&scout->densest, &scout->highest, &scout->highest_near,
                                    &scout->uncovered};
    size_t point_count = COUNT_OF(points) + SCOUT_CLIMBERS;
    size_t width = scout->width;
    double *next =
        ARENA_NEW(arena, double, (SCOUT_BATCH + COUNT_OF(vectors) + point_count) * width, error);
    if (!next)
        return false;
    scout->x = next;
    next += SCOUT_BATCH * width;
    for (size_t i = 0; i < COUNT_OF(vectors); i++, next += width)
        *vectors[i] = next;
    for (size_t i = 0; i < point_count; i++, next += width)
        *(i < SCOUT_CLIMBERS ? &scout->climbers[i] : points[i - SCOUT_CLIMBERS]) =
            (struct scout_point){next, -INFINITY, -INFINITY, -INFINITY, 0};

    scout->stream = rng_stream_single(rng_defaults(), 0, arena, error);
    return scout->stream != NULL;
}

static bool locate_mass(struct scout *scout, struct arena *arena, struct error *error)
{
    const struct law *target = scout->work.pair->target;
    array_fill(scout->width, INFINITY, scout->mass_low);
    array_fill(scout->width, -INFINITY, scout->mass_high);
    if (target->shape.rank > 0)
        return true;
    if (!scout_find_mass(target, &scout->mass, arena, error)) {
        /* One that is too rough is searched like a joint law, and one that draws shows its mass. */
        scout->mass.count = 0;
        return scout->mass.unresolved || (target->normalised && target->slots.draw);
    }
    scout->mass_low[0] = scout->mass.cells[0].low;
    scout->mass_high[0] = scout->mass.cells[scout->mass.count - 1].high;
    return true;
}

bool scout_start(struct scout *scout, const struct pair *pair, struct arena *arena,
                 struct error *error)
{
    *scout = (struct scout){.arena = arena,
                            .width = shape_width(pair->target->shape),
                            .log_level = -INFINITY,
                            .log_sought = NAN};
    return allocate(scout, arena, error) &&
           pair_start(&scout->work, pair, SCOUT_BATCH, arena, error) &&
           pair->target->slots.support(scout->work.target, law_fixed_tile(1), scout->lower,
                                       scout->upper, error) &&
           locate_mass(scout, arena, error) && run_pilot(scout, error);
}

void scout_tell(const struct scout *scout, struct pair *pair, size_t first)
{
    pair->log_level = fmax(pair->log_level, scout->log_level);
    for (size_t j = 0; j < scout->width; j++) {
        /* Without cells, NaN just past the last point tried may still border on the mass. */
        double length = scout->mass_high[j] - scout->mass_low[j];
        double margin = scout->mass.count > 0 ? 0 : length / 2;
        pair->mass_low[first + j] = length >= 0 ? scout->mass_low[j] - margin : -INFINITY;
        pair->mass_high[first + j] = length >= 0 ? scout->mass_high[j] + margin : INFINITY;
    }
}
