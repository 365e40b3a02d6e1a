/* The functions that lay out a vector or a matrix, or put its elements in another order. */
#include "formula/builtin.h"

#include "base/limits.h"
#include "base/number.h"
#include "simd/array.h"

#include <string.h>

/* The same elements, by rows, in another shape. */
static const struct formula *reshape(struct use use, const struct formula *formula,
                                     struct shape shape)
{
    if (formula && shape_equal(formula->shape, shape))
        return formula;
    return formula_slice(use.graph, NULL, formula, 0, shape, use.error);
}

/* A node joins two that differ in length, so each element is copied log2(count) times. */
static const struct formula *join(struct use use, size_t count, const struct formula *const *items)
{
    if (count == 1)
        return items[0];
    const struct formula *halves[] = {join(use, count / 2, items),
                                      join(use, count - count / 2, items + count / 2)};
    if (!halves[0] || !halves[1])
        return NULL;
    struct formula node = {.kind = NODE_JOIN,
                           .shape = shape_vector(node_width(halves[0]) + node_width(halves[1])),
                           .count = 2,
                           .operands = halves};
    return graph_add(use.graph, node, use.error);
}

const struct formula *make_join(struct use use)
{
    const struct formula *all = join(use, use.count, use.arguments);
    return all ? reshape(use, all, shape_vector(node_width(all))) : NULL;
}

const struct formula *arrange_progression(struct use use, size_t count, double first, double step)
{
    double *values = ARENA_NEW(use.graph->arena, double, count, use.error);
    for (size_t i = 0; values && i < count; i++)
        values[i] = first + (double)i * step;
    return values ? graph_add_written(use.graph, shape_vector(count), values, use.error) : NULL;
}

/* Point i of m steps is (a (m - i) + b i) / m, so that whole ends give the double nearest to each
 * decimal. A power of two scales the counts below 1, where nothing overflows. */
const struct formula *make_linspace(struct use use)
{
    struct formula_graph *graph = use.graph;
    const struct formula *a = use.arguments[0];
    const struct formula *b = use.arguments[1];
    double n = node_scalar(use.arguments[2]);
    if (a->shape.rank > 0 || b->shape.rank > 0 ||
        !(n >= 2 && n <= LIMIT_DRAW_VALUES && n == floor(n))) {
        error_input(use.error, graph->origin.where,
                    "linspace takes two numbers, and then how many points: a whole constant from 2 "
                    "to %d, as in linspace(0, 1, 11)",
                    LIMIT_DRAW_VALUES);
        return NULL;
    }
    if (n == 2)
        return join(use, 2, use.arguments);
    double unit = ldexp(1, -ilogb(n) - 1);
    const struct formula *down = arrange_progression(use, (size_t)n - 2, (n - 2) * unit, -unit);
    const struct formula *up = arrange_progression(use, (size_t)n - 2, unit, unit);
    const struct formula *sums =
        APPLY(graph, OP_ADD, use.error, APPLY(graph, OP_MULTIPLY, use.error, a, down),
              APPLY(graph, OP_MULTIPLY, use.error, b, up));
    const struct formula *inner =
        APPLY(graph, OP_DIVIDE, use.error, sums, formula_number(graph, (n - 1) * unit, use.error));
    return join(use, 3, (const struct formula *[]){a, inner, b});
}

const struct formula *make_transpose(struct use use)
{
    const struct formula *matrix = use.arguments[0];
    struct shape shape = matrix->shape;
    if (shape.rank < 2)
        return matrix;
    struct shape flat = shape_vector(node_width(matrix));
    double *places = ARENA_NEW(use.graph->arena, double, flat.rows, use.error);
    for (size_t i = 0; places && i < flat.rows; i++) {
        size_t place = i % shape.rows * shape.columns + i / shape.rows;
        places[i] = (double)place + 1;
    }
    const struct formula *index =
        places ? graph_add_written(use.graph, flat, places, use.error) : NULL;
    const struct formula *elements = reshape(use, matrix, flat);
    return index && elements ? reshape(use, formula_index(use.graph, elements, index, use.error),
                                       shape_matrix(shape.columns, shape.rows))
                             : NULL;
}

struct sort {
    struct formula_function function;
    size_t width;
};

