#include "law/smooth.h"

#include "base/limits.h"
#include "base/whole.h"
#include "law/builtin.h"
#include "law/likelihood.h"
#include "simd/array.h"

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

bool law_surely_holds(const struct formula *condition)
{
    const double *values = condition ? formula_values(condition) : NULL;
    size_t width = values ? shape_width(formula_shape(condition)) : 0;
    return values && array_find_outside(width, values, 1, 1) == width;
}

static bool is_open(const struct formula *end)
{
    return end && formula_values(end) && formula_shape(end).rank == 0 &&
           isinf(*formula_values(end));
}

const struct formula *law_node_if_inside(struct law_node node, const struct formula *x,
                                         bool with_ends, const struct formula *value,
                                         double otherwise, struct error *error)
{
    static const char *const comparisons[2][2] = {{">", "<"}, {">=", "<="}};
    for (enum variate_tail end = VARIATE_LOWER; end <= VARIATE_UPPER; end++) {
        const struct formula *limit = law_node_smooth_end(node, end, error);
        if (with_ends && is_open(limit))
            continue;
        const struct formula *inside =
            formula_binary(node.graph, x, comparisons[with_ends][end], limit, error);
        if (!law_surely_holds(inside))
            value = formula_if(node.graph, inside, value,
                               formula_number(node.graph, otherwise, error), error);
    }
    return value;
}

const struct formula *law_node_smooth_anywhere(struct law_node node, const struct formula *x,
                                               struct error *error)
{
    const struct formula *terms = law_node_smooth_log_density(node, x, error);
    if (!node.law->slots.smooth_log_density || !node.law->elementwise)
        return terms;
    return law_node_if_inside(node, x, true, terms, -INFINITY, error);
}

const struct formula *law_narrower_end(struct formula_graph *graph, enum variate_tail end,
                                       const struct formula *a, const struct formula *b,
                                       struct error *error)
{
    if (is_open(a) || is_open(b))
        return is_open(a) ? b : a;
    return formula_binary(graph, a, end == VARIATE_LOWER ? "max" : "min", b, error);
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

/* Rows that are written out one by one cost memory, but the data's part in their gradient folds to
 * a constant: that of a multinomial is then as quick for all of them as for one. */
enum { MOST_FOLDED_ROWS = 4096 };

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
    if (!x || !formula_values(x))
        return law_node_smooth_log_density(node, x, error);
    size_t rows = shape_width(formula_shape(x)) / shape_width(law->shape);
    const struct formula *quicker = NULL;
    bool folds = law->slots.smooth_log_density && rows <= MOST_FOLDED_ROWS;
    if (!folds && !law_node_likelihood(node, x, law_node_smooth_log_density, &quicker, error))
        return NULL;
    if (quicker || shape_equal(formula_shape(x), law->shape))
        return quicker ? quicker : law_node_smooth_log_density(node, x, error);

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
