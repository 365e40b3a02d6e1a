#include "law/likelihood.h"

#include "formula/lanes.h"
#include "law/censored.h"
#include "simd/array.h"

#include <math.h>

/* -- Censored data ----------------------------------------------------------------------------- */

/* Those at each end take only a tail, and the rest only the density. A datum in none of these parts
 * is impossible, or is at both ends and so is certain. */
enum part { AT_LOWER = VARIATE_LOWER, AT_UPPER = VARIATE_UPPER, BETWEEN, NO_PART };

static double element_of(struct argument end, size_t element)
{
    return end.values[end.width > 1 ? element : 0];
}

static enum part part_of(const struct law_range *range, const double *data, size_t element)
{
    double x = data[element];
    double lower = element_of(range->lower, element);
    double upper = element_of(range->upper, element);
    if (!(lower <= x && x <= upper && lower < upper && isfinite(x)))
        return NO_PART;
    return x == lower ? AT_LOWER : x == upper ? AT_UPPER : BETWEEN;
}

static bool can_split(const struct law *law, const struct formula *data)
{
    const struct law *base = law_before_censoring(law);
    size_t width = shape_width(law->shape);
    if (!base || !base->slots.of_elements || !law_range_is_fixed(law_censoring_range(law)) ||
        shape_width(formula_shape(data)) != width)
        return false;
    for (size_t j = 0; j < width; j++)
        if (part_of(law_censoring_range(law), formula_values(data), j) == NO_PART)
            return false;
    return true;
}

static const struct formula *weigh_part(struct law_node node, const double *data, enum part part,
                                        law_weigher *weigh, struct error *error)
{
    struct formula_graph *graph = node.graph;
    struct law_node base = law_node_part(node, law_before_censoring(node.law), 0);
    size_t width = shape_width(node.law->shape);
    double *picks = arena_reserve(node.arena, 2 * width, sizeof *picks, error);
    if (!picks)
        return NULL;
    double *values = picks + width;
    bool steps_back = part == AT_UPPER && law_is_discrete(base.law); /* to take the end in */
    size_t count = 0;
    for (size_t j = 0; j < width; j++) {
        if (part_of(law_censoring_range(node.law), data, j) != part)
            continue;
        picks[count] = (double)j + 1;
        values[count++] = steps_back ? ceil(data[j]) - 1 : data[j];
    }
    if (count == 0)
        return formula_number(graph, 0, error);

    bool alike = base.law->element && array_find_outside(count, values, *values, *values) == count;
    struct shape shape = shape_vector(alike ? 1 : count);
    const struct formula *list = formula_constant(graph, shape, picks, error);
    const struct law *law = list ? base.law->slots.of_elements(base, list, error) : NULL;
    if (!law)
        return NULL;
    struct law_node own = {graph, law, law->arguments, node.arena};
    const struct formula *x = formula_constant(graph, shape, values, error);
    const struct formula *terms = part == BETWEEN
                                      ? weigh(own, x, error)
                                      : law_node_log_tail(own, (enum variate_tail)part, x, error);
    return formula_binary(graph, formula_unary(graph, "sum", terms, error), "*",
                          formula_number(graph, alike ? (double)count : 1, error), error);
}

static const struct formula *weigh_censored(struct law_node node, const double *data,
                                            law_weigher *weigh, struct error *error)
{
    const struct formula *sum = weigh_part(node, data, BETWEEN, weigh, error);
    for (enum part part = AT_LOWER; sum && part <= AT_UPPER; part++)
        sum =
            formula_binary(node.graph, sum, "+", weigh_part(node, data, part, weigh, error), error);
    return sum;
}

/* -- Many rows of a joint law ------------------------------------------------------------------ */

/* With fewer rows than a tile has chains, a call for each row is the fuller one. */
enum { LEAST_ROWS_AS_LANES = 32 };

/* All lanes of a call then have the same arguments, so a plugin can factorise a matrix once. */
static const struct formula *weigh_as_lanes(struct law_node node, const struct formula *data,
                                            law_weigher *weigh, struct error *error)
{
    struct formula_graph *graph = node.graph;
    struct formula_body body = {0};
    for (size_t k = 0; k <= node.arguments.count; k++) {
        bool is_row = k == node.arguments.count;
        struct shape shape = is_row ? node.law->shape : formula_shape(node.arguments.items[k]);
        const struct formula *input = formula_input(graph, node.law->name, k, shape, error);
        if (!input || !formula_list_add(&body.inputs, input, node.arena, error))
            return NULL;
    }
    struct law_node inner = node;
    inner.arguments.items = body.inputs.items;
    body.value = weigh(inner, body.inputs.items[node.arguments.count], error);
    return formula_sum_over_rows(graph, body, node.arguments, data, error);
}

bool law_node_likelihood(struct law_node node, const struct formula *data, law_weigher *weigh,
                         const struct formula **sum, struct error *error)
{
    size_t rows = shape_width(formula_shape(data)) / shape_width(node.law->shape);
    *sum = NULL;
    if (can_split(node.law, data))
        *sum = weigh_censored(node, formula_values(data), weigh, error);
    else if (!node.law->elementwise && rows >= LEAST_ROWS_AS_LANES)
        *sum = weigh_as_lanes(node, data, weigh, error);
    else
        return true;
    return *sum != NULL;
}
