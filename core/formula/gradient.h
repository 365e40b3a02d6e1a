/* Derivatives of formulas, as more formulas in the same graph. */
#ifndef FORMULA_GRADIENT_H
#define FORMULA_GRADIENT_H

#include "formula/graph.h"

/* Appends to `gradients` the derivative of the sum of all elements of all `terms` with respect to
 * each of `by`, in its shape: zeros if nothing depends on it. `by` may hold inputs or inner nodes,
 * and the derivative is the total one through all users.
 *
 * Conditions, roundings, indices and draws count as constant. A part that `if`, `min`, `max` or an
 * index leaves out adds nothing, even if it is NaN. The result is simplified by algebra: it may
 * read any node below the terms, except through one of `by`, and it may be finite where the terms
 * are not: log(a * (x < 1)) has the gradient of log(a) everywhere. */
bool formula_gradient(struct formula_graph *graph, struct formula_list terms,
                      struct formula_list by, struct formula_list *gradients, struct error *error);

#endif
