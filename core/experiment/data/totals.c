/* A label alone proves little: "control" may follow doses, and "Max" may be a name. Nor does
 * arithmetic alone: 3 follows 1 and 2. So a row is refused when it is labelled and its value is a
 * statistic of the rows above, or when either sign is too strong to be chance. */
#include "experiment/data/totals.h"

#include "base/text.h"
#include "base/whole.h"
#include "experiment/data/cell.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#define NOT_FOUND SIZE_MAX
#define ROUNDING 1e-10 /* relative; what a long sum may lose */

enum {
    LABEL_CELLS = 16,
    MOST_FOOTER_ROWS = 16,
    MOST_UNLABELLED_ROWS = 4,
    LABEL_SEARCH_ROWS = 1000
};

enum label {
    LABEL_NONE,
    LABEL_HINT,  /* a word for a statistic among other words, or a word where numbers belong */
    LABEL_PLAIN, /* a cell that says "total" and no more */
};

struct series {
    const struct table *table;
    const struct data_extract *extract;
    size_t column;
    size_t first_label; /* an index among the rows */
};

/* Of some rows in a run. */
struct block {
    size_t count, nonzero;
    double sum, squares; /* the latter about the first value */
    double first, least, most;
};

static double value_at(const struct series *series, size_t i)
{
    return series->extract->values[i * series->extract->column_count + series->column];
}

static void add(struct block *block, double value)
{
    if (isnan(value))
        return;
    if (block->count++ == 0)
        block->first = block->least = block->most = value;
    block->squares += (value - block->first) * (value - block->first);
    block->sum += value;
    block->nonzero += value != 0;
    block->least = value < block->least ? value : block->least;
    block->most = value > block->most ? value : block->most;
}

static struct block block_of(const struct series *series, size_t first, size_t end)
{
    struct block block = {0};
    for (size_t i = first; i < end; i++)
        add(&block, value_at(series, i));
    return block;
}

/* The plain words are seldom anything else. The others are also names, or kinds of row. */
static bool is_statistic_word(const char *word, size_t length, bool plain)
{
    static const char plain_words[] =
        " total totals subtotal sum average mean median médiane mediana stdev summe gesamt "
        "insgesamt mittelwert "
        "durchschnitt zwischensumme totale totaal totalt somme moyenne promedio gemiddelde razem "
        "celkem toplam yhteensä Итого Всего 合計 合计 总计 小計 小计 平均 합계 ";
    static const char other_words[] = " avg sd std stddev deviation variance range min max minimum "
                                      "maximum count n all overall suma "
                                      "summa soma som media média Σ Ø ";
    for (const char *at = plain ? plain_words : other_words; at[1]; at = strchr(at + 1, ' '))
        if (strncasecmp(at + 1, word, length) == 0 && at[length + 1] == ' ')
            return true;
    return false;
}

static enum label label_of_text(const char *text)
{
    static const char breaks[] = " :.-_()*";
    for (const char *word = text; *word;) {
        size_t length = strcspn(word, breaks);
        const char *next = word + length + strspn(word + length, breaks);
        bool alone = !*next && (word == text || strncasecmp(text, "grand ", 6) == 0);
        if (length > 0 && is_statistic_word(word, length, true))
            return alone ? LABEL_PLAIN : LABEL_HINT;
        if (length > 0 && is_statistic_word(word, length, false))
            return LABEL_HINT;
        word = next;
    }
    return LABEL_NONE;
}

/* The first row of data shows where numbers belong. Codes such as X and ND may stand among them. A
 * row that starts with a number of its own, such as a date, is data unless it plainly says not. */
static enum label label_at(const struct series *series, size_t i)
{
    const struct table *table = series->table;
    const uint32_t *rows = series->extract->rows;
    const char *first = table_cell(table, rows[i], 0);
    bool numbered = (text_is_digit(*first) || cell_is_number(first)) &&
                    (i == 0 || strcmp(first, table_cell(table, rows[i - 1], 0)) != 0);
    enum label label = !*first && *table_cell(table, rows[0], 0) ? LABEL_HINT : LABEL_NONE;
    for (size_t j = 0; j < whole_min(table->rows[rows[i]].filled, LABEL_CELLS); j++) {
        const char *text = table_cell(table, rows[i], j);
        if (!cell_is_word(text))
            continue;
        enum label by_words = label_of_text(text);
        bool among_numbers = text_is_digit(*table_cell(table, rows[0], j));
        if (by_words == LABEL_PLAIN || (by_words == LABEL_HINT && among_numbers && !numbered))
            return LABEL_PLAIN;
        if (!numbered && (by_words == LABEL_HINT || (among_numbers && j < 2 && strlen(text) > 2)))
            label = LABEL_HINT;
    }
    return label;
}

