/* A label alone proves little: "control" may follow doses, and "Max" may be a name. Nor does
 * arithmetic alone: 3 follows 1 and 2. So a row is taken for a total in five cases:
 *
 * - It says "Total" or the like, and ends the table or stands among numbers.
 * - It has an unusual label, and its value is a statistic of the rows above.
 * - Its value is their sum or mean, too exactly for chance.
 * - It is the first row, and sums up the rest or the first of a chain of groups.
 * - It starts a few last rows of text that are set apart from the table. */
#include "experiment/data/totals.h"

#include "base/text.h"
#include "base/whole.h"
#include "experiment/data/cell.h"

#include <math.h>
#include <strings.h>

#define ROUNDING 1e-10 /* relative; what a long sum may lose */
#define SURE_ODDS 1e4  /* against chance; so seldom is a sound column taken for subtotals */

#define LABELLED "is labelled as a total, a mean or the like"
#define WORKS_OUT "works out as a total, a mean or the like"

enum sign {
    SAYS_TOTAL = 1,     /* some cell is one of the total_words */
    MENTIONS_TOTAL = 2, /* or the label has one, among other words */
    HINTS_TOTAL = 4,    /* the label has one of the hint_words */
    OUT_OF_PLACE = 8,   /* the label is empty, or a word in a column of numbers */
    HAS_LABEL = 16,     /* it is not a number, as an index or a date is */
    SAYS_AVERAGE = 32,  /* which is also a rating */
};

/* Where a suspect must stand, as the number of rows of data that acquit it. */
enum place { AT_END = 1, NEAR_END = 4, ANYWHERE = INT32_MAX };

static const char *const total_words[] = {
    "total",     "totals",     "grand total",   "subtotal",     "sum",   "average",
    "avg",       "mean",       "median",        "stdev",        "summe", "gesamt",
    "insgesamt", "mittelwert", "zwischensumme", "durchschnitt", NULL};
static const char *const hint_words[] = {"all", "count", "max",    "maximum",   "min", "minimum",
                                         "n",   "sd",    "std",    "deviation", "se",  "sem",
                                         "rsd", "cv",    "anzahl", NULL};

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
            signs = SAYS_TOTAL | MENTIONS_TOTAL |
                    (strcasecmp(row->cells[i], "average") == 0 ? SAYS_AVERAGE : 0);
    size_t column = 0;
    while (row != first && column + 1 < row->filled &&
           strcmp(row->cells[column], table_cell(first, column)) == 0)
        column++;
    const char *label = row->cells[column];
    if (row != first && (row->after_empty || (row->width == 1 && first->width > 1)) && *label &&
        !text_is_digit(*label) && !cell_is_value(label))
        signs |= TOTALS_SET_APART;
    bool is_word = !*label || cell_is_word(label);
    const char *usual = table_cell(first, column);
    if (!is_word && !text_is_digit(*label))
        return signs;
    /* Short codes, such as the chromosome X, do stand among numbers. */
    if (!*label || (is_word && text_is_digit(*usual) && strlen(label) > 2))
        signs |= OUT_OF_PLACE;
    for (size_t length; *label; label += length + (label[length] != '\0')) {
        length = strcspn(label, " :.-_()*");
        signs |= cell_is_among(label, length, total_words) ? MENTIONS_TOTAL : 0;
        signs |= cell_is_among(label, length, hint_words) ? HINTS_TOTAL : 0;
    }
    return is_word || cell_is_word(usual) || (signs & MENTIONS_TOTAL) ? signs | HAS_LABEL : signs;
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

/* The place of a number's last significant digit. It must not be 0. */
static double last_place(double value)
{
    double place = 1;
    while (place * 10 <= fabs(value))
        place *= 10;
    while (fabs(remainder(value, place)) > ROUNDING * fabs(value))
        place /= 10;
    return place;
}

/* How many steps of the data's scale make a sum, judged by two of its terms. Twelfths have many
 * digits, even if rounded to six, but they add up by chance as often as small counts do. */
static double units_in(double sum, double term, double other)
{
    double units = round(fabs(sum) / last_place(sum));
    for (int parts = 1; parts < fmin(units, 100); parts++)
        if (fabs(remainder(parts * term / sum, 1)) + fabs(remainder(parts * other / sum, 1)) < 2e-4)
            return parts;
    return units;
}

