/* A small world for formulas: the numbers x and y, the vector v of 3 and the 2 by 3 matrix M vary,
 * and c is the constant [10, 20, 30]. */
#ifndef TESTS_SUPPORT_FORMULA_H
#define TESTS_SUPPORT_FORMULA_H

#include "formula/lower.h"
#include "formula/program.h"

enum { WORLD_INPUTS = 4, WORLD_COLUMNS = 11 };

struct world {
    struct arena arena;
    struct error error;
    struct formula_scope scope;
    const struct formula *inputs[WORLD_INPUTS];
};

/* Given one draw, the inputs are constants with its values, which are borrowed; otherwise NULL.
 * Free the arena afterwards. */
void world_start(struct world *world, const double *draw);

/* The text starts at line 1, column 1. NULL on an error, which stays in the world. */
const struct formula *world_try(struct world *world, const char *text);

/* The rest fail the test on an error. */
const struct formula *world_formula(struct world *world, const char *text);
const struct formula_program *world_compile(struct world *world, const struct formula *output);
struct formula_machine *world_machine(struct world *world, const struct formula *output, size_t n);

/* Finds the inputs in a tile of WORLD_COLUMNS columns. */
void world_split(size_t n, const double *tile, const double *given[WORLD_INPUTS]);
const double *world_run(struct world *world, const struct formula *output, size_t n,
                        const double *tile);

/* `first`, then `count` times `middle`, then `last`. */
const char *world_repeat(struct world *world, const char *first, const char *middle, size_t count,
                         const char *last);

#endif
