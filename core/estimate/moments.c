/* Means and higher moments. Deviations follow by the chain rule from those of the sums. */
#include "estimate/batches.h"
#include "estimate/estimator.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>

enum { FEWEST_FOR_VARIANCE = 20 };

/* Skewness beyond which an estimate rests on fewer than about 5 draws, or 10 visits of chains. */
#define MOST_WEIGHTED_SKEWNESS 0.45
#define MOST_CHAIN_SKEWNESS 0.32

/* About the share by which rounding puts a mean off. */
#define SUM_ROUNDING 1e-14

/* A centre is one of the draws, unless none of the first met the cut. Then equal terms show only
 * as batches that agree to within rounding. */
static bool never_varied(const struct estimator *estimator, size_t summand)
{
    const struct batches *batches = &estimator->batches;
    struct range range = estimator->sums->ranges[summand];
    if (batches->cut == LAYOUT_NONE || (range.low < 0 && range.high > 0))
        return range.low == 0 && range.high == 0;
    double deviations[LAYOUT_MOST_CELLS];
    double mean = batches_ratio(batches, summand, batches->weights, deviations);
    return spread_of(batches->count, deviations).error <= SUM_ROUNDING * fabs(mean) &&
           fabs(mean) * estimator_heaviest(estimator) >= (range.high - range.low) * (1 - 1e-9);
}

/* Aimed terms differ so little that the few which differ more look like a power law. That is no
 * cause for doubt while they stay within so many times the mean. */
static bool stay_near_mean(const struct estimator *estimator, size_t number)
{
    const double most_ratio = 32;
    const struct summand *summand = &estimator->layout->summands[number];
    const struct sums *sums = estimator->sums;
    struct centring centring = estimator->frame->centrings[summand->columns[0]];
    double mean = array_sum(sums_cell_count(sums), sums_cells(sums, number)) / (double)sums->draws;
    mean += summand->weighted ? 0 : centring.centre * centring.scale;
    struct range range = sums->ranges[number];
    return estimator->layout->design.aimed && range.high - range.low < most_ratio * fabs(mean);
}

void estimator_check_terms(const struct estimator *estimator, size_t summand,
                           struct result_estimate *estimate)
{
    struct range range = estimator->sums->ranges[summand];
    bool weighted = estimator->layout->summands[summand].weighted;
    if (weighted && !estimator->layout->summands[summand].plain)
        estimate_doubt(estimate, estimator->weights_reason);
    if (isinf(range.low) || isinf(range.high))
        estimate_doubt(estimate, REASON_INFINITE);
    if (!estimate->reason && !stay_near_mean(estimator, summand) &&
        estimator_is_heavy(estimator, summand, 2))
        estimate_doubt(estimate, weighted ? REASON_HEAVY_WEIGHTS : REASON_HEAVY);
}

void estimator_check_skewness(const struct estimator *estimator, size_t summand,
                              struct spread spread, struct result_estimate *estimate)
{
    double skewness = fabs(spread.skewness);
    /* A jump skews replicates however many draws count, but leaves the error small. */
    const struct summand *own = &estimator->layout->summands[summand];
    bool telling = estimator->layout->design.dependence != ESTIMATE_REPLICATES ||
                   (own->plain && spread.error > 0.2 * fabs(estimate->value));
    if (own->weighted && telling && skewness > MOST_WEIGHTED_SKEWNESS)
        estimate_doubt(estimate, REASON_COLLAPSED);
    if (layout_has_chains(estimator->layout) && skewness > MOST_CHAIN_SKEWNESS)
        estimate_doubt(estimate, REASON_FEW_VISITS);
}

/* Batches that all get the same sum can still be off by a part of one draw, and chains that go
 * round one cycle together are all off the same way. */
static double in_step(const struct layout *layout)
{
    return layout_has_chains(layout) ? (double)layout->design.sequences : 1;
}

/* Of the share of n points that have this chance. They come as a Poisson count does, until the
 * strata are fine enough to hold them to a draw or two. */
static double stray_error(double chance, double n)
{
    return fmin(fmin(chance, sqrt(chance / n)), 1.5 / n);
}

