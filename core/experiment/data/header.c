#include "experiment/data/header.h"

#include "base/limits.h"
#include "base/number.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/whole.h"
#include "experiment/data/cell.h"

#include <strings.h>

enum { MOST_UNIT_ROWS = 3 };

#define NAMED_TWICE SIZE_MAX

/* The first row below that number which is neither empty nor a comment, or NULL. */
static const struct row *row_below(const struct table *table, size_t number)
{
    for (size_t i = number; i < table->head_count; i++)
        if (!table->head[i].comment && table->head[i].filled > 0)
            return &table->head[i];
    return NULL;
}

/* Counts the cells that hold the name: exactly if any does, or else in another letter case. */
static size_t count_name(const struct row *row, const char *name, size_t *column)
{
    size_t count = 0;
    for (int exact = true; exact >= 0 && count == 0; exact--) {
        for (size_t i = 0; i < row->width; i++) {
            const char *bare = i == 0 && row->comment ? name + strspn(name, "# ") : name;
            if ((exact ? strcmp : strcasecmp)(row->cells[i], bare) == 0 && count++ == 0)
                *column = i;
        }
    }
    return count;
}

/* Returns whether one of the rows has a name to suggest. */
static bool refuse_name(const struct row *rows, size_t count, const char *name, struct error *error)
{
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < whole_min(count, 10); i++)
        for (size_t j = 0; j < whole_min(rows[i].filled, 1000); j++)
            suggest_offer(&suggestion, rows[i].cells[j]);
    error_input(error, NOWHERE, "no header has a column '%.80s'", name);
    if (suggest_append(&suggestion, error))
        return true;
    error_append(error,
                 "; it must be a whole cell between commas, semicolons, tabs or spaces, in the "
                 "first %d rows of a UTF-8 file and above any 'rows'; with no header, give the "
                 "column's number",
                 LIMIT_HEADER_ROW);
    return false;
}

/* A title or a comment may hold the name too. A title has fewer cells than the header below it,
 * or any number of them if spaces cut it into words. */
static bool supersedes(const struct table *table, const struct row *row, const struct row *above)
{
    if (row->comment || above->comment)
        return above->comment;
    return row->filled > above->filled ||
           (row->filled < above->filled && table->separator == DATA_SPACES);
}

/* The search ends at the first numbers below the name. With `rows` it goes on, to the last table
 * that starts above them. */
static bool find_named_row(const struct table *table, const char *name, struct header *header,
                           struct error *error)
{
    bool listed = header->start > 0;
    size_t end = whole_min(table->head_count, listed ? header->start - 1 : LIMIT_HEADER_ROW);
    size_t column = 0;
    bool open = false; /* no numbers have followed the header yet */
    for (size_t i = 0; i < end && (open || listed || !header->row); i++) {
        const struct row *row = &table->head[i];
        size_t found;
        bool named = count_name(row, name, &found) > 0;
        if (named && (open ? supersedes(table, row, header->row) : !header->row || !row->comment)) {
            header->row = row;
            column = found;
            open = true;
        } else if (!row->comment && table_row_has(row, cell_is_number)) {
            open = false;
        } else if (named && !row->comment && row->filled == header->row->filled &&
                   found != column) {
            header->nearly_found = true;
            return error_input(error, NOWHERE,
                               "rows %zu and %zu both name '%.80s', in different columns; give the "
                               "column's number",
                               header->row->number, row->number, name);
        }
    }
    if (!header->row)
        header->nearly_found = refuse_name(table->head, end, name, error);
    return header->row != NULL;
}

static bool is_bracketed(const char *text)
{
    return *text == '[' || *text == '(';
}

/* Such as kg, m^2, [ppm] or 1/s, but not a spoiled number such as <5 or "about 3". */
static bool is_unit(const char *text)
{
    if (*text == '[' || (*text == '(' && text[strspn(text, DIGITS "(,.)")]) ||
        strncmp(text, "1/", 2) == 0)
        return true;
    const char *digit = strpbrk(text, DIGITS);
    bool is_power = digit && digit > text && !text_is_digit(digit[1]) && digit[1] != '.' &&
                    (digit[-1] >= 'A' || (digit[-1] == '-' && digit > text + 1));
    return (!digit || is_power) && !strpbrk(text, ",;\t");
}

/* Units stand over the numbers of the data. A row that also has a name over their names, as
 * "Ada,absent" does, is taken for units only if it has brackets or two different ones. */
static bool is_units(const struct row *row, const struct row *data)
{
    const char *unit = NULL;
    bool evident = false;
    bool named = false;
    for (size_t i = 0; i < row->filled; i++) {
        const char *text = row->cells[i];
        const char *below = table_cell(data, i);
        if (*text && cell_is_number(below)) {
            if (!is_unit(text))
                return false;
            evident |= unit && strcmp(unit, text) != 0;
            unit = text;
        } else if (text_is_digit(*text)) {
            return false;
        } else if (cell_is_word(text) && !text_is_digit(*below)) {
            named |= strncasecmp(text, "unit", 4) != 0;
        }
        evident |= is_bracketed(text);
    }
    bool is_lone_dash = data->filled == 1 && strcmp(row->cells[0], "-") == 0;
    return unit && (evident || !named) && !is_lone_dash;
}

