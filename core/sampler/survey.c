/* Sets a survey up, and tries points. survey_search.c picks them. */
#include "sampler/survey.h"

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

bool survey_find_mass(const struct law *law, struct mass *mass, struct arena *arena,
                      struct error *error)
{
    struct density density;
    return law_as_density(law, 0, &density, arena, error) &&
           mass_find(&density, mass, arena, error);
}

static double place(const struct survey *survey, size_t j, double x, enum survey_care care)
{
    double lower = fmax(survey->lower[j], -DBL_MAX);
    double upper = fmin(survey->upper[j], DBL_MAX);
    if (law_is_discrete(survey->work.pair->target))
        return fmin(fmax(round(x), lower), upper);
    double fringe = care == SURVEY_GUARDED ? FRINGE * survey->scale[j] : 0;
    if (!(x - lower > fringe))
        return lower + fmax(fabs(lower) * DBL_EPSILON, EDGE);
    if (!(upper - x > fringe))
        return upper - fmax(fabs(upper) * DBL_EPSILON, EDGE);
    return fabs(x) < fringe ? copysign(EDGE, x) : x;
}

static void place_all(struct survey *survey, size_t n, enum survey_care care)
{
    double *x = survey->x;
    for (size_t j = 0; j < survey->width; j++) {
        /* Most points need no move. */
        double fringe = FRINGE * survey->scale[j];
        double lower = survey->lower[j] + fringe;
        double upper = survey->upper[j] - fringe;
        bool discrete = law_is_discrete(survey->work.pair->target);
        for (size_t at = j * n; at < (j + 1) * n; at++)
            if (discrete || !(x[at] > lower && x[at] < upper && fabs(x[at]) > fringe))
                x[at] = place(survey, j, x[at], care);
    }
    for (size_t i = 0; survey->work.pair->target->constraint == LAW_SIMPLEX && i < n; i++) {
        double total = 0;
        for (size_t j = 0; j < survey->width; j++)
            total += x[j * n + i];
        for (size_t j = 0; j < survey->width; j++)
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

static double log_ratio(const struct survey *survey, double target, double proposal)
{
    if (!isfinite(target) || !(proposal < INFINITY))
        return -INFINITY;
    if (proposal == -INFINITY)
        return target > survey->log_level - DEPTH_OF_SUPPORT ? INFINITY : -INFINITY;
    return target - proposal - slack(target) - slack(proposal);
}

void survey_keep(const struct survey *survey, size_t n, size_t i, struct survey_point *point)
{
    for (size_t j = 0; j < survey->width; j++)
        point->x[j] = survey->x[j * n + i];
    point->score = survey->scores[i];
    point->log_target = survey->work.log_target[i];
    point->log_ratio = survey->log_ratios[i];
}

static bool is_far(const struct survey *survey, size_t n, size_t i)
{
    double depth = survey->log_level - survey->work.log_target[i];
    for (size_t j = 0; depth > DEPTH_OF_HEAVY_TAILS && j < survey->width; j++)
        if (fabs(survey->x[j * n + i]) > FAR)
            return true;
    return depth > DEPTH_OF_TAILS;
}

static void remember(struct survey *survey, size_t n, size_t i)
{
    double target = survey->work.log_target[i];
    double ratio = survey->log_ratios[i];
    if (target > survey->densest.log_target)
        survey_keep(survey, n, i, &survey->densest);
    if (ratio == INFINITY && target > survey->uncovered.log_target)
        survey_keep(survey, n, i, &survey->uncovered);
    if (ratio < INFINITY && ratio > survey->highest.log_ratio)
        survey_keep(survey, n, i, &survey->highest);
    if (ratio < INFINITY && ratio > survey->highest_near.log_ratio && !is_far(survey, n, i))
        survey_keep(survey, n, i, &survey->highest_near);
    if (survey->mass.count > 0 || target < survey->log_level - DEPTH_OF_MASS)
        return;
    for (size_t j = 0; j < survey->width; j++) {
        double x = survey->x[j * n + i];
        survey->mass_low[j] = x < survey->mass_low[j] ? x : survey->mass_low[j];
        survey->mass_high[j] = x > survey->mass_high[j] ? x : survey->mass_high[j];
    }
}

bool survey_try(struct survey *survey, size_t n, enum survey_care care, struct error *error)
{
    place_all(survey, n, care);
    if (!pair_evaluate(&survey->work, law_fixed_tile(n), survey->x, error))
        return false;
    for (size_t i = 0; i < n; i++) {
        double target = survey->work.log_target[i];
        double ratio = log_ratio(survey, target, survey->work.log_proposal[i]);
        survey->log_ratios[i] = survey->scores[i] = ratio;
        /* A penalty, steeper than the density, keeps climbers where the ratio is high enough. */
        if (!isnan(survey->log_sought) && ratio > -INFINITY)
            survey->scores[i] = target - 3 * fmax(survey->log_sought - ratio, 0);
        if (isfinite(target))
            remember(survey, n, i);
    }
    return true;
}

void survey_repeat(struct survey *survey, size_t n, const double *x)
{
    for (size_t j = 0; j < survey->width; j++)
        array_fill(n, x[j], survey->x + j * n);
}

bool survey_propose(struct survey *survey, struct error *error)
{
    if (survey->work.pair->proposal)
        return pair_propose(&survey->work, law_fixed_tile(SURVEY_BATCH),
                            (struct sampler_source){.stream = survey->stream}, survey->x, error);
    rng_uniform(survey->stream, SURVEY_BATCH * survey->width, survey->x);
    for (size_t j = 0; j < survey->width; j++) {
        double *column = survey->x + j * SURVEY_BATCH;
        array_affine(SURVEY_BATCH, column, survey->lower[j], survey->upper[j] - survey->lower[j],
                     column);
    }
    return true;
}

/* The median and the spread of the quartiles, which heavy tails do not upset. */
static void measure_proposal(struct survey *survey, size_t j)
{
    enum { USED = 63 };
    double sorted[USED];
    for (size_t i = 0; i < USED; i++) {
        double x = survey->x[j * SURVEY_BATCH + i];
        size_t at = i;
        for (; at > 0 && sorted[at - 1] > x; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = x;
    }
    double scale = 0.74 * sorted[3 * USED / 4] - 0.74 * sorted[USED / 4];
    survey->centre[j] = sorted[USED / 2];
    survey->scale[j] = scale > 0 && scale < INFINITY ? scale : 1;
}

static bool run_pilot(struct survey *survey, struct error *error)
{
    enum { N = SURVEY_BATCH };
    if (!survey_propose(survey, error) ||
        !pair_evaluate(&survey->work, law_fixed_tile(N), survey->x, error))
        return false;
    for (size_t j = 0; j < survey->width; j++)
        measure_proposal(survey, j);
    for (size_t i = 0; i < N; i++)
        if (isfinite(survey->work.log_target[i]))
            survey->log_level = fmax(survey->log_level, survey->work.log_target[i]);
    if (!survey_try(survey, N, SURVEY_AS_GIVEN, error))
        return false;

    double greatest = survey->highest.log_ratio;
    double total = 0;
    for (size_t i = 0; i < N; i++)
        if (isfinite(survey->log_ratios[i]))
            total += math_exp(survey->log_ratios[i] - greatest);
    survey->log_normalizer = survey->work.pair->target->normalised ? 0
                             : survey->mass.count > 0              ? survey->mass.log_normalizer
                                                                   : greatest + math_log(total / N);
    return true;
}

static bool allocate(struct survey *survey, struct arena *arena, struct error *error)
{
    double **vectors[] = {&survey->centre, &survey->scale,    &survey->lower,
                          &survey->upper,  &survey->mass_low, &survey->mass_high};
    struct survey_point *points[] = {&survey->densest, &survey->highest, &survey->highest_near,
                                     &survey->uncovered};
    size_t point_count = COUNT_OF(points) + SURVEY_CLIMBERS;
    size_t width = survey->width;
    double *next =
        ARENA_NEW(arena, double, (SURVEY_BATCH + COUNT_OF(vectors) + point_count) * width, error);
    if (!next)
        return false;
    survey->x = next;
    next += SURVEY_BATCH * width;
    for (size_t i = 0; i < COUNT_OF(vectors); i++, next += width)
        *vectors[i] = next;
    for (size_t i = 0; i < point_count; i++, next += width)
        *(i < SURVEY_CLIMBERS ? &survey->climbers[i] : points[i - SURVEY_CLIMBERS]) =
            (struct survey_point){next, -INFINITY, -INFINITY, -INFINITY, 0};

    struct rng_settings settings = rng_defaults();
    const struct rng_family *family = rng_family_new(&settings, 1, arena, error);
    survey->stream = family ? rng_stream_new(family, arena, error) : NULL;
    if (survey->stream)
        rng_stream_key(survey->stream, 0, 0);
    return survey->stream != NULL;
}

static bool locate_mass(struct survey *survey, struct arena *arena, struct error *error)
{
    const struct law *target = survey->work.pair->target;
    array_fill(survey->width, INFINITY, survey->mass_low);
    array_fill(survey->width, -INFINITY, survey->mass_high);
    if (target->shape.rank > 0)
        return true;
    if (!survey_find_mass(target, &survey->mass, arena, error)) {
        /* A law that can draw shows its mass that way. */
        survey->mass.count = 0;
        return target->normalised && target->slots.draw;
    }
    survey->mass_low[0] = survey->mass.cells[0].low;
    survey->mass_high[0] = survey->mass.cells[survey->mass.count - 1].high;
    return true;
}

bool survey_start(struct survey *survey, const struct pair *pair, struct arena *arena,
                  struct error *error)
{
    *survey = (struct survey){.arena = arena,
                              .width = shape_width(pair->target->shape),
                              .log_level = -INFINITY,
                              .log_sought = NAN};
    return allocate(survey, arena, error) &&
           pair_start(&survey->work, pair, SURVEY_BATCH, arena, error) &&
           pair->target->slots.support(survey->work.target, law_fixed_tile(1), survey->lower,
                                       survey->upper, error) &&
           locate_mass(survey, arena, error) && run_pilot(survey, error);
}

void survey_tell(const struct survey *survey, struct pair *pair, size_t first)
{
    pair->log_level = fmax(pair->log_level, survey->log_level);
    for (size_t j = 0; j < survey->width; j++) {
        /* Without cells, NaN just past the last point tried may still border on the mass. */
        double length = survey->mass_high[j] - survey->mass_low[j];
        double margin = survey->mass.count > 0 ? 0 : length / 2;
        pair->mass_low[first + j] = length >= 0 ? survey->mass_low[j] - margin : -INFINITY;
        pair->mass_high[first + j] = length >= 0 ? survey->mass_high[j] + margin : INFINITY;
    }
}
