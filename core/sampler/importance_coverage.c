/* Finds the target's mass that an importance proposal misses. Weights that were never drawn leave
 * no trace in those that were, so only a search can tell. */
#include "sampler/importance.h"

#include "base/number.h"
#include "law/tabled.h"
#include "sampler/scout.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>
#include <string.h>

enum {
    BATCH = SCOUT_BATCH,
    POINTS_IN_CELL = 8,
    DRAWN_BATCHES = 32,
    DRAWN_VALUES = 1 << 20, /* at most, unless one batch has more */
    MOST_SEARCHED_WIDTH = 10000,
};

/* Mass counts as missed where weights are e^11.5 = 100,000 times their mean. */
#define LOG_MISSED 11.5

/* Less missed mass than this is not reported. */
#define NEGLIGIBLE 1e-7

/* In logs: a dip in the density that sets a missed mode apart. */
#define VALLEY 2.0

struct census {
    struct importance *importance;
    struct scout scout;
    struct arena *arena;
    double worst_mass;
    double worst_log_target;
    bool worst_uncovered;
};

static bool is_missed(const struct scout *scout, size_t i)
{
    return scout->log_ratios[i] > scout->log_normalizer + LOG_MISSED;
}

static bool add_point(struct census *census, const struct scout_point *point, double mass,
                      struct error *error)
{
    struct missed_mass *missed = &census->importance->missed;
    size_t bytes = census->scout.width * sizeof(double);
    missed->points = arena_grow(census->arena, missed->points, missed->count, bytes, error);
    missed->masses = arena_grow(census->arena, missed->masses, missed->count, sizeof mass, error);
    if (!missed->points || !missed->masses)
        return false;
    memcpy(missed->points + missed->count * census->scout.width, point->x, bytes);
    missed->masses[missed->count] = mass;
    if (mass > census->worst_mass ||
        (mass == census->worst_mass && point->log_target > census->worst_log_target)) {
        missed->worst = missed->count;
        census->worst_mass = mass;
        census->worst_log_target = point->log_target;
        census->worst_uncovered = point->log_ratio == INFINITY;
    }
    missed->count++;
    return true;
}

static bool add_if_missed(struct census *census, size_t n, size_t i, double mass,
                          struct error *error)
{
    struct scout *scout = &census->scout;
    if (!is_missed(scout, i) || !(mass > 0))
        return true;
    scout_keep(scout, n, i, scout->climbers);
    return add_point(census, scout->climbers, mass, error);
}

static bool count_cell(struct census *census, const struct mass_cell *cell, struct error *error)
{
    enum { N = POINTS_IN_CELL };
    struct scout *scout = &census->scout;
    for (size_t i = 0; i < N; i++)
        scout->x[i] = cell->low + ((double)i + 0.5) / N * (cell->high - cell->low);
    if (!scout_try(scout, N, SCOUT_AS_GIVEN, error))
        return false;
    double shares[N];
    array_affine(N, scout->work.log_target, -array_greatest(N, scout->work.log_target), 1, shares);
    array_exp(N, shares, shares);
    double unit = cell->probability / array_sum(N, shares);
    for (size_t i = 0; i < N; i++)
        if (!add_if_missed(census, N, i, unit * shares[i], error))
            return false;
    return true;
}

static bool count_draws(struct census *census, struct error *error)
{
    struct scout *scout = &census->scout;
    const struct law *target = scout->work.pair->target;
    const struct law *law = law_for_drawing(target, scout->arena, error);
    struct law_work *work = law ? law_start(law, BATCH, scout->arena, error) : NULL;
    if (!work)
        return false;
    size_t batches = DRAWN_VALUES / (BATCH * scout->width) + 1;
    batches = batches < DRAWN_BATCHES ? batches : DRAWN_BATCHES;
    for (size_t batch = 0; batch < batches; batch++) {
        if (!law->slots.draw(work, law_fixed_tile(BATCH), scout->stream, scout->x, error) ||
            !scout_try(scout, BATCH, SCOUT_AS_GIVEN, error))
            return false;
        for (size_t i = 0; i < BATCH; i++)
            if (!add_if_missed(census, BATCH, i, 1 / (double)(batches * BATCH), error))
                return false;
    }
    return true;
}

/* How far the missed mass reaches along an axis before its density falls by a factor of e. */
static bool measure_side(struct scout *scout, const struct scout_point *point, size_t j,
                         double *side, struct error *error)
{
    bool discrete = law_is_discrete(scout->work.pair->target);
    scout_repeat(scout, BATCH, point->x);
    double *x = scout->x + j * BATCH;
    for (size_t i = 0; i < BATCH; i++)
        x[i] += ldexp(i % 2 ? scout->scale[j] : -scout->scale[j], (int)(i / 2) - 32);
    if (!scout_try(scout, BATCH, SCOUT_AS_GIVEN, error))
        return false;
    double reach[2] = {0, 0};
    for (size_t way = 0; way < 2; way++)
        for (size_t i = way; i < BATCH && scout->work.log_target[i] > point->log_target - 1 &&
                             scout->log_ratios[i] > scout->log_sought - 2;
             i += 2)
            reach[way] = fabs(x[i] - point->x[j]);
    *side = 1.4 * (reach[0] + reach[1]) + discrete;
    return true;
}

