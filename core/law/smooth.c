#include "law/smooth.h"

#include "base/limits.h"
#include "base/whole.h"
#include "law/builtin.h"

const struct formula *law_node_smooth_log_density(struct law_node node, const struct formula *x,
                                                  struct error *error)
{
    const struct law *law = node.law;
    if (!x || !law->slots.smooth_log_density)
        return law_node_log_density(node, x, error);
    const struct formula *terms = law->slots.smooth_log_density(node, x, error);
    if (!terms || !law->elementwise || shape_equal(formula_shape(terms), law->shape))
        return terms;
    return formula_binary(node.graph, terms, "+", formula_filled(node.graph, law->shape, 0, error),
                          error);
}

const struct formula *law_node_smooth_end(struct law_node node, enum variate_tail end,
                                          struct error *error)
{
    return (node.law->slots.smooth_end ? node.law->slots.smooth_end : law_node_end)(node, end,
                                                                                    error);
}

const struct formula *law_range_end(const struct law_range *range, struct law_node node,
                                    enum variate_tail end, struct error *error)
{
    struct argument argument = end == VARIATE_LOWER ? range->lower : range->upper;
    const struct formula *formula =
        argument.values ? range->formulas[end] : node.arguments.items[argument.index];
    return law_is_discrete(node.law)
               ? formula_unary(node.graph, end == VARIATE_LOWER ? "ceil" : "floor", formula, error)
               : formula;
}

/* The law of so many values in a row, as one vector. */
static const struct law *repeat(struct law_node node, size_t rows, struct error *error)
{
    size_t width = shape_width(node.law->shape);
    double *places = ARENA_NEW(node.arena, double, (rows * width), error);
    for (size_t i = 0; places && i < rows * width; i++)
        places[i] = (double)(i % width + 1);
    const struct formula *picks =
        places ? formula_constant(node.graph, shape_vector(rows * width), places, error) : NULL;
    return picks ? node.law->slots.of_elements(node, picks, error) : NULL;
}

static const struct formula *weigh_rows(struct law_node node, const struct formula *data,
                                        size_t first, size_t rows, struct error *error)
{
    const struct law *law = rows > 1 ? repeat(node, rows, error) : node.law;
    if (!law)
        return NULL;
    const struct formula *x = formula_slice(
        node.graph, NULL, data, first * shape_width(node.law->shape), law->shape, error);
    return formula_unary(node.graph, "sum",
                         law_smooth_log_density(law, x, node.graph, node.arena, error), error);
}

const struct formula *law_smooth_log_density(const struct law *law, const struct formula *x,
                                             struct formula_graph *graph, struct arena *arena,
                                             struct error *error)
{
    struct law_node node = {graph, law, law->arguments, arena};
    if (!x || shape_equal(formula_shape(x), law->shape))
        return law_node_smooth_log_density(node, x, error);

    size_t rows = shape_width(formula_shape(x)) / shape_width(law->shape);
    size_t at_once = law->slots.of_elements ? LIMIT_DRAW_VALUES / shape_width(law->shape) : 1;
    struct formula_list sums = {0};
    for (size_t first = 0; first < rows; first += at_once) {
        const struct formula *sum =
            weigh_rows(node, x, first, whole_min(rows - first, at_once), error);
        if (!sum || !formula_list_add(&sums, sum, arena, error))
            return NULL;
    }
    return formula_stack(graph, sums, error);
}

const struct formula *law_smooth_end(const struct law *law, enum variate_tail end,
                                     struct formula_graph *graph, struct arena *arena,
                                     struct error *error)
{
    return law_node_smooth_end((struct law_node){graph, law, law->arguments, arena}, end, error);
}
