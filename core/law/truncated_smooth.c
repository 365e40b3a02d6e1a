/* A truncated law as formulas: its base law's, less the log of the mass that the range keeps. */
#include "law/truncated.h"

#include "law/smooth.h"

static struct law_node base_node(struct law_node node)
{
    return law_node_part(node, ((const struct truncated *)node.law)->base, 0);
}

static const struct formula *own_end(struct law_node node, enum variate_tail end,
                                     struct error *error)
{
    return law_range_end(&((const struct truncated *)node.law)->range, node, end, error);
}

const struct formula *truncated_smooth_end(struct law_node node, enum variate_tail end,
                                           struct error *error)
{
    return law_narrower_end(node.graph, end, law_node_smooth_end(base_node(node), end, error),
                            own_end(node, end, error), error);
}

static const struct formula *log_tail(struct law_node base, enum variate_tail tail,
                                      const struct formula *at, struct error *error)
{
    if (!shape_equal(formula_shape(at), base.law->shape))
        at = formula_binary(base.graph, at, "+",
                            formula_filled(base.graph, base.law->shape, 0, error), error);
    return law_node_log_tail(base, tail, at, error);
}

/* As truncated_measure does it: in the nearer tail, so that nothing cancels far out. */
static const struct formula *log_mass_between(struct law_node base, const struct formula *after,
                                              const struct formula *last, struct error *error)
{
    struct formula_graph *graph = base.graph;
    const struct formula *above = log_tail(base, VARIATE_UPPER, after, error);
    const struct formula *below = log_tail(base, VARIATE_LOWER, last, error);
    const struct formula *is_high = formula_binary(graph, above, "<", below, error);
    const struct formula *whole = formula_if(graph, is_high, above, below, error);
    const struct formula *rest =
        formula_if(graph, is_high, log_tail(base, VARIATE_UPPER, last, error),
                   log_tail(base, VARIATE_LOWER, after, error), error);
    const struct formula *share = formula_unary(
        graph, "-",
        formula_unary(graph, "expm1", formula_binary(graph, rest, "-", whole, error), error),
        error);
    const struct formula *log_mass =
        formula_binary(graph, whole, "+", formula_unary(graph, "log", share, error), error);
    /* An empty tail has no derivative. */
    const struct formula *has_rest =
        formula_binary(graph, rest, ">", formula_number(graph, -INFINITY, error), error);
    return formula_if(graph, has_rest, log_mass, whole, error);
}

static const struct formula *smooth_log_mass(struct law_node node, struct error *error)
{
    struct formula_graph *graph = node.graph;
    struct law_node base = base_node(node);
    const struct formula *ends[2];
    bool cuts[2];
    for (enum variate_tail end = VARIATE_LOWER; end <= VARIATE_UPPER; end++) {
        ends[end] = own_end(node, end, error);
        const struct formula *is_idle = formula_binary(
            graph, ends[end],
            end == VARIATE_LOWER ? "<=" : ">=", law_node_smooth_end(base, end, error), error);
        if (!is_idle)
            return NULL;
        cuts[end] = !law_surely_holds(is_idle);
    }
    if (!cuts[VARIATE_LOWER] && !cuts[VARIATE_UPPER])
        return formula_number(graph, 0, error);
    const struct formula *after = ends[VARIATE_LOWER];
    const struct formula *last = ends[VARIATE_UPPER];
    if (law_is_discrete(node.law) &&
        !(after = formula_binary(graph, after, "-", formula_number(graph, 1, error), error)))
        return NULL;
    if (base.law->element && formula_shape(after).rank == 0 && formula_shape(last).rank == 0)
        base.law = base.law->element; /* one mass serves them all */
    if (cuts[VARIATE_LOWER] && cuts[VARIATE_UPPER])
        return log_mass_between(base, after, last, error);
    return cuts[VARIATE_LOWER] ? log_tail(base, VARIATE_UPPER, after, error)
                               : log_tail(base, VARIATE_LOWER, last, error);
}

const struct formula *truncated_smooth_log_density(struct law_node node, const struct formula *x,
                                                   struct error *error)
{
    const double *fixed_log_mass = ((const struct truncated *)node.law)->fixed_cut.values;
    const struct formula *terms = law_node_smooth_log_density(base_node(node), x, error);
    if (!terms || !node.law->slots.log_tail) /* the mass is then not known, and is left in */
        return terms;
    const struct formula *log_mass =
        fixed_log_mass ? formula_constant(node.graph, node.law->shape, fixed_log_mass, error)
                       : smooth_log_mass(node, error);
    return formula_binary(node.graph, terms, "-", log_mass, error);
}
