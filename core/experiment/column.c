/* The file is read with each separator in turn, and the readings that succeed must agree. */
#include "experiment/column.h"

#include "base/limits.h"
#include "base/suggest.h"
#include "experiment/cell.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { PIECE_BYTES = 16 << 10 };

static const struct separator {
    char sign;
    const char *name;
} separators[] = {{',', "commas"}, {';', "semicolons"}, {'\t', "tabs"}};

/* How closely a cell of the header fits the name. */
enum fit { FIT_NONE, FIT_OTHER_CASE, FIT_EXACT };

struct reading {
    const struct separator *separator;
    struct suggestion *suggestion; /* holds the name */

    size_t row;
    size_t cell;
    size_t filled; /* cells of this row, up to the last that is not empty */
    int last_ending;

    enum fit fit;
    size_t fitting; /* how many cells fit so well */
    size_t index;
    size_t width; /* of the header; 0 until it has been read */

    bool row_has_value;
    bool row_is_total;
    size_t totals; /* how many of the latest rows are, from `total_row` on */
    size_t total_row;
    struct cell_marks marks;
    struct column column;
    size_t capacity;

    struct error error; /* of kind ERROR_NONE so far */
    bool finished;
};

#define STOP(reading, ...)                                                                         \
    ((reading)->finished = !error_input(&(reading)->error, NOWHERE, __VA_ARGS__))

static void take_heading(struct reading *reading, const char *text)
{
    const char *name = reading->suggestion->typed;
    if (reading->cell == 0 && *text == '#' && *name != '#') /* as NumPy writes a header */
        text += strspn(text, "# ");
    enum fit fit = strcmp(text, name) == 0       ? FIT_EXACT
                   : strcasecmp(text, name) == 0 ? FIT_OTHER_CASE
                                                 : FIT_NONE;
    if (fit > reading->fit) {
        reading->fit = fit;
        reading->fitting = 0;
        reading->index = reading->cell;
    }
    reading->fitting += fit == reading->fit;
    if (reading->row < 10 && reading->cell < 1000)
        suggest_offer(reading->suggestion, text);
}

static void take_value(struct reading *reading, char *text)
{
    struct column *column = &reading->column;
    if (column->count == reading->capacity) {
        reading->capacity = 2 * reading->capacity + 64;
        double *values = realloc(column->values, reading->capacity * sizeof *values);
        if (!values) {
            reading->finished = !error_memory(&reading->error);
            return;
        }
        column->values = values;
    }
    reading->row_has_value = true;
    if (cell_number(text, reading->row, &reading->marks, &column->values[column->count]))
        column->count++;
    else
        STOP(reading,
             "row %zu has '%.40s' in the column '%.80s'; write a plain number, with no unit and no "
             "thousands separator",
             reading->row, text, reading->suggestion->typed);
}

static void end_cell(void *bytes, size_t size, void *context)
{
    struct reading *reading = context;
    char *text = size > 0 && !reading->finished ? cell_trim(bytes, size) : "";
    if (*text != '\0') {
        reading->filled = reading->cell + 1;
        if (reading->width == 0)
            take_heading(reading, text);
        else if (reading->cell == reading->index)
            take_value(reading, text);
        else if (cell_names_total(text))
            reading->row_is_total = true;
        else if (reading->separator->sign == ';')
            cell_note_neighbour(text, &reading->marks);
    }
    reading->cell++;
}

static void check_row(struct reading *reading)
{
    const char *name = reading->suggestion->typed;
    if (reading->width == 0) {
        reading->finished = reading->fit == FIT_NONE && reading->row >= LIMIT_HEADER_ROW;
        reading->width = reading->fit == FIT_NONE ? 0 : reading->cell;
        if (reading->width > 0 && reading->fitting > 1)
            STOP(reading, "row %zu names the column '%.80s' twice; rename one", reading->row, name);
    } else if (reading->filled > reading->width) {
        STOP(reading,
             "row %zu has %zu cells, but the header has %zu; name every column, and quote cells "
             "that hold %s",
             reading->row, reading->filled, reading->width, reading->separator->name);
    } else if (reading->filled > 0 && !reading->row_has_value) {
        STOP(reading, "row %zu is empty in the column '%.80s'; fill the cell or remove the row",
             reading->row, name);
    } else if (reading->row_has_value) {
        reading->total_row = reading->totals > 0 ? reading->total_row : reading->row;
        reading->totals = reading->row_is_total ? reading->totals + 1 : 0;
    }
}

static void end_row(int ending, void *context)
{
    struct reading *reading = context;
    bool rest_of_crlf = ending == '\n' && reading->last_ending == '\r' && reading->cell == 0;
    reading->last_ending = ending;
    if (reading->finished || rest_of_crlf)
        return;
    check_row(reading);
    reading->row++;
    reading->cell = reading->filled = 0;
    reading->row_has_value = reading->row_is_total = false;
}

