/* The draws that a result holds in memory. */
#ifndef ESTIMATE_DRAWS_H
#define ESTIMATE_DRAWS_H

#include "base/archive.h"
#include "base/arena.h"
#include "base/shape.h"

struct result_array {
    const char *name;
    struct shape shape; /* of one draw */
    double *values;     /* draw after draw; from malloc, so that they can grow and change hands */
};

struct result_draws {
    size_t rows;
    size_t count;
    struct result_array *arrays;
};

/* The arena frees whatever values the arrays hold by then. */
struct result_draws *result_draws_new(size_t count, struct arena *arena, struct error *error);

/* Hands the values over to another arena, and leaves `from` with none. */
struct result_draws *result_draws_move(struct result_draws *from, struct arena *arena,
                                       struct error *error);

/* The contents of a section. Loading returns new draws in the arena. */
struct result_draws *result_draws_archive(struct result_draws *draws, struct archive *archive,
                                          struct arena *arena);

#endif