/* Leaves the lesser of each pair in `a`. A NaN takes both places, and so in the end all. */
static void order(size_t n, double *restrict a, double *restrict b)
{
    for (size_t i = 0; i < n; i++) {
        double x = a[i];
        double y = b[i];
        double fault = isunordered(x, y) ? NAN : 0;
        a[i] = (y < x ? y : x) - fault;
        b[i] = (y < x ? x : y) - fault;
    }
}

/* Batcher's merge exchange (Knuth 5.2.2, Algorithm M). Its comparisons do not depend on the values,
 * so all the draws of a tile make them together. */
static void sort_tile(size_t n, size_t width, const double *x, double *out)
{
    memmove(out, x, n * width * sizeof *out);
    size_t top = 1;
    while (2 * top < width)
        top *= 2;
    for (size_t p = top; p > 0; p /= 2)
        for (size_t q = top, r = 0, d = p; d > 0; d = q - p, q /= 2, r = p)
            for (size_t i = r; i + d < width; i += 2 * p) {
                size_t run = i + d + p <= width ? p : width - i - d;
                order(run * n, out + i * n, out + (i + d) * n);
            }
}

static bool run_sort(void *work, struct tile tile, double *out, struct error *error)
{
    (void)error;
    sort_tile(tile.n, ((const struct sort *)work)->width, tile.arguments[0], out);
    return true;
}

/* Each order statistic rises with every element. */
static void bound_sort(void *work, size_t n, const struct formula_range *operands, double *low,
                       double *high)
{
    size_t width = ((const struct sort *)work)->width;
    sort_tile(n, width, operands[0].low, low);
    sort_tile(n, width, operands[0].high, high);
}

struct unsort_work {
    size_t width;
    size_t taken[]; /* for the first place of each value: how many equal elements have had theirs */
};

static void *start_unsort(const struct formula_function *function, size_t capacity,
                          struct arena *arena, struct error *error)
{
    (void)capacity;
    size_t width = ((const struct sort *)function)->width;
    struct unsort_work *work =
        arena_alloc(arena, 1, sizeof *work + width * sizeof *work->taken, error);
    if (work)
        work->width = width;
    return work;
}

/* Gives each element the adjoint of its place, from the elements, the sorted ones and their
 * adjoints. */
static bool run_unsort(void *context, struct tile tile, double *out, struct error *error)
{
    (void)error;
    struct unsort_work *work = context;
    size_t n = tile.n;
    for (size_t i = 0; i < n; i++) {
        const double *sorted = tile.arguments[1] + i;
        memset(work->taken, 0, work->width * sizeof *work->taken);
        for (size_t at = i; at < work->width * n; at += n) {
            size_t place = 0;
            for (size_t count = work->width; count > 1; count -= count / 2)
                place +=
                    sorted[(place + count / 2 - 1) * n] < tile.arguments[0][at] ? count / 2 : 0;
            out[at] = tile.arguments[2][(place + work->taken[place]++) * n + i];
        }
    }
    return true;
}

static bool pull_back_sort(struct formula_pullback call, const struct formula **adjoints,
                           struct error *error)
{
    size_t width = node_width(call.value);
    struct sort self = {{.work = FUNCTION_WORK * (ilogb((double)width) + 1.0),
                         .start = start_unsort,
                         .run = run_unsort},
                        width};
    const struct sort *kept = arena_copy(call.graph->arena, &self, 1, sizeof self, error);
    const struct formula *operands[] = {call.operands.items[0], call.value, call.adjoint};
    return kept && (adjoints[0] = formula_call(call.graph, &kept->function, call.value->shape,
                                               (struct formula_list){3, operands}, error));
}

const struct formula *make_sort(struct use use)
{
    const struct formula *v = use.arguments[0];
    if (v->shape.rank == 2) {
        error_input(use.error, use.graph->origin.where,
                    "sort takes a vector, not %s; pick a row with M[i], or all with join(M)",
                    shape_describe(v->shape).text);
        return NULL;
    }
    double depth = ilogb((double)node_width(v)) + 1;
    struct sort sort = {{.work = depth * depth / 2,
                         .start = formula_start_stateless,
                         .run = run_sort,
                         .bound = bound_sort,
                         .pull_back = pull_back_sort},
                        node_width(v)};
    const struct sort *kept = arena_copy(use.graph->arena, &sort, 1, sizeof sort, use.error);
    return kept ? formula_call(use.graph, &kept->function, v->shape, (struct formula_list){1, &v},
                               use.error)
                : NULL;
}
