#include "output/format.h"

#include "base/number.h"
#include "output/path.h"
#include "output/text_kernels.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "binary samples are little-endian");

#define KNOWN_FORMATS "csv, tsv, npy or f64"

enum {
    NPY_HEADER_BYTES = 128,
    COLUMNS_AT_ONCE = 8, /* a cache line of each row, and no more columns than a cache has ways */
};

struct output_format {
    const char *name;
    char separator; /* 0 for binary */
    bool npy;
};

static const struct output_format formats[] = {
    {.name = "csv", .separator = ','},
    {.name = "tsv", .separator = '\t'},
    {.name = "npy", .npy = true},
    {.name = "f64"},
};

const struct output_format *output_format_named(const char *name, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
    error_input(error, NOWHERE, "unknown format '%.80s'; use " KNOWN_FORMATS, name);
    return NULL;
}

const struct output_format *output_format_of(const char *path, struct error *error)
{
    const char *extension = path_extension(path);
    if (strcmp(path, "-") == 0 || (*extension == '\0' && strncmp(path, "/dev/", 5) == 0))
        return &formats[0];
    const struct output_format *format =
        output_format_named(extension + (*extension == '.'), error);
    if (!format)
        error_input(error, NOWHERE,
                    "the extension of '%s' names no format; end it in .csv, .tsv, .npy or .f64",
                    path);
    return format;
}

char output_separator(const struct output_format *format)
{
    return format->separator;
}

size_t output_room(const struct output_format *format, size_t values)
{
    return format->separator ? values * (NUMBER_LONGEST + 1) + NUMBER_ROOM
                             : values * sizeof(double);
}

static char *encode_text(char separator, size_t rows, size_t count, const double *const *columns,
                         char *out)
{
    double values[TEXT_BATCH];
    char endings[TEXT_BATCH];
    size_t row = 0;
    size_t column = 0;
    while (row < rows) {
        size_t batch = 0;
        for (; batch < TEXT_BATCH && row < rows; batch++) {
            bool last = column + 1 == count;
            values[batch] = columns[column][row];
            endings[batch] = (char)(last ? '\n' : separator);
            column = last ? 0 : column + 1;
            row += last;
        }
        out = SIMD_PICK(text_kernels)->write(out, batch, values, endings);
    }
    return out;
}

/* Inlined for each constant width, so that the columns' addresses stay in registers. */
static inline void interleave(size_t width, size_t rows, size_t count, const double *const *columns,
                              char *restrict out)
{
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < width; j++)
            memcpy(out + (i * count + j) * sizeof(double), &columns[j][i], sizeof(double));
}

char *output_encode_binary(size_t rows, size_t count, const double *const *columns, char *out)
{
    if (count == 1)
        return mempcpy(out, columns[0], rows * sizeof(double));
    size_t j = 0;
    for (; j + COLUMNS_AT_ONCE <= count; j += COLUMNS_AT_ONCE)
        interleave(COLUMNS_AT_ONCE, rows, count, columns + j, out + j * sizeof(double));
    for (; j + 2 <= count; j += 2)
        interleave(2, rows, count, columns + j, out + j * sizeof(double));
    if (j < count)
        interleave(1, rows, count, columns + j, out + j * sizeof(double));
    return out + rows * count * sizeof(double);
}

char *output_encode(const struct output_format *format, size_t rows, size_t count,
                    const double *const *columns, char *out)
{
    if (format->separator && count > 0)
        return encode_text(format->separator, rows, count, columns, out);
    return output_encode_binary(rows, count, columns, out);
}

/* Quoted as RFC 4180 has it. A spreadsheet would run a text that starts like a formula, but shows
 * one that starts with an apostrophe. */
char *output_text_cell(const char *text, char separator, char *out)
{
    bool quoted = strchr(text, separator) || strpbrk(text, "\";\r\n");
    if (quoted)
        *out++ = '"';
    if (strspn(text, "=+-@\t\r") > 0)
        *out++ = '\'';
    for (; *text; text++) {
        if (*text == '"')
            *out++ = '"';
        *out++ = *text;
    }
    if (quoted)
        *out++ = '"';
    return out;
}

static size_t write_names(char separator, size_t count, const char *const *names, char *start)
{
    char *out = start;
    for (size_t j = 0; j < count; j++) {
        out = output_text_cell(names[j], separator, out);
        *out++ = (char)(j + 1 < count ? separator : '\n');
    }
    return (size_t)(out - start);
}

/* Version 1.0 of NumPy's format: a magic string, the length of the rest, and a padded dictionary.
 */
static size_t write_npy_header(uint64_t rows, size_t count, char *out)
{
    static const char start[] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, NPY_HEADER_BYTES - 10, 0};
    char *text = mempcpy(out, start, sizeof start);
    size_t room = NPY_HEADER_BYTES - sizeof start;
    size_t length = (size_t)snprintf(
        text, room, "{'descr': '<f8', 'fortran_order': False, 'shape': (%" PRIu64 ", %zu), }", rows,
        count);
    memset(text + length, ' ', room - length);
    out[NPY_HEADER_BYTES - 1] = '\n';
    return NPY_HEADER_BYTES;
}

bool output_header(const struct output_format *format, uint64_t rows, size_t count,
                   const char *const *names, struct output_header *header, struct arena *arena,
                   struct error *error)
{
    size_t room = NPY_HEADER_BYTES;
    for (size_t j = 0; names && j < count; j++)
        room += 2 * strlen(names[j]) + sizeof "\"'\"";
    *header = (struct output_header){.bytes = ARENA_NEW(arena, char, room, error)};
    if (!header->bytes)
        return false;
    if (format->npy)
        header->size = write_npy_header(rows, count, header->bytes);
    else if (format->separator && names)
        header->size = write_names(format->separator, count, names, header->bytes);
    return true;
}
