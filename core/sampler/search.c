/* Sets a search up, and tries points. search_points.c picks them. */
#include "sampler/search.h"

#include "law/tabled.h"
#include "simd/array.h"
#include "simd/math.h"

#include <float.h>
#include <math.h>

/* Formulas such as x / (exp(x) - 1) are rounding noise this close to zero or to an end, in units
 * of the scale. A point there is moved to the very edge, where a true pole still shows. */
#define FRINGE 1e-6
#define EDGE 1e-300

/* How far below the typical log density a point lies when it is: */
#define DEPTH_OF_MASS 45.0         /* no longer amid the mass */
#define DEPTH_OF_SUPPORT 500.0     /* one where a proposal's density may merely have underflowed */
#define DEPTH_OF_TAILS 1e4         /* far out in a light tail */
#define DEPTH_OF_HEAVY_TAILS 100.0 /* far out in a heavy one, if it is also FAR from zero */
#define FAR 1e100

/* The log of the least double. */
#define LOG_LEAST (-744.4)

bool search_find_mass(const struct law *law, struct mass *mass, struct arena *arena,
                      struct error *error)
{
    struct density density;
    return law_as_density(law, 0, &density, arena, error) &&
           mass_find(&density, mass, arena, error);
}

static double place(const struct search *search, size_t j, double x, enum search_care care)
{
    double lower = fmax(search->lower[j], -DBL_MAX);
    double upper = fmin(search->upper[j], DBL_MAX);
    if (law_is_discrete(search->work.pair->target))
        return fmin(fmax(round(x), lower), upper);
    double fringe = care == SEARCH_GUARDED ? FRINGE * search->scale[j] : 0;
    if (!(x - lower > fringe))
        return lower + fmax(fabs(lower) * DBL_EPSILON, EDGE);
    if (!(upper - x > fringe))
        return upper - fmax(fabs(upper) * DBL_EPSILON, EDGE);
    return fabs(x) < fringe ? copysign(EDGE, x) : x;
}