/* A joint density that cannot be drawn: the densest missed point stands for a box around it. */
static bool count_by_search(struct census *census, struct error *error)
{
    struct scout *scout = &census->scout;
    scout->log_sought = scout->log_normalizer + LOG_MISSED;
    if (!scout_run(scout, error))
        return false;
    const struct scout_point *densest = NULL;
    for (size_t c = 0; c < SCOUT_CLIMBERS; c++) {
        const struct scout_point *point = &scout->climbers[c];
        if (point->log_ratio > scout->log_sought - 1 &&
            (!densest || point->log_target > densest->log_target))
            densest = point;
    }
    if (!densest)
        return true;
    double log_mass = densest->log_target - scout->log_normalizer;
    for (size_t j = 0; j < scout->width; j++) {
        double side;
        if (!measure_side(scout, densest, j, &side, error))
            return false;
        log_mass += math_log(side);
    }
    double mass = scout->work.pair->target->normalised ? fmin(math_exp(log_mass), 1)
                                                       : 1 / (1 + math_exp(-log_mass));
    return !(mass > 0) || add_point(census, densest, mass, error);
}

static bool count_missed(struct census *census, struct error *error)
{
    struct scout *scout = &census->scout;
    const struct law *target = scout->work.pair->target;
    for (size_t c = 0; c < scout->mass.count; c++)
        if (!count_cell(census, &scout->mass.cells[c], error))
            return false;
    if (scout->mass.count > 0)
        return true;
    bool drawable = target->slots.draw || target->slots.for_drawing || law_can_table(target);
    return drawable ? count_draws(census, error) : count_by_search(census, error);
}

/* Weights grow steadily towards mass that adjoins the proposal's, which the estimates then notice.
 * They give no sign of mass across a valley, or where the proposal never goes. */
static bool classify(struct census *census, struct error *error)
{
    struct scout *scout = &census->scout;
    const struct missed_mass *missed = &census->importance->missed;
    if (missed->count == 0 || array_sum(missed->count, missed->masses) < NEGLIGIBLE)
        return true;
    const double *point = missed->points + missed->worst * scout->width;
    for (size_t j = 0; j < scout->width; j++)
        for (size_t i = 0; i < BATCH; i++)
            scout->x[j * BATCH + i] =
                scout->centre[j] + (point[j] - scout->centre[j]) * (double)i / (BATCH - 1);
    if (!scout_try(scout, BATCH, SCOUT_AS_GIVEN, error))
        return false;
    double ends = fmin(scout->work.log_target[0], census->worst_log_target);
    bool apart = array_least(BATCH, scout->work.log_target) < ends - VALLEY;
    census->importance->sampler.coverage =
        apart || census->worst_uncovered ? SAMPLER_MISSES_UNSEEN : SAMPLER_FALLS_SHORT;
    return true;
}

static bool keep_findings(struct census *census, struct error *error)
{
    struct importance *importance = census->importance;
    struct scout *scout = &census->scout;
    if (scout->densest.log_target == -INFINITY)
        return error_input(error, importance->pair.where,
                           "the target's density is zero, negative or NaN wherever it was tried, "
                           "as at %s",
                           scout_describe(scout, scout->centre).text);
    struct sampler *sampler = &importance->sampler;
    if (!sampler->target->normalised)
        *(scout->mass.count > 0 ? &sampler->log_normalizer : &sampler->log_unit) =
            scout->log_normalizer;
    scout_tell(scout, &importance->pair, 0);
    importance->anchor =
        arena_copy(census->arena, scout->densest.x, scout->width, sizeof(double), error);
    return importance->anchor != NULL;
}

bool importance_check_coverage(struct importance *importance, struct arena *arena,
                               struct error *error)
{
    if (shape_width(importance->pair.target->shape) > MOST_SEARCHED_WIDTH)
        return true;
    struct arena scratch = {0};
    struct census census = {.importance = importance, .arena = arena};
    bool checked = scout_start(&census.scout, &importance->pair, &scratch, error) &&
                   count_missed(&census, error) && classify(&census, error) &&
                   keep_findings(&census, error);
    arena_free(&scratch);
    return checked;
}

/* With fewer draws than points, each draw takes the heaviest of a stretch, and the mass of all. */
void sampler_probe(const struct sampler *sampler, size_t n, struct sampler_draws draws)
{
    const struct missed_mass *missed = &((const struct importance *)sampler)->missed;
    size_t width = shape_width(sampler->target->shape);
    for (size_t i = 0; i < n; i++) {
        size_t first = i * missed->count / n;
        size_t heaviest = first;
        double mass = 0;
        for (size_t p = first; p < (i + 1) * missed->count / n; p++) {
            mass += missed->masses[p];
            heaviest = missed->masses[p] > missed->masses[heaviest] ? p : heaviest;
        }
        for (size_t j = 0; j < width; j++)
            draws.x[j * n + i] = missed->points[heaviest * width + j];
        if (draws.log_weight)
            draws.log_weight[i] = math_log(mass * (double)n);
        if (draws.log_density)
            draws.log_density[i] = INFINITY;
    }
}

bool sampler_explain_coverage(const struct sampler *sampler, struct error *error)
{
    const struct importance *importance = (const struct importance *)sampler;
    const struct missed_mass *missed = &importance->missed;
    struct pair_point point = {missed->points + missed->worst * shape_width(sampler->target->shape),
                               1, PAIR_WHOLE};
    double percent = round(100 * fmin(array_sum(missed->count, missed->masses), 1));
    error_set(error, ERROR_INPUT, sampler->proposal->where,
              "the proposal does not cover the target's support and mass: its weights miss %s%s%% "
              "of the mass, as near %s; widen the proposal, or mix in a law that reaches there",
              percent < 1 ? "under " : "about ", number_format(fmax(percent, 1)).text,
              pair_describe(&importance->pair, point).text);
    return false;
}
