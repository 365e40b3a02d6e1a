/* A label alone proves little: "control" may follow doses, and "Max" may be a name. Nor does
 * arithmetic alone: 3 follows 1 and 2. So a row is taken for a total in three cases:
 *
 * - It says "Total" or the like, and ends the table or stands among numbers.
 * - It has an unusual label, and its value is a statistic of the rows above.
 * - Its value is their sum or mean, too exactly for chance. */
#include "experiment/data/totals.h"

#include "base/text.h"
#include "base/whole.h"
#include "experiment/data/cell.h"

#include <math.h>

#define ROUNDING 1e-10 /* relative; what a long sum may lose */

enum sign {
    SAYS_TOTAL = 1,     /* some cell is one of the total_words */
    MENTIONS_TOTAL = 2, /* or the label has one, among other words */
    HINTS_TOTAL = 4,    /* the label has one of the hint_words */
    OUT_OF_PLACE = 8,   /* the label is empty, or a word in a column of numbers */
    HAS_LABEL = 16,     /* it is not a number, as an index or a date is */
};

/* Where a suspect must stand, as the number of rows of data that acquit it. */
enum place { AT_END = 1, NEAR_END = 4, ANYWHERE = INT32_MAX };

static const char *const total_words[] = {"total",     "totals",     "grand total",   "subtotal",
                                          "sum",       "average",    "avg",           "mean",
                                          "median",    "stdev",      "summe",         "gesamt",
                                          "insgesamt", "mittelwert", "zwischensumme", NULL};
static const char *const hint_words[] = {"all", "count", "max", "maximum",   "min", "minimum",
                                         "n",   "sd",    "std", "deviation", NULL};

/* The label is the first cell that differs from the first row's, as in "2020, Total". */
unsigned totals_signs(const struct row *row, const struct row *first)
{
    /* Looking up every word would double the time that a large file takes. */
    if (row->in_middle)
        return text_is_digit(*row->cells[0]) ? 0 : HAS_LABEL;
    unsigned signs = 0;
    for (size_t i = 0; i < row->filled; i++)
        if (*row->cells[i] >= 'A' &&
            cell_is_among(row->cells[i], strcspn(row->cells[i], ":"), total_words))
            signs = SAYS_TOTAL | MENTIONS_TOTAL;
    size_t column = 0;
    while (row != first && column + 1 < row->filled &&
           strcmp(row->cells[column], table_cell(first, column)) == 0)
        column++;
    const char *label = row->cells[column];
    if (*label && !cell_is_word(label))
        return signs;
    /* Short codes, such as the chromosome X, do stand among numbers. */
    if (!*label || (text_is_digit(*table_cell(first, column)) && strlen(label) > 2))
        signs |= OUT_OF_PLACE;
    for (size_t length; *label; label += length + (label[length] != '\0')) {
        length = strcspn(label, " :.-_()*");
        signs |= cell_is_among(label, length, total_words) ? MENTIONS_TOTAL : 0;
        signs |= cell_is_among(label, length, hint_words) ? HINTS_TOTAL : 0;
    }
    return signs | HAS_LABEL;
}

static void summarise(struct summary *summary, double value)
{
    if (summary->count++ == 0)
        summary->first = summary->least = summary->most = value;
    summary->nonzero += value != 0;
    summary->sum += value;
    summary->squares += (value - summary->first) * (value - summary->first);
    summary->least = value < summary->least ? value : summary->least;
    summary->most = value > summary->most ? value : summary->most;
}

/* Counts a number's significant digits, and gives the place of the last. It must not be 0. */
static size_t count_digits(double value, double *place)
{
    double size = fabs(value);
    *place = 1;
    while (*place * 10 <= size)
        *place *= 10;
    while (*place > size)
        *place /= 10;
    size_t digits = 1;
    for (; fabs(remainder(size, *place)) > ROUNDING * size; digits++)
        *place /= 10;
    return digits;
}

/* Whether the value is the target, give or take so many roundings to its last place. A lone digit
 * would then match almost anything, so it must be exact. */
static bool rounds_to(double target, double value, double roundings)
{
    double place;
    count_digits(value, &place);
    double slack = fabs(value) < 10 && place == 1 ? ROUNDING : 0.501 * fmin(place, 1);
    return fabs(value - target) <= roundings * slack;
}

static bool is_mean(double value, const struct summary *rows)
{
    return rows->least < rows->most && rounds_to(rows->sum / (double)rows->count, value, 1);
}

