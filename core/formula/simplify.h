/* Cheaper forms of formulas, which are equal by algebra but need not round as they do. */
#ifndef FORMULA_SIMPLIFY_H
#define FORMULA_SIMPLIFY_H

#include "formula/rewrite.h"

/* Appends terms whose elements have the same sum as those of the given ones. A call that has an
 * `expand` gives way to that. The nodes of `sealed` stay as they are, and so do their uses. */
bool simplify_terms(struct formula_graph *graph, struct formula_list terms,
                    const struct walk *sealed, struct formula_list *simpler, struct arena *scratch,
                    struct error *error);

/* The value of a constant whose elements are all equal; else NaN. */
double simplify_common_value(const struct formula *node);

/* squares.c: a formula whose elements have the same sum. If they hold the squares of the residuals
 * of a linear model, it is one number, whose work grows with the coefficients and not with the
 * rows. */
const struct formula *squares_condense(const struct rewriter *rewriter, const struct walk *sealed,
                                       const struct formula *terms);

#endif
