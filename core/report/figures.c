/* The sections of a report that picture one run. */
#include "report/page.h"

#include "output/print.h"
#include "report/chart.h"
#include "report/html.h"

#include <string.h>

struct curve_look {
    const char *style;
    const char *label;
    double reach; /* how many times the tallest bar it may be, before it is cut off */
};

/* The reach of a density over draws that were not meant to follow it. */
#define APART_REACH 4

static const struct curve_look densities[] = {
    [PICTURE_MARGINAL] = {"density", "density", 1.5},
    [PICTURE_PRIOR] = {"prior", "prior", 1.5},
    [PICTURE_UNCUT] = {"prior", "density before the cut", 1.5},
};

static const struct curve_look covers[] = {
    [PICTURE_ENVELOPE] = {"envelope", "envelope k q(x)", 8},
    [PICTURE_STEPS] = {"envelope", "own envelope", 8},
    [PICTURE_PROPOSAL] = {"proposal", "proposal q(x)", 3},
};

static void detail(FILE *out, const char *label, double value, int digits, const char *unit)
{
    if (!isnan(value))
        html(out, "%s %s%s", label, output_round_digits(value, digits).text, unit);
}

static void describe_sampler(FILE *out, const struct result *result, const char *element)
{
    size_t length = strcspn(element, "[");
    for (size_t i = 0; i < result->variable_count; i++) {
        const struct result_variable *variable = &result->variables[i];
        if (strncmp(variable->name, element, length) != 0 || variable->name[length] != '\0')
            continue;
        html(out, "<span>%s", variable->sampler);
        detail(out, " · k", variable->k, 6, "");
        detail(out, " · acceptance", 100 * variable->acceptance, 3, "%");
        detail(out, " · log normalizer", variable->log_normalizer, 6, "");
        detail(out, " ±", variable->log_normalizer_error, 2, "");
        html(out, "</span>");
    }
}

static void make_room(struct axis *axis, size_t count, const double *values, double most)
{
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i]))
            axis_include(axis, fmin(values[i], most));
}

static struct chart histogram_chart(FILE *out, const struct picture_variable *picture,
                                    bool as_proposed)
{
    const struct result_summary *summary = &picture->summary;
    const struct picture_curves *curves = &picture->curves;
    struct chart chart = {.out = out,
                          .x = {summary->low, summary->high, .whole = picture->whole},
                          .title = summary->name};
    for (size_t i = 0; i < summary->bins; i++)
        axis_include(&chart.y, chart_bar_height(summary, i));
    double tallest = chart.y.high;
    make_room(&chart.y, curves->count, curves->density,
              tallest * (as_proposed ? APART_REACH : densities[curves->density_kind].reach));
    make_room(&chart.y, curves->count, curves->cover, tallest * covers[curves->cover_kind].reach);
    if (picture->coverage > 0)
        make_room(&chart.x, 2, picture->ends, INFINITY);
    axis_pad(&chart.x, 0.055, 0.055);
    axis_pad(&chart.y, 0, 0.06);
    return chart;
}

static bool has_bar_for_each_integer(const struct picture_variable *picture)
{
    const struct result_summary *summary = &picture->summary;
    return picture->whole && summary->high - summary->low == (double)summary->bins;
}

static bool has_dots(const struct picture_variable *picture)
{
    return has_bar_for_each_integer(picture) && picture->curves.density_kind == PICTURE_MARGINAL;
}

static void draw_curves(const struct chart *chart, const struct picture_variable *picture)
{
    const struct picture_curves *curves = &picture->curves;
    struct chart_points points = {curves->count, curves->x, curves->density};
    if (has_dots(picture))
        chart_dots(chart, "density dots", points);
    else if (curves->density_kind != PICTURE_NO_DENSITY)
        chart_line(chart, densities[curves->density_kind].style, points);

    if (curves->cover_kind == PICTURE_NO_COVER)
        return;
    points.y = curves->cover;
    if (curves->cover_kind == PICTURE_STEPS || picture->whole)
        chart_steps(chart, covers[curves->cover_kind].style, points);
    else
        chart_line(chart, covers[curves->cover_kind].style, points);
}

