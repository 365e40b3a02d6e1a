/* Numbers in a spreadsheet's cells, where a comma or a point may be the decimal mark. */
#ifndef EXPERIMENT_CELL_H
#define EXPERIMENT_CELL_H

#include "base/error.h"

#include <stddef.h>

/* How a column has used one of the two marks. */
struct cell_mark {
    size_t first_row; /* 0 if never */
    bool decimal;     /* somewhere it cannot be a thousands separator, as it could in 1,250 */
};

struct cell_marks {
    struct cell_mark comma;
    struct cell_mark point;
    bool comma_nearby; /* another column has decimal commas */
};

/* Cuts off spaces, unbreakable ones too, in place. */
char *cell_trim(char *text, size_t size);

bool cell_number(char *text, size_t row, struct cell_marks *marks, double *value);
void cell_note_neighbour(const char *text, struct cell_marks *marks);

/* Whether it is the label of a row that sums up the others. */
bool cell_names_total(const char *text);

/* Refuses a column in which a mark might separate thousands. Semicolons between the cells are how
 * spreadsheets say that the decimal mark is a comma. */
bool cell_check_marks(const struct cell_marks *marks, bool semicolons, struct error *error);

#endif
