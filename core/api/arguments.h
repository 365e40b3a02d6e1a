/* Runs a program on the caller's arrays, a tile at a time. The caller has a row for each draw,
 * and a tile a column for each element. */
#ifndef API_ARGUMENTS_H
#define API_ARGUMENTS_H

#include "api/api.h"
#include "formula/program.h"

/* One thread's memory. */
struct argument_tiles {
    struct formula_list given;
    struct formula_machine *machine;
    const double **tiles;
    double **room;
};

bool arguments_start(struct argument_tiles *self, struct formula_list given,
                     const struct formula_program *program, size_t capacity, struct arena *arena,
                     struct error *error);

/* Makes the tile of one given value, from n rows that begin with row `first`. */
void arguments_lay(struct argument_tiles *self, size_t index, variate_argument argument,
                   size_t first, size_t n);

/* `starts` is room for `width` pointers. */
void arguments_to_rows(size_t n, size_t width, const double *tile, const double **starts,
                       double *rows);

/* A call on n rows from `first` on. */
typedef bool arguments_call(void *context, size_t first, size_t n, struct error *error);

/* After such a call has failed: finds the first row that fails alone, and gives its error and its
 * index. Returns false. */
bool arguments_blame(arguments_call *call, void *context, size_t first, size_t n,
                     struct error *error);

/* Refuses arguments that are NULL, if the sampler has parameters. */
bool arguments_check(struct formula_list parameters, const variate_argument *arguments,
                     struct error *error);

#endif
