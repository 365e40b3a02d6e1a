/* A text file as rows of cells. The rows at its head are kept, for finding the header. The rest
 * pass by one at a time. */
#ifndef EXPERIMENT_DATA_TABLE_H
#define EXPERIMENT_DATA_TABLE_H

#include "experiment/data/data.h"

#include <csv.h>

struct row {
    size_t number;
    const char **cells; /* without the spaces around them */
    size_t width;
    size_t filled;    /* the cells up to the last that is not empty */
    bool comment;     /* it starts with '#', which its first cell has lost */
    bool tagged;      /* no space follows that '#', so it may belong to a name */
    bool quoted;      /* it starts with a quote */
    bool indented;    /* it starts with a space */
    bool in_middle;   /* of a large file: past the head, and far from the end */
    bool after_empty; /* the row above is empty */
};

struct table {
    enum data_separator separator;
    size_t head_count;
    struct row *head;
    struct error error; /* why the rows ended before the file did */

    struct csv_parser parser;
    const char *unread, *end;
    struct row row;
    bool row_ended;
    size_t lines; /* of that row so far */
    size_t cell_room;
    char *text; /* where the next cell goes */
    struct arena *arena;
};

bool table_has_separator(struct contents file, enum data_separator separator);

/* Reads up to `head_count` rows. The file is borrowed, and the arena closes the table. */
struct table *table_open(struct contents file, enum data_separator separator, size_t head_count,
                         struct arena *arena, struct error *error);

/* NULL after the last row. Past the head, take the rows in order: each replaces the one before. */
const struct row *table_row(struct table *table, size_t number);

bool table_row_has(const struct row *row, bool (*test)(const char *text));

static inline const char *table_cell(const struct row *row, size_t column)
{
    return column < row->filled ? row->cells[column] : "";
}

#endif
