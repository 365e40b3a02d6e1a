/* Reads every estimate and summary from the totals, and says whether they meet a goal. */
#include "estimate/estimator.h"

#include <math.h>
#include <string.h>

/* Estimates whose deviations nobody needs afterwards, and which so share their room. */
static struct linearised *linears_new(struct estimator *estimator, size_t count,
                                      struct error *error)
{
    struct linearised *linears = ARENA_NEW(&estimator->arena, struct linearised, count, error);
    double *room = ARENA_NEW(&estimator->arena, double, 2 * estimator->batches.count, error);
    for (size_t i = 0; linears && room && i < count; i++)
        linears[i].deviations = room + i % 2 * estimator->batches.count;
    return room ? linears : NULL;
}

/* The worst figures of some elements of a statistic, and of those given. */
static struct rank_figures worst_ranks(const struct estimator *estimator, size_t statistic,
                                       size_t first, size_t end, struct rank_figures worst)
{
    const struct layout_item *items = estimator->layout->items[statistic];
    size_t sides = estimator->layout->estimands->statistics[statistic].has_weight ? 1 : 2;
    for (size_t i = sides * first; estimator->ranks && i < sides * end; i++) {
        struct rank_figures own = ranks_of(estimator->ranks, items[i / sides].columns[i % sides]);
        worst =
            (struct rank_figures){fmax(worst.rhat, own.rhat), fmin(worst.bulk_ess, own.bulk_ess),
                                  fmin(worst.tail_ess, own.tail_ess)};
    }
    return worst;
}

#define NO_RANKS ((struct rank_figures){NAN, NAN, NAN})

/* Errors and doubts have been drawn from the batches by now, as they are in a run of any length. */
static void show_ranks(struct rank_figures figures, struct result_estimate *estimate)
{
    if (!(figures.bulk_ess > 0))
        return;
    estimate->rhat = figures.rhat;
    estimate->ess = figures.bulk_ess;
    estimate->tail_ess = figures.tail_ess;
}

static void rank_estimand(const struct estimator *estimator, const struct estimand *estimand,
                          struct result_estimate *estimates)
{
    size_t first = estimand->first_statistic;
    const struct statistic *statistics = estimator->layout->estimands->statistics;
    struct rank_figures figures = NO_RANKS;
    for (size_t i = first; estimand->program && i < first + estimand->statistic_count; i++)
        figures = worst_ranks(estimator, i, 0, statistics[i].elements, figures);
    for (size_t i = 0; i < shape_width(estimand->shape); i++) {
        if (!estimand->program) {
            size_t element = i / statistics[first].outputs;
            figures = worst_ranks(estimator, first, element, element + 1, NO_RANKS);
        }
        show_ranks(figures, &estimates[i]);
    }
}

static bool read_estimand(struct estimator *estimator, const struct estimand *estimand,
                          struct result_estimate *estimates, bool *lucky, struct error *error)
{
    if (estimand->program)
        return estimator_combine(estimator, estimand, estimates, lucky, error);
    const struct statistic *statistic =
        &estimator->layout->estimands->statistics[estimand->first_statistic];
    struct linearised *linears = linears_new(estimator, statistic->outputs, error);
    for (size_t element = 0; linears && element < statistic->elements; element++) {
        if (!estimator_read(estimator, estimand->first_statistic, element, linears, error))
            return false;
        for (size_t i = 0; i < statistic->outputs; i++) {
            *estimates++ = linears[i].estimate;
            *lucky |= linears[i].lucky;
        }
    }
    return linears != NULL;
}

static void fill_histogram(const struct distribution *law, struct result_summary *summary)
{
    if (law->count == 0)
        return;
    double low = distribution_quantile(law, 0.002);
    double high = distribution_quantile(law, 0.998);
    /* Heavy tails would squeeze the bulk into one bin. */
    double reach = 6 * (summary->quantiles[3].value - summary->quantiles[1].value);
    if (reach > 0 && !(law->whole && high - low < RESULT_BINS)) {
        low = fmax(low, summary->quantiles[1].value - reach);
        high = fmin(high, summary->quantiles[3].value + reach);
    }
    if (!isfinite(high - low) || high < low) /* bins from a file may be out of order */
        return;
    double bins = high > low ? fmin(RESULT_BINS, ceil(sqrt(law->draws))) : 1;
    if (law->whole && fmax(-low, high) < 0x1p51) {
        double each = ceil((high - low + 1) / RESULT_BINS);
        bins = ceil((high - low + 1) / each);
        low -= 0.5;
        high = low + bins * each;
    }
    summary->low = low;
    summary->high = high;
    summary->bins = (size_t)bins;
    double below = distribution_below(law, nextafter(low, -INFINITY));
    for (size_t i = 1; i <= summary->bins; i++) {
        double edge = i < summary->bins ? low + (high - low) / bins * (double)i : high;
        double through = distribution_below(law, edge);
        summary->mass[i - 1] = through - below;
        below = through;
    }
}

