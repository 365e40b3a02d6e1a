/* A result as the tables and notes that a terminal shows. */
#include "output/print.h"

#include "base/arena.h"
#include "output/bins.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

enum {
    HISTOGRAM_WIDTH = 16,
    SHOWN_WAYS = 4,
    SHOWN_COORDINATES = 3,
};

struct phrase {
    char text[4 * NUMBER_ROOM];
};

PRINTF_LIKE(1, 2) static struct phrase phrase(const char *format, ...)
{
    struct phrase out;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out.text, sizeof out.text, format, arguments);
    va_end(arguments);
    return out;
}

/* For short texts of our own. A user's name may be longer than a phrase. */
PRINTF_LIKE(3, 4)
static void span(struct sheet *sheet, enum sheet_style style, const char *format, ...)
{
    struct phrase out;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out.text, sizeof out.text, format, arguments);
    va_end(arguments);
    sheet_span(sheet, style, out.text);
}

static void headings(struct sheet *sheet, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sheet_text(sheet, SHEET_FAINT, texts[i]);
}

static void error_cell(struct sheet *sheet, const struct result_estimate *estimate)
{
    struct number_text error = output_round_like(estimate->error, estimate);
    sheet_text(sheet, SHEET_PLAIN, estimate->reason ? "" : phrase("± %s", error.text).text);
}

static void reason_span(struct sheet *sheet, const char *reason)
{
    sheet_span(sheet, SHEET_ALERT, "not reliable: ");
    sheet_span(sheet, SHEET_ALERT, reason);
}

static void precision_cells(struct sheet *sheet, const struct result_estimate *estimate)
{
    struct number_text low = output_round_like(estimate->interval[0], estimate);
    struct number_text high = output_round_like(estimate->interval[1], estimate);
    error_cell(sheet, estimate);
    sheet_text(sheet, SHEET_PLAIN, phrase("[%s, %s]", low.text, high.text).text);
}

static void chain_cells(struct sheet *sheet, const struct result_estimate *estimate)
{
    sheet_number(sheet, SHEET_PLAIN, output_ess(estimate).text);
    sheet_number(sheet, SHEET_PLAIN, output_rhat(estimate).text);
}

static void estimate_row(struct sheet *sheet, const struct result_estimate *estimate, bool chains)
{
    sheet_text(sheet, SHEET_PLAIN, estimate->name);
    sheet_number(sheet, estimate->reason ? SHEET_ALERT : SHEET_STRONG,
                 output_round_like(estimate->value, estimate).text);
    if (estimate->reason)
        reason_span(sheet, estimate->reason);
    else
        precision_cells(sheet, estimate);
    if (!estimate->reason && chains)
        chain_cells(sheet, estimate);
    if (!estimate->reason && result_is_bin(estimate))
        span(sheet, SHEET_FAINT, "from %s to %s", output_edge(estimate, 0).text,
             output_edge(estimate, 1).text);
    sheet_end_row(sheet);
}

static void fill_estimates(struct sheet *sheet, const struct result *result)
{
    static const char *const texts[] = {"estimate",     "value", "error",
                                        "95% interval", "ess",   "rhat"};
    headings(sheet, texts, result->chains > 0 ? COUNT_OF(texts) : COUNT_OF(texts) - 2);
    sheet_end_row(sheet);
    for (struct output_rows rows = {.result = result}; output_next_row(&rows);) {
        if (rows.skipped > 0) {
            span(sheet, SHEET_FAINT, "… %s more, which --table and --json list",
                 output_count(rows.skipped).text);
            sheet_end_row(sheet);
        }
        estimate_row(sheet, &result->estimates[rows.row], result->chains > 0);
    }
    sheet_end_row(sheet);
}

static void way_cells(struct sheet *sheet, const struct result_way *way)
{
    size_t shown[SHOWN_COORDINATES];
    size_t count = result_way_outline(way, SHOWN_COORDINATES, shown);
    sheet_number(sheet, SHEET_STRONG, output_share(way->share).text);
    sheet_number(sheet, SHEET_PLAIN, output_score(way->distance).text);
    for (size_t i = 0; i < count; i++) {
        const struct result_coordinate *coordinate = &way->point[shown[i]];
        sheet_span(sheet, SHEET_PLAIN, i > 0 ? ", " : "");
        sheet_span(sheet, SHEET_PLAIN, coordinate->name);
        span(sheet, SHEET_PLAIN, " = %s", output_coordinate(coordinate).text);
        span(sheet, SHEET_FAINT, " (%s)", output_score(coordinate->score).text);
    }
    if (count < way->count)
        sheet_span(sheet, SHEET_FAINT,
                   count == 0 ? "the centre"
                              : phrase(", … %s more", output_count(way->count - count).text).text);
}

