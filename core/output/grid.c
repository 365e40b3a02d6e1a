#include "output/grid.h"

#include "base/text.h"
#include "base/whole.h"

#include <string.h>

enum { GAP = 2, WIDEST = 40 };

static const char *const escapes[] = {
    [GRID_STRONG] = "\033[1m",
    [GRID_FAINT] = "\033[2m",
    [GRID_ALERT] = "\033[33m",
    [GRID_PICTURE] = "\033[36m",
};

static size_t characters(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += !text_continues(*text);
    return count;
}

static void print_harmless(FILE *stream, const unsigned char *text)
{
    for (; *text; text++) {
        bool upper_control = text[0] == 0xc2 && text[1] >= 0x80 && text[1] < 0xa0;
        putc(*text < ' ' || *text == 0x7f || upper_control ? '?' : *text, stream);
        text += upper_control;
    }
}

void grid_span(struct grid *grid, enum grid_style style, const char *text)
{
    if (grid->measuring || *text == '\0')
        return;
    bool styled = grid->colour && style != GRID_PLAIN;
    fprintf(grid->stream, "%*s%s", (int)grid->owed, "", styled ? escapes[style] : "");
    print_harmless(grid->stream, (const unsigned char *)text);
    fputs(styled ? "\033[0m" : "", grid->stream);
    grid->owed = 0;
}

static void place(struct grid *grid, enum grid_style style, size_t indent, const char *text)
{
    struct grid_column *column = &grid->columns[grid->column++];
    size_t width = indent + characters(text);
    if (grid->measuring && width <= WIDEST)
        column->width = whole_max(column->width, width);
    grid->owed += indent;
    grid_span(grid, style, text);
    grid->owed += whole_max(column->width, width) - width + (column->width > 0 ? GAP : 0);
}

void grid_text(struct grid *grid, enum grid_style style, const char *text)
{
    place(grid, style, 0, text);
}

void grid_number(struct grid *grid, enum grid_style style, const char *text)
{
    struct grid_column *column = &grid->columns[grid->column];
    size_t from_point = characters(text + strcspn(text, ".e*"));
    size_t before_point = characters(text) - from_point;
    column->before_point = whole_max(column->before_point, before_point);
    column->from_point = whole_max(column->from_point, from_point);
    column->width = whole_max(column->width, column->before_point + column->from_point);
    place(grid, style, column->before_point - before_point, text);
}

void grid_end_row(struct grid *grid)
{
    if (!grid->measuring)
        putc('\n', grid->stream);
    grid->column = 0;
    grid->owed = 0;
}

void grid_print(FILE *stream, bool colour, const struct result *result,
                void (*fill)(struct grid *, const struct result *))
{
    struct grid grid = {.stream = stream, .colour = colour, .measuring = true};
    fill(&grid, result);
    grid.measuring = false;
    fill(&grid, result);
}