static bool summarise(struct estimator *estimator, const struct estimand *estimand, size_t element,
                      struct linearised *linears, struct result_summary *summary,
                      struct error *error)
{
    size_t first = estimand->first_statistic;
    for (size_t part = 0; part <= SUMMARY_QUANTILES; part++)
        if (!estimator_read(estimator, first + part, element, linears + part, error))
            return false;
    struct rank_figures figures = worst_ranks(estimator, first, element, element + 1, NO_RANKS);
    for (size_t i = 0; i < SUMMARY_QUANTILES + RESULT_QUANTILES; i++) {
        linears[i].estimate.name = summary->name;
        show_ranks(figures, &linears[i].estimate);
    }
    summary->mean = linears[SUMMARY_MEAN].estimate;
    summary->sd = linears[SUMMARY_SD].estimate;
    for (size_t i = 0; i < RESULT_QUANTILES; i++)
        summary->quantiles[i] = linears[SUMMARY_QUANTILES + i].estimate;
    fill_histogram(estimator_law(estimator, estimator->layout->items[first][element].columns[0]),
                   summary);
    return true;
}

static size_t count_elements(size_t count, const struct estimand *estimands)
{
    size_t elements = 0;
    for (size_t i = 0; i < count; i++)
        elements += shape_width(estimands[i].shape);
    return elements;
}

static const char *name_element(const struct estimand *estimand, size_t element,
                                struct arena *arena, struct error *error)
{
    if (estimand->inputs)
        return arena_format(arena, error, "%s[%s]", estimand->name, estimand->inputs[element]);
    return arena_format(arena, error, "%s%s", estimand->name,
                        shape_subscript(estimand->shape, element).text);
}

/* A formula of one histogram, with a number for each bin, is taken to be of those bins. */
static const double *edges_of(const struct estimands *estimands, const struct estimand *estimand)
{
    size_t bins = estimand->shape.rank == 1 ? estimand->shape.rows : 0;
    const double *edges = NULL;
    for (size_t i = 0; i < estimand->statistic_count; i++) {
        const struct statistic *statistic = &estimands->statistics[estimand->first_statistic + i];
        if (!statistic->edges || statistic->elements != bins)
            continue;
        if (edges && memcmp(edges, statistic->edges, (bins + 1) * sizeof *edges) != 0)
            return NULL;
        edges = statistic->edges;
    }
    return edges;
}

static bool read_efficiency(struct estimator *estimator, struct result *result, struct error *error)
{
    if (!estimator->layout->estimands->where)
        return true;
    struct linearised *linear = linears_new(estimator, 1, error);
    if (!linear || !estimator_read(estimator, STATISTIC_OF_EFFICIENCY, 0, linear, error))
        return false;
    result->efficiency = linear->estimate;
    result->efficiency.name = "efficiency";
    return true;
}

static bool read_estimates(struct estimator *estimator, struct result *result, struct arena *arena,
                           struct error *error)
{
    const struct estimands *estimands = estimator->layout->estimands;
    result->estimate_count = count_elements(estimands->estimate_count, estimands->estimates);
    result->estimates = ARENA_NEW(arena, struct result_estimate, result->estimate_count, error);
    struct result_estimate *estimate = result->estimates;
    for (size_t i = 0; estimate && i < estimands->estimate_count; i++) {
        const struct estimand *estimand = &estimands->estimates[i];
        bool lucky = false;
        if (!read_estimand(estimator, estimand, estimate, &lucky, error))
            return false;
        rank_estimand(estimator, estimand, estimate);
        const double *edges = edges_of(estimands, estimand);
        for (size_t element = 0; element < shape_width(estimand->shape); element++, estimate++) {
            if (edges)
                memcpy(estimate->bin, edges + element, sizeof estimate->bin);
            estimate->input_at = estimand->inputs ? strlen(estimand->name) + 1 : 0;
            estimate->name = name_element(estimand, element, arena, error);
            if (!estimate->name)
                return false;
        }
    }
    return estimate != NULL;
}

