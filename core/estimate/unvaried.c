/* The error of a mean whose terms were all the same. It may be a constant, or an event may never
 * have been seen; the formula's structure tells which, and how much such an event could add. */
#include "estimate/estimator.h"
#include "formula/bounds.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>

static const double *filled(size_t n, double value, struct arena *arena, struct error *error)
{
    double *values = ARENA_NEW(arena, double, n, error);
    if (values)
        array_fill(n, value, values);
    return values;
}

static bool bound_source(struct estimator *estimator, size_t number, struct range box,
                         struct source_bounds *bounds, struct error *error)
{
    const struct estimands *estimands = estimator->layout->estimands;
    struct formula_graph *graph = estimands->source_graph;
    struct arena *arena = &estimator->arena;
    const struct formula *source = estimands->sources.items[number];
    struct formula_list inputs = {0};
    if (!formula_inputs(graph, source, &inputs, error))
        return false;
    const struct formula_program *program =
        formula_compile(inputs, (struct formula_list){1, &source}, arena, error);
    *bounds = (struct source_bounds){.source = number};
    if (!program || !formula_has_bounds(program))
        return program != NULL;

    struct formula_range *given = ARENA_NEW(arena, struct formula_range, inputs.count, error);
    struct formula_bounder *bounder = given ? formula_bounder_new(program, 1, arena, error) : NULL;
    if (!bounder)
        return false;
    for (size_t i = 0; i < inputs.count; i++) {
        size_t width = shape_width(formula_shape(inputs.items[i]));
        given[i].low = filled(width, box.low, arena, error);
        given[i].high = filled(width, box.high, arena, error);
        if (!given[i].low || !given[i].high)
            return false;
    }
    struct formula_range range = formula_bound(bounder, 1, given);
    *bounds = (struct source_bounds){number, range.low, range.high};
    return true;
}

static bool bound_column(struct estimator *estimator, size_t column, bool counts,
                         struct range *range, struct error *error)
{
    const struct layout_column *own = &estimator->layout->columns[column];
    struct source_bounds *bounds = counts ? &estimator->over_counts : &estimator->over_reals;
    *range = (struct range){-INFINITY, INFINITY};
    struct range box = counts ? (struct range){0, 1} : *range;
    if (bounds->source != own->source && !bound_source(estimator, own->source, box, bounds, error))
        return false;
    if (bounds->low)
        *range = (struct range){bounds->low[own->element], bounds->high[own->element]};
    return true;
}

bool estimator_may_be_constant(struct estimator *estimator, size_t column)
{
    struct range seen = estimator->sums->ranges[estimator->layout->columns[column].centred];
    struct range bounds;
    struct error unused;
    return seen.low == seen.high && (layout_facts(estimator->layout, column).may_be_point ||
                                     (bound_column(estimator, column, false, &bounds, &unused) &&
                                      bounds.low == bounds.high));
}

bool estimator_is_certain(const struct estimator *estimator, size_t column)
{
    const struct unseen_search *search = estimator->search;
    struct range seen = estimator->sums->ranges[estimator->layout->columns[column].centred];
    return seen.low == seen.high && search && search->has_weighed &&
           search->has_weighed(search->context, layout_source(estimator->layout, column));
}

static bool is_end_of(struct range range, double value)
{
    return isfinite(range.high - range.low) && (range.low == value || range.high == value);
}

/* A formula with no branch stays at a value by luck if rounding holds it at a limit, as that of a
 * steep logistic curve; or if it is made of rare counts, so it is tried with counts of 0 and 1. */
static bool find_range(struct estimator *estimator, const struct statistic *statistic,
                       size_t column, double value, struct range *range, struct error *error)
{
    return bound_column(estimator, column, false, range, error) &&
           (statistic->branches || is_end_of(*range, value) ||
            bound_column(estimator, column, true, range, error));
}

/* The share of the mean that one more draw could have. */
static double share_of_one(const struct estimator *estimator, const struct summand *summand)
{
    double draws = estimator->batches.total_draws;
    if (!summand->weighted)
        return 1 / draws;
    double heaviest = estimator_heaviest(estimator);
    if (summand->plain)
        return heaviest * math_exp(estimator->frame->log_shift) / draws;
    return heaviest / estimator->batches.total_weight;
}

