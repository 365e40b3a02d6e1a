/* Aligned columns of text. The cells are made twice, to measure and to print, so none is kept. */
#ifndef OUTPUT_SHEET_H
#define OUTPUT_SHEET_H

#include "estimate/result.h"

#include <stdio.h>

enum { SHEET_COLUMNS = 12 };

enum sheet_style { SHEET_PLAIN, SHEET_STRONG, SHEET_FAINT, SHEET_ALERT, SHEET_PICTURE };

struct sheet {
    FILE *stream;
    bool colour;
    bool measuring;
    size_t column;
    size_t owed; /* spaces that are only printed if text follows */
    struct sheet_column {
        size_t width;
        size_t before_point;
        size_t from_point;
    } columns[SHEET_COLUMNS];
};

void sheet_print(FILE *stream, bool colour, const struct result *result,
                 void (*fill)(struct sheet *, const struct result *));

void sheet_text(struct sheet *sheet, enum sheet_style style, const char *text);
void sheet_number(struct sheet *sheet, enum sheet_style style, const char *text); /* on its point */

/* Text that runs on across the remaining columns without widening them. Control characters, which
 * could command a terminal, are shown as '?' here as in cells. */
void sheet_span(struct sheet *sheet, enum sheet_style style, const char *text);
void sheet_end_row(struct sheet *sheet);

#endif