static bool read_summaries(struct estimator *estimator, struct result *result, struct arena *arena,
                           struct error *error)
{
    const struct estimands *estimands = estimator->layout->estimands;
    result->summary_count = count_elements(estimands->summary_count, estimands->summaries);
    result->summaries = ARENA_NEW(arena, struct result_summary, result->summary_count, error);
    struct linearised *linears =
        linears_new(estimator, SUMMARY_QUANTILES + RESULT_QUANTILES, error);
    if (!result->summaries || !linears)
        return false;
    struct result_summary *summary = result->summaries;
    enum mixed worst = MIXED_UNKNOWN;
    for (size_t i = 0; i < estimands->summary_count; i++) {
        const struct estimand *estimand = &estimands->summaries[i];
        for (size_t element = 0; element < shape_width(estimand->shape); element++, summary++) {
            summary->name = name_element(estimand, element, arena, error);
            if (!summary->name || !summarise(estimator, estimand, element, linears, summary, error))
                return false;
            const struct layout_item *items = estimator->layout->items[estimand->first_statistic];
            enum mixed mixed = estimator_mixed(estimator, items[element].columns[0]);
            result->unmixed = mixed > worst ? summary->name : result->unmixed;
            worst = mixed > worst ? mixed : worst;
        }
    }
    /* Frozen columns count only where nothing has moved. */
    if (worst != MIXED_NO && worst != MIXED_FROZEN)
        result->unmixed = NULL;
    return true;
}

static bool read_all(struct estimator *estimator, struct result *result, struct arena *arena,
                     struct error *error)
{
    return read_efficiency(estimator, result, error) &&
           read_estimates(estimator, result, arena, error) &&
           read_summaries(estimator, result, arena, error);
}

bool estimate_read(const struct estimate_totals *totals, const struct unseen_search *search,
                   struct result *result, struct arena *arena, struct error *error)
{
    struct estimator estimator;
    bool found = false;
    bool read = estimator_start(&estimator, totals, error) &&
                (!search || estimator_start_notes(&estimator, search, error));
    result->weights_ess = estimator.weights_ess;
    /* A goal passes over rounding, since no number of draws would lift it. */
    estimator.heeds_rounding = true;
    read = read && read_all(&estimator, result, arena, error) &&
           (!search || estimator_seek_unseen(&estimator, search, &found, arena, error)) &&
           (!found || read_all(&estimator, result, arena, error));
    arena_free(&estimator.arena);
    return read;
}

/* In errors: by how much an interval's arms may differ. They do so by 2.9 times the estimate's
 * skewness, so this is Cochran's rule with 100 draws for each unit of the terms' squared skewness.
 */
#define MOST_LEAN 0.3

/* Beyond a quantile. Its error is then itself known to about a quarter. */
#define FEWEST_BEYOND 25.0

/* A run that stops on a small error has picked draws with a small spread. While they are few, that
 * matters if their law is skewed, for they are then off-centre too, or if their spread is all luck.
 * The statistic is NULL for a formula. */
static bool may_stop_early(const struct estimator *estimator, const struct statistic *statistic,
                           const struct result_estimate *estimate)
{
    const struct layout *layout = estimator->layout;
    if (statistic && statistic->kind >= STATISTIC_QUANTILE && !layout_is_weighted(layout)) {
        double tail = 1;
        for (size_t i = 0; i < (statistic->kind == STATISTIC_QUANTILE ? statistic->outputs : 1);
             i++)
            tail = fmin(tail, fmin(statistic->levels[i], 1 - statistic->levels[i]));
        return tail * estimator->batches.total_draws >= FEWEST_BEYOND;
    }
    /* A count's interval is exact. Replicates stay as skewed however many points they have. */
    bool counts =
        statistic && layout_is_plain(layout) && statistic_counts(layout->estimands, statistic);
    double lean =
        (estimate->interval[1] - estimate->value) - (estimate->value - estimate->interval[0]);
    return counts || layout->design.dependence == ESTIMATE_REPLICATES ||
           fabs(lean) <= MOST_LEAN * estimate->error;
}

