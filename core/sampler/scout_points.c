/* Picks the points that a scout tries. */
#include "base/whole.h"
#include "sampler/scout.h"

#include <math.h>

enum {
    BATCH = SCOUT_BATCH,
    TRIALS = BATCH / SCOUT_CLIMBERS,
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

/* Relative to its place. A narrower gap between the parts of a proposal is taken for rounding. */
#define NARROWEST_GAP 1e-12

/* A gain in a log that is not worth climbing on for. */
#define SMALL_GAIN 1e-3

static void enlist(struct scout *scout, size_t n, size_t i)
{
    struct scout_point *worst = scout->climbers;
    for (size_t c = 1; c < SCOUT_CLIMBERS; c++)
        worst = scout->climbers[c].score < worst->score ? &scout->climbers[c] : worst;
    if (scout->scores[i] > worst->score) {
        scout_keep(scout, n, i, worst);
        worst->step = 0.25;
    }
}

static size_t best_of(const struct scout *scout, size_t first, size_t end)
{
    size_t best = first;
    for (size_t i = first + 1; i < end; i++)
        best = scout->scores[i] > scout->scores[best] ? i : best;
    return best;
}

static bool try_batch(struct scout *scout, size_t n, enum scout_care care, struct error *error)
{
    if (!scout_try(scout, n, care, error))
        return false;
    enlist(scout, n, best_of(scout, 0, n));
    return true;
}

static bool try_widened_draws(struct scout *scout, struct error *error)
{
    for (int widening = 0; widening < WIDENINGS; widening++) {
        if (!scout_propose(scout, error))
            return false;
        double factor = ldexp(1, widening);
        for (size_t j = 0; widening > 0 && j < scout->width; j++)
            for (double *x = scout->x + j * BATCH; x < scout->x + (j + 1) * BATCH; x++)
                *x = scout->centre[j] + factor * (*x - scout->centre[j]);
        if (!try_batch(scout, BATCH, SCOUT_GUARDED, error))
            return false;
        /* The best point leans towards the nearest mode, so one at random climbs too. */
        enlist(scout, BATCH, 0);
    }
    return true;
}

/* Half of the batch goes each way, by doublings and then by leaps, as far as doubles reach. */
static void lay_ray(struct scout *scout, size_t j)
{
    double *x = scout->x + j * BATCH;
    for (size_t i = 0; i < BATCH; i++) {
        int step = (int)(i / 2);
        int doublings = step < 24 ? step : 24 + (step - 24) * (step - 24) * 2 / 3;
        double end = i % 2 ? scout->upper[j] : scout->lower[j];
        x[i] = isinf(end) ? x[i] + ldexp(copysign(scout->scale[j], end), doublings - 4)
                          : end - ldexp(end - x[i], -doublings);
    }
}

/* Along each of the first axes, then along all at once. */
static bool try_rays(struct scout *scout, struct error *error)
{
    size_t axes = whole_min(scout->width, MOST_AXES);
    for (size_t ray = 0; ray < axes + (axes > 1); ray++) {
        bool found = scout->densest.log_target > -INFINITY;
        scout_repeat(scout, BATCH, found ? scout->densest.x : scout->centre);
        for (size_t j = 0; j < scout->width; j++)
            if (j == ray || ray == axes)
                lay_ray(scout, j);
        if (!try_batch(scout, BATCH, SCOUT_GUARDED, error))
            return false;
    }
    return true;
}

static bool try_own_places(struct scout *scout, struct error *error)
{
    const struct law *target = scout->work.pair->target;
    for (size_t first = 0; first < target->point_count; first += BATCH) {
        size_t n = whole_min(target->point_count - first, BATCH);
        for (size_t at = 0; at < n * scout->width; at++)
            scout->x[at] = target->points[first + at % n];
        if (!try_batch(scout, n, SCOUT_AS_GIVEN, error))
            return false;
    }
    for (int batch = 0; target->slots.draw && scout->mass.count == 0 && batch < 8; batch++)
        if (!target->slots.draw(scout->work.target, law_fixed_tile(BATCH), scout->stream, scout->x,
                                error) ||
            !try_batch(scout, BATCH, SCOUT_AS_GIVEN, error))
            return false;
    return true;
}

/* A proposal's gaps, however narrow, begin at its points: where a part of a mixture ends. */
static bool try_beside_proposal_points(struct scout *scout, struct error *error)
{
    const struct law *proposal = scout->work.pair->proposal;
    size_t count = proposal && scout->width == 1 ? 2 * proposal->point_count : 0;
    for (size_t first = 0; first < count; first += BATCH) {
        size_t n = count - first < BATCH ? count - first : BATCH;
        for (size_t i = 0; i < n; i++) {
            double x = proposal->points[(first + i) / 2];
            double step = law_is_discrete(proposal) ? 1 : NARROWEST_GAP * fabs(x);
            scout->x[i] = i % 2 ? x + step : x - step;
        }
        if (!try_batch(scout, n, SCOUT_GUARDED, error))
            return false;
    }
    return true;
}

/* Light cells and heavy ones go in batches of their own, since only the light are guarded. */
static bool try_cells(struct scout *scout, enum scout_care care, struct error *error)
{
    size_t n = 0;
    for (size_t c = 0; c < scout->mass.count; c++) {
        const struct mass_cell *cell = &scout->mass.cells[c];
        bool light = cell->probability < 1e-5;
        for (size_t i = 0; light == (care == SCOUT_GUARDED) && i < POINTS_IN_CELL; i++)
            scout->x[n++] =
                cell->low + ((double)i + 0.5) / POINTS_IN_CELL * (cell->high - cell->low);
        if (n == BATCH || (n > 0 && c + 1 == scout->mass.count)) {
            if (!try_batch(scout, n, care, error))
                return false;
            n = 0;
        }
    }
    return true;
}

static bool try_boxes(struct scout *scout, struct error *error)
{
    const struct law *target = scout->work.pair->target;
    size_t width = scout->width;
    if (scout->mass.count > 0 || !target->slots.bound || width > MOST_BOXED_ELEMENTS)
        return true;
    struct partition partition;
    if (!partition_start(&partition, &scout->work, MOST_BOXES, scout->arena, error))
        return false;
    double low[MOST_BOXED_ELEMENTS];
    double high[MOST_BOXED_ELEMENTS];
    for (size_t j = 0; j < width; j++) {
        double centre = fmin(fmax(scout->centre[j], scout->lower[j]), scout->upper[j]);
        double scale = law_is_discrete(target) ? ceil(scout->scale[j]) : scout->scale[j];
        low[j] = fmax(centre - REACH_BELOW * scale, scout->lower[j]);
        high[j] = fmin(centre + REACH_ABOVE * scale, scout->upper[j]);
    }
    partition_add(&partition, low, high);
    if (!partition_refine(&partition, 0, error))
        return false;
    for (size_t first = 0; first < partition.count; first += BATCH) {
        size_t n = whole_min(partition.count - first, BATCH);
        for (size_t i = 0; i < n; i++)
            for (size_t j = 0, at = (first + i) * width; j < width; j++, at++)
                scout->x[j * n + i] = partition.low[at] / 2 + partition.high[at] / 2;
        if (!try_batch(scout, n, SCOUT_GUARDED, error))
            return false;
    }
    return true;
}

/* Each climber tries a random step and its reverse, in all elements and in one. */
static void lay_trials(struct scout *scout, size_t round)
{
    rng_normal(scout->stream, BATCH * scout->width, scout->x);
    for (size_t j = 0; j < scout->width; j++)
        for (size_t c = 0; c < SCOUT_CLIMBERS; c++) {
            const struct scout_point *climber = &scout->climbers[c];
            double from = climber->score > -INFINITY ? climber->x[j] : scout->centre[j];
            double *x = scout->x + j * BATCH + c * TRIALS;
            double all = climber->step * scout->scale[j] * x[0];
            double one =
                (round + c) % scout->width == j ? climber->step * scout->scale[j] * x[1] : 0;
            x[0] = from + all;
            x[1] = from - all;
            x[2] = from + one;
            x[3] = from - one;
        }
}

static bool climb(struct scout *scout, struct error *error)
{
    size_t patience = 12 + 2 * scout->width;
    size_t most = MOST_CLIMBED_VALUES / (BATCH * scout->width);
    size_t rounds = whole_min(60 + 40 * scout->width, most);
    for (size_t round = 0, idle = 0; round < rounds && idle < patience; round++, idle++) {
        lay_trials(scout, round);
        if (!scout_try(scout, BATCH, SCOUT_GUARDED, error))
            return false;
        for (size_t c = 0; c < SCOUT_CLIMBERS; c++) {
            struct scout_point *climber = &scout->climbers[c];
            size_t best = best_of(scout, c * TRIALS, (c + 1) * TRIALS);
            double gain = scout->scores[best] - climber->score;
            idle = gain > SMALL_GAIN ? 0 : idle;
            climber->step *= gain > 0 ? 1.6 : 0.3;
            if (gain > 0)
                scout_keep(scout, BATCH, best, climber);
        }
    }
    return true;
}

bool scout_run(struct scout *scout, struct error *error)
{
    return try_own_places(scout, error) && try_beside_proposal_points(scout, error) &&
           try_rays(scout, error) && try_cells(scout, SCOUT_AS_GIVEN, error) &&
           try_cells(scout, SCOUT_GUARDED, error) && try_boxes(scout, error) &&
           try_widened_draws(scout, error) && climb(scout, error);
}
