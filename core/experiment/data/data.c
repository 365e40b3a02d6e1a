/* A text is read with each separator in turn, and the readings that succeed must agree. A wrong one
 * seldom gets past the header, so the file as a whole is cut into cells once. */
#include "experiment/data/data.h"

#include "base/limits.h"
#include "base/whole.h"
#include "experiment/data/column.h"
#include "experiment/data/npy.h"
#include "experiment/data/rows.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* One attempt to meet all the requests. */
struct reading {
    size_t count;
    const struct data_request *requests;
    struct data_extract *extracts;
    bool *dropped; /* for each row of the file */
    struct data data;

    enum data_separator separator;
    size_t current;              /* the request in hand */
    size_t located;              /* how many have found their columns */
    enum header_failure failure; /* of the next one */
    size_t width;                /* of the latest header */
    bool fits;                   /* the rows fit their header, and hold numbers */
    struct error error;

    struct arena scratch;
    struct arena *arena;
};

static bool make_values(struct reading *reading, struct data_extract *extract)
{
    extract->values = ARENA_NEW(reading->arena, double, extract->row_count * extract->column_count,
                                &reading->error);
    return extract->values != NULL;
}

/* Closes up each extract over the dropped rows. */
static bool drop_rows(struct reading *reading, size_t row_count)
{
    struct data *data = &reading->data;
    for (size_t row = 0; row < row_count; row++)
        data->dropped += reading->dropped[row];
    data->arrays = ARENA_NEW(reading->arena, struct data_array, reading->count, &reading->error);
    for (size_t i = 0; data->arrays && i < reading->count; i++) {
        const struct data_extract *extract = &reading->extracts[reading->current = i];
        size_t width = extract->column_count;
        size_t kept = data->dropped > 0 ? 0 : extract->row_count;
        for (size_t row = kept; row < extract->row_count; row++)
            if (!reading->dropped[extract->rows[row]])
                memmove(extract->values + width * kept++, extract->values + width * row,
                        width * sizeof(double));
        if (kept == 0)
            return error_input(&reading->error, NOWHERE,
                               "every row has a 'missing' cell, so no numbers are left");
        data->arrays[i] = (struct data_array){{extract->rank, kept, width}, extract->values};
    }
    return data->arrays != NULL;
}

static bool pick_from_array(struct reading *reading, const struct npy *npy,
                            struct data_request request, struct data_extract *extract)
{
    struct error *error = &reading->error;
    bool named = false;
    for (size_t i = 0; i < request.column_count; i++)
        named |= request.columns[i].name != NULL;
    if (named || request.has_levels || request.decimal || request.has_separator)
        return error_input(error, NOWHERE,
                           "an array has no text, so no names, 'levels', 'decimal' or 'separator'; "
                           "give its columns by number");
    bool whole = request.form == DATA_WHOLE;
    struct data_column ends[] = {{.number = 1}, {.number = npy->shape.columns}};
    if (whole) {
        request.form = DATA_RANGE;
        request.column_count = COUNT_OF(ends);
        request.columns = ends;
    }
    struct header header = {.row = HEADER_NONE, .width = npy->shape.columns};
    if (!header_pick_columns(NULL, &header, &request, extract, &reading->scratch, error))
        return false;
    extract->rank = whole ? npy->shape.rank : extract->rank;
    extract->rows =
        rows_list(&request, 0, npy->shape.rows, &extract->row_count, &reading->scratch, error);
    return extract->rows && make_values(reading, extract);
}

/* Any word among the `missing` stands for NaN. A float32's -99.99 is not the double's. */
static bool is_missing_value(const struct data_texts *missing, const struct npy *npy, double value)
{
    for (size_t i = 0; i < missing->count; i++) {
        double number = missing->numbers[i];
        if (isnan(number) ? isnan(value)
                          : value == number ||
                                (npy->kind == 'f' && npy->item_size == 4 && value == (float)number))
            return true;
    }
    return false;
}

