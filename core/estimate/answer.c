/* Answers the questions from the totals, and says whether the answers are good enough. */
#include "estimate/reading.h"

#include <math.h>

/* Readings whose deviations nobody needs afterwards, and which so share their room. */
static struct reading *readings_new(struct estimator *estimator, size_t count, struct error *error)
{
    struct reading *readings = ARENA_NEW(&estimator->arena, struct reading, count, error);
    double *room = ARENA_NEW(&estimator->arena, double, 2 * estimator->batches.count, error);
    for (size_t i = 0; readings && room && i < count; i++)
        readings[i].deviations = room + i % 2 * estimator->batches.count;
    return room ? readings : NULL;
}

static bool answer(struct estimator *estimator, const struct question *question,
                   struct result_estimate *estimates, bool *lucky, struct error *error)
{
    if (question->program)
        return estimator_combine(estimator, question, estimates, lucky, error);
    const struct request *request =
        &estimator->layout->questions->requests[question->first_request];
    struct reading *readings = readings_new(estimator, request->outputs, error);
    for (size_t element = 0; readings && element < request->elements; element++) {
        if (!estimator_read(estimator, question->first_request, element, readings, error))
            return false;
        for (size_t i = 0; i < request->outputs; i++) {
            *estimates++ = readings[i].estimate;
            *lucky |= readings[i].lucky;
        }
    }
    return readings != NULL;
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

static bool summarise(struct estimator *estimator, const struct question *question, size_t element,
                      struct reading *readings, struct result_summary *summary, struct error *error)
{
    size_t first = question->first_request;
    for (size_t part = 0; part <= SUMMARY_QUANTILES; part++)
        if (!estimator_read(estimator, first + part, element, readings + part, error))
            return false;
    for (size_t i = 0; i < SUMMARY_QUANTILES + RESULT_QUANTILES; i++)
        readings[i].estimate.name = summary->name;
    summary->mean = readings[SUMMARY_MEAN].estimate;
    summary->sd = readings[SUMMARY_SD].estimate;
    for (size_t i = 0; i < RESULT_QUANTILES; i++)
        summary->quantiles[i] = readings[SUMMARY_QUANTILES + i].estimate;
    fill_histogram(estimator_law(estimator, estimator->layout->items[first][element].columns[0]),
                   summary);
    return true;
}

static size_t count_elements(size_t count, const struct question *questions)
{
    size_t elements = 0;
    for (size_t i = 0; i < count; i++)
        elements += shape_width(questions[i].shape);
    return elements;
}

static const char *name_element(const struct question *question, size_t element,
                                struct arena *arena, struct error *error)
{
    return arena_format(arena, error, "%s%s", question->name,
                        shape_subscript(question->shape, element).text);
}

static bool read_estimates(struct estimator *estimator, struct result *result, struct arena *arena,
                           struct error *error)
{
    const struct estimate_questions *asked = estimator->layout->questions;
    result->estimate_count = count_elements(asked->estimate_count, asked->estimates);
    result->estimates = ARENA_NEW(arena, struct result_estimate, result->estimate_count, error);
    struct result_estimate *estimate = result->estimates;
    for (size_t i = 0; estimate && i < asked->estimate_count; i++) {
        const struct question *question = &asked->estimates[i];
        bool lucky = false;
        if (!answer(estimator, question, estimate, &lucky, error))
            return false;
        for (size_t element = 0; element < shape_width(question->shape); element++, estimate++) {
            estimate->name = name_element(question, element, arena, error);
            if (!estimate->name)
                return false;
        }
    }
    return estimate != NULL;
}

static bool read_summaries(struct estimator *estimator, struct result *result, struct arena *arena,
                           struct error *error)
{
    const struct estimate_questions *asked = estimator->layout->questions;
    result->summary_count = count_elements(asked->summary_count, asked->summaries);
    result->summaries = ARENA_NEW(arena, struct result_summary, result->summary_count, error);
    struct reading *readings = readings_new(estimator, SUMMARY_QUANTILES + RESULT_QUANTILES, error);
    if (!result->summaries || !readings)
        return false;
    struct result_summary *summary = result->summaries;
    enum mixed worst = MIXED_UNKNOWN;
    for (size_t i = 0; i < asked->summary_count; i++) {
        const struct question *question = &asked->summaries[i];
        for (size_t element = 0; element < shape_width(question->shape); element++, summary++) {
            summary->name = name_element(question, element, arena, error);
            if (!summary->name ||
                !summarise(estimator, question, element, readings, summary, error))
                return false;
            const struct layout_item *items = estimator->layout->items[question->first_request];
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

bool estimate_read(const struct estimate_totals *totals, struct result *result, struct arena *arena,
                   struct error *error)
{
    struct estimator estimator;
    bool started = estimator_start(&estimator, totals, error);
    /* A goal passes over biases, since no number of draws would lift them. */
    estimator.heeds_biases = true;
    bool read = started && read_estimates(&estimator, result, arena, error) &&
                read_summaries(&estimator, result, arena, error);
    result->weights_ess = estimator.weights_ess;
    arena_free(&estimator.arena);
    return read;
}

static bool is_done(const struct estimator *estimator, const struct result_estimate *estimate,
                    bool lucky, struct estimate_goal goal)
{
    /* Nothing tells a constant from a rare event but time. */
    enum { DRAWS_TO_BELIEVE_A_CONSTANT = 1 << 20 };
    if (estimate->reason || (lucky && estimator->sums->draws < DRAWS_TO_BELIEVE_A_CONSTANT))
        return false;
    double ess = layout_has_chains(estimator->layout)    ? estimate->ess
                 : layout_is_weighted(estimator->layout) ? estimator->weights_ess
                                                         : (double)estimator->sums->draws;
    if (ess < goal.min_ess)
        return false;
    if (goal.relative_error == 0 && goal.absolute_error == 0)
        return goal.min_ess > 0;
    return estimate->error <=
           fmax(goal.relative_error * fabs(estimate->value), goal.absolute_error);
}

static bool estimates_meet(struct estimator *estimator, struct estimate_goal goal, bool *met,
                           struct error *error)
{
    const struct estimate_questions *asked = estimator->layout->questions;
    for (size_t i = 0; *met && i < asked->estimate_count; i++) {
        size_t width = shape_width(asked->estimates[i].shape);
        struct result_estimate *estimates =
            ARENA_NEW(&estimator->arena, struct result_estimate, width, error);
        bool lucky = false;
        if (!estimates || !answer(estimator, &asked->estimates[i], estimates, &lucky, error))
            return false;
        for (size_t element = 0; element < width; element++)
            *met &= is_done(estimator, &estimates[element], lucky, goal);
    }
    return true;
}

/* A summary is judged by its mean, or by its median if the mean is not reliable. */
static bool summaries_meet(struct estimator *estimator, struct estimate_goal goal, bool *met,
                           struct error *error)
{
    const struct estimate_questions *asked = estimator->layout->questions;
    struct reading *readings = readings_new(estimator, RESULT_QUANTILES, error);
    for (size_t i = 0; readings && i < asked->summary_count; i++) {
        size_t first = asked->summaries[i].first_request;
        for (size_t element = 0; *met && element < asked->requests[first].elements; element++) {
            if (!estimator_read(estimator, first + SUMMARY_MEAN, element, readings, error))
                return false;
            const struct reading *judged = readings;
            if (judged->estimate.reason) {
                if (!estimator_read(estimator, first + SUMMARY_QUANTILES, element, readings, error))
                    return false;
                judged = &readings[RESULT_QUANTILES / 2];
            }
            *met = is_done(estimator, &judged->estimate, judged->lucky, goal);
        }
    }
    return readings != NULL;
}

bool estimate_meets(const struct estimate_totals *totals, struct estimate_goal goal, bool *met,
                    struct error *error)
{
    struct estimator estimator;
    *met = true;
    bool judged = estimator_start(&estimator, totals, error) &&
                  estimates_meet(&estimator, goal, met, error) &&
                  (totals->layout.questions->estimate_count > 0 ||
                   summaries_meet(&estimator, goal, met, error));
    arena_free(&estimator.arena);
    return judged;
}
