#include "report/report.h"

#include "config.h"
#include "output/path.h"
#include "output/print.h"
#include "report/page.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_WARNINGS = 10, LONGEST_EXPERIMENT = 32 << 10 };

struct report {
    struct arena *arena;
    struct output_file *file;
    struct html_buffer page;
    struct html_buffer runs; /* the tables and figures of each result that has pictures */
    struct swept *swept;

    /* The first result's settings, with the samples, evaluations and seconds of all. It points to
     * none of their arrays. */
    struct result total;
    size_t points;
    size_t capped;
    uint64_t unreliable;
    size_t warning_count;
    const char *warnings[MOST_WARNINGS];
};

struct report *report_open(const struct output_file_request *file, struct arena *arena,
                           struct error *error)
{
    struct report *report = ARENA_NEW(arena, struct report, 1, error);
    if (!report || !html_buffer_open(&report->page, arena, error) ||
        !html_buffer_open(&report->runs, arena, error))
        return NULL;
    report->arena = arena;
    report->swept = swept_new(arena, error);
    report->file = report->swept ? output_file_open(file, arena, error) : NULL;
    return report->file ? report : NULL;
}

static bool keep_warning(struct report *report, const char *warning, struct error *error)
{
    for (size_t i = 0; i < report->warning_count; i++)
        if (strcmp(report->warnings[i], warning) == 0)
            return true;
    if (report->warning_count == MOST_WARNINGS)
        return true;
    const char *copy = arena_format(report->arena, error, "%s", warning);
    report->warnings[report->warning_count] = copy;
    report->warning_count += copy != NULL;
    return copy != NULL;
}

static bool add_to_total(struct report *report, const struct result *result, struct error *error)
{
    struct result *total = &report->total;
    if (report->points++ == 0)
        *total = (struct result){.method = arena_format(report->arena, error, "%s", result->method),
                                 .engine = arena_format(report->arena, error, "%s", result->engine),
                                 .seed = result->seed,
                                 .chains = result->chains,
                                 .warmup = result->warmup,
                                 .weights_ess = result->weights_ess,
                                 .sweep_count = result->sweep_count};
    total->efficiency = result->efficiency; /* whose texts are only compared with NULL */
    total->samples += result->samples;
    total->evaluations += result->evaluations;
    total->seconds += result->seconds;
    report->capped += result->end == RESULT_CAPPED;
    for (size_t i = 0; i < result->estimate_count; i++)
        report->unreliable += result->estimates[i].reason != NULL;
    for (size_t i = 0; i < result->warning_count; i++)
        if (!keep_warning(report, result->warnings[i], error))
            return false;
    return total->method && total->engine;
}

static void write_run(FILE *out, const struct result *result, bool first)
{
    if (result->sweep_count > 0) {
        html(out, "<details%s><summary>", first ? " open" : "");
        tables_settings(out, result->sweep_count, result->sweep, SIZE_MAX);
        html(out, "</summary>\n");
    }
    tables_write(out, result);
    histograms_write(out, result);
    indices_write(out, result);
    ways_write(out, result);
    figures_write(out, result);
    if (result->sweep_count > 0)
        html(out, "</details>\n");
}

bool report_add(struct report *report, const struct result *result, struct error *error)
{
    if (result->pictures)
        write_run(report->runs.stream, result, report->points == 0);
    return add_to_total(report, result, error) &&
           (result->sweep_count == 0 || swept_add(report->swept, result, error));
}

static void write_head(FILE *out, const struct report_origin *origin)
{
    html(out,
         "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
         "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n"
         "<meta http-equiv=Content-Security-Policy "
         "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
         "<title>%s%s · Variate</title>\n",
         path_base(origin->path), origin->partial ? " (partial)" : "");
    style_write(out);
}

static void fact(FILE *out, const char *label, const char *value)
{
    html(out, "<div><dt>%s<dd>%s</div>\n", label, value);
}

