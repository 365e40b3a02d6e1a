/* Computes one node on a tile. */
#include "formula/node.h"

#include "base/number.h"
#include "formula/element_kernels.h"
#include "formula/formula_kernels.h"
#include "formula/token.h"
#include "simd/array.h"
#include "simd/math.h"

#include <float.h>
#include <math.h>

/* Below this, squares that matter may have lost digits to underflow. */
#define LEAST_PLAIN_NORM 1e-140

/* Writes `width` elements of the operand, from `first` on, as a tile. */
static void spread(size_t n, const struct column *operand, size_t first, size_t width, double *out)
{
    struct column part = {column_at(operand, n, first), operand->step, operand->varies};
    SIMD_PICK(formula_kernels)->map[OP_COPY](n, width, out, &part, &part, &part);
}

static void join(const struct formula *node, size_t n, const struct column *const *items,
                 double *out)
{
    size_t width = node_width(node->operands[0]);
    for (size_t i = 0; i < node->count; i++)
        spread(n, items[i], 0, node_width(node->operands[i]), out + i * width * n);
}

static bool pick(const struct formula *node, size_t n, const struct column *source,
                 const struct column *indices, double *out)
{
    const struct element_kernels *kernels = SIMD_PICK(element_kernels);
    struct shape shape = node->operands[0]->shape;
    size_t count = node_width(node->operands[1]);
    if (!indices->varies) {
        kernels->pick_fixed(n, count, shape.columns, out, source, indices->values);
        return true;
    }
    bool in_range = true;
    for (size_t k = 0; k < count; k++)
        in_range &= kernels->pick_drawn(n, shape, out + k * shape.columns * n, source,
                                        indices->values + k * n);
    return in_range;
}

/* A start that is out of range adds nothing: the pick that it undoes has the NaN. */
static void scatter_drawn(size_t n, size_t count, size_t length, size_t width, double *out,
                          const struct column *source, const double *starts)
{
    for (size_t at = 0; at < count * n; at++) {
        size_t draw = at % n;
        for (size_t j = 0; j < length && evaluate_is_index(starts[at], width - length + 1); j++)
            out[((size_t)starts[at] - 1 + j) * n + draw] +=
                column_at(source, n, at / n * length + j)[source->varies ? draw : 0];
    }
}

static void scatter(const struct formula *node, size_t n, const struct column *const *pairs,
                    double *out)
{
    const struct element_kernels *kernels = SIMD_PICK(element_kernels);
    array_fill(n * node_width(node), 0, out);
    for (size_t k = 0; k < node->count; k += 2) {
        const struct column *starts = pairs[k + 1];
        size_t count = node_width(node->operands[k + 1]);
        size_t length = node_width(node->operands[k]) / count;
        if (starts->varies)
            scatter_drawn(n, count, length, node_width(node), out, pairs[k], starts->values);
        else
            kernels->scatter_fixed(n, count, length, out, pairs[k], starts->values);
    }
}

struct matrix evaluate_matrix(const struct formula *product, const struct column *const *factors)
{
    size_t terms = product->number;
    size_t side = factors[0]->varies;
    size_t length = node_width(product->operands[side]) / terms;
    return side == 0 ? matrix_of(length, terms, factors[0]->values)
                     : matrix_transposed(matrix_of(terms, length, factors[1]->values));
}

static void multiply_matrices(const struct formula *node, size_t n,
                              const struct column *const *factors, double *out)
{
    operation_kernel *sum_of_products = SIMD_PICK(element_kernels)->sum_of_products;
    const struct column *left = factors[0];
    const struct column *right = factors[1];
    size_t terms = node->number;
    size_t rows = node_width(node->operands[0]) / terms;
    size_t columns = node_width(node->operands[1]) / terms;
    if (!left->varies) { /* a row of the right is one run of draws */
        matrix_multiply(columns * n, evaluate_matrix(node, factors), right->values, out);
        return;
    }
    for (size_t r = 0; r < rows; r++, out += columns * n) {
        struct column row = {column_at(left, n, r * terms), 1, true};
        if (!right->varies) {
            matrix_multiply(n, evaluate_matrix(node, factors), row.values, out);
        } else if (terms == 1) { /* an outer product: one sum for each element would be slow */
            row.step = 0;
            SIMD_PICK(formula_kernels)->map[OP_MULTIPLY](n, columns, out, &row, right, right);
        } else {
            for (size_t c = 0; c < columns; c++) {
                struct column column = {column_at(right, n, c), columns, true};
                sum_of_products(n, terms, out + c * n, &row, &column, &column);
            }
        }
    }
}

static double careful_norm(size_t n, size_t width, const struct column *v, size_t draw)
{
    double total = 0;
    for (size_t j = 0; j < width; j++)
        total = math_hypot(total, column_at(v, n, j)[v->varies ? draw : 0]);
    return total;
}

/* By the sum of squares, but for the rare draw in which they leave the range of doubles. */
static void norm(size_t n, size_t width, const struct column *v, double *out)
{
    SIMD_PICK(element_kernels)->sum_of_products(n, width, out, v, v, v);
    array_sqrt(n, out, out);
    for (size_t i = array_find_outside(n, out, LEAST_PLAIN_NORM, DBL_MAX); i < n; i++)
        if (out[i] < LEAST_PLAIN_NORM || isinf(out[i]))
            out[i] = careful_norm(n, width, v, i);
}

static void reduce(const struct formula *node, size_t n, const struct column *v, double *out)
{
    size_t width = node_width(node->operands[0]);
    if (node->operation == OP_HYPOT)
        norm(n, width, v, out);
    else
        SIMD_PICK(element_kernels)->reduce[node->operation](n, width, out, v, v, v);
}

bool evaluate_node(const struct formula *node, size_t n, const struct column *const *operands,
                   double *out)
{
    const struct element_kernels *kernels = SIMD_PICK(element_kernels);
    const struct column *first = operands[0];
    switch (node->kind) {
    case NODE_MAP:
        operation_apply(node->operation, n, node_width(node), out, operands);
        break;
    case NODE_REDUCE:
        reduce(node, n, first, out);
        break;
    case NODE_CUMSUM:
        kernels->cumulative_sum(n, node_width(node), out, first, first, first);
        break;
    case NODE_JOIN:
        join(node, n, operands, out);
        break;
    case NODE_SLICE:
        spread(n, first, node->number, node_width(node), out);
        break;
    case NODE_PICK:
        return pick(node, n, first, operands[1], out);
    case NODE_SCATTER:
        scatter(node, n, operands, out);
        break;
    case NODE_PRODUCT:
        multiply_matrices(node, n, operands, out);
        break;
    default:
        break;
    }
    return true;
}

bool evaluate_refuse_index(enum error_kind kind, struct origin origin, double index,
                           const struct formula *indexed, struct error *error)
{
    error_set(error, kind, origin.where,
              "the index %s in '%.*s%s' is out of range for %s; use a whole number from 1 to %zu%s",
              number_format(index).text, QUOTED(&origin), shape_describe(indexed->shape).text,
              indexed->shape.rows, index == 0 ? ", since indices start at 1" : "");
    return false;
}
