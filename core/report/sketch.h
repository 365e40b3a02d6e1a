/* Some draws of the first few variables, kept in fixed memory for pictures: the first draws of each
 * independent sequence, or steps from all along the first chains. */
#ifndef REPORT_SKETCH_H
#define REPORT_SKETCH_H

#include "method/collect.h"
#include "report/pictures.h"

struct sketch_column {
    const struct model_variable *variable;
    size_t element;
    size_t output; /* among the collector's */
};

struct sketch_plan {
    uint64_t elements; /* of all the variables, sketched or not */
    size_t count;
    struct sketch_column columns[PICTURES_MOST];
};

/* A row holds one draw: these, and then a value for each column. */
enum { SKETCH_SEQUENCE, SKETCH_POSITION, SKETCH_LOG_WEIGHT, SKETCH_VALUES };

struct sketch {
    const struct sketch_plan *plan;
    struct estimate_design design;
    size_t sequences; /* those that are kept */
    size_t each;      /* the most rows of one */
    size_t level;     /* of chains, one step in 2^level is kept */
    struct estimate_task next;
    size_t room;
    size_t count;
    double *rows;
};

static inline double *sketch_row(const struct sketch *sketch, size_t row)
{
    return sketch->rows + row * (SKETCH_VALUES + sketch->plan->count);
}

/* Its notes are a sketch. */
extern const struct observer sketch_observer;

#endif
