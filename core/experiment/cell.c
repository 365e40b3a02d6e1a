#include "experiment/cell.h"

#include "experiment/field.h"

#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define UNBREAKABLE_SPACE "\u00a0"
#define TYPESET_MINUS "\u2212"

static size_t space_length(const char *text)
{
    if (*text == ' ' || *text == '\t')
        return 1;
    return text[0] == UNBREAKABLE_SPACE[0] && text[1] == UNBREAKABLE_SPACE[1] ? 2 : 0;
}

char *cell_trim(char *text, size_t size)
{
    char *end = text + size;
    while (space_length(text) > 0)
        text += space_length(text);
    while (end > text &&
           (space_length(end - 1) == 1 || (end > text + 1 && space_length(end - 2) == 2)))
        end -= space_length(end - 1) == 1 ? 1 : 2;
    *end = '\0';
    return text;
}

static bool could_group_thousands(const char *text, const char *mark)
{
    text += *text == '-' || *text == '+';
    return *text != '0' && mark > text && mark - text <= 3 && strlen(mark + 1) == 3 &&
           strspn(mark + 1, DIGITS) == 3;
}

bool cell_number(char *text, size_t row, struct cell_marks *marks, double *value)
{
    bool negative = text[0] == TYPESET_MINUS[0] && strncmp(text, TYPESET_MINUS, 3) == 0 &&
                    text[3] != '-' && text[3] != '+';
    text += negative ? 3 : 0;
    char *mark = strpbrk(text, ",.");
    char written = (char)(mark ? *mark : '\0');
    if (mark) {
        struct cell_mark *use = written == ',' ? &marks->comma : &marks->point;
        use->first_row = use->first_row > 0 ? use->first_row : row;
        use->decimal = use->decimal || !could_group_thousands(text, mark);
        *mark = '.';
    }
    bool is_number = field_is_number(text, value);
    if (mark)
        *mark = written;
    *value = negative ? -*value : *value;
    return is_number;
}

void cell_note_neighbour(const char *text, struct cell_marks *marks)
{
    marks->comma_nearby =
        marks->comma_nearby || (strchr(text, ',') && text[strspn(text, DIGITS "-,.")] == '\0');
}

bool cell_names_total(const char *text)
{
    static const char *const labels[] = {"total", "totals", "grand total", "sum",
                                         "summe", "gesamt", "average",     "mean"};
    size_t length = *text >= 'A' ? strcspn(text, ":") : 0;
    for (size_t i = 0; length > 0 && i < COUNT_OF(labels); i++)
        if (strlen(labels[i]) == length && strncasecmp(text, labels[i], length) == 0)
            return true;
    return false;
}

bool cell_check_marks(const struct cell_marks *marks, bool semicolons, struct error *error)
{
    if (marks->comma.first_row > 0 && marks->point.first_row > 0)
        return error_input(error, NOWHERE,
                           "row %zu has a decimal comma, but row %zu a point; use one of them "
                           "throughout, and no thousands separator",
                           marks->comma.first_row, marks->point.first_row);
    bool comma = marks->comma.first_row > 0;
    const struct cell_mark *mark = comma ? &marks->comma : &marks->point;
    bool expected = comma ? semicolons : !marks->comma_nearby;
    if (mark->first_row == 0 || mark->decimal || expected)
        return true;
    return error_input(error, NOWHERE,
                       "row %zu is ambiguous: its '%c' may mark decimals or thousands; save the "
                       "file with decimal points throughout, and no thousands separator",
                       mark->first_row, comma ? ',' : '.');
}