static struct estimate_verdict judge(const struct estimator *estimator,
                                     const struct statistic *statistic,
                                     const struct result_estimate *estimate, bool lucky,
                                     struct estimate_goal goal)
{
    /* Nothing tells a constant from a rare event but time. */
    enum { DRAWS_TO_BELIEVE_A_CONSTANT = 1 << 20 };
    if (estimate->reason || (lucky && estimator->sums->draws < DRAWS_TO_BELIEVE_A_CONSTANT))
        return (struct estimate_verdict){0};
    double ess = layout_has_chains(estimator->layout)    ? estimate->ess
                 : layout_is_weighted(estimator->layout) ? estimator->weights_ess
                                                         : estimator->batches.total_draws;
    bool has_error_goal = goal.relative_error > 0 || goal.absolute_error > 0;
    struct estimate_verdict verdict = {
        (has_error_goal || goal.min_ess > 0) && !(ess < goal.min_ess), sqrt(goal.min_ess / ess)};
    if (has_error_goal) {
        double size = fabs(estimate->value);
        double arm =
            fmax(estimate->value - estimate->interval[0], estimate->interval[1] - estimate->value);
        double error = goal.early ? fmax(estimate->error, arm / 2) : estimate->error;
        verdict.met &= error <= fmax(goal.relative_error * size, goal.absolute_error);
        /* The value may yet grow, and a relative goal with it. */
        double loosest = fmax(goal.relative_error * (size + 2 * error), goal.absolute_error);
        verdict.shortfall = fmax(verdict.shortfall, estimate->error / loosest);
    }
    if (verdict.met && goal.early && !may_stop_early(estimator, statistic, estimate))
        return (struct estimate_verdict){0};
    return verdict;
}

static bool estimates_meet(struct estimator *estimator, struct estimate_goal goal,
                           struct estimate_verdict *verdict, struct error *error)
{
    const struct estimands *estimands = estimator->layout->estimands;
    for (size_t i = 0; verdict->met && i < estimands->estimate_count; i++) {
        size_t width = shape_width(estimands->estimates[i].shape);
        struct result_estimate *estimates =
            ARENA_NEW(&estimator->arena, struct result_estimate, width, error);
        bool lucky = false;
        if (!estimates ||
            !read_estimand(estimator, &estimands->estimates[i], estimates, &lucky, error))
            return false;
        const struct statistic *statistic =
            estimands->estimates[i].program
                ? NULL
                : &estimands->statistics[estimands->estimates[i].first_statistic];
        for (size_t element = 0; verdict->met && element < width; element++)
            *verdict = judge(estimator, statistic, &estimates[element], lucky, goal);
        if (verdict->met && goal.min_ess > 0)
            rank_estimand(estimator, &estimands->estimates[i], estimates);
        for (size_t element = 0; element < width; element++)
            verdict->met &= !(estimates[element].ess < goal.min_ess);
    }
    return true;
}

/* A summary is judged by its mean, or by its median if the mean may never be reliable. */
static bool summaries_meet(struct estimator *estimator, struct estimate_goal goal,
                           struct estimate_verdict *verdict, struct error *error)
{
    const struct estimands *estimands = estimator->layout->estimands;
    struct linearised *linears = linears_new(estimator, RESULT_QUANTILES, error);
    for (size_t i = 0; linears && i < estimands->summary_count; i++) {
        size_t first = estimands->summaries[i].first_statistic;
        for (size_t element = 0; verdict->met && element < estimands->statistics[first].elements;
             element++) {
            if (!estimator_read(estimator, first + SUMMARY_MEAN, element, linears, error))
                return false;
            const struct linearised *judged = linears;
            if (judged->estimate.reason && !judged->awaits_unseen) {
                if (!estimator_read(estimator, first + SUMMARY_QUANTILES, element, linears, error))
                    return false;
                judged = &linears[RESULT_QUANTILES / 2];
            }
            size_t number = first + (judged == linears ? SUMMARY_MEAN : SUMMARY_QUANTILES);
            *verdict = judge(estimator, &estimands->statistics[number], &judged->estimate,
                             judged->lucky, goal);
            struct result_estimate shown = judged->estimate;
            if (verdict->met && goal.min_ess > 0)
                show_ranks(worst_ranks(estimator, first, element, element + 1, NO_RANKS), &shown);
            verdict->met &= !(shown.ess < goal.min_ess);
        }
    }
    return linears != NULL;
}

static bool all_meet(struct estimator *estimator, struct estimate_goal goal,
                     struct estimate_verdict *verdict, struct error *error)
{
    *verdict = (struct estimate_verdict){.met = true};
    return estimator->layout->estimands->estimate_count > 0
               ? estimates_meet(estimator, goal, verdict, error)
               : summaries_meet(estimator, goal, verdict, error);
}

bool estimate_meets(const struct estimate_totals *totals, const struct unseen_search *search,
                    struct estimate_goal goal, struct estimate_verdict *verdict,
                    struct error *error)
{
    struct estimator estimator;
    bool found = false;
    bool judged = estimator_start(&estimator, totals, error) &&
                  (!search || estimator_start_notes(&estimator, search, error)) &&
                  all_meet(&estimator, goal, verdict, error) &&
                  (!search || !verdict->met ||
                   estimator_seek_unseen(&estimator, search, &found, &estimator.arena, error)) &&
                  (!found || all_meet(&estimator, goal, verdict, error));
    arena_free(&estimator.arena);
    return judged;
}
