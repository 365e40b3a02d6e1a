/* Some draws of the first few variables, kept in fixed memory for pictures: the first draws of each
 * independent sequence, or steps from all along the first chains. */
#ifndef METHOD_SKETCH_H
#define METHOD_SKETCH_H

#include "estimate/pictures.h"
#include "method/model.h"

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

/* Appends the variables that it chooses to `outputs`. */
struct sketch_plan *sketch_choose(const struct model *model, struct formula_list *outputs,
                                  struct error *error);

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

struct sketch *sketch_new(const struct sketch_plan *plan, struct estimate_design design,
                          size_t most_draws, struct arena *arena, struct error *error);

static inline double *sketch_row(const struct sketch *sketch, size_t row)
{
    return sketch->rows + row * (SKETCH_VALUES + sketch->plan->count);
}

void sketch_begin(struct sketch *sketch, struct estimate_task task);

/* The tile's sources go on to all of the collector's outputs. */
void sketch_add(struct sketch *sketch, const struct estimate_tile *tile);
void sketch_merge(struct sketch *sketch, const struct sketch *part);
void sketch_archive(struct sketch *sketch, struct archive *archive);

#endif