/* The place of a number's last digit that is not 0, and how many digits lead up to it. */
static double last_place(double value, size_t *digits)
{
    double size = fabs(value);
    double place = 1;
    while (place * 10 <= size)
        place *= 10;
    while (place > size)
        place /= 10;
    for (*digits = 1; fabs(remainder(size, place)) > ROUNDING * size; ++*digits)
        place /= 10;
    return place;
}

static bool is_sum(double value, const struct block *block)
{
    return value != 0 && fabs(value - block->sum) <= ROUNDING * fabs(value);
}

/* Allows for rounding: the value's own, and in a sum that of its terms. One digit would then match
 * almost anything, so it must be exact. */
static bool is_statistic(double value, const struct block *block)
{
    if (block->count < 2 || isnan(value) || value == 0)
        return false;
    size_t digits;
    double place = fmin(last_place(value, &digits), 1);
    double slack = fabs(value) < 10 && place == 1 ? ROUNDING : 0.501 * place;
    double count = (double)block->count;
    double mean = block->sum / count;
    double squares = block->squares - count * (mean - block->first) * (mean - block->first);
    bool varies = block->least < block->most;
    return fabs(value - block->sum) <= slack * (1 + sqrt(count)) ||
           (varies &&
            (fabs(value - mean) <= slack || fabs(value - sqrt(squares / (count - 1))) <= slack));
}

/* An extreme, the count, or so far from the data that it must be another quantity, as a spread is.
 */
static bool is_other_statistic(double value, const struct block *block)
{
    double span = block->most - block->least;
    bool far =
        block->count > 2 && (value < block->least - 2 * span || value > block->most + 2 * span);
    return value != 0 && span > 0 &&
           (far || value == block->least || value == block->most || value == (double)block->count);
}

static bool piles_up(const struct block *block)
{
    return block->least >= 0 || block->most <= 0;
}

/* How surprising it is that the value is the block's sum: a point for each of its digits, and for
 * each term but the first, up to `most_terms`, unless they cancel. */
static size_t surprise(double value, const struct block *block, size_t most_terms)
{
    if (block->nonzero < 2 || !is_sum(value, block))
        return 0;
    size_t digits;
    last_place(value, &digits);
    return digits + (piles_up(block) ? whole_min(block->nonzero - 1, most_terms) : 0);
}

/* The surprise that refuses an unlabelled row: least if it could have a label in another language,
 * and most if it starts with a number, as data do. */
static size_t enough_surprise(const struct series *series, size_t i)
{
    const char *first = table_cell(series->table, series->extract->rows[i], 0);
    return series->extract->columns[series->column] == 0 ? 5 : text_is_digit(*first) ? 7 : 4;
}

/* Each of the searches below returns an index among the rows, or NOT_FOUND. */

/* Cuts the rows into blocks that each end in their sum, perhaps with a grand total at the end.
 * Chance makes such a block of small numbers now and then, but does not go on to the last row. */
static size_t find_subtotals(const struct series *series)
{
    size_t last = series->extract->row_count - 1;
    size_t first = NOT_FOUND;
    size_t points = 0;
    struct block block = {0};
    struct block sums = {0};
    for (size_t i = 0; i <= last; i++) {
        double value = value_at(series, i);
        if (i == last && block.count == 0 && is_sum(value, &sums))
            return points + 1 >= enough_surprise(series, i) ? first : NOT_FOUND;
        size_t own = surprise(value, &block, SIZE_MAX);
        if (own == 0 || !(piles_up(&block) || block.count < MOST_FOOTER_ROWS)) {
            add(&block, value);
            continue;
        }
        if (series->first_label == NOT_FOUND && label_at(series, i) != LABEL_NONE)
            return i;
        first = whole_min(first, i);
        points += own;
        if ((i == last ? points : surprise(value, &block, 2) - 1) >= enough_surprise(series, i))
            return first;
        add(&sums, value);
        block = (struct block){0};
    }
    return NOT_FOUND;
}

/* Only the first labelled row is tested, since among many some would pass by chance. It may sum up
 * the rows above it or, at the top, all the others. */