static void read_with(struct reading *reading, struct contents file)
{
    /* Leniency would let one stray quote swallow rows unseen. */
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL | CSV_APPEND_NULL);
    csv_set_delim(&parser, (unsigned char)reading->separator->sign);
    csv_set_blk_size(&parser, file.size / 16 + 64);
    for (size_t at = 0; at < file.size && !reading->finished && !csv_error(&parser);
         at += PIECE_BYTES) {
        size_t size = file.size - at < PIECE_BYTES ? file.size - at : PIECE_BYTES;
        csv_parse(&parser, file.bytes + at, size, end_cell, end_row, reading);
    }
    bool broken = csv_error(&parser) || csv_fini(&parser, end_cell, end_row, reading) != 0;
    if (broken && !reading->finished && csv_error(&parser) == CSV_EPARSE)
        STOP(reading, "row %zu has a stray or unclosed quote; remove it, or quote the whole cell",
             reading->row);
    else if (broken && !reading->finished)
        error_memory(&reading->error);
    csv_free(&parser);
}

static void check_column(struct reading *reading)
{
    if (reading->width == 0 || reading->error.kind != ERROR_NONE)
        return;
    if (reading->column.count == 0)
        STOP(reading, "the column '%.80s' has no numbers below its name",
             reading->suggestion->typed);
    else if (reading->totals > 0 && reading->totals < reading->column.count)
        STOP(reading,
             "row %zu is labelled as a total or a mean, not as data; remove the row, or change its "
             "label",
             reading->total_row);
    else
        cell_check_marks(&reading->marks, reading->separator->sign == ';' && reading->width > 1,
                         &reading->error);
}

static bool succeeded(const struct reading *reading)
{
    return reading->width > 0 && reading->error.kind == ERROR_NONE;
}

/* Of two failures, the one that made more sense of the file has the message worth showing. */
static bool is_better(const struct reading *a, const struct reading *b)
{
    if (succeeded(a) != succeeded(b))
        return succeeded(a);
    if (a->width != b->width)
        return a->width > b->width;
    return a->row > b->row;
}

static bool agree(const struct reading *a, const struct reading *b, struct error *error)
{
    if (!succeeded(a) || !succeeded(b) ||
        (a->column.count == b->column.count &&
         memcmp(a->column.values, b->column.values, a->column.count * sizeof(double)) == 0))
        return true;
    return error_input(error, NOWHERE,
                       "the file is ambiguous: it gives other numbers with %s as separators than "
                       "with %s; save it with commas and decimal points",
                       a->separator->name, b->separator->name);
}

static bool explain(const struct reading *reading, struct error *error)
{
    if (reading->error.kind != ERROR_NONE) {
        *error = reading->error;
        return false;
    }
    error_input(error, NOWHERE, "no header has a column '%.80s'", reading->suggestion->typed);
    if (!suggest_append(reading->suggestion, error))
        error_append(error,
                     "; the name must be a whole cell in the first %d rows of a UTF-8 file, "
                     "between commas, semicolons or tabs",
                     LIMIT_HEADER_ROW);
    return false;
}

static bool read_best(struct contents file, struct suggestion *suggestion, struct reading *best,
                      struct error *error)
{
    bool read_unseparated = false;
    bool agreed = true;
    for (size_t i = 0; agreed && i < COUNT_OF(separators); i++) {
        bool unseparated = !memchr(file.bytes, separators[i].sign, file.size);
        if (unseparated && read_unseparated)
            continue;
        read_unseparated |= unseparated;
        struct reading reading = {.separator = &separators[i], .suggestion = suggestion, .row = 1};
        read_with(&reading, file);
        check_column(&reading);
        agreed = agree(best, &reading, error);
        if (is_better(&reading, best)) {
            free(best->column.values);
            *best = reading;
        } else {
            free(reading.column.values);
        }
    }
    return agreed && (succeeded(best) || explain(best, error));
}

bool column_read(struct contents file, const char *name, struct column *column, struct arena *arena,
                 struct error *error)
{
    if (memchr(file.bytes, '\0', file.size))
        return error_input(error, NOWHERE,
                           "this is a workbook, UTF-16 or no text at all; save it as CSV in UTF-8");
    if (file.size >= 3 && memcmp(file.bytes, "\ufeff", 3) == 0)
        file = (struct contents){file.bytes + 3, file.size - 3};

    struct suggestion suggestion = {.typed = name};
    struct reading best = {.suggestion = &suggestion};
    bool read = read_best(file, &suggestion, &best, error);
    *column = best.column;
    return arena_defer(arena, free, column->values, error) && read;
}