static void way_rows(struct sheet *sheet, const struct result_way *ways, size_t count)
{
    double rest = 0;
    for (size_t i = 0; i < count; i++) {
        if (i >= SHOWN_WAYS) {
            rest += ways[i].share;
            continue;
        }
        sheet_text(sheet, SHEET_PLAIN, i == 0 ? ways[i].estimate : "");
        way_cells(sheet, &ways[i]);
        sheet_end_row(sheet);
    }
    if (count > SHOWN_WAYS) {
        sheet_text(sheet, SHEET_PLAIN, "");
        sheet_number(sheet, SHEET_PLAIN, output_share(rest).text);
        span(sheet, SHEET_FAINT, "… %s more, which --json lists",
             output_count(count - SHOWN_WAYS).text);
        sheet_end_row(sheet);
    }
}

static void fill_ways(struct sheet *sheet, const struct result *result)
{
    static const char *const texts[] = {"ways to", "share", "distance",
                                        "likeliest point (normal scores)"};
    headings(sheet, texts, COUNT_OF(texts));
    sheet_end_row(sheet);
    for (size_t i = 0; i < result->estimate_count; i++) {
        size_t count;
        const struct result_way *ways = result_ways_of(result, result->estimates[i].name, &count);
        way_rows(sheet, ways, count);
    }
    sheet_end_row(sheet);
}

static struct phrase histogram(const struct result_summary *summary)
{
    size_t merged = (summary->bins + HISTOGRAM_WIDTH - 1) / HISTOGRAM_WIDTH;
    double heights[HISTOGRAM_WIDTH] = {0};
    double tallest = 0;
    for (size_t i = 0; i < summary->bins; i++) {
        size_t left = summary->bins - i / merged * merged;
        heights[i / merged] += summary->mass[i] / (double)(left < merged ? left : merged);
        tallest = fmax(tallest, heights[i / merged]);
    }
    struct phrase out = {""};
    char *end = out.text;
    for (size_t i = 0; i * merged < summary->bins; i++) {
        double share = heights[i] / tallest;
        end = stpcpy(end, output_bars[share > 0 ? 1 + (size_t)(7 * share + 0.5) : 0]);
    }
    return out;
}

static void statistic_cell(struct sheet *sheet, enum sheet_style style,
                           const struct result_estimate *estimate)
{
    struct number_text value = output_round_like(estimate->value, estimate);
    if (isnan(estimate->value))
        sheet_text(sheet, style, "");
    else
        sheet_number(sheet, estimate->reason ? SHEET_ALERT : style,
                     phrase("%s%s", value.text, estimate->reason ? "*" : "").text);
}

/* With enough digits to tell the two ends apart. Bins of integers end halfway between two. */
static struct number_text histogram_end(const struct result_summary *summary, double end)
{
    if (fabs(fmod(summary->low, 1)) == 0.5 && fabs(fmod(summary->high, 1)) == 0.5)
        return number_format(end == summary->low ? end + 0.5 : end - 0.5);
    struct result_estimate range = {.value = fmax(fabs(summary->low), fabs(summary->high)),
                                    .error = summary->high - summary->low};
    return output_round_like(end, &range);
}

/* Returns the first reason why one of the row's numbers is not reliable. */
static const char *summary_row(struct sheet *sheet, const struct result_summary *summary,
                               bool chains)
{
    const struct result_estimate *others[] = {&summary->sd, &summary->quantiles[0],
                                              &summary->quantiles[RESULT_QUANTILES / 2],
                                              &summary->quantiles[RESULT_QUANTILES - 1]};
    const char *reason = summary->mean.reason;
    sheet_text(sheet, SHEET_PLAIN, summary->name);
    statistic_cell(sheet, SHEET_STRONG, &summary->mean);
    error_cell(sheet, &summary->mean);
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        statistic_cell(sheet, SHEET_PLAIN, others[i]);
        reason = reason || isnan(others[i]->value) ? reason : others[i]->reason;
    }
    if (chains)
        chain_cells(sheet, &summary->mean);
    if (summary->bins > 0) {
        sheet_number(sheet, SHEET_FAINT, histogram_end(summary, summary->low).text);
        sheet_text(sheet, SHEET_PICTURE, histogram(summary).text);
        sheet_text(sheet, SHEET_FAINT, histogram_end(summary, summary->high).text);
    }
    sheet_end_row(sheet);
    return reason;
}

