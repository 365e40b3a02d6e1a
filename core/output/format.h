/* The formats of sample files. Tasks encode their own draws, so that text is made on all cores. */
#ifndef OUTPUT_FORMAT_H
#define OUTPUT_FORMAT_H

#include "base/arena.h"

struct output_format;

/* By name ("csv"), or by a path's extension; "-" and devices are CSV. Both in any letter case. */
const struct output_format *output_format_named(const char *name, struct error *error);
const struct output_format *output_format_of(const char *path, struct error *error);

/* Between the cells of text; 0 for a binary format. */
char output_separator(const struct output_format *format);

/* Writes a cell of text, of at most twice its length and 3 bytes, and returns the end. */
char *output_text_cell(const char *text, char separator, char *out);

/* The most bytes that output_encode writes for this many values. */
size_t output_room(const struct output_format *format, size_t values);

/* Writes the first `rows` values of each of `count` columns, row by row, and returns the end. */
char *output_encode(const struct output_format *format, size_t rows, size_t count,
                    const double *const *columns, char *out);

/* The same as bare doubles. */
char *output_encode_binary(size_t rows, size_t count, const double *const *columns, char *out);

struct output_header {
    char *bytes;
    size_t size; /* does not depend on the number of rows */
};

/* What comes before the rows. With `names` NULL, text has no header. */
bool output_header(const struct output_format *format, uint64_t rows, size_t count,
                   const char *const *names, struct output_header *header, struct arena *arena,
                   struct error *error);

#endif
