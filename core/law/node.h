/* A law's slots as nodes of the formula graph. `arguments` stand for the law's own, in order: they
 * may be those, or their copies in another program. A NULL formula gives NULL and keeps the error.
 */
#ifndef LAW_NODE_H
#define LAW_NODE_H

#include "law/mapper.h"

struct law_node {
    struct formula_graph *graph;
    const struct law *law;
    struct formula_list arguments;
    struct arena *arena; /* which must live as long as the graph */
};

/* The node of a law that this one is made from, whose arguments begin at `first`. */
static inline struct law_node law_node_part(struct law_node node, const struct law *part,
                                            size_t first)
{
    node.law = part;
    node.arguments.count = part->arguments.count;
    if (first > 0)
        node.arguments.items += first;
    return node;
}

/* One value for each of law_factors: their sum is the joint log density. */
const struct formula *law_node_log_density(struct law_node node, const struct formula *x,
                                           struct error *error);

/* Of an elementwise law that has the slot. NaN, and a p outside [0, 1], give NaN; 0 and 1 give the
 * ends of the support. */
const struct formula *law_node_log_tail(struct law_node node, enum variate_tail tail,
                                        const struct formula *x, struct error *error);
const struct formula *law_node_quantile(struct law_node node, const struct formula *p,
                                        struct error *error);

/* That end of each element's support. */
const struct formula *law_node_end(struct law_node node, enum variate_tail end,
                                   struct error *error);

/* Whether the law, or else a table of it, has a map. */
bool law_has_scores(const struct law *law);

/* law_at_scores, for a vector z of law_axes scores. */
const struct formula *law_node_at_score(struct law_node node, const struct formula *z,
                                        struct error *error);

/* The same for a scalar law, where values are many: a slow quantile is interpolated as it is from
 * signed tails. It has a gradient. */
const struct formula *law_node_at_many_scores(struct law_node node, const struct formula *z,
                                              struct error *error);

/* That of the standard normal law. */
const struct formula *law_node_normal_log_density(struct formula_graph *graph,
                                                  const struct formula *z, struct error *error);

/* law_node_at_score from signed tails (simd/special.h). It has no bounds. */
const struct formula *law_node_at_tail(struct law_node node, const struct formula *t,
                                       struct error *error);

/* law_node_at_score, but many times quicker where that costs only a few digits: the value of a
 * fixed law with one smooth hump is interpolated, and that of one with a few values looked up. */
const struct formula *law_node_near_score(struct law_node node, const struct formula *z,
                                          struct error *error);

#endif