/* An event that was missed n times has a probability below 1 - 0.025^(1/n). */
void estimate_allow_for_event(struct range range, double share, struct linearised *linear)
{
    struct result_estimate *estimate = &linear->estimate;
    double down = estimate->value - range.low;
    double up = range.high - estimate->value;
    double most = -math_expm1(share * math_log(0.025));
    if (down > 0 && up > 0) {
        linear->slack = 2 * fmax(down, up) * share;
    } else {
        linear->unseen = (up > 0 ? up : -down) * share;
        linear->bounds = range;
    }
    estimate->error = fmax(down, up) * share;
    estimate->interval[0] = estimate->value - down * most;
    estimate->interval[1] = estimate->value + up * most;
}

bool estimator_allow_for_unvaried(struct estimator *estimator, const struct statistic *statistic,
                                  const struct layout_item *item, struct linearised *linear,
                                  struct error *error)
{
    const struct formula *source = layout_source(estimator->layout, item->columns[0]);
    const struct summand *summand = &estimator->layout->summands[item->summand];
    double value = linear->estimate.value;
    double share = share_of_one(estimator, summand);
    if (summand->weighted && !(share > 0))
        estimate_doubt(&linear->estimate, REASON_COLLAPSED);

    bool integral = statistic->kind == STATISTIC_UNWEIGHTED_MEAN;
    struct range range = {value, value};
    if (layout_is_constant(estimator->layout, item->columns[0])) {
        share = 0;
    } else if (formula_is_condition(source)) {
        range = (struct range){0, 1};
    } else if (estimator_is_certain(estimator, item->columns[0])) {
        range = (struct range){value - fmax(fabs(value), 1), value + fmax(fabs(value), 1)};
    } else if (integral && value == 0) {
        estimate_doubt(&linear->estimate, REASON_NEVER_MOVED);
    } else if (statistic->branches || !integral) {
        if (!find_range(estimator, statistic, item->columns[0], value, &range, error))
            return false;
        bool bounded = isfinite(range.low) && isfinite(range.high);
        if (!statistic->branches && !is_end_of(range, value))
            range = (struct range){value, value};
        else if (!bounded && value == 0)
            estimate_doubt(&linear->estimate, REASON_NEVER_MOVED);
        else if (!bounded)
            range = (struct range){value - fabs(value), value + fabs(value)};
    }
    estimate_allow_for_event(range, share, linear);
    linear->lucky = share > 0 && linear->estimate.error == 0;
    return true;
}

/* How far from its centre a column has been, or a rare count could take it, in centred units. */
static bool find_reach(struct estimator *estimator, const struct statistic *statistic,
                       size_t column, double *reach, struct error *error)
{
    struct range range = estimator->sums->ranges[estimator->layout->columns[column].centred];
    *reach = fmax(range.high, -range.low);
    if (*reach > 0)
        return true;
    struct centring centring = estimator->frame->centrings[column];
    if (!find_range(estimator, statistic, column, centring.centre, &range, error))
        return false;
    if (estimator_is_certain(estimator, column))
        *reach = centring.scale;
    else if (is_end_of(range, centring.centre))
        *reach = (range.high - range.low) * centring.scale;
    return true;
}

bool estimator_allow_for_unvaried_product(struct estimator *estimator,
                                          const struct statistic *statistic,
                                          const struct layout_item *item, struct linearised *linear,
                                          struct error *error)
{
    double reaches[2];
    for (size_t i = 0; i < 2; i++)
        if (!find_reach(estimator, statistic, item->columns[i], &reaches[i], error))
            return false;
    double most = reaches[0] * reaches[1];
    struct range range = {item->columns[0] == item->columns[1] ? 0 : -most, most};
    estimate_allow_for_event(
        range, share_of_one(estimator, &estimator->layout->summands[item->summand]), linear);
    linear->bounds.high = INFINITY; /* since the units are yet to change */
    return true;
}
