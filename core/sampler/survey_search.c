/* Picks the points that a survey tries. */
#include "sampler/survey.h"

#include <math.h>

enum {
    BATCH = SURVEY_BATCH,
    TRIALS = BATCH / SURVEY_CLIMBERS,
    WIDENINGS = 11, /* each doubles the spread of the proposal's draws */
    MOST_AXES = 16,
    POINTS_IN_CELL = 16,
    MOST_BOXES = 2048,
    MOST_BOXED_ELEMENTS = 32,
    MOST_CLIMBED_VALUES = 4000000,
};

/* Boxes cover this many scales on each side: unequal, so that no mode lies where they meet. */
#define REACH_BELOW 7321.0
#define REACH_ABOVE 9873.0

/* A gain in a log that is not worth climbing on for. */
#define SMALL_GAIN 1e-3

static void enlist(struct survey *survey, size_t n, size_t i)
{
    struct survey_point *worst = survey->climbers;
    for (size_t c = 1; c < SURVEY_CLIMBERS; c++)
        worst = survey->climbers[c].score < worst->score ? &survey->climbers[c] : worst;
    if (survey->scores[i] > worst->score) {
        survey_keep(survey, n, i, worst);
        worst->step = 0.25;
    }
}

static size_t best_of(const struct survey *survey, size_t first, size_t end)
{
    size_t best = first;
    for (size_t i = first + 1; i < end; i++)
        best = survey->scores[i] > survey->scores[best] ? i : best;
    return best;
}

static bool try_batch(struct survey *survey, size_t n, enum survey_care care, struct error *error)
{
    if (!survey_try(survey, n, care, error))
        return false;
    enlist(survey, n, best_of(survey, 0, n));
    return true;
}

static bool try_widened_draws(struct survey *survey, struct error *error)
{
    for (int widening = 0; widening < WIDENINGS; widening++) {
        if (!survey_propose(survey, error))
            return false;
        double factor = ldexp(1, widening);
        for (size_t j = 0; widening > 0 && j < survey->width; j++)
            for (double *x = survey->x + j * BATCH; x < survey->x + (j + 1) * BATCH; x++)
                *x = survey->centre[j] + factor * (*x - survey->centre[j]);
        if (!try_batch(survey, BATCH, SURVEY_GUARDED, error))
            return false;
        /* The best point leans towards the nearest mode, so one at random climbs too. */
        enlist(survey, BATCH, 0);
    }
    return true;
}

/* Half of the batch goes each way, by doublings and then by leaps, as far as doubles reach. */
static void lay_ray(struct survey *survey, size_t j)
{
    double *x = survey->x + j * BATCH;
    for (size_t i = 0; i < BATCH; i++) {
        int step = (int)(i / 2);
        int doublings = step < 24 ? step : 24 + (step - 24) * (step - 24) * 2 / 3;
        double end = i % 2 ? survey->upper[j] : survey->lower[j];
        x[i] = isinf(end) ? x[i] + ldexp(copysign(survey->scale[j], end), doublings - 4)
                          : end - ldexp(end - x[i], -doublings);
    }
}

/* Along each of the first axes, then along all at once. */
static bool try_rays(struct survey *survey, struct error *error)
{
    size_t axes = survey->width < MOST_AXES ? survey->width : MOST_AXES;
    for (size_t ray = 0; ray < axes + (axes > 1); ray++) {
        bool found = survey->densest.log_target > -INFINITY;
        survey_repeat(survey, BATCH, found ? survey->densest.x : survey->centre);
        for (size_t j = 0; j < survey->width; j++)
            if (j == ray || ray == axes)
                lay_ray(survey, j);
        if (!try_batch(survey, BATCH, SURVEY_GUARDED, error))
            return false;
    }
    return true;
}

static bool try_own_places(struct survey *survey, struct error *error)
{
    const struct law *target = survey->work.pair->target;
    for (size_t first = 0; first < target->point_count; first += BATCH) {
        size_t n = target->point_count - first < BATCH ? target->point_count - first : BATCH;
        for (size_t at = 0; at < n * survey->width; at++)
            survey->x[at] = target->points[first + at % n];
        if (!try_batch(survey, n, SURVEY_AS_GIVEN, error))
            return false;
    }
    for (int batch = 0; target->slots.draw && survey->mass.count == 0 && batch < 8; batch++)
        if (!target->slots.draw(survey->work.target, law_fixed_tile(BATCH), survey->stream,
                                survey->x, error) ||
            !try_batch(survey, BATCH, SURVEY_AS_GIVEN, error))
            return false;
    return true;
}

