/* A report's numbers, rounded as in the terminal's table. */
#include "report/page.h"

#include "base/whole.h"
#include "output/bins.h"
#include "output/print.h"
#include "report/html.h"
#include "report/pictures.h"

#include <math.h>

enum { MOST_SETTINGS = 20 };

void tables_value(FILE *out, const struct result_estimate *estimate)
{
    html(out, "%s", output_round_like(estimate->value, estimate).text);
    if (!estimate->reason)
        html(out, " ± %s", output_round_like(estimate->error, estimate).text);
}

void tables_settings(FILE *out, size_t count, const struct result_setting *settings, size_t except)
{
    const char *comma = "";
    for (size_t i = 0; i < count && i < MOST_SETTINGS; i++) {
        if (i == except)
            continue;
        html(out, "%s%s = %s", comma, settings[i].name, number_format(settings[i].value).text);
        comma = ", ";
    }
    html(out, "%s", count > MOST_SETTINGS ? ", …" : "");
}

static void end_headings(FILE *out, const struct result *result)
{
    if (result->chains > 0)
        html(out, "<th>ess<th>rhat");
    html(out, "\n");
}

void tables_open(FILE *out, const struct result *result, bool with_settings)
{
    html(out, "<div class=table><table>\n<tr>");
    if (with_settings)
        html(out, "<th class=name>point");
    html(out, "<th class=name>%s<th>%s<th>error<th>95%% interval",
         result->estimate_count > 0 ? "estimate" : "variable",
         result->estimate_count > 0 ? "value" : "mean");
    end_headings(out, result);
}

void tables_close(FILE *out)
{
    html(out, "</table></div>\n");
}

static void chain_cells(FILE *out, const struct result_estimate *estimate)
{
    html(out, "<td>%s<td>%s", output_ess(estimate).text, output_rhat(estimate).text);
}

void tables_row(FILE *out, const struct result *result, size_t headline, bool with_settings)
{
    const struct result_estimate *estimate = pictures_headline(result, headline);
    html(out, "<tr>");
    if (with_settings) {
        html(out, "<td class=name>");
        tables_settings(out, result->sweep_count, result->sweep, SIZE_MAX);
    }
    html(out, "<td class=name>%s<td class=%s>%s", estimate->name,
         estimate->reason ? "alert" : "value", output_round_like(estimate->value, estimate).text);
    if (estimate->reason)
        html(out, "<td class=\"alert reason\" colspan=%d>Not reliable: %s",
             result->chains > 0 ? 4 : 2, estimate->reason);
    else
        html(out, "<td>± %s<td>[%s, %s]", output_round_like(estimate->error, estimate).text,
             output_round_like(estimate->interval[0], estimate).text,
             output_round_like(estimate->interval[1], estimate).text);
    if (!estimate->reason && result->chains > 0)
        chain_cells(out, estimate);
    html(out, "\n");
}

static void summary_row(FILE *out, const struct result_summary *summary, bool chains)
{
    const struct result_estimate *cells[] = {&summary->mean, &summary->sd, &summary->quantiles[0],
                                             &summary->quantiles[RESULT_QUANTILES / 2],
                                             &summary->quantiles[RESULT_QUANTILES - 1]};
    const char *reason = NULL;
    html(out, "<tr><td class=name>%s", summary->name);
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        html(out, "<td%s>", cells[i]->reason ? " class=alert" : i == 0 ? " class=value" : "");
        if (isnan(cells[i]->value))
            continue;
        if (i == 0)
            tables_value(out, cells[i]);
        else
            html(out, "%s", output_round_like(cells[i]->value, cells[i]).text);
        html(out, "%s", cells[i]->reason ? "*" : "");
        reason = reason ? reason : cells[i]->reason;
    }
    if (chains)
        chain_cells(out, &summary->mean);
    if (reason)
        html(out, "\n<tr class=remark><td><td class=\"alert reason\" colspan=%d>* Not reliable: %s",
             chains ? 7 : 5, reason);
    html(out, "\n");
}

static void write_summaries(FILE *out, const struct result *result)
{
    html(out, "<h2>Summary</h2>\n");
    html_first_of(out, TABLES_MOST_ROWS, result->summary_count, "rows; --json lists all");
    html(out, "<div class=table><table>\n"
              "<tr><th class=name>variable<th>mean<th>sd<th>2.5%%<th>median<th>97.5%%");
    end_headings(out, result);
    for (size_t i = 0; i < result->summary_count && i < TABLES_MOST_ROWS; i++)
        summary_row(out, &result->summaries[i], result->chains > 0);
    tables_close(out);
}

static void write_estimates(FILE *out, const struct result *result)
{
    html(out, "<h2>Estimates</h2>\n");
    size_t count = 0;
    for (struct output_rows rows = {.result = result};
         count < TABLES_MOST_ROWS && output_next_row(&rows);)
        count++;
    if (count == TABLES_MOST_ROWS)
        html_first_of(out, count, result->estimate_count, "rows; --json lists all");
    else if (count < result->estimate_count)
        html(out, "<p class=note>A long histogram shows only its ends; --table lists all.</p>\n");
    tables_open(out, result, false);
    for (struct output_rows rows = {.result = result}; count-- > 0 && output_next_row(&rows);)
        tables_row(out, result, rows.row, false);
    tables_close(out);
}

void tables_write(FILE *out, const struct result *result)
{
    if (result->estimate_count > 0)
        write_estimates(out, result);
    else if (result->summary_count > 0)
        write_summaries(out, result);
}

void tables_figures(FILE *out, const struct result *result, struct figure_kind kind)
{
    size_t found = 0;
    for (size_t first = 0, count; first < result->estimate_count; first += whole_max(count, 1)) {
        count = kind.count_from(result, first);
        if (count < 2 || found++ >= PICTURES_MOST)
            continue;
        if (found == 1)
            html(out, "<h2>%s</h2>\n<div class=figures>\n", kind.title);
        kind.write(out, result->estimates + first, count);
    }
    if (found > 0)
        html(out, "</div>\n");
    html_first_of(out, PICTURES_MOST, found, kind.plural);
}