static size_t start_below_units(const struct table *table, const struct row *heading)
{
    const struct row *row = row_below(table, heading->number);
    const struct row *data = row;
    for (size_t i = 0; i < MOST_UNIT_ROWS && data && !table_row_has(data, cell_is_value); i++)
        data = row_below(table, data->number);
    for (; data && row != data && is_units(row, data); row = row_below(table, row->number))
        heading = row;
    return heading->number + 1;
}

static bool is_year(const char *text)
{
    uint64_t year;
    return number_read_whole(text, &year) && year >= 1800 && year <= 2100;
}

/* Headings may be numbers: years, 0, 1, 2 as pandas writes them, or a rising scale over fractions.
 */
static bool may_be_headings(const struct row *row, const struct row *data)
{
    uint64_t count = 0, last = 0, whole, unused;
    for (size_t i = 0; i < row->filled; i++) {
        if (!cell_is_number(row->cells[i]))
            continue;
        bool over_fraction = !number_read_whole(table_cell(data, i), &unused);
        if (!number_read_whole(row->cells[i], &whole) ||
            !((is_year(row->cells[i]) && !is_year(table_cell(data, i))) ||
              (whole == count && !cell_is_word(row->cells[0]) &&
               (over_fraction || row->filled > 2)) ||
              (whole > last && over_fraction && row->filled > 3)))
            return false;
        last = whole;
        count++;
    }
    return count > 0 && row != data;
}

/* With no name to go by, the middle one of the rows with numbers shows what data look like. The
 * first row that is as wide is a header if it has no number. */
static bool find_unnamed_start(const struct table *table, struct header *header,
                               struct error *error)
{
    const struct row *valued[LIMIT_HEADER_ROW];
    size_t count = 0;
    for (size_t i = 0; i < whole_min(table->head_count, LIMIT_HEADER_ROW); i++)
        if (!table->head[i].comment && table_row_has(&table->head[i], cell_is_value))
            valued[count++] = &table->head[i];
    if (count == 0)
        return error_input(error, NOWHERE,
                           "no row has a number; name the column, or give the data's 'rows'");
    const struct row *typical = valued[count / 2];
    const struct row *top = row_below(table, 0);
    while (top->filled < typical->filled)
        top = row_below(table, top->number);
    bool is_heading = !table_row_has(top, cell_is_value);
    top = is_heading ? top : valued[0];
    header->start = is_heading ? start_below_units(table, top) : top->number;
    header->width = typical->width;
    header->has_headings = is_heading && top->filled > 1;
    bool odd = may_be_headings(top, typical);
    for (size_t i = 0; i < top->filled; i++) {
        const char *text = top->cells[i];
        odd |= cell_is_number(table_cell(typical, i)) &&
               (is_heading ? text_is_digit(*text) : (*text || i == 0) && !cell_is_value(text));
    }
    return !odd ||
           error_input(
               error, NOWHERE,
               "row %zu may be a header or data; name the column, or give the data's 'rows'",
               top->number);
}

const char *header_first_name(const struct data_request *request)
{
    for (size_t i = 0; i < request->column_count; i++)
        if (request->columns[i].name)
            return request->columns[i].name;
    return NULL;
}

static bool read_headings(const struct table *table, struct header *header, struct error *error)
{
    const struct row *row = header->row;
    /* Below a comment, a row of words is more likely the true header than units. */
    if (header->start == 0)
        header->start = row->comment ? row->number + 1 : start_below_units(table, row);
    const struct row *first = header->first = row_below(table, header->start - 1);
    header->row_names =
        first && first->filled == row->width + 1 && (row->width > 1 || first->quoted);
    header->width = row->width + header->row_names;
    header->has_gap = header->row_names;
    for (size_t i = 0; i < row->width; i++) {
        size_t unused;
        size_t index = names_find(&header->names, row->cells[i], &unused) ? NAMED_TWICE : i;
        if (!names_put(&header->names, row->cells[i], index, table->arena, error))
            return false;
        header->has_gap |= i < row->filled && !*row->cells[i];
        if (table->separator == DATA_SPACES && is_bracketed(row->cells[i]) &&
            !is_bracketed(row->cells[0]))
            return error_input(error, NOWHERE,
                               "the headings in row %zu hold spaces, as before '%.40s'; quote "
                               "them, or give the column's number and 'rows'",
                               row->number, row->cells[i]);
    }
    return true;
}

