#include "experiment/data/header.h"

#include "base/limits.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/whole.h"
#include "experiment/data/cell.h"

#include <string.h>
#include <strings.h>

enum { MOST_UNIT_ROWS = 3 };

#define NAMED_TWICE SIZE_MAX

static bool row_has(const struct table *table, size_t row, bool (*test)(const char *text))
{
    for (size_t i = 0; i < table->rows[row].filled; i++)
        if (test(table_cell(table, row, i)))
            return true;
    return false;
}

bool header_row_has_number(const struct table *table, size_t row)
{
    return row < table->row_count && row_has(table, row, cell_is_number);
}

static bool has_value(const struct table *table, size_t row)
{
    return row_has(table, row, cell_is_number) || row_has(table, row, cell_is_gap);
}

/* The first row from this one on that is neither empty nor a comment, or else the row count. */
static size_t next_plain(const struct table *table, size_t row)
{
    while (row < table->row_count && (table->rows[row].comment || table->rows[row].filled == 0))
        row++;
    return whole_min(row, table->row_count);
}

/* Counts the cells that hold the name: exactly if any does, or else in another letter case. */
static size_t count_name(const struct table *table, size_t row, const char *name, size_t *column)
{
    size_t count = 0;
    for (int exact = true; exact >= 0 && count == 0; exact--) {
        for (size_t i = 0; i < table->rows[row].width; i++) {
            const char *bare = name + (i == 0 && table->rows[row].comment ? strspn(name, "# ") : 0);
            if ((exact ? strcmp : strcasecmp)(table_cell(table, row, i), bare) == 0 && count++ == 0)
                *column = i;
        }
    }
    return count;
}

static enum header_failure refuse_name(const struct table *table, size_t first, size_t end,
                                       const char *name, struct error *error)
{
    struct suggestion suggestion = {.typed = name};
    for (size_t row = first; row < whole_min(end, first + 10); row++)
        for (size_t i = 0; i < whole_min(table->rows[row].filled, 1000); i++)
            suggest_offer(&suggestion, table_cell(table, row, i));
    error_input(error, NOWHERE, "no header has a column '%.80s'", name);
    if (suggest_append(&suggestion, error))
        return HEADER_MISSPELT;
    error_append(error,
                 "; the name must be a whole cell in the first %d rows of a UTF-8 file, and "
                 "above any 'rows'; with no header, give the column's number",
                 LIMIT_HEADER_ROW);
    return HEADER_ABSENT;
}

/* The header is the first row that holds the name, unless that is a title or a comment and a better
 * one follows before the numbers do. Above listed rows, it is that of the nearest table. */
static bool find_row(const struct table *table, const char *name, size_t end, bool nearest,
                     size_t *found, struct error *error)
{
    size_t column = 0;
    bool settled = false;
    for (size_t row = 0; row < end && (nearest || !settled); row++) {
        const struct table_row *next = &table->rows[row];
        const struct table_row *best = *found == HEADER_NONE ? NULL : &table->rows[*found];
        size_t other = 0;
        if (count_name(table, row, name, &other) == 0) {
            settled |= best && !next->comment && header_row_has_number(table, row);
            continue;
        }
        if (best && !best->comment && (next->comment || header_row_has_number(table, row))) {
            settled |= !next->comment;
            continue;
        }
        bool rival = best && best->comment == next->comment && !settled;
        if (rival && next->filled == best->filled && other != column)
            return error_input(error, NOWHERE,
                               "rows %zu and %zu both name '%.80s', in different columns; give the "
                               "column's number",
                               *found + 1, row + 1, name);
        if (!rival || next->filled >= best->filled || table->separator == DATA_SPACES) {
            *found = row;
            column = other;
            settled = false;
        }
    }
    return true;
}

/* Units stand over the numbers of the row `data`. With a word over its words, the row may be data
 * whose numbers are spoiled, unless brackets or several different units show otherwise. */
static bool is_units(const struct table *table, size_t row, size_t data)
{
    const char *unit = NULL;
    bool evident = false;
    bool named = false;
    for (size_t i = 0; i < table->rows[row].filled; i++) {
        const char *text = table_cell(table, row, i);
        const char *below = table_cell(table, data, i);
        bool dashes = text[strspn(text, "-=")] == '\0';
        if (*text && cell_is_number(below)) {
            if (!cell_is_unit(text) || (strcmp(text, "-") == 0 && table->rows[data].filled == 1))
                return false;
            evident |= unit && strcmp(unit, text) != 0;
            unit = text;
        } else if (text_is_digit(*text)) {
            return false;
        } else {
            named |= !dashes && strncasecmp(text, "unit", 4) != 0 && !text_is_digit(*below);
        }
        evident |= *text == '[' || *text == '(';
    }
    return unit && (evident || !named);
}

static size_t first_below_units(const struct table *table, size_t header)
{
    size_t first = next_plain(table, header + 1);
    size_t data = first;
    for (size_t i = 0; i < MOST_UNIT_ROWS && data < table->row_count && !has_value(table, data);
         i++)
        data = next_plain(table, data + 1);
    size_t start = header + 1;
    for (size_t row = first; row < data && data < table->row_count && is_units(table, row, data);
         row = next_plain(table, start))
        start = row + 1;
    return start;
}