static void write_keys(FILE *out, const struct picture_variable *picture,
                       const struct result *result)
{
    const struct curve_look *density = &densities[picture->curves.density_kind];
    const struct curve_look *cover = &covers[picture->curves.cover_kind];
    bool weighted =
        (!isnan(result->weights_ess) || result->evaluations > 0) && !result->pictures->as_proposed;
    bool masses = picture->whole && picture->curves.density_kind == PICTURE_MARGINAL;
    html(out, "<p class=keys><span class=bars>%s%s %s%s</span>", output_count(picture->draws).text,
         picture->draws < result->samples ? " of the" : "", weighted ? "weighted " : "",
         result->samples == 1 ? "draw" : "draws");
    if (density->label)
        html(out, "<span class=\"%s%s\">%s</span>", density->style,
             has_dots(picture) ? " dots" : "", masses ? "probability" : density->label);
    if (cover->label)
        html(out, "<span class=%s>%s</span>", cover->style, cover->label);
    if (picture->coverage > 0)
        html(out, "<span class=coverage>%s%% coverage interval</span>",
             output_round_digits(100 * picture->coverage, 8).text);
    html(out, "</p>");
}

static void write_histogram(FILE *out, const struct picture_variable *picture,
                            const struct result *result)
{
    html(out, "<figure><figcaption><b>%s</b>", picture->summary.name);
    describe_sampler(out, result, picture->summary.name);
    html(out, "</figcaption>\n");
    if (picture->summary.bins > 0) {
        struct chart chart = histogram_chart(out, picture, result->pictures->as_proposed);
        chart_open(&chart);
        chart_bars(&chart, &picture->summary, has_bar_for_each_integer(picture));
        draw_curves(&chart, picture);
        for (size_t i = 0; picture->coverage > 0 && i < 2; i++)
            chart_line(&chart, "coverage",
                       (struct chart_points){2, (double[]){picture->ends[i], picture->ends[i]},
                                             (double[]){chart.y.low, chart.y.high}});
        chart_close(&chart);
        write_keys(out, picture, result);
    } else {
        html(out, "<p class=note>Its draws have no finite range to show.</p>");
    }
    html(out, "</figure>\n");
}

static void write_traces(FILE *out, const struct picture_variable *picture)
{
    struct chart chart = {.out = out,
                          .x = AXIS_EMPTY,
                          .y = AXIS_EMPTY,
                          .title = picture->summary.name,
                          .x_title = "kept step"};
    chart.x.whole = true;
    chart.y.whole = picture->whole;
    for (size_t i = 0; i < picture->trace_count; i++) {
        make_room(&chart.x, picture->traces[i].count, picture->traces[i].step, INFINITY);
        make_room(&chart.y, picture->traces[i].count, picture->traces[i].value, INFINITY);
    }
    axis_include(&chart.x, 0);
    axis_pad(&chart.x, 0, 0);
    axis_pad(&chart.y, 0.05, 0.05);

    html(out, "<figure><figcaption><b>%s</b></figcaption>\n", picture->summary.name);
    chart_open(&chart);
    for (size_t i = 0; i < picture->trace_count; i++) {
        const struct picture_trace *trace = &picture->traces[i];
        chart_begin_series(&chart, i);
        chart_line(&chart, "trace", (struct chart_points){trace->count, trace->step, trace->value});
        chart_end_series(&chart);
    }
    chart_close(&chart);
    html(out, "<p class=keys>");
    for (int i = 0; i < (int)picture->trace_count; i++)
        html(out, "<span class=\"line c%d\">chain %d</span>", i, i + 1);
    html(out, "</p></figure>\n");
}

