#include "estimate/estimator.h"

#include "estimate/batches.h"
#include "simd/array.h"

#include <math.h>
#include <string.h>

bool estimator_is_heavy(const struct estimator *estimator, size_t summand, unsigned order)
{
    size_t watch = estimator->layout->summands[summand].watch;
    unsigned fineness = estimator->layout->fineness;
    return watch != LAYOUT_NONE &&
           (tail_is_heavy(sums_tail(estimator->sums, 2 * watch), fineness, order) ||
            tail_is_heavy(sums_tail(estimator->sums, 2 * watch + 1), fineness, order));
}

/* The effective size is Kish's. */
static void judge_weights(struct estimator *estimator)
{
    enum { FEWEST_EFFECTIVE = 25 };
    const struct sums *sums = estimator->sums;
    size_t weight = layout_weight(estimator->layout, estimator->batches.cut);
    double total = estimator->batches.total_weight;
    double squares = array_sum(sums_cell_count(sums), sums_cells(sums, weight + 1));
    double ess = total / squares * total;
    estimator->weights_ess = isfinite(ess) ? ess : 0;
    estimator->weights_reason = NULL;
    if (estimator->weights_ess < fmin(FEWEST_EFFECTIVE, estimator->batches.total_draws / 2))
        estimator->weights_reason = REASON_COLLAPSED;
    else if (estimator_is_heavy(estimator, weight, 2))
        estimator->weights_reason = REASON_HEAVY_WEIGHTS;
}

bool estimator_start(struct estimator *estimator, const struct estimate_totals *totals,
                     struct error *error)
{
    const struct layout *layout = &totals->layout;
    *estimator = (struct estimator){.totals = totals,
                                    .layout = layout,
                                    .frame = totals->frame,
                                    .sums = totals->sums,
                                    .weights_ess = NAN,
                                    .column = LAYOUT_NONE,
                                    .histogram = LAYOUT_NONE,
                                    .over_counts.source = LAYOUT_NONE,
                                    .over_reals.source = LAYOUT_NONE};
    const struct pilot *pilot = &totals->pilot;
    if (!totals->framed && !pilot_fit_frame(pilot, false, totals->frame, totals->sums, error))
        return false;
    batches_start(&estimator->batches, estimator->sums);
    if (layout_is_weighted(layout))
        judge_weights(estimator);
    if (!ranks_start(&estimator->ranks, pilot, &estimator->arena, error))
        return false;
    if (layout->grid_count == 0)
        return true;

    double log_shift = estimator->frame->log_shift;
    struct sorter *sorter = &estimator->sorter;
    if (!sorter_start(sorter, pilot, log_shift, &estimator->arena, error))
        return false;
    if (pilot->draws == 0)
        return distribution_start(&estimator->law, grid_bin_count(layout->grid_size),
                                  &estimator->arena, error);
    estimator->law = distribution_in(sorter->sorted.values, sorter->spare.values);
    return true;
}

void estimator_enter(struct estimator *estimator, size_t column)
{
    size_t cut = estimator->layout->columns[column].cut;
    if (cut == estimator->batches.cut)
        return;
    batches_cut(&estimator->batches, cut);
    if (layout_is_weighted(estimator->layout))
        judge_weights(estimator);
}

double estimator_worth(const struct estimator *estimator, const struct result_estimate *estimate)
{
    return fmin(estimator->batches.total_draws, fmin(estimator->weights_ess, estimate->ess));
}

static const struct distribution *find_law(struct estimator *estimator, size_t column,
                                           bool mirrored)
{
    const struct layout *layout = estimator->layout;
    if (estimator->column == column && estimator->mirrored == mirrored)
        return &estimator->law;
    estimator->column = column;
    estimator->mirrored = mirrored;
    distribution_expect(&estimator->law, layout_may_be_plain(layout, column),
                        sums_passed(estimator->sums, layout->columns[column].cut),
                        estimator->frame->log_shift);
    if (estimator->totals->pilot.draws > 0)
        distribution_of_points(&estimator->law, sorter_sort(&estimator->sorter, column, mirrored),
                               estimator->sorter.sorted);
    else
        distribution_of_bins(&estimator->law, grid_bin_count(layout->grid_size),
                             sums_bins(estimator->sums, layout->columns[column].grid), mirrored);
    return &estimator->law;
}

const struct distribution *estimator_law(struct estimator *estimator, size_t column)
{
    return find_law(estimator, column, false);
}

const struct distribution *estimator_mirrored_law(struct estimator *estimator, size_t column)
{
    return find_law(estimator, column, true);
}

static void heed(struct mixing mixing, struct result_estimate *estimate)
{
    estimate->rhat = fmax(estimate->rhat, mixing.rhat);
    estimate_doubt(estimate, mixing.reason);
}

/* The column's probes stand in for ranks: they see the bulk and both tails, however heavy. */
void estimator_check_chains(struct estimator *estimator, size_t column, size_t summand,
                            struct result_estimate *estimate)
{
    const struct layout *layout = estimator->layout;
    if (!layout_has_chains(layout) || formula_values(layout_source(layout, column)))
        return;
    const struct layout_column *own = &layout->columns[column];
    struct mixing values = mixing_of(&estimator->batches, own->centred);
    struct mixing mixing =
        summand == own->centred ? values : mixing_of(&estimator->batches, summand);
    estimate->ess = isnan(mixing.ess) ? values.ess : mixing.ess;

