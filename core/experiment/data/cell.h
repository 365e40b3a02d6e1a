/* What the text of one cell means. */
#ifndef EXPERIMENT_DATA_CELL_H
#define EXPERIMENT_DATA_CELL_H

#include "base/error.h"

#include <stddef.h>

/* Reads a decimal, also with Fortran's exponents, or TRUE or FALSE. Given the `decimal` mark, it
 * takes thousands marks too. With 0, a lone comma or point is the decimal mark. */
bool cell_number(const char *text, char decimal, double *value);

/* Whether it is a number in any of those ways. */
bool cell_is_number(const char *text);

/* Whether it is one of the usual ways to write that there is no number, such as NA. */
bool cell_is_gap(const char *text);

/* Whether it starts with a letter, and is none of the above. */
bool cell_is_word(const char *text);

/* Whether the text starts with such a cell as #N/A or #DIV/0!. */
bool cell_is_spreadsheet_error(const char *text);

/* Whether it could be a unit, such as kg, [ppm] or 1/s, and not a spoiled number such as <5. */
bool cell_is_unit(const char *text);

/* How some numbers use one of the two marks. */
struct cell_mark {
    size_t row;      /* of the first that has it; 0 if none does */
    bool decimal;    /* somewhere it cannot mark thousands, as it could in 1,250 */
    bool final_zero; /* as in 1.250 */
};

struct cell_marks {
    struct cell_mark comma;
    struct cell_mark point;
    size_t longest_whole; /* the digits of the longest number with no mark */
};

void cell_note_marks(const char *number, size_t row, struct cell_marks *marks);

#endif