bool header_find(const struct table *table, const struct data_request *request,
                 struct header *header, struct error *error)
{
    if (request->form == DATA_WHOLE)
        return error_input(error, NOWHERE,
                           "only a .npy file is read whole; add 'column: NAME' or 'columns'");
    const char *name = header_first_name(request);
    header->start = header_first_listed(request);
    if (name)
        return find_named_row(table, name, header, error) && read_headings(table, header, error);
    if (header->start == 0 && !find_unnamed_start(table, header, error))
        return false;
    header->first = row_below(table, header->start - 1);
    if (header->width == 0 && header->first)
        header->width = header->first->width;
    return true;
}

bool header_is_shared(const struct header *header, const struct data_request *one,
                      const struct data_request *other)
{
    const char *name = header_first_name(other);
    size_t unused;
    return header_first_listed(one) == header_first_listed(other) &&
           (!name || names_find(&header->names, name, &unused) ||
            (header->row && count_name(header->row, name, &unused) > 0));
}

bool header_find_column(const struct header *header, struct data_column column, size_t *index,
                        struct error *error)
{
    *index = column.number - 1;
    if (!column.name)
        return column.number <= header->width ||
               error_input(error, NOWHERE,
                           "there is no column %zu, as the rows have %zu; if that is a name, put "
                           "it in quotes",
                           column.number, header->width);
    bool is_unique = names_find(&header->names, column.name, index) && *index != NAMED_TWICE;
    size_t count = is_unique ? 1 : count_name(header->row, column.name, index);
    *index += header->row_names;
    if (count == 0)
        refuse_name(header->row, 1, column.name, error);
    if (count > 1)
        error_input(error, NOWHERE,
                    "row %zu names the column '%.80s' twice; rename one, or give its number",
                    header->row->number, column.name);
    return count == 1;
}

/* A '#' may belong to a name, as in #ff0000, or fill a cell that a spreadsheet found too narrow. */
bool header_is_data(const struct header *header, const struct row *row)
{
    if (!row->comment)
        return row->filled > 0;
    const char *other = header->first ? header->first->cells[0] : "name";
    return row->tagged && row->width == header->width && table_row_has(row, cell_is_number) &&
           (!*row->cells[0] || (*other && !text_is_digit(*other) && !cell_is_number(other)));
}

/* R quotes its row names or counts them from 1, and pandas prints them from 0 below a gap. Between
 * commas, only the quotes tell them from a row with a decimal comma. */
static bool starts_with_name(const struct header *header, const struct row *row,
                             enum data_separator separator)
{
    uint64_t count;
    size_t place = row->number - header->row->number;
    if (row->quoted || separator == DATA_COMMA)
        return row->quoted;
    if (number_read_whole(row->cells[0], &count))
        return count == place || (count + 1 == place && header->row->indented);
    return cell_is_word(row->cells[0]) && !strpbrk(row->cells[0], ",;");
}

/* Tabs that line columns up leave a heading with no cell, and a cell with no heading. An empty
 * first heading is no sign of it if the row is whole: pandas writes its index so. */
static bool is_lined_up(const struct header *header, const struct row *row)
{
    bool bare_heading = false;
    bool bare_cell = header->row_names;
    for (size_t i = row->width >= header->row->filled; i < header->row->filled; i++) {
        bare_heading |= *header->row->cells[i] && !*table_cell(row, i);
        bare_cell |= !*header->row->cells[i] && *table_cell(row, i);
    }
    return bare_heading && bare_cell;
}

bool header_check_row(const struct header *header, const struct row *row,
                      const struct data_request *request, enum data_separator separator,
                      struct error *error)
{
    if (row->comment && header->first && request->span_count == 0 && *row->cells[0] >= 'A')
        return error_input(error, NOWHERE,
                           "row %zu may be a comment or data; put a space after the '#' of a "
                           "comment, or give the data's 'rows'",
                           row->number);
    if (separator == DATA_TAB && !request->has_separator && header->has_gap &&
        is_lined_up(header, row))
        return error_input(error, NOWHERE,
                           "the cells of row %zu are not under the header's names, as if lined up "
                           "with tabs; leave one tab between cells, or write 'separator: tab' if "
                           "they are right",
                           row->number);
    bool may_be_short = header->row && !header->row_names && separator != DATA_SPACES;
    size_t count = may_be_short ? row->filled : row->width;
    bool lacks_name = header->row && header->row_names && !starts_with_name(header, row, separator);
    if (!lacks_name && (may_be_short ? count <= header->width : count == header->width))
        return true;
    return error_input(error, NOWHERE,
                       "row %zu has %zu cell%s, but %s %zu; name every column and quote cells that "
                       "hold the separator (%s), or leave the row out with 'rows'",
                       row->number, count, count == 1 ? "" : "s",
                       header->row ? "the header calls for" : "other rows have",
                       header->width - (lacks_name && count == header->width),
                       data_separator_names[separator]);
}