static void place_all(struct search *search, size_t n, enum search_care care)
{
    double *x = search->x;
    for (size_t j = 0; j < search->width; j++) {
        /* Most points need no move. */
        double fringe = FRINGE * search->scale[j];
        double lower = search->lower[j] + fringe;
        double upper = search->upper[j] - fringe;
        bool discrete = law_is_discrete(search->work.pair->target);
        for (size_t at = j * n; at < (j + 1) * n; at++)
            if (discrete || !(x[at] > lower && x[at] < upper && fabs(x[at]) > fringe))
                x[at] = place(search, j, x[at], care);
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

static double log_ratio(const struct search *search, double target, double proposal)
{
    if (!isfinite(target) || !(proposal < INFINITY))
        return -INFINITY;
    if (proposal == -INFINITY)
        return target > search->log_level - DEPTH_OF_SUPPORT ? INFINITY : -INFINITY;
    return target - proposal - slack(target) - slack(proposal);
}

void search_keep(const struct search *search, size_t n, size_t i, struct search_point *point)
{
    for (size_t j = 0; j < search->width; j++)
        point->x[j] = search->x[j * n + i];
    point->score = search->scores[i];
    point->log_target = search->work.log_target[i];
    point->log_ratio = search->log_ratios[i];
}

static bool is_far(const struct search *search, size_t n, size_t i)
{
    double depth = search->log_level - search->work.log_target[i];
    for (size_t j = 0; depth > DEPTH_OF_HEAVY_TAILS && j < search->width; j++)
        if (fabs(search->x[j * n + i]) > FAR)
            return true;
    return depth > DEPTH_OF_TAILS;
}

static void remember(struct search *search, size_t n, size_t i)
{
    double target = search->work.log_target[i];
    double ratio = search->log_ratios[i];
    if (target > search->densest.log_target)
        search_keep(search, n, i, &search->densest);
    if (ratio == INFINITY && target > search->uncovered.log_target)
        search_keep(search, n, i, &search->uncovered);
    if (ratio < INFINITY && ratio > search->highest.log_ratio)
        search_keep(search, n, i, &search->highest);
    if (ratio < INFINITY && ratio > search->highest_near.log_ratio && !is_far(search, n, i))
        search_keep(search, n, i, &search->highest_near);
    if (search->mass.count > 0 || target < search->log_level - DEPTH_OF_MASS)
        return;
    for (size_t j = 0; j < search->width; j++) {
        double x = search->x[j * n + i];
        search->mass_low[j] = x < search->mass_low[j] ? x : search->mass_low[j];
        search->mass_high[j] = x > search->mass_high[j] ? x : search->mass_high[j];
    }
}

bool search_try(struct search *search, size_t n, enum search_care care, struct error *error)
{
    place_all(search, n, care);
    if (!pair_evaluate(&search->work, law_fixed_tile(n), search->x, error))
        return false;
    for (size_t i = 0; i < n; i++) {
        double target = search->work.log_target[i];
        double ratio = log_ratio(search, target, search->work.log_proposal[i]);
        search->log_ratios[i] = search->scores[i] = ratio;
        /* A penalty, steeper than the density, keeps climbers where the ratio is high enough. */
        if (!isnan(search->log_sought) && ratio > -INFINITY)
            search->scores[i] = target - 3 * fmax(search->log_sought - ratio, 0);
        if (isfinite(target))
            remember(search, n, i);
    }
    return true;
}

void search_repeat(struct search *search, size_t n, const double *x)
{
    for (size_t j = 0; j < search->width; j++)
        array_fill(n, x[j], search->x + j * n);
}

bool search_propose(struct search *search, struct error *error)
{
    if (search->work.pair->proposal)
        return pair_propose(&search->work, law_fixed_tile(SEARCH_BATCH),
                            (struct sampler_source){.stream = search->stream}, search->x, error);
    rng_uniform(search->stream, SEARCH_BATCH * search->width, search->x);
    for (size_t j = 0; j < search->width; j++) {
        double *column = search->x + j * SEARCH_BATCH;
        array_affine(SEARCH_BATCH, column, search->lower[j], search->upper[j] - search->lower[j],
                     column);
    }
    return true;
}

/* The median and the spread of the quartiles, which heavy tails do not upset. */
static void measure_proposal(struct search *search, size_t j)
{
    enum { USED = 63 };
    double sorted[USED];
    for (size_t i = 0; i < USED; i++) {
        double x = search->x[j * SEARCH_BATCH + i];
        size_t at = i;
        for (; at > 0 && sorted[at - 1] > x; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = x;
    }
    double scale = 0.74 * sorted[3 * USED / 4] - 0.74 * sorted[USED / 4];
    search->centre[j] = sorted[USED / 2];
    search->scale[j] = scale > 0 && scale < INFINITY ? scale : 1;
}

static bool run_pilot(struct search *search, struct error *error)
{
    enum { N = SEARCH_BATCH };
    if (!search_propose(search, error) ||
        !pair_evaluate(&search->work, law_fixed_tile(N), search->x, error))
        return false;
    for (size_t j = 0; j < search->width; j++)
        measure_proposal(search, j);
    for (size_t i = 0; i < N; i++)
        if (isfinite(search->work.log_target[i]))
            search->log_level = fmax(search->log_level, search->work.log_target[i]);
    if (!search_try(search, N, SEARCH_AS_GIVEN, error))
        return false;

    double greatest = search->highest.log_ratio;
    double total = 0;
    for (size_t i = 0; i < N; i++)
        if (isfinite(search->log_ratios[i]))
            total += math_exp(search->log_ratios[i] - greatest);
    search->log_normalizer = search->work.pair->target->normalised ? 0
                             : search->mass.count > 0              ? search->mass.log_normalizer
                                                                   : greatest + math_log(total / N);
    return true;
}

static bool allocate(struct search *search, struct arena *arena, struct error *error)
{
    double **vectors[] = {&search->centre, &search->scale,    &search->lower,
                          &search->upper,  &search->mass_low, &search->mass_high};
    struct search_point *points[] = {&search->densest, &search->highest, &search->highest_near,
                                     &search->uncovered};
    size_t point_count = COUNT_OF(points) + SEARCH_CLIMBERS;
    size_t width = search->width;
    double *next =
        ARENA_NEW(arena, double, (SEARCH_BATCH + COUNT_OF(vectors) + point_count) * width, error);
    if (!next)
        return false;
    search->x = next;
    next += SEARCH_BATCH * width;
    for (size_t i = 0; i < COUNT_OF(vectors); i++, next += width)
        *vectors[i] = next;
    for (size_t i = 0; i < point_count; i++, next += width)
        *(i < SEARCH_CLIMBERS ? &search->climbers[i] : points[i - SEARCH_CLIMBERS]) =
            (struct search_point){next, -INFINITY, -INFINITY, -INFINITY, 0};

    struct rng_settings settings = rng_defaults();
    const struct rng_family *family = rng_family_new(&settings, 1, arena, error);
    search->stream = family ? rng_stream_new(family, arena, error) : NULL;
    if (search->stream)
        rng_stream_key(search->stream, 0, 0);
    return search->stream != NULL;
}

static bool locate_mass(struct search *search, struct arena *arena, struct error *error)
{
    const struct law *target = search->work.pair->target;
    array_fill(search->width, INFINITY, search->mass_low);
    array_fill(search->width, -INFINITY, search->mass_high);
    if (target->shape.rank > 0)
        return true;
    if (!search_find_mass(target, &search->mass, arena, error)) {
        /* A law that can draw shows its mass that way. */
        search->mass.count = 0;
        return target->normalised && target->slots.draw;
    }
    search->mass_low[0] = search->mass.cells[0].low;
    search->mass_high[0] = search->mass.cells[search->mass.count - 1].high;
    return true;
}

bool search_start(struct search *search, const struct pair *pair, struct arena *arena,
                  struct error *error)
{
    *search = (struct search){.arena = arena,
                              .width = shape_width(pair->target->shape),
                              .log_level = -INFINITY,
                              .log_sought = NAN};
    return allocate(search, arena, error) &&
           pair_start(&search->work, pair, SEARCH_BATCH, arena, error) &&
           pair->target->slots.support(search->work.target, law_fixed_tile(1), search->lower,
                                       search->upper, error) &&
           locate_mass(search, arena, error) && run_pilot(search, error);
}

void search_tell(const struct search *search, struct pair *pair, size_t first)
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
