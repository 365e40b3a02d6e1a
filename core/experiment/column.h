/* A column of numbers from a data file, as spreadsheets save them. */
#ifndef EXPERIMENT_COLUMN_H
#define EXPERIMENT_COLUMN_H

#include "experiment/contents.h"

struct column {
    size_t count;
    double *values;
};

/* The header is the first row that holds the name. An error names the row but not the file. */
bool column_read(struct contents file, const char *name, struct column *column, struct arena *arena,
                 struct error *error);

#endif
