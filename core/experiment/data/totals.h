/* Notices a row that sums up other rows or is a footer, and so is not data. */
#ifndef EXPERIMENT_DATA_TOTALS_H
#define EXPERIMENT_DATA_TOTALS_H

#include "experiment/data/table.h"

enum { TOTALS_SET_APART = 64 }; /* the one sign that tells of a footer among levels too */

struct summary {
    size_t count, nonzero;
    double sum, first, least, most;
    double squares; /* about the first value */
};

/* A pivot table puts each subtotal above its group, so the first row may head a chain of them. */
struct groups {
    double head, left; /* of the open group: its first value, and that less the others */
    size_t count;      /* its rows, but for zeros */
    double odds;       /* against all the closed groups adding up by chance */
    size_t first_end;  /* the last row of the first */
};

/* Of one column. Start from {0}. */
struct totals {
    size_t first_row, last_row;
    struct summary above; /* all the rows so far */
    struct summary named; /* the first, and those that name a statistic */
    struct groups groups;
    size_t most_decimals; /* in any row */
    unsigned top_signs;   /* of the first */
    unsigned seen_signs;  /* of any */

    size_t suspect_row;    /* 0 if there is none */
    size_t rows_to_acquit; /* so many more rows of data show that it was no footer */
    const char *charge;    /* what that row is taken for, and why */
};

/* What the row's texts suggest, given the first row of data. */
unsigned totals_signs(const struct row *row, const struct row *first);

void totals_add(struct totals *totals, const struct row *row, unsigned signs, size_t column,
                double value);

/* After the last row, refuses the total if there was one. */
bool totals_check(const struct totals *totals, struct error *error);

#endif
