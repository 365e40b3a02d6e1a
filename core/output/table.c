#include "output/print.h"

#include "base/arena.h"
#include "output/grid.h"
#include "output/rounding.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

enum {
    HISTOGRAM_WIDTH = 16,
    LONGEST_WHOLE = 20, /* a longer vector shows only its ends */
    SHOWN_AT_EACH_END = 5,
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

static void headings(struct grid *grid, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        grid_text(grid, GRID_FAINT, texts[i]);
    grid_end_row(grid);
}

static void error_cell(struct grid *grid, const struct result_estimate *estimate)
{
    struct number_text error = output_round_like(estimate->error, estimate);
    grid_text(grid, GRID_PLAIN, estimate->reason ? "" : phrase("± %s", error.text).text);
}

static void reason_span(struct grid *grid, const char *reason)
{
    grid_span(grid, GRID_ALERT, "not reliable: ");
    grid_span(grid, GRID_ALERT, reason);
}

static void precision_cells(struct grid *grid, const struct result_estimate *estimate)
{
    struct number_text low = output_round_like(estimate->interval[0], estimate);
    struct number_text high = output_round_like(estimate->interval[1], estimate);
    error_cell(grid, estimate);
    grid_text(grid, GRID_PLAIN, phrase("[%s, %s]", low.text, high.text).text);
}

static void chain_cells(struct grid *grid, const struct result_estimate *estimate)
{
    struct result_estimate thousandths = {.value = 1, .error = 0.01};
    bool counted = estimate->ess >= 0 && estimate->ess < 0x1p63;
    grid_number(grid, GRID_PLAIN, counted ? output_count((uint64_t)estimate->ess).text : "");
    if (!isnan(estimate->rhat))
        grid_number(grid, GRID_PLAIN, output_round_like(estimate->rhat, &thousandths).text);
}

static void fill_estimates(struct grid *grid, const struct result *result)
{
    static const char *const texts[] = {"estimate",     "value", "error",
                                        "95% interval", "ess",   "rhat"};
    headings(grid, texts, result->chains > 0 ? COUNT_OF(texts) : COUNT_OF(texts) - 2);
    for (size_t i = 0; i < result->estimate_count; i++) {
        const struct result_estimate *estimate = &result->estimates[i];
        grid_text(grid, GRID_PLAIN, estimate->name);
        grid_number(grid, estimate->reason ? GRID_ALERT : GRID_STRONG,
                    output_round_like(estimate->value, estimate).text);
        if (estimate->reason)
            reason_span(grid, estimate->reason);
        else
            precision_cells(grid, estimate);
        if (!estimate->reason && result->chains > 0)
            chain_cells(grid, estimate);
        grid_end_row(grid);
    }
    grid_end_row(grid);
}

static struct phrase histogram(const struct result_summary *summary)
{
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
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
        end = stpcpy(end, bars[share > 0 ? 1 + (size_t)(7 * share + 0.5) : 0]);
    }
    return out;
}

