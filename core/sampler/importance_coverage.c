/* Finds the target's mass that an importance proposal misses. Weights that were never drawn leave
 * no trace in those that were, so only a search can tell. */
#include "sampler/importance.h"

#include "base/number.h"
#include "law/tabled.h"
#include "sampler/survey.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>
#include <string.h>

enum {
    BATCH = SURVEY_BATCH,
    POINTS_IN_CELL = 8,
    DRAWN_BATCHES = 32,
    DRAWN_VALUES = 1 << 20, /* at most, unless one batch has more */
    MOST_SURVEYED_WIDTH = 10000,
};

/* Mass counts as missed where weights are e^11.5 = 100,000 times their mean. */
#define LOG_MISSED 11.5

/* Less missed mass than this is not reported. */
#define NEGLIGIBLE 1e-7

/* In logs: a dip in the density that sets a missed mode apart. */
#define VALLEY 2.0

struct census {
    struct importance *importance;
    struct survey survey;
    struct arena *arena;
    double worst_mass;
    double worst_log_target;
    bool worst_uncovered;
};

static bool is_missed(const struct survey *survey, size_t i)
{
    return survey->log_ratios[i] > survey->log_normalizer + LOG_MISSED;
}

static bool add_point(struct census *census, const struct survey_point *point, double mass,
                      struct error *error)
{
    struct missed_mass *missed = &census->importance->missed;
    size_t bytes = census->survey.width * sizeof(double);
    missed->points = arena_grow(census->arena, missed->points, missed->count, bytes, error);
    missed->masses = arena_grow(census->arena, missed->masses, missed->count, sizeof mass, error);
    if (!missed->points || !missed->masses)
        return false;
    memcpy(missed->points + missed->count * census->survey.width, point->x, bytes);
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
    struct survey *survey = &census->survey;
    if (!is_missed(survey, i) || !(mass > 0))
        return true;
    survey_keep(survey, n, i, survey->climbers);
    return add_point(census, survey->climbers, mass, error);
}

static bool count_cell(struct census *census, const struct mass_cell *cell, struct error *error)
{
    enum { N = POINTS_IN_CELL };
    struct survey *survey = &census->survey;
    for (size_t i = 0; i < N; i++)
        survey->x[i] = cell->low + ((double)i + 0.5) / N * (cell->high - cell->low);
    if (!survey_try(survey, N, SURVEY_AS_GIVEN, error))
        return false;
    double shares[N];
    array_affine(N, survey->work.log_target, -array_greatest(N, survey->work.log_target), 1,
                 shares);
    array_exp(N, shares, shares);
    double unit = cell->probability / array_sum(N, shares);
    for (size_t i = 0; i < N; i++)
        if (!add_if_missed(census, N, i, unit * shares[i], error))
            return false;
    return true;
}

static bool count_draws(struct census *census, struct error *error)
{
    struct survey *survey = &census->survey;
    const struct law *target = survey->work.pair->target;
    const struct law *law = law_for_drawing(target, survey->arena, error);
    struct law_work *work = law ? law_start(law, BATCH, survey->arena, error) : NULL;
    if (!work)
        return false;
    size_t batches = DRAWN_VALUES / (BATCH * survey->width) + 1;
    batches = batches < DRAWN_BATCHES ? batches : DRAWN_BATCHES;
    for (size_t batch = 0; batch < batches; batch++) {
        if (!law->slots.draw(work, law_fixed_tile(BATCH), survey->stream, survey->x, error) ||
            !survey_try(survey, BATCH, SURVEY_AS_GIVEN, error))
            return false;
        for (size_t i = 0; i < BATCH; i++)
            if (!add_if_missed(census, BATCH, i, 1 / (double)(batches * BATCH), error))
                return false;
    }
    return true;
}

/* How far the missed mass reaches along an axis before its density falls by a factor of e. */
static bool measure_side(struct survey *survey, const struct survey_point *point, size_t j,
                         double *side, struct error *error)
{
    bool discrete = law_is_discrete(survey->work.pair->target);
    survey_repeat(survey, BATCH, point->x);
    double *x = survey->x + j * BATCH;
    for (size_t i = 0; i < BATCH; i++)
        x[i] += ldexp(i % 2 ? survey->scale[j] : -survey->scale[j], (int)(i / 2) - 32);
    if (!survey_try(survey, BATCH, SURVEY_AS_GIVEN, error))
        return false;
    double reach[2] = {0, 0};
    for (size_t way = 0; way < 2; way++)
        for (size_t i = way; i < BATCH && survey->work.log_target[i] > point->log_target - 1 &&
                             survey->log_ratios[i] > survey->log_sought - 2;
             i += 2)
            reach[way] = fabs(x[i] - point->x[j]);
    *side = 1.4 * (reach[0] + reach[1]) + discrete;
    return true;
}