double estimator_unshown_error(const struct estimator *estimator, size_t summand, double unit,
                               double error)
{
    double least = unit * replicates_least_error(&estimator->batches, estimator->frame, summand);
    const struct summand *own = &estimator->layout->summands[summand];
    if (own->kind == SUMMAND_UNCENTRED || own->kind == SUMMAND_CENTRED) {
        struct aimed_mean aimed = layout_aimed(estimator->layout, own->columns[0]);
        least = fmax(least,
                     aimed.size * stray_error(aimed.stray_chance, (double)estimator->sums->draws));
    }
    return least > error ? least * sqrt(1 - (error / least) * (error / least)) : 0;
}

bool estimator_mean(struct estimator *estimator, const struct statistic *statistic,
                    const struct layout_item *item, struct linearised *linear, struct error *error)
{
    const struct batches *batches = &estimator->batches;
    const struct summand *summand = &estimator->layout->summands[item->summand];
    struct result_estimate *estimate = &linear->estimate;
    struct centring centring = estimator->frame->centrings[item->columns[0]];
    bool plain = summand->plain;
    double unit = (plain ? math_exp(estimator->frame->log_shift) : 1) / centring.scale;
    const double *denominators = summand->weighted && !plain ? batches->weights : batches->draws;
    double mean = batches_ratio(batches, item->summand, denominators, linear->deviations);
    double centre =
        plain ? layout_aimed(estimator->layout, item->columns[0]).offset : centring.centre;
    estimate->value = centre + mean * unit;
    array_affine(batches->count, linear->deviations, 0, unit, linear->deviations);

    bool condition = formula_is_condition(layout_source(estimator->layout, item->columns[0]));
    if (condition)
        linear->bounds = (struct range){0, plain && centre == 0 ? INFINITY : 1};
    estimator_check_chains(estimator, item->columns[0], item->summand, estimate);
    estimator_check_terms(estimator, item->summand, estimate);
    if (never_varied(estimator, item->summand))
        return estimator_allow_for_unvaried(estimator, statistic, item, linear, error);
    if (unit == 0)
        estimate_doubt(estimate, REASON_COLLAPSED);

    double draws = batches->total_draws;
    struct range range = estimator->sums->ranges[item->summand];
    struct spread spread = batches_spread(batches, linear->deviations);
    estimator_check_skewness(estimator, item->summand, spread, estimate);
    if (condition || fabs(spread.skewness) > 0.1)
        linear->event = spread.error * fabs(spread.skewness);
    if (condition && !summand->weighted)
        linear->event = fmax(linear->event, 1 / draws);
    if (condition && layout_is_plain(estimator->layout))
        spread = spread_binomial(estimate->value, draws);
    if (spread.error == 0 && !summand->weighted)
        linear->slack = 2 * (range.high - range.low) * unit / draws * in_step(estimator->layout);
    else
        linear->slack = estimator_unshown_error(
            estimator, item->summand, unit / array_sum(batches->count, denominators), spread.error);
    spread_apply(spread_add(spread, linear->slack, 0), estimate);
    return true;
}

/* In the columns' centred units. */
struct covariance {
    double value;
    double slack;
    double rounding;  /* which cancellation leaves, if the centres lie far from the means */
    double beyond[2]; /* what it would gain if the extreme draws lay as far out as they might */
    double deviations[LAYOUT_MOST_CELLS];
};

/* A sample that lacks its tail looks well behaved, and has both a low moment and a small error. So
 * the error allows for each extreme draw to lie farther out by twice the tail's scale, which for an
 * exponential tail is its distance over log n. A draw z sds from the mean adds z^order - bend z^2.
 * Weights and replicates have rules of their own. */
static void find_beyond(const struct estimator *estimator, size_t column, double sd, unsigned order,
                        double bend, double beyond[2])
{
    const struct layout *layout = estimator->layout;
    const struct batches *batches = &estimator->batches;
    beyond[0] = beyond[1] = 0;
    if (layout_is_weighted(layout) || layout->design.dependence == ESTIMATE_REPLICATES || !(sd > 0))
        return;
    size_t centred = layout->columns[column].centred;
    double deviations[LAYOUT_MOST_CELLS];
    double mean = batches_ratio(batches, centred, batches->weights, deviations);
    double stretch = 1 + 2 / math_log(batches->total_draws);
    double ends[] = {estimator->sums->ranges[centred].low, estimator->sums->ranges[centred].high};
    for (size_t i = 0; i < 2; i++) {
        if (ends[i] == 0 && batches->cut != LAYOUT_NONE) /* the term of the draws that fail it */
            continue;
        double z = (ends[i] - mean) / sd;
        beyond[i] = (math_pow(stretch * z, order) - math_pow(z, order) -
                     bend * z * z * (stretch * stretch - 1)) /
                    batches->total_draws;
    }
}

