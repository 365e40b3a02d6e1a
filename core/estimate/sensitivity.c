/* Sobol's indices, by Jansen's (1999) estimators. Let f change by w when all its inputs are drawn
 * again, and by d when one is. Then
 *
 *     total = E[d^2] / E[w^2],    first = 1 - E[(w - d)^2] / E[w^2] = E[d (2 w - d)] / E[w^2].
 *
 * Only differences are summed, so a large mean does no harm. The error of either index vanishes as
 * it nears 0 or 1. */
#include "estimate/estimator.h"
#include "simd/array.h"
#include "simd/math.h"

#include <float.h>
#include <math.h>

/* Two infinite values would differ by NaN, which fails a run. These only overflow the sums. */
static const struct formula *clamped(struct formula_graph *graph, const struct formula *f,
                                     struct error *error)
{
    f = formula_binary(graph, f, "min", formula_number(graph, DBL_MAX / 8, error), error);
    return formula_binary(graph, f, "max", formula_number(graph, -DBL_MAX / 8, error), error);
}

struct sensitivity_terms sensitivity_terms(struct formula_graph *graph,
                                           struct statistic_index index,
                                           const struct estimate_mixes *mixes, struct error *error)
{
    const struct formula *mixed =
        index.inputs ? formula_stack(graph, mixes->mixes, error) : mixes->mixes.items[0];
    const struct formula *f = clamped(graph, index.f, error);
    const struct formula *w =
        formula_binary(graph, clamped(graph, mixes->twin, error), "-", f, error);
    const struct formula *d = formula_binary(graph, clamped(graph, mixed, error), "-", f, error);
    const struct formula *factor =
        index.is_total
            ? d
            : formula_binary(graph, formula_binary(graph, w, "+", w, error), "-", d, error);
    return (struct sensitivity_terms){formula_binary(graph, d, "*", factor, error),
                                      formula_binary(graph, w, "*", w, error)};
}

/* The mean of a column, in its own units. */
struct mean {
    size_t summand;
    double unit; /* of the summand's terms */
    double value;
    double largest; /* term */
    double deviations[LAYOUT_MOST_CELLS];
};

static void find_mean(const struct estimator *estimator, size_t column, struct mean *mean)
{
    const struct batches *batches = &estimator->batches;
    struct centring centring = estimator->frame->centrings[column];
    mean->summand = estimator->layout->columns[column].centred;
    mean->unit = 1 / centring.scale;
    double centred = batches_ratio(batches, mean->summand, batches->draws, mean->deviations);
    mean->value = centring.centre + mean->unit * centred;
    mean->largest = centring.centre + mean->unit * estimator->sums->ranges[mean->summand].high;
    array_affine(batches->count, mean->deviations, 0, mean->unit, mean->deviations);
}

double estimator_index_divisor(const struct estimator *estimator, const struct layout_item *item)
{
    struct mean divisor;
    find_mean(estimator, item->columns[1], &divisor);
    return divisor.value;
}

/* What replicates cannot show of a mean on which the index has this slope, beyond what the errors
 * of that mean and of the index allow for. */
static double unshown_error(const struct estimator *estimator, const struct mean *mean,
                            double slope, double error)
{
    const struct batches *batches = &estimator->batches;
    double own = slope * spread_of(batches->count, mean->deviations).error;
    return estimator_unshown_error(estimator, mean->summand,
                                   slope * mean->unit / batches->total_draws, fmax(own, error));
}

/* An index is a share of f's variance, so it has the doubts of that. Its slack has the share that
 * the draws have missed, and the share that is f's rounding. */
static bool heed_variance(struct estimator *estimator, size_t number, struct linearised *linear,
                          struct error *error)
{
    double deviations[LAYOUT_MOST_CELLS];
    struct linearised read = {.deviations = deviations};
    if (!estimator_read(estimator, number, 0, &read, error))
        return false;
    double variance = read.estimate.value;
    if (variance == 0 && (read.lucky || !read.estimate.reason))
        estimate_doubt(&linear->estimate, REASON_NO_SHARES);
    estimate_doubt(&linear->estimate, read.estimate.reason);
    linear->awaits_unseen = read.awaits_unseen;
    size_t column = estimator->layout->items[number]->columns[0];
    double gap =
        estimate_spacing(fabs(estimator->frame->centrings[column].centre) + sqrt(variance));
    linear->slack =
        math_hypot(linear->estimate.value * read.missed / variance, gap / variance * gap);
    return true;
}

bool estimator_index(struct estimator *estimator, const struct statistic *statistic,
                     const struct layout_item *item, struct linearised *linear, struct error *error)
{
    const struct batches *batches = &estimator->batches;
    struct mean part, whole;
    find_mean(estimator, item->columns[0], &part);
    find_mean(estimator, item->columns[1], &whole);
    double index = linear->estimate.value = part.value / whole.value;
    if (!heed_variance(estimator, statistic->index.variance, linear, error))
        return false;
    for (size_t i = 0; i < batches->count; i++)
        linear->deviations[i] = (part.deviations[i] - index * whole.deviations[i]) / whole.value;

    /* Replicates of a product of differences have outliers on both sides. Their skewness is luck,
     * and would move the interval away from the truth. */
    struct spread spread = batches_spread(batches, linear->deviations);
    if (layout_is_plain(estimator->layout))
        spread = spread_allow_for_kurtosis(spread, batches->count);
    else
        spread.skewness = 0;

    double unshown =
        math_hypot(unshown_error(estimator, &part, 1 / whole.value, spread.error),
                   unshown_error(estimator, &whole, fabs(index) / whole.value, spread.error));
    /* Terms that all agree on 0 or 1 may do so by luck: one more draw might have been large. */
    double lucky = spread.error == 0 ? whole.largest / whole.value / batches->total_draws : 0;
    bool is_exact = statistic->index.is_exact[estimator->layout->columns[item->columns[0]].element];
    linear->slack = is_exact ? 0 : math_hypot(linear->slack, math_hypot(unshown, 2 * lucky));
    if (statistic->index.is_total)
        linear->bounds.low = 0;
    spread_apply(spread_add(spread, linear->slack, 0), &linear->estimate);
    return true;
}
