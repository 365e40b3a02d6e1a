#include "formula/evaluate.h"

#include "base/number.h"
#include "formula/formula_kernels.h"
#include "formula/token.h"

#include <math.h>

/* Writes `width` elements of the operand, from `first` on, as a tile. */
static void spread(size_t n, const struct operand *operand, size_t first, size_t width, double *out)
{
    struct operand part = {operand_column(operand, n, first), operand->step, operand->varies};
    SIMD_PICK(formula_kernels)->map[OP_COPY](n, width, out, &part, &part, &part);
}

static void reduce(const struct formula *node, size_t n, const struct operand *terms, double *out)
{
    const struct formula_kernels *kernels = SIMD_PICK(formula_kernels);
    size_t width = node_width(node->operands[0]);
    if (node->operation == OP_ADD) {
        kernels->sum(n, width, out, terms, terms, terms);
        return;
    }
    struct operand so_far = operand_element(terms, n, 0);
    for (size_t j = 1; j < width; j++) {
        struct operand term = operand_element(terms, n, j);
        kernels->map[node->operation](n, 1, out, &so_far, &term, &term);
        so_far = (struct operand){out, 0, true};
    }
}

static void join(const struct formula *node, size_t n, const struct operand *const *items,
                 double *out)
{
    size_t width = node_width(node->operands[0]);
    for (size_t i = 0; i < node->count; i++)
        spread(n, items[i], 0, width, out + i * width * n);
}

static bool pick_for_each_draw(struct shape shape, size_t n, const struct operand *source,
                               const double *indices, double *out)
{
    size_t column_length = source->varies ? n : 1;
    bool in_range = true;
    for (size_t i = 0; i < n; i++) {
        bool valid = evaluate_is_index(indices[i], shape.rows);
        in_range &= valid || isnan(indices[i]);
        size_t row = valid ? (size_t)(int64_t)indices[i] - 1 : 0;
        const double *from =
            source->values + row * shape.columns * column_length + (source->varies ? i : 0);
        for (size_t j = 0; j < shape.columns; j++)
            out[j * n + i] = valid ? from[j * column_length] : NAN;
    }
    return in_range;
}

static bool pick(const struct formula *node, size_t n, const struct operand *source,
                 const struct operand *indices, double *out)
{
    struct shape shape = node->operands[0]->shape;
    bool in_range = true;
    for (size_t k = 0; k < node_width(node->operands[1]); k++) {
        const double *index = operand_column(indices, n, k);
        double *rows = out + k * shape.columns * n;
        if (indices->varies)
            in_range &= pick_for_each_draw(shape, n, source, index, rows);
        else
            spread(n, source, ((size_t)*index - 1) * shape.columns, shape.columns, rows);
    }
    return in_range;
}

static void multiply_matrices(const struct formula *node, size_t n, const struct operand *left,
                              const struct operand *right, double *out)
{
    operation_kernel *sum_of_products = SIMD_PICK(formula_kernels)->sum_of_products;
    size_t terms = node->number;
    size_t rows = node_width(node->operands[0]) / terms;
    size_t columns = node_width(node->operands[1]) / terms;
    for (size_t r = 0; r < rows; r++) {
        struct operand row = {operand_column(left, n, r * terms), 1, left->varies};
        for (size_t c = 0; c < columns; c++) {
            struct operand column = {operand_column(right, n, c), columns, right->varies};
            sum_of_products(n, terms, out + (r * columns + c) * n, &row, &column, &column);
        }
    }
}

bool evaluate_node(const struct formula *node, size_t n, const struct operand *const *operands,
                   double *out)
{
    const struct operand *first = operands[0];
    switch (node->kind) {
    case NODE_MAP:
        operation_apply(node->operation, n, node_width(node), out, operands);
        break;
    case NODE_REDUCE:
        reduce(node, n, first, out);
        break;
    case NODE_CUMSUM:
        SIMD_PICK(formula_kernels)->cumulative_sum(n, node_width(node), out, first, first, first);
        break;
    case NODE_JOIN:
        join(node, n, operands, out);
        break;
    case NODE_SLICE:
        spread(n, first, node->number, node_width(node), out);
        break;
    case NODE_PICK:
        return pick(node, n, first, operands[1], out);
    case NODE_PRODUCT:
        multiply_matrices(node, n, first, operands[1], out);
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