static bool is_spread_or_extreme(double value, const struct summary *rows)
{
    double count = (double)rows->count;
    double shift = rows->sum / count - rows->first;
    double deviation = sqrt((rows->squares - count * shift * shift) / (count - 1));
    return rows->least < rows->most &&
           (rounds_to(deviation, value, 1) || rounds_to(rows->most - rows->least, value, 1) ||
            value == rows->least || value == rows->most || value == count);
}

static void suspect(struct totals *totals, enum place place, bool labelled)
{
    if (totals->suspect_row == 0) {
        totals->suspect_row = totals->last_row;
        totals->suspect_is_labelled = labelled;
    }
    totals->rows_to_acquit = whole_max(totals->rows_to_acquit, place);
}

/* Of many rows with one sign, some would match by chance, so only the first is tested. */
static void judge_label(struct totals *totals, unsigned signs, double value, bool finer)
{
    const struct summary *above = &totals->above;
    if ((signs & OUT_OF_PLACE) && (signs & (MENTIONS_TOTAL | HINTS_TOTAL)))
        suspect(totals, ANYWHERE, true);
    if (signs & SAYS_TOTAL)
        suspect(totals, AT_END, true);
    bool is_first = signs & ~totals->seen_signs & (SAYS_TOTAL | MENTIONS_TOTAL | OUT_OF_PLACE);
    if (value == 0 || !(is_first || (signs & HINTS_TOTAL)))
        return;
    bool sum = (above->count > 1 || (signs & SAYS_TOTAL)) &&
               rounds_to(above->sum, value, 1 + sqrt((double)above->count - 1));
    bool mean = is_mean(value, above);
    if (is_first && (sum || (mean && (finer || (signs & MENTIONS_TOTAL)))))
        suspect(totals, ANYWHERE, true);
    else if (sum || mean || is_spread_or_extreme(value, above))
        suspect(totals, AT_END, true);
}

/* A mean counts if it is set off from the data, and a sum if it is exact and long enough. Terms of
 * both signs keep a sum near the values, so there only its digits tell it from chance. */
static void judge_value(struct totals *totals, double value, bool has_label, bool set_off)
{
    const struct summary *above = &totals->above;
    if (set_off && above->count >= 3 && is_mean(value, above))
        suspect(totals, NEAR_END, false);
    if (above->nonzero < 3 || fabs(value - above->sum) > ROUNDING * fabs(value))
        return;
    double place;
    size_t digits = count_digits(value, &place);
    bool one_sign = above->least >= 0 || above->most <= 0;
    if (one_sign && digits >= 3)
        suspect(totals, ANYWHERE, false);
    else if (one_sign ? above->nonzero + digits + has_label >= 6 : digits >= 4)
        suspect(totals, NEAR_END, false);
}

static size_t count_decimals(const char *number)
{
    const char *mark = strpbrk(number, ".,");
    return mark ? strlen(mark + 1) : 0;
}

void totals_add(struct totals *totals, const struct row *row, unsigned signs, size_t column,
                double value)
{
    size_t decimals = row->in_middle ? 0 : count_decimals(row->cells[column]);
    bool finer = decimals > totals->most_decimals;
    totals->most_decimals = whole_max(totals->most_decimals, decimals);
    totals->last_row = row->number;
    if (totals->first_row == 0) {
        totals->first_row = row->number;
        totals->top_signs = signs & ~(unsigned)HAS_LABEL;
    }

    /* What the first row shows is no sign of anything. */
    unsigned unusual = signs & ~(totals->top_signs | HAS_LABEL);
    if (unusual)
        judge_label(totals, unusual, value, finer);
    else if (totals->suspect_row > 0 && --totals->rows_to_acquit == 0)
        totals->suspect_row = 0;
    /* A row that starts with a number of its own, such as a date, is data. */
    if (value != 0 && ((signs & HAS_LABEL) || column == 0))
        judge_value(totals, value, signs & HAS_LABEL, finer || row->after_empty);
    totals->seen_signs |= signs;
    summarise(&totals->above, value);
}

bool totals_check(const struct totals *totals, struct error *error)
{
    const struct summary *all = &totals->above;
    bool on_top = totals->top_signs && all->nonzero > 2 &&
                  fabs(all->sum - 2 * all->first) <= ROUNDING * fabs(all->first);
    size_t row = on_top ? totals->first_row : totals->suspect_row;
    if (row == 0)
        return true;
    return error_input(error, NOWHERE,
                       "row %zu %s a total, a mean or the like, not as data; say which rows are "
                       "data, as in 'rows: [\"%zu:%zu\"%s]'",
                       row,
                       on_top || totals->suspect_is_labelled ? "is labelled as" : "works out as",
                       totals->first_row + on_top, on_top ? totals->last_row : row - 1,
                       on_top || row == totals->last_row ? "" : ", ...");
}