static size_t find_labelled(const struct series *series)
{
    size_t i = series->first_label;
    if (i == NOT_FOUND)
        return NOT_FOUND;
    const uint32_t *rows = series->extract->rows;
    double value = value_at(series, i);
    struct block others =
        i > 0 ? block_of(series, 0, i) : block_of(series, 1, series->extract->row_count);
    if (i == 0)
        return surprise(value, &others, 0) > 0 ? i : NOT_FOUND;
    bool plain = label_at(series, i) == LABEL_PLAIN;
    bool among_numbers = text_is_digit(*table_cell(series->table, rows[0], 0)) &&
                         cell_is_word(table_cell(series->table, rows[i], 0));
    return is_statistic(value, &others) || (plain && (among_numbers || is_sum(value, &others)))
               ? i
               : NOT_FOUND;
}

/* Whether the row follows the first empty row among the data. */
static bool is_set_apart(const struct series *series, size_t i)
{
    const uint32_t *rows = series->extract->rows;
    return series->table->rows[rows[i] - 1].filled == 0 && rows[i - 1] - rows[0] == i - 1;
}

/* A run of labelled rows at the end. Hints count only if no row above it has one. */
static size_t find_footer(const struct series *series)
{
    size_t count = series->extract->row_count;
    size_t footer = count;
    while (footer > 0 && label_at(series, footer - 1) != LABEL_NONE)
        if (count - --footer > MOST_FOOTER_ROWS)
            return NOT_FOUND;
    if (footer == 0 || footer == count)
        return NOT_FOUND;
    if (series->first_label < footer)
        return label_at(series, count - 1) == LABEL_PLAIN ? footer : NOT_FOUND;
    struct block above = block_of(series, 0, footer);
    for (size_t i = footer; i < count; i++) {
        double value = value_at(series, i);
        if (is_set_apart(series, footer) || label_at(series, i) == LABEL_PLAIN ||
            is_statistic(value, &above) || is_other_statistic(value, &above))
            return footer;
    }
    return NOT_FOUND;
}

static bool has_most_decimals(const struct series *series, size_t i)
{
    size_t digits;
    double place = last_place(value_at(series, i), &digits);
    for (size_t j = 0; j < i; j++)
        if (fabs(value_at(series, j)) > 0 && last_place(value_at(series, j), &digits) < 2 * place)
            return false;
    return place < 1;
}

/* Among the last few rows, with no known label: the sum of all above, or a statistic that is set
 * apart or written more finely than the data. */
static size_t find_unlabelled(const struct series *series)
{
    size_t count = series->extract->row_count;
    size_t i = count - whole_min(count, MOST_UNLABELLED_ROWS);
    for (struct block above = block_of(series, 0, i); i < count;
         add(&above, value_at(series, i++))) {
        double value = value_at(series, i);
        if (i + 1 == count && surprise(value, &above, SIZE_MAX) >= enough_surprise(series, i))
            return i;
        bool numbered = series->extract->columns[series->column] > 0 &&
                        text_is_digit(*table_cell(series->table, series->extract->rows[i], 0));
        if (above.count > 2 && !numbered && is_statistic(value, &above) &&
            (is_set_apart(series, i) || has_most_decimals(series, i)))
            return i;
    }
    return NOT_FOUND;
}

static size_t find_first_label(const struct series *series)
{
    for (size_t i = 0; i < whole_min(series->extract->row_count, LABEL_SEARCH_ROWS); i++)
        if (label_at(series, i) != LABEL_NONE)
            return i;
    return NOT_FOUND;
}

bool totals_check(const struct table *table, const struct data_extract *extract, size_t column,
                  struct totals_memory *memory, struct error *error)
{
    struct series series = {table, extract, column, memory->first_label};
    if (memory->rows != extract->rows)
        series.first_label = find_first_label(&series);
    *memory = (struct totals_memory){extract->rows, series.first_label};

    size_t count = extract->row_count;
    size_t found = whole_min(whole_min(find_subtotals(&series), find_labelled(&series)),
                             whole_min(find_footer(&series), find_unlabelled(&series)));
    if (found == NOT_FOUND)
        return true;
    return error_input(
        error, NOWHERE,
        "row %u %s a total, a mean or the like, not as data; say which rows "
        "are data, as in 'rows: [\"%u:%u\"%s]'",
        extract->rows[found] + 1, label_at(&series, found) ? "is labelled as" : "works out as",
        extract->rows[found == 0] + 1, extract->rows[found == 0 ? count - 1 : found - 1] + 1,
        found == 0 || found + 1 == count ? "" : ", ...");
}
