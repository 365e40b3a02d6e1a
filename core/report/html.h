/* Markup, in which no text can pass for a tag. */
#ifndef REPORT_HTML_H
#define REPORT_HTML_H

#include "base/arena.h"

#include <stdio.h>

/* As fprintf, with only %s, %d and %%. Every %s is escaped, and cut short if it is very long. */
void html(FILE *out, const char *format, ...) PRINTF_LIKE(2, 3);

/* Escapes up to `most` bytes of the text, and returns whether that was all of it. */
bool html_text(FILE *out, const char *text, size_t length, size_t most);

/* Says, unless all are shown, how many of the things are. */
void html_first_of(FILE *out, uint64_t shown, uint64_t count, const char *things);

/* A bar between two places, each from 0 to 1 along a table's cell of the class `track`. */
void html_bar(FILE *out, double from, double to);

/* Markup in memory that the arena owns. */
struct html_buffer {
    FILE *stream;
    char *bytes;
    size_t size;
};

bool html_buffer_open(struct html_buffer *buffer, struct arena *arena, struct error *error);

/* Brings `bytes` and `size` up to date. */
bool html_buffer_flush(struct html_buffer *buffer, struct error *error);
bool html_buffer_copy(FILE *out, struct html_buffer *buffer, struct error *error);

#endif
