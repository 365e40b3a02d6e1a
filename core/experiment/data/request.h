/* What a constant asks of a data file. Rows and columns are counted from 1, as a spreadsheet does.
 */
#ifndef EXPERIMENT_DATA_REQUEST_H
#define EXPERIMENT_DATA_REQUEST_H

#include "base/error.h"
#include "base/shape.h"

enum data_form {
    DATA_WHOLE,  /* an array, as it was saved */
    DATA_VECTOR, /* one column */
    DATA_MATRIX, /* the columns listed */
    DATA_RANGE,  /* a matrix too, of all from the first of two columns to the second */
};

/* In the order in which they are tried. */
enum data_separator {
    DATA_COMMA,
    DATA_SEMICOLON,
    DATA_TAB,
    DATA_SPACES, /* any run of spaces and tabs */
    DATA_SEPARATORS,
};

struct data_column {
    const char *name; /* NULL to go by number */
    size_t number;
};

struct data_span {
    size_t first;
    size_t last;
};

struct data_texts {
    size_t count;
    const char **items;
    double *numbers; /* NaN for an item that is none */
};

struct data_request {
    struct position where;
    size_t column_count;
    struct data_column *columns;
    size_t span_count;       /* 0 for all the rows of data */
    struct data_span *spans; /* rising, and apart */
    struct data_texts missing;
    struct data_texts levels; /* none for all that occur, sorted */
    enum data_form form;
    enum data_separator separator;
    char decimal; /* '.' or ',', or 0 if unsaid */
    bool has_separator;
    bool has_levels;
};

/* The cells that a request has picked, counted from 0, and their values row by row. */
struct data_extract {
    size_t row_count;
    const uint32_t *rows;
    size_t column_count;
    const size_t *columns;
    unsigned rank;
    double *values;
};

#endif
