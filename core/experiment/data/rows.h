/* Picks the rows of data from a table, and checks that each fits its header. */
#ifndef EXPERIMENT_DATA_ROWS_H
#define EXPERIMENT_DATA_ROWS_H

#include "experiment/data/header.h"

/* The rows that the request lists, or else all from `first` to before `end`. */
uint32_t *rows_list(const struct data_request *request, size_t first, size_t end, size_t *count,
                    struct arena *arena, struct error *error);

/* The same for a table that has been read whole, without its empty rows and comments. */
bool rows_pick(const struct table *table, const struct header *header,
               const struct data_request *request, struct data_extract *extract,
               struct arena *arena, struct error *error);

#endif
