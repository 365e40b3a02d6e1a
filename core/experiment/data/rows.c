#include "experiment/data/rows.h"

#include "base/number.h"
#include "base/text.h"
#include "base/whole.h"
#include "experiment/data/cell.h"

#include <string.h>

uint32_t *rows_list(const struct data_request *request, size_t first, size_t end, size_t *count,
                    struct arena *arena, struct error *error)
{
    struct data_span all = {first + 1, end};
    const struct data_span *spans = request->span_count > 0 ? request->spans : &all;
    size_t span_count = whole_max(request->span_count, 1);
    size_t last = spans[span_count - 1].last;
    if (last > end) {
        error_input(error, NOWHERE, "'rows' goes to %zu, but the last row is %zu", last, end);
        return NULL;
    }
    uint32_t *rows = ARENA_NEW(arena, uint32_t, last + 1 - spans[0].first, error);
    *count = 0;
    for (size_t i = 0; rows && i < span_count; i++)
        for (size_t row = spans[i].first; row <= spans[i].last; row++)
            rows[(*count)++] = (uint32_t)row - 1;
    return rows;
}

/* R quotes its row names or counts them from 1, and pandas from 0. Between commas, only the quotes
 * tell them from a row with a decimal comma. */
static bool starts_with_name(const struct table *table, const struct header *header, size_t row)
{
    const char *name = table_cell(table, row, 0);
    uint64_t count;
    if (table->rows[row].quoted || table->separator == DATA_COMMA)
        return table->rows[row].quoted;
    if (number_read_whole(name, &count))
        return count == row - header->row || count + 1 == row - header->row;
    return cell_is_word(name) && !strpbrk(name, ",;");
}

/* Tabs that line columns up for the eye leave empty cells, in other places from row to row. */
static bool is_lined_up(const struct table *table, const struct header *header, size_t row)
{
    size_t headings = table->rows[header->row].filled;
    bool is_short = table->rows[row].width < headings;
    bool under_gap = false;
    bool has_gap = false;
    for (size_t i = !is_short; i < whole_min(table->rows[row].filled, headings); i++) {
        bool named = *table_cell(table, header->row, i) != '\0';
        bool filled = *table_cell(table, row, i) != '\0';
        under_gap |= filled && !named;
        has_gap |= named && !filled;
    }
    return header->row_names ? has_gap || under_gap : under_gap && (is_short || has_gap);
}

static bool check_row(const struct table *table, const struct header *header, size_t row,
                      bool may_be_lined_up, struct error *error)
{
    if (may_be_lined_up && table->rows[row].whole && is_lined_up(table, header, row))
        return error_input(error, NOWHERE,
                           "the cells of row %zu are not under the header's names, as if lined up "
                           "with tabs; leave one tab between cells, or write 'separator: tab' if "
                           "they are right",
                           row + 1);
    /* Only where empty cells show and the header is known may a row stop short. */
    bool exact = table->separator == DATA_SPACES || header->row == HEADER_NONE || header->row_names;
    size_t count = exact ? table->rows[row].width : table->rows[row].filled;
    bool unnamed = header->row_names && !starts_with_name(table, header, row);
    if ((exact ? count == header->width : count <= header->width) && !unnamed)
        return true;
    bool by_header = header->row != HEADER_NONE && (unnamed || !header->row_names);
    return error_input(error, NOWHERE,
                       "row %zu has %zu cell%s, but %s %zu; name every column and quote cells that "
                       "hold the separator (%s), or leave the row out with 'rows'",
                       row + 1, count, count == 1 ? "" : "s",
                       by_header ? "the header has" : "other rows have", header->width - unnamed,
                       table_separator_name(table->separator));
}

static bool has_empty_heading(const struct table *table, size_t row)
{
    for (size_t i = 0; i < table->rows[row].filled; i++)
        if (*table_cell(table, row, i) == '\0')
            return true;
    return false;
}

/* In a column of names, #12 is one more. `plain` is the first cell of the rows without a '#'. */
static bool is_named_with_hash(const struct table *table, const struct header *header, size_t row,
                               const char *plain)
{
    return table->rows[row].tagged && table->rows[row].width == header->width &&
           (!table->rows[row].whole || header_row_has_number(table, row)) &&
           (!plain || (text_is_digit(*table_cell(table, row, 0)) && *plain &&
                       !text_is_digit(*plain) && !cell_is_number(plain)));
}

bool rows_pick(const struct table *table, const struct header *header,
               const struct data_request *request, struct data_extract *extract,
               struct arena *arena, struct error *error)
{
    size_t count = 0;
    uint32_t *rows = rows_list(request, header->data_row, table->row_count, &count, arena, error);
    const char *plain = NULL;
    for (size_t i = 0; i < count && !plain; i++)
        if (!table->rows[rows[i]].comment && table->rows[rows[i]].filled > 0)
            plain = table_cell(table, rows[i], 0);
    bool may_be_lined_up = table->separator == DATA_TAB && !request->has_separator &&
                           header->row != HEADER_NONE &&
                           (header->row_names || has_empty_heading(table, header->row));
    extract->rows = rows;
    extract->row_count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct table_row *row = &table->rows[rows[i]];
        if (row->filled == 0 ||
            (row->comment && !is_named_with_hash(table, header, rows[i], plain)))
            continue;
        if (!check_row(table, header, rows[i], may_be_lined_up, error))
            return false;
        rows[extract->row_count++] = rows[i];
    }
    return rows && (extract->row_count > 0 ||
                    error_input(error, NOWHERE, "there are no numbers below the header"));
}
