/* A law's log density and support as formulas that formula/gradient.h can differentiate cheaply.
 *
 * A smooth log density equals the law's own but for rounding, inside the support and at arguments
 * that the law accepts; elsewhere it may be anything. It checks no range, and may lose digits that
 * the law's own keeps. A law that has no such form gives the node of its own density, which is
 * differentiated by its plugin's `gradient`, or else by differences. */
#ifndef LAW_SMOOTH_H
#define LAW_SMOOTH_H

#include "law/node.h"

/* -- From the law's `arguments`, in the model's graph and an arena that lives as long ---------- */

/* Terms whose sum is the log density at x. That has the law's shape, or is constant data with one
 * value of the law in each row. */
const struct formula *law_smooth_log_density(const struct law *law, const struct formula *x,
                                             struct formula_graph *graph, struct arena *arena,
                                             struct error *error);

/* That end of each element's support; one number may stand for all. */
const struct formula *law_smooth_end(const struct law *law, enum variate_tail end,
                                     struct formula_graph *graph, struct arena *arena,
                                     struct error *error);

/* Of a law on the whole line in which x = location + scale * z, and the law of z is free of both.
 * Either may be one number for all elements. A scale that is a matrix is a lower triangle, and
 * multiplies z by `dot`. Both are NULL for any other law. */
struct law_placing {
    const struct formula *location, *scale;
    bool of_logarithm; /* it is log x that is placed so */
};

bool law_find_placing(const struct law *law, struct law_placing *placing,
                      struct formula_graph *graph, struct arena *arena, struct error *error);

/* For a law that has a placing: terms whose sum is the log density of that z. */
const struct formula *law_smooth_standard(const struct law *law, const struct formula *z,
                                          struct formula_graph *graph, struct arena *arena,
                                          struct error *error);

/* -- For the slots, from a node's arguments ---------------------------------------------------- */

/* One value for each of law_factors, at an x of the law's shape. */
const struct formula *law_node_smooth_log_density(struct law_node node, const struct formula *x,
                                                  struct error *error);
const struct formula *law_node_smooth_end(struct law_node node, enum variate_tail end,
                                          struct error *error);

/* The same as the first, but -inf outside the support of an elementwise law. */
const struct formula *law_node_smooth_anywhere(struct law_node node, const struct formula *x,
                                               struct error *error);

/* `value` where x is within the support, with or without its ends, and that number elsewhere. */
const struct formula *law_node_if_inside(struct law_node node, const struct formula *x,
                                         bool with_ends, const struct formula *value,
                                         double otherwise, struct error *error);

/* Whether it is a constant whose elements are all true. */
bool law_surely_holds(const struct formula *condition);

/* Of two formulas for that end of a range, the one that is further in. */
const struct formula *law_narrower_end(struct formula_graph *graph, enum variate_tail end,
                                       const struct formula *a, const struct formula *b,
                                       struct error *error);

struct law_range;

/* An end of a range that is attached to the node's law, moved inwards if that is discrete. */
const struct formula *law_range_end(const struct law_range *range, struct law_node node,
                                    enum variate_tail end, struct error *error);

#endif
