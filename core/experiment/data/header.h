/* Finds a table's header, and the columns that a request names in it. */
#ifndef EXPERIMENT_DATA_HEADER_H
#define EXPERIMENT_DATA_HEADER_H

#include "base/names.h"
#include "experiment/data/table.h"

#define HEADER_NONE SIZE_MAX

struct header {
    size_t first_listed; /* of the `rows` that it was found for; 0 if there were none */
    size_t row;          /* HEADER_NONE if the columns go by number */
    size_t data_row;     /* the first, below any units */
    size_t width;        /* of a row of data */
    bool row_names;      /* each row starts with a cell that has no heading, as R writes it */
    struct names names;
};

/* Why no header was found, from the least telling cause to the most. */
enum header_failure { HEADER_ABSENT, HEADER_MISSPELT, HEADER_UNCLEAR };

/* Needs only the first LIMIT_HEADER_ROW rows, and the first that the request lists. `latest` is
 * NULL or an earlier request's header, which is returned again if it serves. */
struct header *header_find(const struct table *table, const struct data_request *request,
                           struct header *latest, enum header_failure *failure, struct arena *arena,
                           struct error *error);

/* Fills in the extract's columns. Columns by number need no table, only the header's width. */
bool header_pick_columns(const struct table *table, const struct header *header,
                         const struct data_request *request, struct data_extract *extract,
                         struct arena *arena, struct error *error);

bool header_row_has_number(const struct table *table, size_t row);

#endif
