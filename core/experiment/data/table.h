/* A text file as rows of cells. It has a row for each of a spreadsheet's, empty ones included.
 * Headers and footers need every cell, but most of a large file is not asked for. So the rows in
 * its middle keep only their first cell and the columns that are wanted. */
#ifndef EXPERIMENT_DATA_TABLE_H
#define EXPERIMENT_DATA_TABLE_H

#include "experiment/contents.h"
#include "experiment/data/request.h"

#include <csv.h>

struct table_row {
    uint32_t first_cell;
    uint32_t width;  /* how many cells it has in the file */
    uint32_t filled; /* the same, up to the last that is not empty */
    bool whole;      /* it has kept them all */
    bool comment;    /* it starts with '#', which its first cell has lost */
    bool tagged;     /* no space follows that '#' */
    bool quoted;     /* it starts with a quote */
};

struct table {
    enum data_separator separator;
    size_t row_count;
    struct table_row *rows; /* and one more, which is being read */
    size_t cell_count;
    uint32_t *cells; /* offsets into `text`; 0 for an empty cell */
    char *text;
    size_t slot_count;
    const uint32_t *slots; /* each column's place, from 1, in a row that is not whole; else 0 */

    const char *unread;
    const char *end;
    struct csv_parser parser;
    size_t text_size, row_room, cell_room;
    bool out_of_memory;
};

/* The file is borrowed. Whatever the outcome, close the table. */
bool table_open(struct table *table, struct contents file, enum data_separator separator,
                struct error *error);
void table_close(struct table *table);

/* Reads on until there are so many rows, or the file ends. A failure is final. */
bool table_read(struct table *table, size_t row_count, struct error *error);

/* Reads all that is left, for the columns of these extracts. */
bool table_read_rest(struct table *table, size_t count, const struct data_extract *extracts,
                     struct arena *arena, struct error *error);

/* Whether the separator occurs at all in the first few megabytes. */
bool table_is_separated(struct contents file, enum data_separator separator);

/* As the key `separator` spells it. */
const char *table_separator_name(enum data_separator separator);

static inline size_t table_slot(const struct table *table, const struct table_row *row,
                                size_t column)
{
    return row->whole ? column + 1 : column < table->slot_count ? table->slots[column] : 0;
}

/* Without the spaces around it. It is empty past the row's end, or if it was not kept. */
static inline const char *table_cell(const struct table *table, size_t row, size_t column)
{
    const struct table_row *cells = &table->rows[row];
    size_t slot = column < cells->filled ? table_slot(table, cells, column) : 0;
    return slot > 0 ? table->text + table->cells[cells->first_cell + slot - 1] : "";
}

#endif
