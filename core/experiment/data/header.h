/* Finds where a table's data start, and which columns a request names. */
#ifndef EXPERIMENT_DATA_HEADER_H
#define EXPERIMENT_DATA_HEADER_H

#include "base/names.h"
#include "experiment/data/table.h"

struct header {
    const struct row *row; /* NULL if the columns go by number */
    struct names names;
    size_t start;            /* the number of the first row that may be data */
    const struct row *first; /* the first of those that is no comment; NULL if none is */
    size_t width;            /* of a row of data */
    bool row_names;          /* each row starts with a cell that has no heading, as R writes it */
    bool has_gap;            /* some column has no heading */
    bool has_headings;       /* a row of several names stands over columns that go by number */
    bool nearly_found;       /* it was not found, but the name is there, or one close to it */
};

/* NULL and 0 if the request has no name, or no `rows`. */
const char *header_first_name(const struct data_request *request);
static inline size_t header_first_listed(const struct data_request *request)
{
    return request->span_count > 0 ? request->spans[0].first : 0;
}

/* Start from {0}. Needs a head that goes LIMIT_HEADER_ROW rows past the first one listed. */
bool header_find(const struct table *table, const struct data_request *request,
                 struct header *header, struct error *error);

/* Whether a header that was found for one request would be found for the other too. */
bool header_is_shared(const struct header *header, const struct data_request *one,
                      const struct data_request *other);

/* The index counts from 0. */
bool header_find_column(const struct header *header, struct data_column column, size_t *index,
                        struct error *error);

/* Whether the row is neither empty nor surely a comment. */
bool header_is_data(const struct header *header, const struct row *row);

/* Refuses a row that may be a comment, or whose cells do not match the headings. */
bool header_check_row(const struct header *header, const struct row *row,
                      const struct data_request *request, enum data_separator separator,
                      struct error *error);

#endif