static struct chart history_chart(FILE *out, const struct picture_history *history,
                                  const char *name)
{
    struct chart chart = {
        .out = out, .x = AXIS_EMPTY, .y = AXIS_EMPTY, .title = name, .x_title = "draws"};
    for (size_t i = 0; i < history->count; i++) {
        axis_include(&chart.x, history->readings[i].at);
        axis_include(&chart.y, history->readings[i].value);
        make_room(&chart.y, 2, history->readings[i].interval, INFINITY);
    }
    chart.x.whole = true;
    chart.x.logarithmic = axis_spans_decades(&chart.x);
    axis_pad(&chart.x, 0, 0.015);
    axis_pad(&chart.y, 0.06, 0.06);
    return chart;
}

/* An estimate that is unreliable at the end gets no band, since its earlier intervals were no
 * better. */
static void write_history(FILE *out, struct picture_history history,
                          const struct result_estimate *estimate, const struct result *result)
{
    for (size_t i = 0; estimate->reason && i < history.count; i++)
        history.readings[i].interval[0] = history.readings[i].interval[1] = NAN;
    struct chart chart = history_chart(out, &history, estimate->name);
    double ends[] = {chart.x.low, (double)result->samples};
    double levels[] = {estimate->value, estimate->value};

    html(out, "<figure%s><figcaption><b>%s%s</b><span>", estimate->reason ? " class=doubtful" : "",
         result->estimate_count > 0 ? "" : "mean of ", estimate->name);
    tables_value(out, estimate);
    html(out, "</span></figcaption>\n");
    chart_open(&chart);
    chart_line(&chart, "level", (struct chart_points){2, ends, levels});
    chart_readings(&chart, history.count, history.readings);
    chart_dots(&chart, "line dots", (struct chart_points){1, &ends[1], levels});
    chart_close(&chart);
    if (estimate->reason)
        html(out, "<p class=alert>Not reliable: %s</p>", estimate->reason);
    else
        html(out, "<p class=keys><span class=line>estimate</span>"
                  "<span class=band>95%% interval</span></p>");
    html(out, "</figure>\n");
}

static void write_variables(FILE *out, const struct result *result)
{
    const struct pictures *pictures = result->pictures;
    html(out, "<h2>Variables</h2>\n");
    if (pictures->as_proposed && result->evaluations > 0)
        html(out, "<p class=note>These show where the method aimed its draws, without the weights "
                  "that undo its aim.</p>\n");
    else if (pictures->as_proposed)
        html(out, "<p class=note>The importance weights are too uneven for a histogram, so these "
                  "show the draws as proposed, without their weights.</p>\n");
    if (pictures->variable_count < pictures->elements)
        html(
            out,
            "<p class=note>Showing %d of %s: the variables that the estimates name, then the first "
            "others, and the first elements of a vector.</p>\n",
            (int)pictures->variable_count, output_count(pictures->elements).text);
    html(out, "<div class=figures>\n");
    for (size_t i = 0; i < pictures->variable_count; i++)
        write_histogram(out, &pictures->variables[i], result);
    html(out, "</div>\n");
}

static void write_chains(FILE *out, const struct result *result)
{
    const struct pictures *pictures = result->pictures;
    html(out, "<h2>Traces</h2>\n");
    html_first_of(out, pictures->variables[0].trace_count, result->chains,
                  "chains, at steps from all along them");
    html(out, "<div class=figures>\n");
    for (size_t i = 0; i < pictures->variable_count; i++)
        write_traces(out, &pictures->variables[i]);
    html(out, "</div>\n");
}

static void write_convergence(FILE *out, const struct result *result)
{
    const struct pictures *pictures = result->pictures;
    html(out, "<h2>Convergence</h2>\n");
    html_first_of(out, pictures->history_count, pictures_headline_count(result), "estimates");
    html(out, "<div class=figures>\n");
    for (size_t i = 0; i < pictures->history_count; i++)
        write_history(out, pictures->histories[i], pictures_headline(result, i), result);
    html(out, "</div>\n");
}

void figures_write(FILE *out, const struct result *result)
{
    const struct pictures *pictures = result->pictures;
    if (pictures->variable_count > 0)
        write_variables(out, result);
    if (pictures->variable_count > 0 && result->chains > 0)
        write_chains(out, result);
    if (pictures->history_count > 0)
        write_convergence(out, result);
}
