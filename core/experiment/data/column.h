/* Turns the cells that a request has picked into numbers. */
#ifndef EXPERIMENT_DATA_COLUMN_H
#define EXPERIMENT_DATA_COLUMN_H

#include "experiment/data/cell.h"
#include "experiment/data/totals.h"

/* What the requests on one table share. */
struct column_reader {
    const struct table *table;
    bool separated;            /* it has more than one column */
    bool *dropped;             /* for each row */
    struct data_texts missing; /* the first request's that has any */
    bool surveyed;
    struct cell_marks marks; /* of all the columns, once surveyed */
    struct totals_memory totals;
    struct arena *scratch;
};

/* Marks the rows in which the request finds a missing cell. */
void column_find_missing(struct column_reader *reader, const struct data_request *request,
                         const struct data_extract *extract);

/* Fills in the values, once every request has marked its rows. Those of a marked row may be NaN. */
bool column_read(struct column_reader *reader, const struct data_request *request,
                 const struct data_extract *extract, struct error *error);

#endif