static bool read_array(struct reading *reading, struct contents file)
{
    struct error *error = &reading->error;
    struct npy npy;
    if (!npy_open(file, &npy, error))
        return false;
    reading->dropped = ARENA_NEW(&reading->scratch, bool, npy.shape.rows, error);
    for (size_t i = 0; reading->dropped && i < reading->count; i++) {
        const struct data_request *request = &reading->requests[reading->current = i];
        struct data_extract *extract = &reading->extracts[i];
        if (!pick_from_array(reading, &npy, *request, extract))
            return false;
        double *value = extract->values;
        for (size_t j = 0; j < extract->row_count; j++) {
            size_t row = extract->rows[j];
            for (size_t k = 0; k < extract->column_count; k++, value++) {
                if (!npy_value(&npy, row, extract->columns[k], value, error))
                    return false;
                if (is_missing_value(&request->missing, &npy, *value))
                    reading->dropped[row] = true;
                else if (isnan(*value))
                    return error_input(error, NOWHERE,
                                       "row %zu has NaN; drop such rows with 'missing: [nan]'",
                                       row + 1);
            }
        }
    }
    return reading->dropped && drop_rows(reading, npy.shape.rows);
}

static bool same_rows(const struct data_request *a, const struct data_request *b)
{
    return a->span_count == b->span_count &&
           (a->span_count == 0 ||
            memcmp(a->spans, b->spans, a->span_count * sizeof *a->spans) == 0);
}

static bool pick_from_table(struct reading *reading, struct table *table)
{
    struct error *error = &reading->error;
    struct arena *scratch = &reading->scratch;
    struct header **headers = ARENA_NEW(scratch, struct header *, reading->count, error);
    for (size_t i = 0; headers && i < reading->count; i++) {
        const struct data_request *request = &reading->requests[reading->current = i];
        size_t first_listed = request->span_count > 0 ? request->spans[0].first : 0;
        /* A stray quote must not hide that the header above it was found. */
        size_t needed = first_listed + LIMIT_HEADER_ROW + 1;
        table_read(table, needed, error);
        enum header_failure failure = HEADER_ABSENT;
        headers[i] =
            header_find(table, request, i > 0 ? headers[i - 1] : NULL, &failure, scratch, error);
        if (!headers[i]) {
            reading->failure = failure;
            table_read(table, needed, error);
            return false;
        }
        reading->width = headers[i]->width - headers[i]->row_names;
        if (!header_pick_columns(table, headers[i], request, &reading->extracts[i], scratch, error))
            return false;
        reading->located++;
    }
    if (!headers || !table_read_rest(table, reading->count, reading->extracts, scratch, error))
        return false;
    for (size_t i = 0; i < reading->count; i++) {
        const struct data_request *request = &reading->requests[reading->current = i];
        struct data_extract *extract = &reading->extracts[i];
        if (i > 0 && headers[i] == headers[i - 1] && same_rows(request, request - 1)) {
            extract->rows = extract[-1].rows;
            extract->row_count = extract[-1].row_count;
        } else if (!rows_pick(table, headers[i], request, extract, scratch, error)) {
            return false;
        }
    }
    reading->fits = header_row_has_number(table, reading->extracts->rows[0]);
    return true;
}

static bool read_cells(struct reading *reading, const struct table *table)
{
    reading->dropped = ARENA_NEW(&reading->scratch, bool, table->row_count, &reading->error);
    if (!reading->dropped)
        return false;
    struct column_reader reader = {.table = table,
                                   .separated = reading->width > 1,
                                   .dropped = reading->dropped,
                                   .scratch = &reading->scratch};
    for (size_t i = 0; i < reading->count && reader.missing.count == 0; i++)
        reader.missing = reading->requests[i].missing;
    for (size_t i = 0; i < reading->count; i++)
        column_find_missing(&reader, &reading->requests[i], &reading->extracts[i]);
    for (size_t i = 0; i < reading->count; i++) {
        struct data_extract *extract = &reading->extracts[reading->current = i];
        if (!make_values(reading, extract) ||
            !column_read(&reader, &reading->requests[i], extract, &reading->error))
            return false;
    }
    return drop_rows(reading, table->row_count);
}

static bool read_table(struct reading *reading, struct contents file)
{
    struct table table;
    bool read = table_open(&table, file, reading->separator, &reading->error) &&
                pick_from_table(reading, &table) && read_cells(reading, &table);
    table_close(&table);
    return read;
}

static bool succeeded(const struct reading *reading)
{
    return reading->error.kind == ERROR_NONE && reading->data.arrays;
}