static void write_header(FILE *out, const struct report *report, const struct report_origin *origin)
{
    const struct result *total = &report->total;
    struct number_text seed;
    snprintf(seed.text, sizeof seed.text, "%" PRIu64, total->seed);
    html(out, "<header><h1><small>Variate report</small>%s</h1>\n<dl>\n", path_base(origin->path));
    fact(out, "method", total->method);
    if (total->sweep_count > 0)
        fact(out, "points", output_count(report->points).text);
    fact(out, report->points > 1 ? "draws in all" : "draws", output_count(total->samples).text);
    if (total->evaluations > 0)
        fact(out, "evaluations", output_count(total->evaluations).text);
    if (report->points == 1 && total->chains > 0) {
        fact(out, "chains", output_count(total->chains).text);
        fact(out, "warm-up", output_count(total->warmup).text);
    }
    if (report->points == 1 && total->weights_ess >= 0 && total->weights_ess < 0x1p63)
        fact(out, "ess of the weights", output_count((uint64_t)total->weights_ess).text);
    if (report->points == 1 && total->efficiency.name)
        fact(out, "efficiency",
             output_round_like(total->efficiency.value, &total->efficiency).text);
    fact(out, "engine", total->engine);
    fact(out, "seed", seed.text);
    fact(out, "seconds", output_round_digits(total->seconds, 2).text);
    html(out, "</dl></header>\n");
}

static void write_notices(FILE *out, const struct report *report, bool partial)
{
    if (partial)
        html(out, "<p class=notice><b>Partial.</b> The run was interrupted; these are its results "
                  "so far.</p>\n");
    if (report->capped > 0)
        html(out,
             "<p class=notice><b>Capped.</b> The run met its cap on samples or seconds before its "
             "goal%s%s.</p>\n",
             report->points > 1 ? "; points that did: " : "",
             report->points > 1 ? output_count(report->capped).text : "");
    if (report->unreliable > 0)
        html(out,
             "<p class=notice><b>Not reliable.</b> %s %s no error bar that can be trusted.</p>\n",
             output_count(report->unreliable).text,
             report->unreliable == 1 ? "estimate has" : "estimates have");
    for (size_t i = 0; i < report->warning_count; i++)
        html(out, "<p class=notice><b>Warning:</b> %s</p>\n", report->warnings[i]);
}

/* For a POSIX shell, in which only a quote ends a quote. */
static void write_word(FILE *out, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_+=:,./-";
    const char *quote = *word && word[strspn(word, plain)] == '\0' ? "" : "'";
    html(out, "%s", quote);
    for (const char *at = word; *at; at++) {
        if (*at == '\'')
            html(out, "%s", "'\\''");
        else
            html_text(out, at, 1, 1);
    }
    html(out, "%s", quote);
}

static void write_command(FILE *out, const char *const *command)
{
    html(out, "<pre id=command>");
    for (const char *const *word = command; *word; word++) {
        html(out, "%s", word == command ? "" : " ");
        write_word(out, *word);
    }
    html(out, "</pre>\n");
}

static void write_origin(FILE *out, const struct report_origin *origin)
{
    html(out, "<h2>To repeat this run</h2>\n");
    if (origin->command)
        write_command(out, origin->command);
    else
        html(out, "<p class=note>Run its program again with the seed above. The program gave "
                  "constants or functions of its own to this experiment.</p>\n");
    /* Browsers drop a line break straight after the tag; this one spares the text's own. */
    html(out, "<pre id=experiment>\n");
    bool whole = html_text(out, origin->text, origin->length, LONGEST_EXPERIMENT);
    html(out, "</pre>\n");
    if (!whole)
        html_first_of(out, LONGEST_EXPERIMENT, origin->length, "bytes of the experiment");
}

static bool write_page(struct report *report, const struct report_origin *origin,
                       struct error *error)
{
    FILE *out = report->page.stream;
    write_head(out, origin);
    write_header(out, report, origin);
    write_notices(out, report, origin->partial);
    if (!swept_write(out, report->swept, error))
        return false;
    if (report->total.sweep_count > 0)
        html(out, "<h2>Points in detail</h2>\n");
    if (!html_buffer_copy(out, &report->runs, error))
        return false;
    write_origin(out, origin);
    html(out, "<footer>Variate " PACKAGE_VERSION "</footer>\n</html>\n");
    return html_buffer_flush(&report->page, error);
}

bool report_commit(struct report *report, const struct report_origin *origin, const char **path,
                   struct error *error)
{
    if (!write_page(report, origin, error) ||
        !output_file_write(report->file, report->page.bytes, report->page.size, error))
        return false;
    return origin->partial ? output_file_commit_partial(report->file, path, error)
                           : output_file_commit(report->file, error);
}
