#include "experiment/data/cell.h"

#include "base/text.h"
#include "experiment/field.h"

#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define TYPESET_MINUS "\u2212"

enum { LONGEST_NUMBER = 400 }; /* printf's %f of the largest double takes 316 */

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

static bool could_lead_groups(const char *text, size_t digits)
{
    return digits >= 1 && digits <= 3 && *text != '0';
}

/* Spells the number as a formula would. Fortran writes 1.000D+05, and 1.000-105 with no letter. */
static bool respell(const char *text, char decimal, char *out)
{
    if (sign_length(text) > 0)
        *out++ = *text == '+' ? '+' : '-';
    text += sign_length(text);
    size_t digits = strspn(text, DIGITS);
    bool grouped = decimal && could_lead_groups(text, digits);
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

bool cell_is_gap(const char *text)
{
    static const char *const gaps[] = {"na",   "n/a",     "n.a.", "nd", "n.d.", "nan",  "null",
                                       "none", "missing", "?",    ".",  "inf",  "-inf", "infinity"};
    /* nA is a current. */
    for (size_t i = 0; strcmp(text, "nA") != 0 && i < COUNT_OF(gaps); i++)
        if (strcasecmp(text, gaps[i]) == 0)
            return true;
    return cell_is_spreadsheet_error(text);
}

bool cell_is_word(const char *text)
{
    return (unsigned char)*text >= 'A' && !cell_is_number(text) && !cell_is_gap(text);
}

bool cell_is_unit(const char *text)
{
    if (*text == '[' || (*text == '(' && text[strspn(text, DIGITS "(,.)")]) ||
        strncmp(text, "1/", 2) == 0)
        return true;
    const char *digit = strpbrk(text, DIGITS);
    bool exponent = digit && digit > text && !text_is_digit(digit[1]) && digit[1] != '.' &&
                    (digit[-1] == '^' || (digit[-1] >= 'A' && digit[-1] <= 'z') ||
                     (digit[-1] == '-' && digit > text + 1));
    return (!digit || exponent) && !strpbrk(text, ",;\t");
}

void cell_note_marks(const char *number, size_t row, struct cell_marks *marks)
{
    number += sign_length(number);
    size_t digits = 0;
    while (text_is_digit(number[digits]))
        digits++;
    const char *at = number + digits;
    if (*at != ',' && *at != '.') {
        marks->longest_whole = digits > marks->longest_whole ? digits : marks->longest_whole;
        return;
    }
    struct cell_mark *mark = *at == ',' ? &marks->comma : &marks->point;
    mark->row = mark->row > 0 ? mark->row : row;
    mark->decimal = mark->decimal || !could_lead_groups(number, digits) ||
                    strspn(at + 1, DIGITS) != 3 || at[4] != '\0';
    mark->final_zero |= !mark->decimal && at[3] == '0';
}