static struct reading attempt(const struct reading *blank, struct contents file,
                              bool (*read)(struct reading *reading, struct contents file))
{
    struct reading reading = *blank;
    reading.extracts =
        ARENA_NEW(&reading.scratch, struct data_extract, reading.count, &reading.error);
    if (!reading.extracts || !read(&reading, file))
        error_locate(&reading.error, reading.requests[reading.current].where);
    arena_free(&reading.scratch);
    return reading;
}

/* Of two failures, the one that made more sense of the file has the message worth showing. */
static bool is_better(const struct reading *a, const struct reading *b)
{
    if (succeeded(a) != succeeded(b))
        return succeeded(a);
    if (a->located != b->located)
        return a->located > b->located;
    if (a->failure != b->failure)
        return a->failure > b->failure;
    /* Any file fits as one column. */
    if (a->fits != b->fits && (a->width == b->width || whole_min(a->width, b->width) > 1))
        return a->fits;
    return a->width > b->width;
}

static bool agree(const struct reading *a, const struct reading *b, struct error *error)
{
    for (size_t i = 0; succeeded(a) && succeeded(b) && i < a->count; i++) {
        const struct data_array *x = &a->data.arrays[i];
        const struct data_array *y = &b->data.arrays[i];
        if (!shape_equal(x->shape, y->shape) ||
            memcmp(x->values, y->values, shape_width(x->shape) * sizeof(double)) != 0)
            return error_input(error, a->requests[i].where,
                               "the file is ambiguous: its cells give other numbers with "
                               "'separator: %s' than with 'separator: %s'; write the right one, or "
                               "say which mark is the 'decimal' one",
                               table_separator_name(a->separator),
                               table_separator_name(b->separator));
    }
    return true;
}

static bool is_worth_trying(const struct reading *best, enum data_separator separator,
                            bool separated)
{
    const struct data_request *request = best->requests;
    if (request->has_separator)
        return separator == request->separator;
    /* A header that is found between other separators rules out spaces, which cells often hold. */
    if (separator == DATA_SPACES)
        return separated && !(request->columns->name && (best->fits || succeeded(best)));
    /* Any whole row would pass for a level. */
    return separated || !(request->has_levels && succeeded(best));
}

static bool read_text(struct reading *best, struct contents file, struct error *error)
{
    if (!contents_as_text(&file, error))
        return false;
    for (size_t i = 0; i < best->count; i++)
        if (best->requests[i].form == DATA_WHOLE)
            return error_input(error, best->requests[i].where,
                               "only a .npy file is read whole; add 'column: NAME' or 'columns'");
    struct reading blank = *best;
    bool tried_unseparated = false;
    for (blank.separator = 0; blank.separator < DATA_SEPARATORS; blank.separator++) {
        bool separated = table_is_separated(file, blank.separator);
        if (!is_worth_trying(best, blank.separator, separated) || (!separated && tried_unseparated))
            continue;
        tried_unseparated |= !separated;
        struct reading reading = attempt(&blank, file, read_table);
        if (reading.error.kind == ERROR_RUN) {
            *best = reading;
            return true;
        }
        bool outranks = best->separator == DATA_COMMA && blank.requests->decimal == ',';
        if (!outranks && !agree(best, &reading, error))
            return false;
        bool first = !succeeded(best) && best->error.kind == ERROR_NONE;
        if (first || (outranks && succeeded(&reading)) || is_better(&reading, best))
            *best = reading;
    }
    return true;
}

static void share_conventions(size_t count, struct data_request *requests)
{
    struct data_request said = {0};
    for (size_t i = count; i-- > 0;) {
        if (requests[i].decimal)
            said.decimal = requests[i].decimal;
        said.separator = requests[i].has_separator ? requests[i].separator : said.separator;
        said.has_separator |= requests[i].has_separator;
    }
    for (size_t i = 0; i < count; i++) {
        if (!requests[i].decimal)
            requests[i].decimal = said.decimal;
        requests[i].separator = said.separator;
        requests[i].has_separator = said.has_separator;
    }
}

bool data_read(struct contents file, size_t count, struct data_request *requests, struct data *data,
               struct arena *arena, struct error *error)
{
    share_conventions(count, requests);
    struct reading best = {.count = count, .requests = requests, .arena = arena};
    if (npy_is_array(file))
        best = attempt(&best, file, read_array);
    else if (!read_text(&best, file, error))
        return error_locate(error, requests->where);
    *data = best.data;
    if (!succeeded(&best))
        *error = best.error;
    return succeeded(&best);
}