    /* Probes tell a frozen chain from one that is dwarfed by another's heavy tail. */
    bool frozen = values.frozen;
    struct result_estimate checked = {.rhat = estimate->rhat};
    heed(mixing, &checked);
    for (size_t i = 0; own->checks != LAYOUT_NONE && i < LAYOUT_CHECKS; i++) {
        struct mixing probe = mixing_of(&estimator->batches, own->checks + i);
        frozen &= probe.frozen;
        heed(probe, &checked);
    }
    estimate->rhat = checked.rhat;
    frozen = frozen && !estimator_may_be_constant(estimator, column) &&
             !estimator_is_certain(estimator, column);
    estimate_doubt(estimate, frozen ? REASON_FROZEN : checked.reason);
}

/* The mean is passed over, since a heavy tail spoils its figures however well chains mix. A column
 * that is frozen at one value in all chains may be an event that is rare. */
enum mixed estimator_mixed(struct estimator *estimator, size_t column)
{
    const struct layout_column *own = &estimator->layout->columns[column];
    if (!layout_has_chains(estimator->layout) ||
        formula_values(layout_source(estimator->layout, column)))
        return MIXED_UNKNOWN;
    bool frozen = mixing_of(&estimator->batches, own->centred).frozen;
    bool unmixed = false;
    bool probed = own->checks != LAYOUT_NONE;
    for (size_t i = 0; i < (probed ? LAYOUT_CHECKS : 1); i++) {
        struct mixing mixing =
            mixing_of(&estimator->batches, probed ? own->checks + i : own->centred);
        frozen &= mixing.frozen;
        unmixed |= mixing.unmixed;
    }
    if (unmixed || !frozen)
        return unmixed ? MIXED_NO : MIXED_YES;
    if (estimator->batches.total_draws <
            (double)(MIXING_SHORT_CHAIN * estimator->layout->design.sequences) ||
        estimator_may_be_constant(estimator, column) || estimator_is_certain(estimator, column))
        return MIXED_UNKNOWN;
    return layout_facts(estimator->layout, column).must_vary ? MIXED_NO : MIXED_FROZEN;
}

double estimate_spacing(double value)
{
    return nextafter(fabs(value), INFINITY) - fabs(value);
}

void estimate_finish(struct result_estimate *estimate, struct range bounds)
{
    double *interval = estimate->interval;
    /* No value is known more finely than a double can hold it. */
    double spacing = estimate_spacing(estimate->value);
    if (estimate->error > 0 && estimate->error < spacing) {
        estimate->error = spacing;
        interval[0] = estimate->value - 2 * spacing;
        interval[1] = estimate->value + 2 * spacing;
    }
    if (!isfinite(estimate->value) || !isfinite(estimate->error) || !isfinite(interval[0]) ||
        !isfinite(interval[1]))
        estimate_doubt(estimate, REASON_NOT_FINITE);
    interval[0] = fmin(fmax(interval[0], bounds.low), estimate->value);
    interval[1] = fmax(fmin(interval[1], bounds.high), estimate->value);
    if (estimate->reason)
        estimate->error = interval[0] = interval[1] = NAN;
}

/* A ratio of two sums is near normal once its divisor is known to about a fifth. Chains need more.
 */
static const char *judge_count(const struct batches *batches)
{
    double fewest = layout_has_chains(batches->sums->layout) ? MIXING_LEAST_ESS : 25;
    if (batches->cut != LAYOUT_NONE && batches->total_draws < fewest)
        return batches->total_draws > 0 ? REASON_FEW_PASS : REASON_NONE_PASS;
    return batches->count < 2 ? REASON_FEW_DRAWS : NULL;
}

bool estimator_read(struct estimator *estimator, size_t number, size_t element,
                    struct linearised *linears, struct error *error)
{
    static estimator_rule *const rules[STATISTIC_KINDS] = {
        [STATISTIC_MEAN] = estimator_mean,
        [STATISTIC_UNWEIGHTED_MEAN] = estimator_mean,
        [STATISTIC_INDEX] = estimator_index,
        [STATISTIC_COVARIANCE] = estimator_covariance,
        [STATISTIC_SD] = estimator_sd,
        [STATISTIC_CORRELATION] = estimator_correlation,
        [STATISTIC_SKEWNESS] = estimator_standardised_moment,
        [STATISTIC_KURTOSIS] = estimator_standardised_moment,
        [STATISTIC_HISTOGRAM] = estimator_bin,
        [STATISTIC_SHORTFALL] = estimator_shortfall,
        [STATISTIC_QUANTILE] = estimator_quantiles,
        [STATISTIC_SHORTEST] = estimator_shortest,
    };
    const struct statistic *statistic = &estimator->layout->estimands->statistics[number];
    const struct layout_item *item = &estimator->layout->items[number][element];
    estimator_enter(estimator, item->columns[0]);
    const char *reason = judge_count(&estimator->batches);
    for (size_t i = 0; i < statistic->outputs; i++) {
        linears[i] = (struct linearised){
            .estimate = {.value = NAN, .ess = NAN, .rhat = NAN, .reason = reason},
            .deviations = linears[i].deviations,
            .bounds = {-INFINITY, INFINITY},
            .stretch = {1, 1},
        };
        memset(linears[i].deviations, 0, estimator->batches.count * sizeof(double));
    }
    if (estimator->batches.total_draws > 0 &&
        !rules[statistic->kind](estimator, statistic, item, linears, error))
        return false;
    size_t rounded = statistic->has_weight ? 1 : 2;
    for (size_t i = 0; i < statistic->outputs; i++) {
        for (size_t j = 0; estimator->heeds_rounding && j < rounded; j++)
            estimator_check_rounding(estimator, statistic, item->columns[j], &linears[i]);
        estimate_finish(&linears[i].estimate, linears[i].bounds);
        if (estimator->notes)
            estimator_heed_unseen(estimator, number, element * statistic->outputs + i, &linears[i]);
    }
    return true;
}
