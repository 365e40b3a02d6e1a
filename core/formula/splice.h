/* Copies of a formula in which one element of an input comes from another vector. They share all
 * that the element leaves alone, so the copies for every element together cost little more than the
 * formula, if it works element by element and then sums or multiplies. */
#ifndef FORMULA_SPLICE_H
#define FORMULA_SPLICE_H

#include "formula/graph.h"

/* Appends a copy for each element of the input, whose shape `other` has. A copy that does not read
 * its element is the formula itself. The list grows in the graph's arena. */
bool formula_splice_each(struct formula_graph *graph, const struct formula *formula,
                         const struct formula *input, const struct formula *other,
                         struct formula_list *copies, struct error *error);

#endif
