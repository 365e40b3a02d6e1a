#include "experiment/data/column.h"

#include "base/limits.h"
#include "base/names.h"
#include "base/whole.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *cell_at(const struct column_reader *reader, const struct data_extract *extract,
                           size_t row, size_t column)
{
    return table_cell(reader->table, extract->rows[row], extract->columns[column]);
}

/* A request with no list of its own borrows the words of another's, but not its numbers: 0 or -1
 * may be data in this column. */
static bool is_missing(const struct data_texts *missing, bool own, const char *text, char decimal)
{
    for (size_t i = 0; i < missing->count; i++) {
        double value;
        bool is_word = isnan(missing->numbers[i]);
        if ((own || is_word) && strcmp(text, missing->items[i]) == 0)
            return true;
        if (own && !is_word && cell_number(text, decimal, &value) && value == missing->numbers[i])
            return true;
    }
    return false;
}

void column_find_missing(struct column_reader *reader, const struct data_request *request,
                         const struct data_extract *extract)
{
    bool own = request->missing.count > 0 || request->has_levels;
    const struct data_texts *missing = own ? &request->missing : &reader->missing;
    for (size_t i = 0; missing->count > 0 && i < extract->row_count; i++)
        for (size_t j = 0; j < extract->column_count; j++)
            if (is_missing(missing, own, cell_at(reader, extract, i, j), request->decimal))
                reader->dropped[extract->rows[i]] = true;
}

static bool refuse_cell(const struct data_request *request, const struct data_extract *extract,
                        size_t i, size_t j, const char *text, struct error *error)
{
    error_input(error, NOWHERE, *text ? "row %u has '%.40s'" : "row %u is empty",
                extract->rows[i] + 1, text);
    if (request->form != DATA_RANGE && request->columns[j].name)
        error_append(error, " in the column '%.80s'", request->columns[j].name);
    else
        error_append(error, " in column %zu", extract->columns[j] + 1);
    if (request->levels.count > 0)
        error_append(error, ", which is not among the 'levels'; add it there");
    else if (request->has_levels)
        error_append(error, "; if that is a level, list all the 'levels'");
    else if (cell_is_number(text) && request->decimal)
        error_append(error, ", which does not fit 'decimal'; use one decimal mark throughout");
    else if (cell_is_number(text))
        error_append(error,
                     "; to read thousands marks, write 'decimal: point' or 'decimal: comma'");
    else if (*text && !cell_is_gap(text))
        error_append(error, "; write a plain number, with no unit, or number the column's texts "
                            "with 'levels: sorted'");
    else
        error_append(error, "; write a number");
    if (request->has_levels || !cell_is_number(text))
        error_append(error, ", or drop the row with 'missing: [\"%.40s\"]' or 'rows'", text);
    return false;
}

static void survey_marks(struct column_reader *reader, const struct data_extract *extract)
{
    for (size_t i = 0; !reader->surveyed && i < whole_min(extract->row_count, LIMIT_HEADER_ROW);
         i++) {
        size_t row = extract->rows[i];
        for (size_t j = 0; j < reader->table->rows[row].filled; j++) {
            double unused;
            if (cell_number(table_cell(reader->table, row, j), 0, &unused))
                cell_note_marks(table_cell(reader->table, row, j), row + 1, &reader->marks);
        }
    }
    reader->surveyed = true;
}

/* For a column whose every mark is placed as in 1.250. The other columns may show which mark is the
 * decimal one, and semicolons are a spreadsheet's sign for the comma. Failing those it is the
 * point, unless short whole numbers beside it suggest 980 and 1250. */
static bool is_decimal(const struct column_reader *reader, const struct cell_marks *own)
{
    const struct cell_marks *all = &reader->marks;
    enum data_separator separator = reader->table->separator;
    bool comma = own->comma.row > 0;
    if (own->longest_whole > 3 && !comma)
        return true;
    if (all->comma.decimal || all->point.decimal)
        return comma ? !all->point.decimal || separator == DATA_SEMICOLON : !all->comma.decimal;
    if (comma || (reader->separated && separator == DATA_SEMICOLON))
        return comma && reader->separated && separator == DATA_SEMICOLON;
    return own->longest_whole == 0 ||
           !(own->point.final_zero ||
             (own->longest_whole > 1 && !(reader->separated && separator == DATA_COMMA)));
}

