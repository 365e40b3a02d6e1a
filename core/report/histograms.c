/* The histograms among a run's estimates, each bin with its interval. */
#include "report/page.h"

#include "base/whole.h"
#include "output/bins.h"
#include "output/print.h"
#include "report/chart.h"

#include <string.h>

/* A chart is about a thousand units wide. More bins than that are drawn as means of neighbours. */
enum { MOST_BARS = 1000 };

struct bars {
    size_t count;
    double edges[MOST_BARS + 1];
    double zeros[MOST_BARS], values[MOST_BARS], lows[MOST_BARS], highs[MOST_BARS];
};

static void fill_bars(struct bars *bars, const struct result_estimate *bins, size_t count)
{
    *bars = (struct bars){.count = whole_min(count, MOST_BARS)};
    for (size_t i = 0; i < bars->count; i++) {
        const struct result_estimate *first = &bins[i * count / bars->count];
        bars->edges[i] = first->bin[0];
        bars->values[i] = output_column_value(bins, count, i, bars->count);
        bars->lows[i] = count == bars->count ? first->interval[0] : NAN;
        bars->highs[i] = count == bars->count ? first->interval[1] : NAN;
    }
    bars->edges[bars->count] = bins[count - 1].bin[1];
}

/* The scale is logarithmic if the edges lie more evenly on that. A bin that has no end runs on for
 * one bar's width. */
static struct axis lay_axis(struct bars *bars)
{
    struct axis axis = AXIS_EMPTY;
    for (size_t i = 0; i <= bars->count; i++)
        axis_include(&axis, bars->edges[i]);
    double middle = bars->edges[bars->count / 2];
    double geometric = sqrt(axis.low) * sqrt(axis.high);
    axis.logarithmic = axis_spans_decades(&axis) && bars->edges[0] > 0 &&
                       middle - geometric < axis.low / 2 + axis.high / 2 - middle;
    double each = 1 / (double)bars->count;
    axis_pad(&axis, isinf(bars->edges[0]) ? each : 0, isinf(bars->edges[bars->count]) ? each : 0);
    bars->edges[0] = fmax(bars->edges[0], axis.low);
    bars->edges[bars->count] = fmin(bars->edges[bars->count], axis.high);
    return axis;
}

static void write_histogram(FILE *out, const struct result_estimate *bins, size_t count)
{
    struct bars bars;
    fill_bars(&bars, bins, count);
    struct chart chart = {.out = out, .x = lay_axis(&bars), .title = "histogram"};
    for (size_t i = 0; i < bars.count; i++) {
        axis_include(&chart.y, bars.values[i]);
        axis_include(&chart.y, bars.lows[i]);
        axis_include(&chart.y, bars.highs[i]);
    }
    axis_pad(&chart.y, chart.y.low < 0 ? 0.06 : 0, 0.06);

    html(out, "<figure><figcaption><b>");
    html_text(out, bins->name, (size_t)(strrchr(bins->name, '[') - bins->name), MOST_BARS);
    html(out, "</b><span>%s bins</span></figcaption>\n", output_count(count).text);
    chart_open(&chart);
    chart_boxes(&chart, "bars", bars.count, bars.edges, bars.zeros, bars.values);
    chart_boxes(&chart, "band", bars.count, bars.edges, bars.lows, bars.highs);
    chart_close(&chart);
    html(out, "<p class=keys><span class=bars>estimate</span>");
    if (count == bars.count)
        html(out, "<span class=band>95%% interval</span>");
    html(out, "</p></figure>\n");
}

void histograms_write(FILE *out, const struct result *result)
{
    tables_figures(
        out, result,
        (struct figure_kind){"Histograms", "histograms", result_bins_from, write_histogram});
}
