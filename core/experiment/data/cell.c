#include "experiment/data/cell.h"

#include "experiment/field.h"

#include <string.h>
#include <strings.h>

#define TYPESET_MINUS "\u2212"
#define UNBREAKABLE_SPACE "\u00a0"

enum { LONGEST_NUMBER = 400 }; /* printf's %f of the largest double takes 316 */

static size_t space_length(const char *text)
{
    if (*text == ' ' || *text == '\t')
        return 1;
    return text[0] == UNBREAKABLE_SPACE[0] && text[1] == UNBREAKABLE_SPACE[1] ? 2 : 0;
}

const char *cell_trim(const char *text, size_t *size)
{
    const char *end = text + *size;
    while (text < end && space_length(text) > 0)
        text += space_length(text);
    while (end > text &&
           (space_length(end - 1) == 1 || (end > text + 1 && space_length(end - 2) == 2)))
        end -= space_length(end - 1) == 1 ? 1 : 2;
    *size = (size_t)(end - text);
    return text;
}

static size_t sign_length(const char *text)
{
    if (*text == TYPESET_MINUS[0])
        return strncmp(text, TYPESET_MINUS, 3) == 0 ? 3 : 0;
    return *text == '-' || *text == '+';
}

/* The length of a thousands mark at this place, if three digits follow it. */
static size_t group_mark_length(const char *text, char decimal)
{
    static const char *const marks[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
    for (size_t i = 0; *text != decimal && i < COUNT_OF(marks); i++) {
        size_t length = strlen(marks[i]);
        if (strncmp(text, marks[i], length) == 0 && strspn(text + length, DIGITS) == 3)
            return length;
    }
    return 0;
}

/* Spells the number as a formula would. Fortran writes 1.000D+05, and 1.000-105 with no letter. */
static bool respell(const char *text, char decimal, char *out)
{
    if (sign_length(text) > 0)
        *out++ = *text == '+' ? '+' : '-';
    text += sign_length(text);
    size_t digits = strspn(text, DIGITS);
    bool grouped = decimal && digits <= 3 && *text != '0';
    for (size_t mark = 0; digits > 0; digits = mark > 0 ? 3 : 0) {
        out = mempcpy(out, text, digits);
        mark = grouped ? group_mark_length(text + digits, decimal) : 0;
        text += digits + mark;
    }
    bool fraction = decimal ? *text == decimal : *text == '.' || *text == ',';
    if (fraction) {
        digits = strspn(++text, DIGITS);
        *out++ = '.';
        out = mempcpy(out, text, digits);
        text += digits;
    }
    bool lettered = (*text == 'D' || *text == 'd') && (fraction || sign_length(text + 1) == 1);
    if (lettered || (digits >= 3 && sign_length(text) == 1 && strspn(text + 1, DIGITS) == 3))
        *out++ = 'e';
    stpcpy(out, text + lettered);
    return *text != '.';
}

bool cell_number(const char *text, char decimal, double *value)
{
    if (decimal != ',' && field_is_number(text, value))
        return true;
    *value = strcasecmp(text, "true") == 0;
    if (*value == 1 || strcasecmp(text, "false") == 0)
        return true;
    char plain[LONGEST_NUMBER + 2];
    return strlen(text) <= LONGEST_NUMBER && respell(text, decimal, plain) &&
           field_is_number(plain, value);
}

bool cell_is_number(const char *text)
{
    double unused;
    return cell_number(text, '.', &unused) || cell_number(text, ',', &unused);
}

bool cell_is_spreadsheet_error(const char *text)
{
    size_t length = *text == '#' ? strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0") : 0;
    return length >= 3 &&
           (strncmp(text, "#N/A", 4) == 0 || text[length + 1] == '!' || text[length + 1] == '?');
}

bool cell_is_among(const char *text, size_t length, const char *const *words)
{
    for (; *words; words++)
        if ((*text | ' ') == **words && strncasecmp(text, *words, length) == 0 && !(*words)[length])
            return true;
    return false;
}

static bool is_word_for_value(const char *text)
{
    static const char *const words[] = {"true", "false", "na",   "n/a",     "n.a.", "nd",
                                        "n.d.", "nan",   "null", "missing", "none", "inf",
                                        "-inf", "?",     ".",    NULL};
    bool is_nanoamperes = strcmp(text, "nA") == 0;
    return cell_is_among(text, strlen(text), words) && !is_nanoamperes;
}

bool cell_is_value(const char *text)
{
    return cell_is_number(text) || is_word_for_value(text) || cell_is_spreadsheet_error(text);
}

bool cell_is_word(const char *text)
{
    return (unsigned char)*text >= 'A' && sign_length(text) == 0 && !is_word_for_value(text);
}