/* Light cells and heavy ones go in batches of their own, since only the light are guarded. */
static bool try_cells(struct survey *survey, enum survey_care care, struct error *error)
{
    size_t n = 0;
    for (size_t c = 0; c < survey->mass.count; c++) {
        const struct mass_cell *cell = &survey->mass.cells[c];
        bool light = cell->probability < 1e-5;
        for (size_t i = 0; light == (care == SURVEY_GUARDED) && i < POINTS_IN_CELL; i++)
            survey->x[n++] =
                cell->low + ((double)i + 0.5) / POINTS_IN_CELL * (cell->high - cell->low);
        if (n == BATCH || (n > 0 && c + 1 == survey->mass.count)) {
            if (!try_batch(survey, n, care, error))
                return false;
            n = 0;
        }
    }
    return true;
}

static bool try_boxes(struct survey *survey, struct error *error)
{
    const struct law *target = survey->work.pair->target;
    size_t width = survey->width;
    if (survey->mass.count > 0 || !target->slots.bound || width > MOST_BOXED_ELEMENTS)
        return true;
    struct partition partition;
    if (!partition_start(&partition, &survey->work, MOST_BOXES, survey->arena, error))
        return false;
    double low[MOST_BOXED_ELEMENTS];
    double high[MOST_BOXED_ELEMENTS];
    for (size_t j = 0; j < width; j++) {
        double centre = fmin(fmax(survey->centre[j], survey->lower[j]), survey->upper[j]);
        double scale = law_is_discrete(target) ? ceil(survey->scale[j]) : survey->scale[j];
        low[j] = fmax(centre - REACH_BELOW * scale, survey->lower[j]);
        high[j] = fmin(centre + REACH_ABOVE * scale, survey->upper[j]);
    }
    partition_add(&partition, low, high);
    if (!partition_refine(&partition, 0, error))
        return false;
    for (size_t first = 0; first < partition.count; first += BATCH) {
        size_t n = partition.count - first < BATCH ? partition.count - first : BATCH;
        for (size_t i = 0; i < n; i++)
            for (size_t j = 0, at = (first + i) * width; j < width; j++, at++)
                survey->x[j * n + i] = partition.low[at] / 2 + partition.high[at] / 2;
        if (!try_batch(survey, n, SURVEY_GUARDED, error))
            return false;
    }
    return true;
}

/* Each climber tries a random step and its reverse, in all elements and in one. */
static void lay_trials(struct survey *survey, size_t round)
{
    rng_normal(survey->stream, BATCH * survey->width, survey->x);
    for (size_t j = 0; j < survey->width; j++)
        for (size_t c = 0; c < SURVEY_CLIMBERS; c++) {
            const struct survey_point *climber = &survey->climbers[c];
            double from = climber->score > -INFINITY ? climber->x[j] : survey->centre[j];
            double *x = survey->x + j * BATCH + c * TRIALS;
            double all = climber->step * survey->scale[j] * x[0];
            double one =
                (round + c) % survey->width == j ? climber->step * survey->scale[j] * x[1] : 0;
            x[0] = from + all;
            x[1] = from - all;
            x[2] = from + one;
            x[3] = from - one;
        }
}

static bool climb(struct survey *survey, struct error *error)
{
    size_t patience = 12 + 2 * survey->width;
    size_t most = MOST_CLIMBED_VALUES / (BATCH * survey->width);
    size_t rounds = 60 + 40 * survey->width < most ? 60 + 40 * survey->width : most;
    for (size_t round = 0, idle = 0; round < rounds && idle < patience; round++, idle++) {
        lay_trials(survey, round);
        if (!survey_try(survey, BATCH, SURVEY_GUARDED, error))
            return false;
        for (size_t c = 0; c < SURVEY_CLIMBERS; c++) {
            struct survey_point *climber = &survey->climbers[c];
            size_t best = best_of(survey, c * TRIALS, (c + 1) * TRIALS);
            double gain = survey->scores[best] - climber->score;
            idle = gain > SMALL_GAIN ? 0 : idle;
            climber->step *= gain > 0 ? 1.6 : 0.3;
            if (gain > 0)
                survey_keep(survey, BATCH, best, climber);
        }
    }
    return true;
}

bool survey_search(struct survey *survey, struct error *error)
{
    return try_own_places(survey, error) && try_rays(survey, error) &&
           try_cells(survey, SURVEY_AS_GIVEN, error) && try_cells(survey, SURVEY_GUARDED, error) &&
           try_boxes(survey, error) && try_widened_draws(survey, error) && climb(survey, error);
}
