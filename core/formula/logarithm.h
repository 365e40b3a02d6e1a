/* Logarithms of formulas, rewritten so that they stay accurate where the formula itself would round
 * to 0 or 1, or leave the range of doubles. The formula that is given is not changed. */
#ifndef FORMULA_LOGARITHM_H
#define FORMULA_LOGARITHM_H

#include "formula/graph.h"

/* The same formula, with every log(...) in it taken by the structure of what it holds. */
const struct formula *formula_stabilize(struct formula_graph *graph, const struct formula *formula,
                                        struct error *error);

/* log(a * exp(b)) is log(a) + b. NaN where the formula is negative. */
const struct formula *formula_logarithm(struct formula_graph *graph, const struct formula *formula,
                                        struct error *error);

/* log f, or log(1 - f), where products are taken apart only if that adds range. Sets *gains if the
 * result keeps something that the logarithm of f's rounded value would lose, and else leaves it. */
const struct formula *formula_log_parameter(struct formula_graph *graph,
                                            const struct formula *formula, bool complement,
                                            bool *gains, struct error *error);

/* log(e^a + e^b), without overflow. */
const struct formula *formula_log_sum(struct formula_graph *graph, const struct formula *a,
                                      const struct formula *b, struct error *error);

#endif