/* Whether the value is the target, give or take so many roundings to its last place. A lone digit
 * would then match almost anything, so it must be exact. */
static bool rounds_to(double target, double value, double roundings)
{
    double place = last_place(value);
    double slack = fabs(value) < 10 && place == 1 ? ROUNDING : 0.501 * fmin(place, 1);
    return fabs(value - target) <= roundings * slack;
}

static bool is_mean(double value, const struct summary *rows)
{
    return value != 0 && rows->least < rows->most &&
           rounds_to(rows->sum / (double)rows->count, value, 1);
}

static bool is_spread_or_extreme(double value, const struct summary *rows)
{
    double count = (double)rows->count;
    double shift = rows->sum / count - rows->first;
    double deviation = sqrt((rows->squares - count * shift * shift) / (count - 1));
    return rows->least < rows->most &&
           (rounds_to(deviation, value, 1) || rounds_to(rows->most - rows->least, value, 1) ||
            rounds_to(deviation / sqrt(count), value, 1) ||
            rounds_to(100 * deviation * count / rows->sum, value, 1) || value == rows->least ||
            value == rows->most);
}

static void suspect(struct totals *totals, size_t rows_to_acquit, const char *charge)
{
    if (totals->suspect_row == 0) {
        totals->suspect_row = totals->last_row;
        totals->charge = charge;
    }
    totals->rows_to_acquit = whole_max(totals->rows_to_acquit, rows_to_acquit);
}

/* Of many rows with one sign, some would match by chance, so only the first is tested. */
static void judge_label(struct totals *totals, unsigned signs, double value, bool finer)
{
    const struct summary *above = &totals->above;
    bool mean = is_mean(value, above);
    if ((signs & OUT_OF_PLACE) && (signs & (MENTIONS_TOTAL | HINTS_TOTAL)))
        suspect(totals, ANYWHERE, LABELLED);
    if ((signs & SAYS_TOTAL) && (mean || !(signs & totals->seen_signs & SAYS_AVERAGE)))
        suspect(totals, AT_END, LABELLED);
    bool is_first = signs & ~totals->seen_signs & (SAYS_TOTAL | MENTIONS_TOTAL | OUT_OF_PLACE);
    if (value == 0 || !(is_first || (signs & HINTS_TOTAL)))
        return;
    bool sum = (above->count > 1 || (signs & SAYS_TOTAL)) &&
               rounds_to(above->sum, value, 1 + sqrt((double)above->count - 1));
    if (is_first && (sum || (mean && (finer || (signs & MENTIONS_TOTAL)))))
        suspect(totals, ANYWHERE, LABELLED);
    else if (sum || mean || is_spread_or_extreme(value, above) ||
             ((signs & HINTS_TOTAL) && value == (double)above->count))
        suspect(totals, AT_END, LABELLED);
}

/* Where a value that equals a sum must stand to be no chance, or 0. Terms of both signs keep a sum
 * near the values, and small counts often add up. A long total may be off by one from rounding, but
 * so is each term of 1, 2, 4, 8. */
static inline enum place judge_sum(double value, const struct summary *rows, bool has_label)
{
    double miss = fabs(value - rows->sum);
    if (rows->nonzero < 3 || value == 0 || miss > 1 || miss > 1e-3 * fabs(value))
        return 0;
    double place = last_place(value);
    double units = units_in(value, rows->least, rows->most);
    bool exact = miss <= ROUNDING * fabs(value);
    if (rows->least < 0 && rows->most > 0)
        return exact && units >= 1000 ? NEAR_END : 0;
    if (!exact)
        return units >= 1000 && miss < 1.5 * place && frexp(units, &(int){0}) != 0.5 ? AT_END : 0;
    bool is_long = units >= (place == 1 ? 20 : 10);
    return units >= 100 ? ANYWHERE : rows->nonzero + has_label + is_long >= 5 ? NEAR_END : 0;
}

