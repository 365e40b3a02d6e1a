/* What the text of one cell means. */
#ifndef EXPERIMENT_DATA_CELL_H
#define EXPERIMENT_DATA_CELL_H

#include <stdbool.h>
#include <stddef.h>

#define DIGITS "0123456789"

/* Returns the text without the spaces around it, and changes `size`. */
const char *cell_trim(const char *text, size_t *size);

/* Reads a decimal, also with Fortran's exponents, or TRUE or FALSE. Given the `decimal` mark, it
 * takes thousands marks too. With 0, a lone comma or point is the decimal mark. */
bool cell_number(const char *text, char decimal, double *value);
bool cell_is_number(const char *text);

/* Whether it is a number, or one of the usual ways to write that there is none, such as NA. */
bool cell_is_value(const char *text);

/* Whether it starts with a letter, and is no value. */
bool cell_is_word(const char *text);

/* Whether the text starts with such a cell as #N/A or #DIV/0!. */
bool cell_is_spreadsheet_error(const char *text);

/* Whether the first `length` bytes are one of the lower-case words, which end with NULL. */
bool cell_is_among(const char *text, size_t length, const char *const *words);

#endif
