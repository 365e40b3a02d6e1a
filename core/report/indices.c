/* The sensitivity indices among a run's estimates, as bars with their intervals. */
#include "report/page.h"

#include "base/whole.h"
#include "output/print.h"

#include <math.h>
#include <string.h>

enum { MOST_BARS = 20, LONGEST_NAME = 200 };

/* A bar that fills its row is `full`. */
static void write_index(FILE *out, const struct result_estimate *index, double full)
{
    const char *input = index->name + index->input_at;
    html(out, "<tr%s><td class=name>", index->reason ? " class=doubtful" : "");
    html_text(out, input, strlen(input) - 1, LONGEST_NAME);
    html(out, "<td class=track>");
    html_bar(out, 0, index->value / full);
    if (!index->reason)
        html_bar(out, index->interval[0] / full, index->interval[1] / full);
    html(out, "<td>");
    tables_value(out, index);
    html(out, "\n");
}

static void write_figure(FILE *out, const struct result_estimate *indices, size_t count)
{
    html(out, "<figure><figcaption><b>");
    html_text(out, indices->name, indices->input_at - 1, LONGEST_NAME);
    html(out, "</b><span>with 95%% intervals</span></figcaption>\n<table class=indices>\n");
    const struct result_estimate *index = result_next_index(indices, count, NULL);
    double full = fmax(index->value, 1);
    for (size_t i = 0; i < whole_min(count, MOST_BARS); i++) {
        write_index(out, index, full);
        index = result_next_index(indices, count, index);
    }
    html(out, "</table>");
    html_first_of(out, MOST_BARS, count, "inputs");
    html(out, "</figure>\n");
}

void indices_write(FILE *out, const struct result *result)
{
    tables_figures(
        out, result,
        (struct figure_kind){"Sensitivity", "sets of indices", result_indices_from, write_figure});
}
