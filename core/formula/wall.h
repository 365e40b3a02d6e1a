/* Bounds on a variable that its density states as comparisons, as `x < 1 - a` and `a + x < 1` do.
 */
#ifndef FORMULA_WALL_H
#define FORMULA_WALL_H

#include "formula/graph.h"

/* Formulas free of the input `x`, below or above which the density is surely zero. Each is a number
 * or has the shape of x. There may be other walls than those that are found. */
struct formula_walls {
    struct formula_list lower, upper;
};

bool formula_find_walls(struct formula_graph *graph, const struct formula *log_density,
                        const struct formula *x, struct formula_walls *walls, struct arena *arena,
                        struct error *error);

#endif
