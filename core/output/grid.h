/* Aligned columns of text. The cells are made twice, to measure and to print, so none is kept. */
#ifndef OUTPUT_GRID_H
#define OUTPUT_GRID_H

#include "estimate/result.h"

#include <stdio.h>

enum { GRID_COLUMNS = 12 };

enum grid_style { GRID_PLAIN, GRID_STRONG, GRID_FAINT, GRID_ALERT, GRID_PICTURE };

struct grid {
    FILE *stream;
    bool colour;
    bool measuring;
    size_t column;
    size_t owed; /* spaces that are only printed if text follows */
    struct grid_column {
        size_t width;
        size_t before_point;
        size_t from_point;
    } columns[GRID_COLUMNS];
};

void grid_print(FILE *stream, bool colour, const struct result *result,
                void (*fill)(struct grid *, const struct result *));

void grid_text(struct grid *grid, enum grid_style style, const char *text);
void grid_number(struct grid *grid, enum grid_style style, const char *text); /* on its point */

/* Text that runs on across the remaining columns without widening them. Control characters, which
 * could command a terminal, are shown as '?' here as in cells. */
void grid_span(struct grid *grid, enum grid_style style, const char *text);
void grid_end_row(struct grid *grid);

#endif
