#include "output/bins.h"

#include "base/whole.h"
#include "output/print.h"

#include <math.h>
#include <string.h>

enum { CHART_LINES = 6, CHART_COLUMNS = 64, WIDEST_BAR = 4, EIGHTHS = 8 };

const char *const output_bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

static bool gets_row(struct output_rows *rows, size_t i)
{
    if (i >= rows->end) {
        rows->first = i;
        rows->end = i + result_bins_from(rows->result, i);
        rows->doubts = 0;
    }
    return rows->end - rows->first <= LONGEST_WHOLE || i < rows->first + SHOWN_AT_EACH_END ||
           i + SHOWN_AT_EACH_END >= rows->end ||
           (rows->result->estimates[i].reason && rows->doubts++ < SHOWN_AT_EACH_END);
}

/* The estimate that takes the i-th place. */
static size_t row_at(struct output_rows *rows, size_t i)
{
    const struct result_estimate *estimates = rows->result->estimates;
    if (i >= rows->end_of_indices) {
        rows->first_index = i;
        rows->end_of_indices = i + result_indices_from(rows->result, i);
    }
    size_t count = rows->end_of_indices - rows->first_index;
    const struct result_estimate *last = i > rows->first_index ? &estimates[rows->row] : NULL;
    return count > 0
               ? (size_t)(result_next_index(estimates + rows->first_index, count, last) - estimates)
               : i;
}

bool output_next_row(struct output_rows *rows)
{
    size_t place = rows->next;
    while (place < rows->result->estimate_count && !gets_row(rows, place))
        place++;
    rows->skipped = place - rows->next;
    rows->next = place + 1;
    if (place >= rows->result->estimate_count)
        return false;
    rows->row = row_at(rows, place);
    return true;
}

struct number_text output_edge(const struct result_estimate *bin, size_t side)
{
    enum { FEWEST_DIGITS = 4, MOST_DIGITS = 17 };
    double edge = bin->bin[side];
    double share = (bin->bin[1] - bin->bin[0]) / fabs(edge);
    int digits = FEWEST_DIGITS;
    for (; share < 0.1 && digits < MOST_DIGITS; digits++)
        share *= 10;
    return output_round_digits(edge, digits);
}

double output_column_value(const struct result_estimate *bins, size_t count, size_t column,
                           size_t columns)
{
    size_t first = column * count / columns;
    size_t end = (column + 1) * count / columns;
    double mean = 0;
    for (size_t i = first; i < end; i++)
        mean += bins[i].value / (double)(end - first);
    return mean;
}

struct drawing {
    size_t columns, each; /* bars, and the characters of one */
    double values[CHART_COLUMNS];
    double low, high;
};

/* Any value above the floor shows. */
static const char *bar_at(const struct drawing *drawing, size_t column, size_t line)
{
    double share = (drawing->values[column] - drawing->low) / (drawing->high - drawing->low);
    double eighths = share > 0 ? fmax(round(share * CHART_LINES * EIGHTHS), 1) : 0;
    return output_bars[(size_t)fmin(fmax(eighths - (double)(line * EIGHTHS), 0), EIGHTHS)];
}

static void draw_line(struct sheet *sheet, const struct drawing *drawing, size_t line)
{
    char text[CHART_COLUMNS * sizeof "█"] = "";
    char *end = text;
    for (size_t i = 0; i < drawing->columns * drawing->each; i++)
        end = stpcpy(end, bar_at(drawing, i / drawing->each, line));
    while (end > text && end[-1] == ' ')
        *--end = '\0';
    bool labelled = line == 0 || line + 1 == CHART_LINES;
    double level = line == 0 ? drawing->low : drawing->high;
    sheet_text(sheet, SHEET_FAINT, labelled ? output_round_digits(level, 3).text : "");
    sheet_span(sheet, SHEET_PICTURE, text);
    sheet_end_row(sheet);
}

/* Bins are drawn equally wide, whatever their edges. */
static void draw(struct sheet *sheet, const struct result_estimate *bins, size_t count)
{
    struct drawing drawing = {.columns = whole_min(count, CHART_COLUMNS)};
    drawing.each = whole_min(CHART_COLUMNS / drawing.columns, WIDEST_BAR);
    for (size_t i = 0; i < drawing.columns; i++) {
        double value = drawing.values[i] = output_column_value(bins, count, i, drawing.columns);
        drawing.low = isfinite(value) ? fmin(drawing.low, value) : drawing.low;
        drawing.high = isfinite(value) ? fmax(drawing.high, value) : drawing.high;
    }
    char text[2 * NUMBER_ROOM + CHART_COLUMNS];
    snprintf(text, sizeof text, "%.*s", (int)(strrchr(bins->name, '[') - bins->name), bins->name);
    sheet_span(sheet, SHEET_STRONG, text);
    sheet_end_row(sheet);
    for (size_t line = CHART_LINES; line-- > 0;)
        draw_line(sheet, &drawing, line);

    struct number_text low = output_edge(bins, 0);
    int rest = (int)(drawing.columns * drawing.each) - (int)strlen(low.text) - 1;
    snprintf(text, sizeof text, "%s %*s", low.text, rest > 0 ? rest : 0,
             output_edge(bins + count - 1, 1).text);
    sheet_text(sheet, SHEET_PLAIN, "");
    sheet_span(sheet, SHEET_FAINT, text);
    sheet_end_row(sheet);
    sheet_end_row(sheet);
}

void output_draw_histograms(struct sheet *sheet, const struct result *result)
{
    for (size_t first = 0, count; first < result->estimate_count; first += whole_max(count, 1))
        if ((count = result_bins_from(result, first)) > 1)
            draw(sheet, result->estimates + first, count);
}