/* A joint density that cannot be drawn: the densest missed point stands for a box around it. */
static bool count_by_search(struct census *census, struct error *error)
{
    struct survey *survey = &census->survey;
    survey->log_sought = survey->log_normalizer + LOG_MISSED;
    if (!survey_search(survey, error))
        return false;
    const struct survey_point *densest = NULL;
    for (size_t c = 0; c < SURVEY_CLIMBERS; c++) {
        const struct survey_point *point = &survey->climbers[c];
        if (point->log_ratio > survey->log_sought - 1 &&
            (!densest || point->log_target > densest->log_target))
            densest = point;
    }
    if (!densest)
        return true;
    double log_mass = densest->log_target - survey->log_normalizer;
    for (size_t j = 0; j < survey->width; j++) {
        double side;
        if (!measure_side(survey, densest, j, &side, error))
            return false;
        log_mass += math_log(side);
    }
    double mass = survey->work.pair->target->normalised ? fmin(math_exp(log_mass), 1)
                                                        : 1 / (1 + math_exp(-log_mass));
    return !(mass > 0) || add_point(census, densest, mass, error);
}

static bool count_missed(struct census *census, struct error *error)
{
    struct survey *survey = &census->survey;
    const struct law *target = survey->work.pair->target;
    for (size_t c = 0; c < survey->mass.count; c++)
        if (!count_cell(census, &survey->mass.cells[c], error))
            return false;
    if (survey->mass.count > 0)
        return true;
    bool drawable = target->slots.draw || target->slots.for_drawing || law_can_table(target);
    return drawable ? count_draws(census, error) : count_by_search(census, error);
}

/* Weights grow steadily towards mass that adjoins the proposal's, which the estimates then notice.
 * They give no sign of mass across a valley, or where the proposal never goes. */
static bool classify(struct census *census, struct error *error)
{
    struct survey *survey = &census->survey;
    const struct missed_mass *missed = &census->importance->missed;
    if (missed->count == 0 || array_sum(missed->count, missed->masses) < NEGLIGIBLE)
        return true;
    const double *point = missed->points + missed->worst * survey->width;
    for (size_t j = 0; j < survey->width; j++)
        for (size_t i = 0; i < BATCH; i++)
            survey->x[j * BATCH + i] =
                survey->centre[j] + (point[j] - survey->centre[j]) * (double)i / (BATCH - 1);
    if (!survey_try(survey, BATCH, SURVEY_AS_GIVEN, error))
        return false;
    double ends = fmin(survey->work.log_target[0], census->worst_log_target);
    bool apart = array_least(BATCH, survey->work.log_target) < ends - VALLEY;
    census->importance->sampler.coverage =
        apart || census->worst_uncovered ? SAMPLER_MISSES_UNSEEN : SAMPLER_FALLS_SHORT;
    return true;
}

static bool keep_findings(struct census *census, struct error *error)
{
    struct importance *importance = census->importance;
    struct survey *survey = &census->survey;
    if (survey->densest.log_target == -INFINITY)
        return error_input(error, importance->pair.where,
                           "the target's density is zero, negative or NaN wherever it was tried, "
                           "as at %s",
                           survey_describe(survey, survey->centre).text);
    if (survey->mass.count > 0 && !importance->pair.target->normalised)
        importance->sampler.log_normalizer = survey->log_normalizer;
    survey_tell(survey, &importance->pair, 0);
    importance->anchor =
        arena_copy(census->arena, survey->densest.x, survey->width, sizeof(double), error);
    return importance->anchor != NULL;
}

bool importance_check_coverage(struct importance *importance, struct arena *arena,
                               struct error *error)
{
    if (shape_width(importance->pair.target->shape) > MOST_SURVEYED_WIDTH)
        return true;
    struct arena scratch = {0};
    struct census census = {.importance = importance, .arena = arena};
    bool checked = survey_start(&census.survey, &importance->pair, &scratch, error) &&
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