/* A running sum meets a given value by chance once in as many times as its steps have units. */
static void add_to_groups(struct groups *groups, size_t row, double value)
{
    if (value == 0)
        return;
    if (groups->count++ == 0) {
        groups->head = groups->left = value;
        return;
    }
    groups->left -= value;
    if (fabs(groups->left) > ROUNDING * fabs(groups->head))
        return;
    if (groups->first_end == 0) {
        groups->first_end = row;
        groups->odds = 1;
    }
    /* Equal neighbours are common in any data. */
    if (groups->count > 2)
        groups->odds *= units_in(groups->head, value, value) / (double)(groups->count - 1);
    groups->count = 0;
}

void totals_add(struct totals *totals, const struct row *row, unsigned signs, size_t column,
                double value)
{
    const struct summary *above = &totals->above;
    const char *mark = row->in_middle ? NULL : strpbrk(row->cells[column], ".,");
    size_t decimals = mark ? strlen(mark + 1) : 0;
    bool finer = decimals > totals->most_decimals;
    totals->most_decimals = whole_max(totals->most_decimals, decimals);
    totals->last_row = row->number;
    if (totals->first_row == 0) {
        totals->first_row = row->number;
        totals->top_signs = signs;
    }

    /* What the first row shows is no sign of anything. */
    unsigned unusual = signs & ~(totals->top_signs | HAS_LABEL | TOTALS_SET_APART);
    if (unusual)
        judge_label(totals, unusual, value, finer);
    else if (totals->suspect_row > 0 && --totals->rows_to_acquit == 0)
        totals->suspect_row = 0;
    enum place place = judge_sum(value, above, signs & HAS_LABEL);
    if ((signs & HAS_LABEL) || column == 0) {
        if ((finer || row->after_empty) && above->count >= 3 && is_mean(value, above))
            suspect(totals, NEAR_END, WORKS_OUT);
        if (place)
            suspect(totals, place, WORKS_OUT);
    } else if (place == ANYWHERE && units_in(value, above->least, above->most) >= SURE_ODDS) {
        /* A row that starts with a number of its own is data, unless it is a year below dates. */
        suspect(totals, AT_END, WORKS_OUT);
    }
    if ((signs & ~totals->seen_signs & TOTALS_SET_APART) && above->count > 1)
        suspect(totals, whole_min(above->count - 1, NEAR_END), "is set apart as a footer");
    totals->seen_signs |= signs;
    bool on_top = above->count == totals->named.count;
    if (above->count == 0 || (signs & MENTIONS_TOTAL) || (on_top && (signs & HINTS_TOTAL)))
        summarise(&totals->named, value);
    summarise(&totals->above, value);
    add_to_groups(&totals->groups, row->number, value);
}

static bool top_sums_up_the_rest(const struct totals *totals)
{
    double top = totals->above.first;
    struct summary rest = totals->above;
    rest.count -= totals->named.count;
    rest.nonzero -= totals->named.nonzero;
    rest.sum -= totals->named.sum;
    if (totals->top_signs == HAS_LABEL)
        return judge_sum(top, &rest, false);
    return totals->top_signs && rest.nonzero > 1 &&
           (fabs(rest.sum - top) <= ROUNDING * fabs(top) ||
            ((totals->top_signs & SAYS_TOTAL) && is_mean(top, &rest)));
}

static bool refuse_row(size_t row, const char *charge, size_t from, size_t to, bool more,
                       struct error *error)
{
    return error_input(
        error, NOWHERE,
        "row %zu %s, not as data; say which rows are data, as in 'rows: [\"%zu:%zu\"%s]'", row,
        charge, from, to, more ? ", ..." : "");
}

bool totals_check(const struct totals *totals, struct error *error)
{
    size_t first = totals->first_row;
    size_t last = totals->last_row;
    size_t row = totals->suspect_row;
    const struct groups *groups = &totals->groups;
    double odds = totals->top_signs & MENTIONS_TOTAL ? sqrt(SURE_ODDS) : SURE_ODDS;
    if (groups->odds >= odds && groups->first_end < last)
        return refuse_row(first, "works out as a subtotal of the rows below", first + 1,
                          groups->first_end, true, error);
    if (top_sums_up_the_rest(totals))
        return refuse_row(first, WORKS_OUT, first + 1, last, false, error);
    return row == 0 || refuse_row(row, totals->charge, first, row - 1, row < last, error);
}