static size_t elements_from(const struct result *result, size_t first)
{
    const char *name = result->summaries[first].name;
    size_t prefix = strcspn(name, "[") + 1;
    size_t end = first + 1;
    while (end < result->summary_count && strncmp(name, result->summaries[end].name, prefix) == 0)
        end++;
    return end - first;
}

static void variable_rows(struct sheet *sheet, const struct result_summary *elements, size_t count,
                          bool chains)
{
    const char *reason = NULL;
    for (size_t i = 0; i < count; i++) {
        if (count > LONGEST_WHOLE && i == SHOWN_AT_EACH_END) {
            i = count - SHOWN_AT_EACH_END;
            struct number_text hidden = output_count(i - SHOWN_AT_EACH_END);
            span(sheet, SHEET_FAINT, "… %s more, which --json lists", hidden.text);
            sheet_end_row(sheet);
        }
        const char *row_reason = summary_row(sheet, &elements[i], chains);
        reason = reason ? reason : row_reason;
    }
    if (reason) {
        sheet_text(sheet, SHEET_PLAIN, "");
        sheet_span(sheet, SHEET_ALERT, "* ");
        reason_span(sheet, reason);
        sheet_end_row(sheet);
    }
}

static void fill_summaries(struct sheet *sheet, const struct result *result)
{
    static const char *const texts[] = {"variable", "mean",  "error", "sd",  "2.5%",
                                        "median",   "97.5%", "ess",   "rhat"};
    headings(sheet, texts, result->chains > 0 ? COUNT_OF(texts) : COUNT_OF(texts) - 2);
    headings(sheet, (const char *const[]){"", "histogram"}, 2);
    sheet_end_row(sheet);
    for (size_t first = 0, count; first < result->summary_count; first += count) {
        count = elements_from(result, first);
        variable_rows(sheet, result->summaries + first, count, result->chains > 0);
    }
    sheet_end_row(sheet);
}

static void detail(struct sheet *sheet, const char *label, double value, int digits,
                   const char *unit)
{
    if (!isnan(value))
        span(sheet, SHEET_PLAIN, "%s %s%s", label, output_round_digits(value, digits).text, unit);
}

/* A direct draw is what a reader assumes, and goes unsaid. */
static void sampler_row(struct sheet *sheet, const struct result_variable *variable)
{
    if (!variable->sampler || strcmp(variable->sampler, "direct") == 0)
        return;
    sheet_span(sheet, SHEET_PLAIN, variable->name);
    sheet_span(sheet, SHEET_PLAIN, ": ");
    sheet_span(sheet, SHEET_PLAIN, variable->sampler);
    detail(sheet, ", k", variable->k, 6, "");
    detail(sheet, ", acceptance", 100 * variable->acceptance, 3, "%");
    detail(sheet, ", log normalizer", variable->log_normalizer, 6, "");
    detail(sheet, " ±", variable->log_normalizer_error, 2, "");
    detail(sheet, ", u-error", variable->u_error, 1, "");
    sheet_end_row(sheet);
}

static void moves_row(struct sheet *sheet, const struct result *result)
{
    for (const struct result_move *move = result->moves; move < result->moves + result->move_count;
         move++) {
        sheet_span(sheet, SHEET_PLAIN, move == result->moves ? "moves: " : ", ");
        sheet_span(sheet, SHEET_PLAIN, move->name);
        if (move->metric)
            span(sheet, SHEET_PLAIN, " (%s metric, %s steps, %s divergent)", move->metric,
                 output_round_digits(move->steps, 2).text,
                 output_count((uint64_t)move->divergences).text);
    }
    sheet_end_row(sheet);
}

