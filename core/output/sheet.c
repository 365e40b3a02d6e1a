#include "output/sheet.h"

#include "base/text.h"
#include "base/whole.h"

#include <string.h>

enum { GAP = 2, WIDEST = 40 };

static const char *const escapes[] = {
    [SHEET_STRONG] = "\033[1m",
    [SHEET_FAINT] = "\033[2m",
    [SHEET_ALERT] = "\033[33m",
    [SHEET_PICTURE] = "\033[36m",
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

void sheet_span(struct sheet *sheet, enum sheet_style style, const char *text)
{
    if (sheet->measuring || *text == '\0')
        return;
    bool styled = sheet->colour && style != SHEET_PLAIN;
    fprintf(sheet->stream, "%*s%s", (int)sheet->owed, "", styled ? escapes[style] : "");
    print_harmless(sheet->stream, (const unsigned char *)text);
    fputs(styled ? "\033[0m" : "", sheet->stream);
    sheet->owed = 0;
}

static void place(struct sheet *sheet, enum sheet_style style, size_t indent, const char *text)
{
    struct sheet_column *column = &sheet->columns[sheet->column++];
    size_t width = indent + characters(text);
    if (sheet->measuring && width <= WIDEST)
        column->width = whole_max(column->width, width);
    sheet->owed += indent;
    sheet_span(sheet, style, text);
    sheet->owed += whole_max(column->width, width) - width + (column->width > 0 ? GAP : 0);
}

void sheet_text(struct sheet *sheet, enum sheet_style style, const char *text)
{
    place(sheet, style, 0, text);
}

void sheet_number(struct sheet *sheet, enum sheet_style style, const char *text)
{
    struct sheet_column *column = &sheet->columns[sheet->column];
    size_t from_point = characters(text + strcspn(text, ".e*"));
    size_t before_point = characters(text) - from_point;
    column->before_point = whole_max(column->before_point, before_point);
    column->from_point = whole_max(column->from_point, from_point);
    column->width = whole_max(column->width, column->before_point + column->from_point);
    place(sheet, style, column->before_point - before_point, text);
}

void sheet_end_row(struct sheet *sheet)
{
    if (!sheet->measuring)
        putc('\n', sheet->stream);
    sheet->column = 0;
    sheet->owed = 0;
}

void sheet_print(FILE *stream, bool colour, const struct result *result,
                 void (*fill)(struct sheet *, const struct result *))
{
    struct sheet sheet = {.stream = stream, .colour = colour, .measuring = true};
    fill(&sheet, result);
    sheet.measuring = false;
    fill(&sheet, result);
}