static void statistic_cell(struct grid *grid, enum grid_style style,
                           const struct result_estimate *estimate)
{
    struct number_text value = output_round_like(estimate->value, estimate);
    if (isnan(estimate->value))
        grid_text(grid, style, "");
    else
        grid_number(grid, estimate->reason ? GRID_ALERT : style,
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
static const char *summary_row(struct grid *grid, const struct result_summary *summary)
{
    const struct result_estimate *others[] = {&summary->sd, &summary->quantiles[0],
                                              &summary->quantiles[RESULT_QUANTILES / 2],
                                              &summary->quantiles[RESULT_QUANTILES - 1]};
    const char *reason = summary->mean.reason;
    grid_text(grid, GRID_PLAIN, summary->name);
    statistic_cell(grid, GRID_STRONG, &summary->mean);
    error_cell(grid, &summary->mean);
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        statistic_cell(grid, GRID_PLAIN, others[i]);
        reason = reason || isnan(others[i]->value) ? reason : others[i]->reason;
    }
    if (summary->bins > 0) {
        grid_number(grid, GRID_FAINT, histogram_end(summary, summary->low).text);
        grid_text(grid, GRID_PICTURE, histogram(summary).text);
        grid_text(grid, GRID_FAINT, histogram_end(summary, summary->high).text);
    }
    grid_end_row(grid);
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

static void variable_rows(struct grid *grid, const struct result_summary *elements, size_t count)
{
    const char *reason = NULL;
    for (size_t i = 0; i < count; i++) {
        if (count > LONGEST_WHOLE && i == SHOWN_AT_EACH_END) {
            i = count - SHOWN_AT_EACH_END;
            struct number_text hidden = output_count(i - SHOWN_AT_EACH_END);
            grid_span(grid, GRID_FAINT, phrase("… %s more, which --json lists", hidden.text).text);
            grid_end_row(grid);
        }
        const char *row_reason = summary_row(grid, &elements[i]);
        reason = reason ? reason : row_reason;
    }
    if (reason) {
        grid_text(grid, GRID_PLAIN, "");
        grid_span(grid, GRID_ALERT, "* ");
        reason_span(grid, reason);
        grid_end_row(grid);
    }
}

static void fill_summaries(struct grid *grid, const struct result *result)
{
    static const char *const texts[] = {"variable", "mean",  "error", "sd",       "2.5%",
                                        "median",   "97.5%", "",      "histogram"};
    headings(grid, texts, COUNT_OF(texts));
    for (size_t first = 0, count; first < result->summary_count; first += count) {
        count = elements_from(result, first);
        variable_rows(grid, result->summaries + first, count);
    }
    grid_end_row(grid);
}

static void detail(struct grid *grid, const char *label, double value, int digits, const char *unit)
{
    if (!isnan(value))
        grid_span(grid, GRID_PLAIN,
                  phrase(", %s %s%s", label, output_round_digits(value, digits).text, unit).text);
}

/* A direct draw is what a reader assumes, and goes unsaid. */
static void sampler_row(struct grid *grid, const struct result_variable *variable)
{
    if (!variable->sampler || strcmp(variable->sampler, "direct") == 0)
        return;
    grid_span(grid, GRID_PLAIN, variable->name);
    grid_span(grid, GRID_PLAIN, ": ");
    grid_span(grid, GRID_PLAIN, variable->sampler);
    detail(grid, "k", variable->k, 6, "");
    detail(grid, "acceptance", 100 * variable->acceptance, 3, "%");
    detail(grid, "log normalizer", variable->log_normalizer, 6, "");
    detail(grid, "u-error", variable->u_error, 1, "");
    grid_end_row(grid);
}

static void run_row(struct grid *grid, const struct result *result)
{
    const char *noun = result->samples == 1 ? "draw" : "draws";
    grid_span(grid, GRID_FAINT,
              phrase("%s %s by %s", output_count(result->samples).text, noun, result->method).text);
    if (result->chains > 0)
        grid_span(grid, GRID_FAINT,
                  phrase(" (%s chains, warm-up %s)", output_count(result->chains).text,
                         output_count(result->warmup).text)
                      .text);
    if (result->weights_ess >= 0 && result->weights_ess < 0x1p63)
        grid_span(
            grid, GRID_FAINT,
            phrase(" (ess of the weights %s)", output_count((uint64_t)result->weights_ess).text)
                .text);
    grid_span(grid, GRID_FAINT,
              phrase(" in %s s; %s, seed %" PRIu64, output_round_digits(result->seconds, 2).text,
                     result->engine, result->seed)
                  .text);
    grid_end_row(grid);
}

static void alert_row(struct grid *grid, const char *label, const char *text)
{
    grid_span(grid, GRID_ALERT, label);
    grid_span(grid, GRID_PLAIN, text);
    grid_end_row(grid);
}

static void fill_notes(struct grid *grid, const struct result *result)
{
    for (size_t i = 0; i < result->variable_count; i++)
        sampler_row(grid, &result->variables[i]);
    run_row(grid, result);
    if (result->end == RESULT_INTERRUPTED)
        alert_row(grid, "partial: ", "the run was interrupted; these are its estimates so far");
    if (result->end == RESULT_CAPPED)
        alert_row(grid, "capped: ", "the run met its cap on samples or seconds before its goal");
    for (size_t i = 0; i < result->warning_count; i++)
        alert_row(grid, "warning: ", result->warnings[i]);
}

static void fill_sweep(struct grid *grid, const struct result *result)
{
    for (size_t i = 0; i < result->sweep_count; i++) {
        grid_span(grid, GRID_STRONG, i > 0 ? ", " : "");
        grid_span(grid, GRID_STRONG, result->sweep[i].name);
        grid_span(grid, GRID_STRONG,
                  phrase(" = %s", number_format(result->sweep[i].value).text).text);
    }
    grid_end_row(grid);
}

void output_table(FILE *stream, const struct result *result, bool colour)
{
    if (result->sweep_count > 0)
        grid_print(stream, colour, result, fill_sweep);
    if (result->estimate_count > 0)
        grid_print(stream, colour, result, fill_estimates);
    if (result->summary_count > 0)
        grid_print(stream, colour, result, fill_summaries);
    grid_print(stream, colour, result, fill_notes);
}