static void find_covariance(const struct estimator *estimator, size_t product,
                            struct covariance *found)
{
    const struct batches *batches = &estimator->batches;
    const struct layout *layout = estimator->layout;
    size_t n = batches->count;
    double means[2];
    double deviations[2][LAYOUT_MOST_CELLS];
    for (size_t i = 0; i < 2; i++) {
        size_t centred = layout->columns[layout->summands[product].columns[i]].centred;
        means[i] = batches_ratio(batches, centred, batches->weights, deviations[i]);
    }
    double draws = batches->total_draws;
    double bessel = layout_is_plain(layout) ? draws / (draws - 1) : 1;
    double mean = batches_ratio(batches, product, batches->weights, found->deviations);
    found->value = bessel * (mean - means[0] * means[1]);
    found->rounding = SUM_ROUNDING * fabs(means[0] * means[1]);
    found->beyond[0] = found->beyond[1] = 0;
    for (size_t i = 0; i < n; i++)
        found->deviations[i] = bessel * (found->deviations[i] - means[0] * deviations[1][i] -
                                         means[1] * deviations[0][i]);
    /* The product of the means' errors is all that there is for a fair coin's variance. */
    found->slack = 1.5 * sqrt(array_dot(n, deviations[0], deviations[0])) *
                   sqrt(array_dot(n, deviations[1], deviations[1]));
    double error = sqrt(array_dot(n, found->deviations, found->deviations));
    found->slack =
        math_hypot(found->slack,
                   estimator_unshown_error(estimator, product, 1 / batches->total_weight, error));
}

static void check_column(struct estimator *estimator, size_t column, size_t product,
                         struct linearised *linear)
{
    const struct layout *layout = estimator->layout;
    const struct formula *source = layout_source(layout, column);
    size_t centred = layout->columns[column].centred;
    estimator_check_chains(estimator, column, product, &linear->estimate);
    estimator_check_terms(estimator, centred, &linear->estimate);

    struct range range = estimator->sums->ranges[centred];
    if (!never_varied(estimator, centred)) {
        if (fmax(range.high, -range.low) < 1e-140)
            estimate_doubt(&linear->estimate, REASON_OUT_OF_SCALE);
    } else if (!layout_is_constant(layout, column)) {
        linear->lucky = true;
        if (formula_has_branch(source))
            estimate_doubt(&linear->estimate, REASON_NEVER_MOVED);
    }
}

static void check_product(struct estimator *estimator, size_t product, struct linearised *linear)
{
    const struct summand *summand = &estimator->layout->summands[product];
    struct result_estimate *estimate = &linear->estimate;
    bool square = summand->columns[0] == summand->columns[1];
    if (estimator->batches.total_draws < FEWEST_FOR_VARIANCE)
        estimate_doubt(estimate, REASON_FEW_DRAWS);
    for (size_t i = 0; i < (square ? 1 : 2); i++)
        check_column(estimator, summand->columns[i], product, linear);
    if (estimate->reason)
        return;
    /* A product of k factors has a variance if each has a moment of order 2 k. */
    bool suspect = summand->weighted || isinf(estimator->sums->ranges[product].high);
    for (size_t i = 0; i < (square ? 1 : 2); i++)
        suspect |= estimator_is_heavy(
            estimator, estimator->layout->columns[summand->columns[i]].centred, 2 * summand->power);
    if (suspect)
        estimator_check_terms(estimator, product, estimate);
    if (suspect && summand->watch == LAYOUT_NONE)
        estimate_doubt(estimate, summand->power > 2 ? REASON_HEAVY_POWERS : REASON_HEAVY_SQUARES);
}

