/* Reads a data file once, for all the constants that name it. */
#ifndef EXPERIMENT_DATA_DATA_H
#define EXPERIMENT_DATA_DATA_H

#include "experiment/contents.h"
#include "experiment/data/request.h"

struct data_array {
    struct shape shape;
    const double *values;
};

struct data {
    struct data_array *arrays; /* one for each request */
    size_t dropped;            /* rows, for a missing cell */
};

/* What one request says of `decimal` or `separator` holds for those that say nothing. An error has
 * a request's place, and names the row but not the file. */
bool data_read(struct contents file, size_t count, struct data_request *requests, struct data *data,
               struct arena *arena, struct error *error);

#endif
