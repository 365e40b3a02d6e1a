#include "estimate/reading.h"

#include "estimate/mixing.h"
#include "simd/array.h"

#include <math.h>
#include <string.h>

bool reader_is_heavy(const struct reader *reader, size_t summand, unsigned order)
{
    size_t watch = reader->plan->summands[summand].watch;
    unsigned fineness = reader->plan->fineness;
    return watch != PLAN_NONE &&
           (tail_is_heavy(sums_tail(reader->sums, 2 * watch), fineness, order) ||
            tail_is_heavy(sums_tail(reader->sums, 2 * watch + 1), fineness, order));
}

/* The effective size is Kish's. */
static void judge_weights(struct reader *reader)
{
    enum { FEWEST_EFFECTIVE = 25 };
    const struct sums *sums = reader->sums;
    double total = reader->batches.total_weight;
    double squares = array_sum(sums_cell_count(sums), sums_cells(sums, PLAN_SQUARED_WEIGHT));
    double ess = total / squares * total;
    reader->weights_ess = isfinite(ess) ? ess : 0;
    if (reader->weights_ess < fmin(FEWEST_EFFECTIVE, (double)sums->draws / 2))
        reader->weights_reason = REASON_COLLAPSED;
    else if (reader_is_heavy(reader, PLAN_WEIGHT, 2))
        reader->weights_reason = REASON_HEAVY_WEIGHTS;
}

bool reader_start(struct reader *reader, const struct estimate_totals *totals, struct error *error)
{
    const struct plan *plan = &totals->plan;
    *reader = (struct reader){.totals = totals,
                              .plan = plan,
                              .frame = totals->frame,
                              .sums = totals->sums,
                              .weights_ess = NAN,
                              .column = PLAN_NONE,
                              .bounded_source = PLAN_NONE};
    const struct pilot *pilot = &totals->pilot;
    if (!totals->settled && !pilot_settle(pilot, false, totals->frame, totals->sums, error))
        return false;
    batches_start(&reader->batches, reader->sums);
    if (plan_is_weighted(plan))
        judge_weights(reader);
    if (plan->grid_count == 0)
        return true;

    double log_shift = reader->frame->log_shift;
    size_t capacity = pilot->draws > 0 ? pilot->draws : grid_bin_count(plan->grid_size);
    if (!distribution_start(&reader->law, capacity, &reader->arena, error))
        return false;
    distribution_expect(&reader->law, plan->design.weights, reader->sums->draws, log_shift);
    return sorter_start(&reader->sorter, pilot, log_shift, &reader->arena, error);
}

const struct distribution *reader_law(struct reader *reader, size_t column)
{
    const struct plan *plan = reader->plan;
    if (reader->column == column)
        return &reader->law;
    reader->column = column;
    if (reader->totals->pilot.draws > 0)
        distribution_of_points(&reader->law, sorter_sort(&reader->sorter, column),
                               reader->sorter.sorted);
    else
        distribution_of_bins(&reader->law, grid_bin_count(plan->grid_size),
                             sums_bins(reader->sums, plan->columns[column].grid));
    return &reader->law;
}

static void heed(struct mixing mixing, struct result_estimate *estimate)
{
    estimate->rhat = fmax(estimate->rhat, mixing.rhat);
    estimate_doubt(estimate, mixing.reason);
}

/* The column's probes stand in for ranks: they see the bulk and both tails, however heavy. */
void reader_check_chains(const struct reader *reader, size_t column, size_t summand,
                         struct result_estimate *estimate)
{
    const struct plan *plan = reader->plan;
    if (!plan_has_chains(plan) || formula_values(plan_source(plan, column)))
        return;
    const struct column *own = &plan->columns[column];
    struct mixing values = mixing_of(&reader->batches, own->centred);
    struct mixing mixing = summand == own->centred ? values : mixing_of(&reader->batches, summand);
    estimate->ess = isnan(mixing.ess) ? values.ess : mixing.ess;

    /* Probes tell a frozen chain from one that is dwarfed by another's heavy tail. */
    bool frozen = values.frozen;
    struct result_estimate checked = {.rhat = estimate->rhat};
    heed(mixing, &checked);
    for (size_t i = 0; own->checks != PLAN_NONE && i < PLAN_CHECKS; i++) {
        struct mixing probe = mixing_of(&reader->batches, own->checks + i);
        frozen &= probe.frozen;
        heed(probe, &checked);
    }
    estimate->rhat = checked.rhat;
    estimate_doubt(estimate, frozen ? REASON_FROZEN : checked.reason);
}

void estimate_finish(struct result_estimate *estimate, struct range bounds)
{
    double *interval = estimate->interval;
    if (!isfinite(estimate->value) || !isfinite(estimate->error) || !isfinite(interval[0]) ||
        !isfinite(interval[1]))
        estimate_doubt(estimate, REASON_NOT_FINITE);
    interval[0] = fmin(fmax(interval[0], bounds.low), estimate->value);
    interval[1] = fmax(fmin(interval[1], bounds.high), estimate->value);
    if (estimate->reason)
        estimate->error = interval[0] = interval[1] = NAN;
}

bool reader_read(struct reader *reader, size_t request, size_t element, struct reading *readings,
                 struct error *error)
{
    static statistic_reader *const readers[STATISTICS] = {
        [STATISTIC_MEAN] = read_mean,
        [STATISTIC_UNWEIGHTED_MEAN] = read_mean,
        [STATISTIC_COVARIANCE] = read_covariance,
        [STATISTIC_SD] = read_sd,
        [STATISTIC_CORRELATION] = read_correlation,
        [STATISTIC_QUANTILE] = read_quantiles,
        [STATISTIC_SHORTEST] = read_shortest,
    };
    const struct request *asked = &reader->plan->questions->requests[request];
    const char *reason = reader->batches.count < 2 ? REASON_FEW_DRAWS : NULL;
    for (size_t i = 0; i < asked->outputs; i++) {
        readings[i] = (struct reading){
            .estimate = {.value = NAN, .ess = NAN, .rhat = NAN, .reason = reason},
            .deviations = readings[i].deviations,
            .bounds = {-INFINITY, INFINITY},
            .stretch = {1, 1},
        };
        memset(readings[i].deviations, 0, reader->batches.count * sizeof(double));
    }
    const struct item *item = &reader->plan->items[request][element];
    if (reader->batches.count > 0 &&
        !readers[asked->statistic](reader, asked, item, readings, error))
        return false;
    for (size_t i = 0; i < asked->outputs; i++)
        estimate_finish(&readings[i].estimate, readings[i].bounds);
    return true;
}