/* Gives the estimate the error of `found`, in the same units. */
static void take(struct estimator *estimator, size_t product, const struct covariance *found,
                 struct linearised *linear)
{
    struct spread spread = batches_spread(&estimator->batches, found->deviations);
    if (estimator->layout->summands[product].power > 2)
        spread = spread_allow_for_kurtosis(spread, estimator->batches.count);
    check_product(estimator, product, linear);
    estimator_check_skewness(estimator, product, spread, &linear->estimate);
    linear->estimate.value = found->value;
    linear->slack = found->slack;
    for (size_t i = 0; i < 2; i++) {
        spread = spread_add(spread, fabs(found->beyond[i]), copysign(1, found->beyond[i]));
        if (found->beyond[i] != 0)
            linear->slack = math_hypot(linear->slack, found->beyond[i]);
    }
    spread_apply(spread_add(spread, found->slack, 0), &linear->estimate);
    array_affine(estimator->batches.count, found->deviations, 0, 1, linear->deviations);
    /* A perfect correlation has no error, and is no worse for a doubt in its last digits. */
    double harmless = fmax(linear->estimate.error, 100 * SUM_ROUNDING * fabs(found->value));
    if (estimator->batches.cut != LAYOUT_NONE && found->rounding > harmless)
        estimate_doubt(&linear->estimate, REASON_OUT_OF_SCALE);
}

static void scale_error(const struct estimator *estimator, double factor, struct linearised *linear)
{
    array_affine(estimator->batches.count, linear->deviations, 0, factor, linear->deviations);
    linear->slack *= factor;
    linear->unseen *= factor;
    linear->estimate.error *= factor;
}

static void change_units(const struct estimator *estimator, size_t column,
                         struct linearised *linear)
{
    double unit = 1 / estimator->frame->centrings[column].scale;
    scale_error(estimator, unit, linear);
    linear->estimate.value *= unit;
    linear->estimate.interval[0] *= unit;
    linear->estimate.interval[1] *= unit;
}

static bool read_centred_covariance(struct estimator *estimator, const struct statistic *statistic,
                                    const struct layout_item *item, struct linearised *linear,
                                    struct error *error)
{
    struct covariance found;
    find_covariance(estimator, item->summand, &found);
    if (item->columns[0] == item->columns[1]) {
        linear->bounds.low = 0;
        found.value = found.value < 0 ? 0 : found.value;
    }
    /* The search for unseen mass does this for all the draws, but is weak within a rare cut. */
    if (item->columns[0] == item->columns[1] && estimator->batches.cut != LAYOUT_NONE) {
        find_beyond(estimator, item->columns[0], sqrt(found.value), 2, 0, found.beyond);
        array_affine(2, found.beyond, 0, found.value, found.beyond);
    }
    take(estimator, item->summand, &found, linear);
    return !linear->lucky ||
           estimator_allow_for_unvaried_product(estimator, statistic, item, linear, error);
}

bool estimator_covariance(struct estimator *estimator, const struct statistic *statistic,
                          const struct layout_item *item, struct linearised *linear,
                          struct error *error)
{
    if (!read_centred_covariance(estimator, statistic, item, linear, error))
        return false;
    bool varies = linear->estimate.error > 0;
    change_units(estimator, item->columns[0], linear);
    change_units(estimator, item->columns[1], linear);
    if (varies && linear->estimate.error == 0)
        estimate_doubt(&linear->estimate, REASON_UNDERFLOW);
    return true;
}

bool estimator_sd(struct estimator *estimator, const struct statistic *statistic,
                  const struct layout_item *item, struct linearised *linear, struct error *error)
{
    struct result_estimate *estimate = &linear->estimate;
    if (!read_centred_covariance(estimator, statistic, item, linear, error))
        return false;
    estimate->value = sqrt(estimate->value);
    for (size_t i = 0; i < 2; i++)
        estimate->interval[i] = sqrt(fmax(estimate->interval[i], 0));
    if (estimate->value > 0)
        scale_error(estimator, 1 / (2 * estimate->value), linear);
    else if (linear->unseen > 0)
        scale_error(estimator, 1 / sqrt(linear->unseen), linear);
    change_units(estimator, item->columns[0], linear);
    return true;
}