static bool find_named(const struct table *table, const char *name,
                       const struct data_request *request, struct header *header,
                       enum header_failure *failure, struct arena *arena, struct error *error)
{
    bool listed = request->span_count > 0;
    size_t end = whole_min(table->row_count, LIMIT_HEADER_ROW);
    end = listed ? whole_min(end, header->data_row) : end;
    if (!find_row(table, name, end, listed, &header->row, error))
        return false;
    size_t row = header->row;
    if (row == HEADER_NONE) {
        *failure = refuse_name(table, 0, end, name, error);
        return false;
    }
    /* Below a comment, a row of words is no row of units but the true header. */
    if (!listed)
        header->data_row = table->rows[row].comment ? row + 1 : first_below_units(table, row);
    header->width = table->rows[row].width;
    size_t data = next_plain(table, header->data_row);
    header->row_names = data < table->row_count && table->rows[data].filled == header->width + 1;
    header->width += header->row_names;
    for (size_t i = 0; i < table->rows[row].width; i++) {
        const char *heading = table_cell(table, row, i);
        size_t unused;
        size_t index = names_find(&header->names, heading, &unused) ? NAMED_TWICE : i;
        if (!names_put(&header->names, heading, index, arena, error))
            return false;
    }
    return true;
}

/* With no name to go by, a row from the middle shows what the data look like. They start below the
 * first row that is as wide, if that has only words, and else at the first value. */
static bool find_first_data(const struct table *table, struct header *header,
                            enum header_failure *failure, struct error *error)
{
    size_t end = whole_min(table->row_count, LIMIT_HEADER_ROW);
    size_t valued[LIMIT_HEADER_ROW];
    size_t count = 0;
    for (size_t row = next_plain(table, 0); row < end; row = next_plain(table, row + 1))
        if (has_value(table, row))
            valued[count++] = row;
    *failure = count == 0 ? HEADER_ABSENT : HEADER_UNCLEAR;
    if (count == 0)
        return error_input(error, NOWHERE,
                           "no row has a number; name the column, or give the data's 'rows'");
    size_t typical = valued[count / 2];
    size_t top = next_plain(table, 0);
    while (table->rows[top].filled < table->rows[typical].filled)
        top = next_plain(table, top + 1);
    bool has_header = !has_value(table, top);
    header->data_row = has_header ? first_below_units(table, top) : valued[0];
    header->width = table->rows[typical].width;
    size_t first = has_header ? top : valued[0];
    for (size_t i = 0; i < table->rows[first].filled; i++) {
        const char *text = table_cell(table, first, i);
        bool out_of_place = has_header
                                ? text_is_digit(*text)
                                : (*text || i == 0) && !cell_is_number(text) && !cell_is_gap(text);
        if (out_of_place && cell_is_number(table_cell(table, typical, i)))
            return error_input(error, NOWHERE,
                               "row %zu may be a header or data; name the column, or give the "
                               "data's 'rows'",
                               first + 1);
    }
    return true;
}

static const char *first_name(const struct data_request *request)
{
    for (size_t i = 0; i < request->column_count; i++)
        if (request->columns[i].name)
            return request->columns[i].name;
    return NULL;
}

static bool serves(const struct table *table, const struct header *header, const char *name)
{
    size_t unused;
    return !name || names_find(&header->names, name, &unused) ||
           (header->row != HEADER_NONE && count_name(table, header->row, name, &unused) > 0);
}

struct header *header_find(const struct table *table, const struct data_request *request,
                           struct header *latest, enum header_failure *failure, struct arena *arena,
                           struct error *error)
{
    const char *name = first_name(request);
    size_t first_listed = request->span_count > 0 ? request->spans[0].first : 0;
    if (latest && latest->first_listed == first_listed && serves(table, latest, name))
        return latest;
    struct header *header = ARENA_NEW(arena, struct header, 1, error);
    if (!header)
        return NULL;
    *header = (struct header){
        .first_listed = first_listed, .row = HEADER_NONE, .data_row = first_listed - 1};
    *failure = HEADER_UNCLEAR;
    if (name)
        return find_named(table, name, request, header, failure, arena, error) ? header : NULL;
    if (first_listed == 0)
        return find_first_data(table, header, failure, error) ? header : NULL;
    size_t data = next_plain(table, header->data_row);
    header->width = data < table->row_count ? table->rows[data].width : 0;
    return header;
}

static bool find_column(const struct table *table, const struct header *header,
                        struct data_column column, size_t *index, struct error *error)
{
    if (!column.name) {
        *index = column.number - 1;
        return column.number <= header->width ||
               error_input(error, NOWHERE,
                           "there is no column %zu, as the rows have %zu; if that is a name, put "
                           "it in quotes",
                           column.number, header->width);
    }
    size_t count = names_find(&header->names, column.name, index) && *index != NAMED_TWICE
                       ? 1
                       : count_name(table, header->row, column.name, index);
    if (count == 0) {
        refuse_name(table, header->row, header->row + 1, column.name, error);
        return false;
    }
    *index += header->row_names;
    return count == 1 ||
           error_input(error, NOWHERE,
                       "row %zu names the column '%.80s' twice; rename one, or give its number",
                       header->row + 1, column.name);
}

bool header_pick_columns(const struct table *table, const struct header *header,
                         const struct data_request *request, struct data_extract *extract,
                         struct arena *arena, struct error *error)
{
    size_t count = request->column_count;
    size_t *columns = ARENA_NEW(arena, size_t, count, error);
    for (size_t i = 0; columns && i < count; i++)
        if (!find_column(table, header, request->columns[i], &columns[i], error))
            return false;
    if (columns && request->form == DATA_RANGE) {
        size_t first = columns[0];
        if (columns[1] < first)
            return error_input(error, NOWHERE,
                               "the range of 'columns' runs backwards; swap its ends");
        count = columns[1] - first + 1;
        columns = ARENA_NEW(arena, size_t, count, error);
        for (size_t i = 0; columns && i < count; i++)
            columns[i] = first + i;
    }
    extract->column_count = count;
    extract->columns = columns;
    extract->rank = request->form == DATA_VECTOR ? 1 : 2;
    return columns != NULL;
}
