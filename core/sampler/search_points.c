/* Picks the points that a search tries. */
#include "sampler/search.h"

#include <math.h>

enum {
    BATCH = SEARCH_BATCH,
    TRIALS = BATCH / SEARCH_CLIMBERS,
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

static void enlist(struct search *search, size_t n, size_t i)
{
    struct search_point *worst = search->climbers;
    for (size_t c = 1; c < SEARCH_CLIMBERS; c++)
        worst = search->climbers[c].score < worst->score ? &search->climbers[c] : worst;
    if (search->scores[i] > worst->score) {
        search_keep(search, n, i, worst);
        worst->step = 0.25;
    }
}

static size_t best_of(const struct search *search, size_t first, size_t end)
{
    size_t best = first;
    for (size_t i = first + 1; i < end; i++)
        best = search->scores[i] > search->scores[best] ? i : best;
    return best;
}

static bool try_batch(struct search *search, size_t n, enum search_care care, struct error *error)
{
    if (!search_try(search, n, care, error))
        return false;
    enlist(search, n, best_of(search, 0, n));
    return true;
}

static bool try_widened_draws(struct search *search, struct error *error)
{
    for (int widening = 0; widening < WIDENINGS; widening++) {
        if (!search_propose(search, error))
            return false;
        double factor = ldexp(1, widening);
        for (size_t j = 0; widening > 0 && j < search->width; j++)
            for (double *x = search->x + j * BATCH; x < search->x + (j + 1) * BATCH; x++)
                *x = search->centre[j] + factor * (*x - search->centre[j]);
        if (!try_batch(search, BATCH, SEARCH_GUARDED, error))
            return false;
        /* The best point leans towards the nearest mode, so one at random climbs too. */
        enlist(search, BATCH, 0);
    }
    return true;
}

/* Half of the batch goes each way, by doublings and then by leaps, as far as doubles reach. */
static void lay_ray(struct search *search, size_t j)
{
    double *x = search->x + j * BATCH;
    for (size_t i = 0; i < BATCH; i++) {
        int step = (int)(i / 2);
        int doublings = step < 24 ? step : 24 + (step - 24) * (step - 24) * 2 / 3;
        double end = i % 2 ? search->upper[j] : search->lower[j];
        x[i] = isinf(end) ? x[i] + ldexp(copysign(search->scale[j], end), doublings - 4)
                          : end - ldexp(end - x[i], -doublings);
    }
}

/* Along each of the first axes, then along all at once. */
static bool try_rays(struct search *search, struct error *error)
{
    size_t axes = search->width < MOST_AXES ? search->width : MOST_AXES;
    for (size_t ray = 0; ray < axes + (axes > 1); ray++) {
        bool found = search->densest.log_target > -INFINITY;
        search_repeat(search, BATCH, found ? search->densest.x : search->centre);
        for (size_t j = 0; j < search->width; j++)
            if (j == ray || ray == axes)
                lay_ray(search, j);
        if (!try_batch(search, BATCH, SEARCH_GUARDED, error))
            return false;
    }
    return true;
}

static bool try_own_places(struct search *search, struct error *error)
{
    const struct law *target = search->work.pair->target;
    for (size_t first = 0; first < target->point_count; first += BATCH) {
        size_t n = target->point_count - first < BATCH ? target->point_count - first : BATCH;
        for (size_t at = 0; at < n * search->width; at++)
            search->x[at] = target->points[first + at % n];
        if (!try_batch(search, n, SEARCH_AS_GIVEN, error))
            return false;
    }
    for (int batch = 0; target->slots.draw && search->mass.count == 0 && batch < 8; batch++)
        if (!target->slots.draw(search->work.target, law_fixed_tile(BATCH), search->stream,
                                search->x, error) ||
            !try_batch(search, BATCH, SEARCH_AS_GIVEN, error))
            return false;
    return true;
}

/* Light cells and heavy ones go in batches of their own, since only the light are guarded. */
static bool try_cells(struct search *search, enum search_care care, struct error *error)
{
    size_t n = 0;
    for (size_t c = 0; c < search->mass.count; c++) {
        const struct mass_cell *cell = &search->mass.cells[c];
        bool light = cell->probability < 1e-5;
        for (size_t i = 0; light == (care == SEARCH_GUARDED) && i < POINTS_IN_CELL; i++)
            search->x[n++] =
                cell->low + ((double)i + 0.5) / POINTS_IN_CELL * (cell->high - cell->low);
        if (n == BATCH || (n > 0 && c + 1 == search->mass.count)) {
            if (!try_batch(search, n, care, error))
                return false;
            n = 0;
        }
    }
    return true;
}

static bool try_boxes(struct search *search, struct error *error)
{
    const struct law *target = search->work.pair->target;
    size_t width = search->width;
    if (search->mass.count > 0 || !target->slots.bound || width > MOST_BOXED_ELEMENTS)
        return true;
    struct partition partition;
    if (!partition_start(&partition, &search->work, MOST_BOXES, search->arena, error))
        return false;
    double low[MOST_BOXED_ELEMENTS];
    double high[MOST_BOXED_ELEMENTS];
    for (size_t j = 0; j < width; j++) {
        double centre = fmin(fmax(search->centre[j], search->lower[j]), search->upper[j]);
        double scale = law_is_discrete(target) ? ceil(search->scale[j]) : search->scale[j];
        low[j] = fmax(centre - REACH_BELOW * scale, search->lower[j]);
        high[j] = fmin(centre + REACH_ABOVE * scale, search->upper[j]);
    }
    partition_add(&partition, low, high);
    if (!partition_refine(&partition, 0, error))
        return false;
    for (size_t first = 0; first < partition.count; first += BATCH) {
        size_t n = partition.count - first < BATCH ? partition.count - first : BATCH;
        for (size_t i = 0; i < n; i++)
            for (size_t j = 0, at = (first + i) * width; j < width; j++, at++)
                search->x[j * n + i] = partition.low[at] / 2 + partition.high[at] / 2;
        if (!try_batch(search, n, SEARCH_GUARDED, error))
            return false;
    }
    return true;
}

/* Each climber tries a random step and its reverse, in all elements and in one. */
static void lay_trials(struct search *search, size_t round)
{
    rng_normal(search->stream, BATCH * search->width, search->x);
    for (size_t j = 0; j < search->width; j++)
        for (size_t c = 0; c < SEARCH_CLIMBERS; c++) {
            const struct search_point *climber = &search->climbers[c];
            double from = climber->score > -INFINITY ? climber->x[j] : search->centre[j];
            double *x = search->x + j * BATCH + c * TRIALS;
            double all = climber->step * search->scale[j] * x[0];
            double one =
                (round + c) % search->width == j ? climber->step * search->scale[j] * x[1] : 0;
            x[0] = from + all;
            x[1] = from - all;
            x[2] = from + one;
            x[3] = from - one;
        }
}

static bool climb(struct search *search, struct error *error)
{
    size_t patience = 12 + 2 * search->width;
    size_t most = MOST_CLIMBED_VALUES / (BATCH * search->width);
    size_t rounds = 60 + 40 * search->width < most ? 60 + 40 * search->width : most;
    for (size_t round = 0, idle = 0; round < rounds && idle < patience; round++, idle++) {
        lay_trials(search, round);
        if (!search_try(search, BATCH, SEARCH_GUARDED, error))
            return false;
        for (size_t c = 0; c < SEARCH_CLIMBERS; c++) {
            struct search_point *climber = &search->climbers[c];
            size_t best = best_of(search, c * TRIALS, (c + 1) * TRIALS);
            double gain = search->scores[best] - climber->score;
            idle = gain > SMALL_GAIN ? 0 : idle;
            climber->step *= gain > 0 ? 1.6 : 0.3;
            if (gain > 0)
                search_keep(search, BATCH, best, climber);
        }
    }
    return true;
}

bool search_run(struct search *search, struct error *error)
{
    return try_own_places(search, error) && try_rays(search, error) &&
           try_cells(search, SEARCH_AS_GIVEN, error) && try_cells(search, SEARCH_GUARDED, error) &&
           try_boxes(search, error) && try_widened_draws(search, error) && climb(search, error);
}