static void run_row(struct sheet *sheet, const struct result *result)
{
    const char *noun = result->samples == 1 ? "draw" : "draws";
    span(sheet, SHEET_FAINT, "%s %s by %s", output_count(result->samples).text, noun,
         result->method);
    if (result->chains > 0)
        span(sheet, SHEET_FAINT, " (%s chains, warm-up %s, thin %s)",
             output_count(result->chains).text, output_count(result->warmup).text,
             output_count(result->thin).text);
    if (result->evaluations > 0)
        span(sheet, SHEET_FAINT, " (%s evaluations)", output_count(result->evaluations).text);
    else if (result->weights_ess >= 0 && result->weights_ess < 0x1p63)
        span(sheet, SHEET_FAINT, " (ess of the weights %s)",
             output_count((uint64_t)result->weights_ess).text);
    span(sheet, SHEET_FAINT, " in %s s; %s, seed %" PRIu64,
         output_round_digits(result->seconds, 2).text, result->engine, result->seed);
    sheet_end_row(sheet);
}

/* Other tools find `ess` and `rhat` from ranks. This says so if none of the result's are. */
static void batches_row(struct sheet *sheet, const struct result *result)
{
    bool ranked = false;
    for (size_t i = 0; i < result->estimate_count; i++)
        ranked |= result_is_ranked(&result->estimates[i]);
    for (size_t i = 0; i < result->summary_count; i++)
        ranked |= result_is_ranked(&result->summaries[i].mean);
    if (ranked || result->chains == 0 || result->estimate_count + result->summary_count == 0)
        return;
    sheet_span(sheet, SHEET_FAINT, "ess and rhat are from batches of draws, not from ranks");
    sheet_end_row(sheet);
}

static void efficiency_row(struct sheet *sheet, const struct result_estimate *efficiency)
{
    span(sheet, SHEET_PLAIN, "where: efficiency %s",
         output_round_like(efficiency->value, efficiency).text);
    if (!efficiency->reason)
        span(sheet, SHEET_PLAIN, " ± %s", output_round_like(efficiency->error, efficiency).text);
    sheet_end_row(sheet);
}

static void alert_row(struct sheet *sheet, const char *label, const char *text)
{
    sheet_span(sheet, SHEET_ALERT, label);
    sheet_span(sheet, SHEET_PLAIN, text);
    sheet_end_row(sheet);
}

static void fill_notes(struct sheet *sheet, const struct result *result)
{
    /* The row of moves speaks for all the variables that they move. */
    for (size_t i = 0; i < result->variable_count; i++)
        if (result->move_count == 0 || !result->variables[i].sampler ||
            strcmp(result->variables[i].sampler, "adaptive") != 0)
            sampler_row(sheet, &result->variables[i]);
    if (result->move_count > 0)
        moves_row(sheet, result);
    if (result->efficiency.name)
        efficiency_row(sheet, &result->efficiency);
    batches_row(sheet, result);
    run_row(sheet, result);
    if (result->end == RESULT_INTERRUPTED)
        alert_row(sheet, "partial: ", "the run was interrupted; these are its estimates so far");
    if (result->end == RESULT_CAPPED)
        alert_row(sheet, "capped: ", "the run met its cap on samples or seconds before its goal");
    for (size_t i = 0; i < result->warning_count; i++)
        alert_row(sheet, "warning: ", result->warnings[i]);
}

static void fill_sweep(struct sheet *sheet, const struct result *result)
{
    for (size_t i = 0; i < result->sweep_count; i++) {
        sheet_span(sheet, SHEET_STRONG, i > 0 ? ", " : "");
        sheet_span(sheet, SHEET_STRONG, result->sweep[i].name);
        span(sheet, SHEET_STRONG, " = %s", number_format(result->sweep[i].value).text);
    }
    sheet_end_row(sheet);
}

void output_table(FILE *stream, const struct result *result, bool colour)
{
    if (result->sweep_count > 0)
        sheet_print(stream, colour, result, fill_sweep);
    if (result->estimate_count > 0)
        sheet_print(stream, colour, result, fill_estimates);
    sheet_print(stream, colour, result, output_draw_histograms);
    if (result->way_count > 0)
        sheet_print(stream, colour, result, fill_ways);
    if (result->summary_count > 0)
        sheet_print(stream, colour, result, fill_summaries);
    sheet_print(stream, colour, result, fill_notes);
}