bool estimator_correlation(struct estimator *estimator, const struct statistic *statistic,
                           const struct layout_item *item, struct linearised *linear,
                           struct error *error)
{
    (void)statistic;
    (void)error;
    struct covariance found;
    struct covariance variances[2];
    find_covariance(estimator, item->summand, &found);
    for (size_t i = 0; i < 2; i++) {
        size_t square = estimator->layout->columns[item->columns[i]].square;
        find_covariance(estimator, square, &variances[i]);
        check_product(estimator, square, linear);
    }
    double scale = sqrt(variances[0].value) * sqrt(variances[1].value);
    if (!(scale > 0)) {
        estimate_doubt(&linear->estimate, REASON_NO_VARIANCE);
        return true;
    }
    double r = fmin(fmax(found.value / scale, -1), 1);
    for (size_t i = 0; i < estimator->batches.count; i++)
        found.deviations[i] =
            found.deviations[i] / scale - r / 2 *
                                              (variances[0].deviations[i] / variances[0].value +
                                               variances[1].deviations[i] / variances[1].value);
    found.value = r;
    found.slack *= (1 - r * r) / scale;
    found.rounding =
        variances[0].rounding / variances[0].value + variances[1].rounding / variances[1].value;
    linear->bounds = (struct range){-1, 1};
    take(estimator, item->summand, &found, linear);
    return true;
}

/* The mean of (x - mean)^order, and its deviations. */
static void find_central_moment(const struct estimator *estimator, size_t column, unsigned order,
                                struct covariance *found)
{
    const struct batches *batches = &estimator->batches;
    const struct layout_column *own = &estimator->layout->columns[column];
    const size_t summands[] = {[1] = own->centred, own->square, own->cube, own->fourth};
    double of_mean[LAYOUT_MOST_CELLS];
    double of_power[LAYOUT_MOST_CELLS];
    double mean = batches_ratio(batches, own->centred, batches->weights, of_mean);

    /* The binomial sum of C(order, k) (-mean)^(order - k) E[x^k], from k = order down. */
    *found = (struct covariance){0};
    double factor = 1;
    double slope = 0; /* in the mean */
    for (unsigned k = order; k > 0; k--) {
        double power = batches_ratio(batches, summands[k], batches->weights, of_power);
        for (size_t i = 0; i < batches->count; i++)
            found->deviations[i] += factor * of_power[i];
        found->value += factor * power;
        double lower =
            k > 1 ? batches_ratio(batches, summands[k - 1], batches->weights, of_power) : 1;
        slope -= factor * k * lower;
        factor *= -mean * k / (order - k + 1);
    }
    found->value += factor;
    found->rounding = SUM_ROUNDING * fabs(factor);
    found->slack = array_dot(batches->count, of_mean, of_mean);
    for (size_t i = 0; i < batches->count; i++)
        found->deviations[i] += slope * of_mean[i];
}

bool estimator_standardised_moment(struct estimator *estimator, const struct statistic *statistic,
                                   const struct layout_item *item, struct linearised *linear,
                                   struct error *error)
{
    /* With fewer draws, an error says little even of a normal's kurtosis. */
    enum { FEWEST_FOR_SHAPE = 500 };
    (void)error;
    const struct batches *batches = &estimator->batches;
    unsigned order = statistic->kind == STATISTIC_SKEWNESS ? 3 : 4;
    struct covariance variance;
    struct covariance found;
    find_central_moment(estimator, item->columns[0], 2, &variance);
    find_central_moment(estimator, item->columns[0], order, &found);
    if (never_varied(estimator, estimator->layout->columns[item->columns[0]].centred)) {
        estimate_doubt(&linear->estimate, REASON_NO_SHAPE);
        return true;
    }
    double unit = 1 / (variance.value * (order == 3 ? sqrt(variance.value) : variance.value));
    found.value *= unit;
    found.rounding *= unit;
    for (size_t i = 0; i < batches->count; i++)
        found.deviations[i] = found.deviations[i] * unit -
                              order * found.value / 2 * variance.deviations[i] / variance.value;
    find_beyond(estimator, item->columns[0], sqrt(variance.value), order, order * found.value / 2,
                found.beyond);

    /* Replicates' floor is that of the highest power's sum, much of whose error cancels here. */
    double deviations[LAYOUT_MOST_CELLS];
    batches_ratio(batches, item->summand, batches->weights, deviations);
    double unshown = estimator_unshown_error(estimator, item->summand, unit / batches->total_weight,
                                             unit * spread_of(batches->count, deviations).error);
    /* The square of the mean's error is all that there is for a fair coin's kurtosis. */
    found.slack = math_hypot(6 * variance.slack / variance.value, unshown);
    if (order == 4)
        linear->bounds.low = 1;
    if (batches->total_draws < FEWEST_FOR_SHAPE)
        estimate_doubt(&linear->estimate, REASON_FEW_DRAWS);
    take(estimator, item->summand, &found, linear);
    return true;
}
