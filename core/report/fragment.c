/* Results inside another page, such as a notebook's. Its fonts and colours are that page's. */
#include "report/report.h"

#include "output/print.h"
#include "report/page.h"

#include <inttypes.h>

static const char style[] =
    "<style>.variate h2{display:none}.variate table{border-collapse:collapse}"
    ".variate td,.variate th{padding:.3em .8em;text-align:right;white-space:nowrap}"
    ".variate td{border-top:1px solid #8884}.variate .table{max-height:32em;overflow:auto}"
    ".variate .name{text-align:left}.variate .value{font-weight:600}"
    ".variate .reason{text-align:left;white-space:normal}.variate .alert{color:#e0383e}"
    ".variate p{margin:.4em .8em}.variate .note{opacity:.7;font-size:90%}</style>\n";

static void write_sweep(FILE *out, size_t count, const struct result *const *results)
{
    uint64_t rows = 0;
    tables_open(out, results[0], true);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < pictures_headline_count(results[i]); j++)
            if (rows++ < TABLES_MOST_ROWS)
                tables_row(out, results[i], j, true);
    tables_close(out);
    html_first_of(out, TABLES_MOST_ROWS, rows, "rows");
}

static void write_notice(FILE *out, const struct result *result, const char *label,
                         const char *text)
{
    html(out, "<p><b class=alert>%s</b>%s", label, result->sweep_count > 0 ? " at " : "");
    tables_settings(out, result->sweep_count, result->sweep, SIZE_MAX);
    html(out, ": %s</p>\n", text);
}

static void write_notices(FILE *out, size_t count, const struct result *const *results)
{
    enum { MOST_NOTICES = 10 };
    uint64_t notices = 0;
    size_t unreliable = 0;
    for (size_t i = 0; i < count; i++) {
        const struct result *result = results[i];
        unreliable += !result_is_reliable(result);
        if (result->end == RESULT_INTERRUPTED)
            write_notice(out, result, "Partial", "the run was interrupted");
        if (result->end == RESULT_CAPPED && notices++ < MOST_NOTICES)
            write_notice(out, result, "Capped", "the run met its cap before its goal");
        for (size_t j = 0; j < result->warning_count; j++)
            if (notices++ < MOST_NOTICES)
                write_notice(out, result, "Warning", result->warnings[j]);
    }
    html_first_of(out, MOST_NOTICES, notices, "notices");
    if (count > 1 && unreliable > 0)
        html(out, "<p><b class=alert>Not reliable</b>: %s of the %s points</p>\n",
             output_count(unreliable).text, output_count(count).text);
    else if (unreliable > 0)
        html(out, "<p><b class=alert>This result is not reliable.</b></p>\n");
}

void report_fragment(FILE *out, size_t count, const struct result *const *results)
{
    if (count == 0)
        return;
    const struct result *first = results[0];
    fprintf(out, "<div class=variate>%s", style);
    if (count > 1) {
        write_sweep(out, count, results);
    } else {
        if (first->sweep_count > 0) {
            html(out, "<p class=value>");
            tables_settings(out, first->sweep_count, first->sweep, SIZE_MAX);
            html(out, "</p>\n");
        }
        tables_write(out, first);
    }
    write_notices(out, count, results);

    uint64_t draws = 0;
    for (size_t i = 0; i < count; i++)
        draws += results[i]->samples;
    html(out, "<p class=note>%s draws%s by %s; %s, seed ", output_count(draws).text,
         count > 1 ? " in all" : "", first->method, first->engine);
    fprintf(out, "%" PRIu64 "</p></div>\n", first->seed);
}
