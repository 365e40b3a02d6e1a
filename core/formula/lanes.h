/* A sum over the rows of constant data, in which the rows are the lanes of a tile. So its graph is
 * as small for a million rows as for one. */
#ifndef FORMULA_LANES_H
#define FORMULA_LANES_H

#include "formula/graph.h"

/* A function of its inputs alone. The last of them is a row. */
struct formula_body {
    struct formula_list inputs;
    const struct formula *value;
};

/* `operands` are for the other inputs. A NULL value gives NULL and keeps the error. */
const struct formula *formula_sum_over_rows(struct formula_graph *graph, struct formula_body body,
                                            struct formula_list operands,
                                            const struct formula *data, struct error *error);

#endif