static bool check_marks(struct column_reader *reader, const struct data_extract *extract,
                        const struct cell_marks *marks, struct error *error)
{
    if (marks->comma.row > 0 && marks->point.row > 0)
        return error_input(error, NOWHERE,
                           "row %zu has a decimal comma, but row %zu a point; use one throughout, "
                           "or if the other marks thousands, write 'decimal: comma' or 'decimal: "
                           "point'",
                           marks->comma.row, marks->point.row);
    bool comma = marks->comma.row > 0;
    const struct cell_mark *mark = comma ? &marks->comma : &marks->point;
    if (mark->row == 0 || mark->decimal)
        return true;
    survey_marks(reader, extract);
    return is_decimal(reader, marks) ||
           error_input(error, NOWHERE,
                       "row %zu is ambiguous: its '%c' may mark decimals or thousands; write "
                       "'decimal: point' or 'decimal: comma'",
                       mark->row, comma ? ',' : '.');
}

static bool read_numbers(struct column_reader *reader, const struct data_request *request,
                         const struct data_extract *extract, struct error *error)
{
    size_t width = extract->column_count;
    struct cell_marks *marks = ARENA_NEW(reader->scratch, struct cell_marks, width, error);
    for (size_t i = 0; marks && i < extract->row_count; i++) {
        bool dropped = reader->dropped[extract->rows[i]];
        for (size_t j = 0; j < width; j++) {
            const char *text = cell_at(reader, extract, i, j);
            double *value = &extract->values[i * width + j];
            bool read = cell_number(text, request->decimal, value);
            if (!read && !dropped)
                return refuse_cell(request, extract, i, j, text, error);
            if (!read || (dropped && is_missing(&request->missing, true, text, request->decimal)))
                *value = NAN;
            else if (!request->decimal)
                cell_note_marks(text, extract->rows[i] + 1, &marks[j]);
        }
    }
    for (size_t j = 0; marks && j < width; j++)
        if (!check_marks(reader, extract, &marks[j], error) ||
            (request->span_count == 0 &&
             !totals_check(reader->table, extract, j, &reader->totals, error)))
            return false;
    return marks != NULL;
}

/* Numbers come first, by value, and then texts by their bytes. */
static int compare_levels(const void *left, const void *right)
{
    const char *a = *(const char *const *)left;
    const char *b = *(const char *const *)right;
    double x, y;
    x = cell_number(a, 0, &x) ? x : INFINITY;
    y = cell_number(b, 0, &y) ? y : INFINITY;
    return x == y ? strcmp(a, b) : x < y ? -1 : 1;
}

/* Leaves out what may mean that the level is missing, so that it is refused. */
static bool gather_levels(struct column_reader *reader, const struct data_extract *extract,
                          struct data_texts *levels, struct error *error)
{
    struct names seen = {0};
    size_t width = extract->column_count;
    for (size_t at = 0; at < extract->row_count * width; at++) {
        const char *text = cell_at(reader, extract, at / width, at % width);
        size_t unused;
        if (reader->dropped[extract->rows[at / width]] || names_find(&seen, text, &unused) ||
            *text == '\0' || strcmp(text, "NA") == 0 || strcasecmp(text, "nan") == 0 ||
            cell_is_spreadsheet_error(text))
            continue;
        levels->items =
            arena_grow(reader->scratch, levels->items, levels->count, sizeof text, error);
        if (!levels->items || !names_put(&seen, text, 0, reader->scratch, error))
            return false;
        levels->items[levels->count++] = text;
    }
    if (levels->count > 0)
        qsort(levels->items, levels->count, sizeof *levels->items, compare_levels);
    return true;
}

static bool read_levels(struct column_reader *reader, const struct data_request *request,
                        const struct data_extract *extract, struct error *error)
{
    struct data_texts levels = request->levels;
    struct names numbers = {0};
    if (levels.count == 0 && !gather_levels(reader, extract, &levels, error))
        return false;
    for (size_t i = 0; i < levels.count; i++)
        if (!names_put(&numbers, levels.items[i], i + 1, reader->scratch, error))
            return false;
    size_t width = extract->column_count;
    for (size_t at = 0; at < extract->row_count * width; at++) {
        const char *text = cell_at(reader, extract, at / width, at % width);
        size_t number = 0;
        if (!names_find(&numbers, text, &number) && !reader->dropped[extract->rows[at / width]])
            return refuse_cell(request, extract, at / width, at % width, text, error);
        extract->values[at] = (double)number;
    }
    return true;
}

bool column_read(struct column_reader *reader, const struct data_request *request,
                 const struct data_extract *extract, struct error *error)
{
    return (request->has_levels ? read_levels : read_numbers)(reader, request, extract, error);
}
