/* The sum of squares of a linear model's residuals, without a pass over its rows.
 *
 * Residuals are A c, where the matrix A holds the data and the few coefficients c vary. If A = Q R
 * with orthonormal Q, their sum of squares is that of R c, and the triangle R is found once. Unlike
 * the normal equations' A'A, it loses no more digits than the residuals themselves do (Golub and
 * Van Loan, "Matrix Computations", 5.3). */
#include "formula/simplify.h"

#include "base/whole.h"
#include "simd/array.h"

#include <float.h>

enum {
    LEAST_ROWS = 32,    /* fewer cost no more than the steps that gather the coefficients */
    SEARCH_DEPTH = 6,   /* from a log density down to its squares */
    MOST_PARTS = 200,   /* nodes of the residuals that are looked at */
    BLOCK_ROWS = 256,   /* of A, which are in memory at a time */
    MOST_PASSES = 4096, /* over the rows, that R may cost: a chain makes several times as many */
};

/* Some columns of A, and their coefficients. */
struct columns {
    const struct formula *weights; /* a constant that multiplies each row */
    const struct formula *spread;  /* a product or a pick; NULL for one column of ones */
    const struct formula *coefficients;
};

struct design {
    struct rewriter rewriter;
    const struct walk *sealed;
    size_t rows, width;
    size_t row_work; /* of the residuals as they are written */
    size_t visits, count;
    struct columns parts[MOST_PARTS];
};

static bool is_open(const struct design *design, const struct formula *node)
{
    return node->shape.rank > 0 && !node->values && walk_place(design->sealed, node) == SIZE_MAX;
}

/* -- Finding A and c --------------------------------------------------------------------------- */

static bool add_columns(struct design *design, struct columns columns)
{
    if (!columns.weights || !columns.coefficients)
        return false;
    size_t width = node_width(columns.coefficients);
    design->width += width;
    design->row_work += columns.spread && columns.spread->kind == NODE_PRODUCT ? width : 1;
    design->parts[design->count++] = columns;
    return true;
}

/* Adds the columns of weights * scale * node, for a constant and a scalar. False if the node is not
 * linear in few values, or on a failure. */
static bool collect(struct design *design, const struct formula *node,
                    const struct formula *weights, const struct formula *scale)
{
    if (design->visits++ == MOST_PARTS || !weights || !scale)
        return false;
    if (node->values)
        return add_columns(design,
                           (struct columns){OF(design, OP_MULTIPLY, weights, node), NULL, scale});
    if (node->shape.rank == 0)
        return add_columns(design,
                           (struct columns){weights, NULL, OF(design, OP_MULTIPLY, node, scale)});
    if (!is_open(design, node) || node->count != 2)
        return false;
    const struct formula *a = node->operands[0];
    const struct formula *b = node->operands[1];
    if (node_is_map(node, OP_ADD) || node_is_map(node, OP_SUBTRACT))
        return collect(design, a, weights, scale) &&
               collect(design, b, weights,
                       OF(design, OP_MULTIPLY, scale,
                          NUMBER(design, node->operation == OP_ADD ? 1 : -1)));
    if (a->values || (a->shape.rank == 0 && !b->values)) {
        a = node->operands[1];
        b = node->operands[0];
    }
    if (node_is_map(node, OP_MULTIPLY) && b->shape.rank == 0)
        return collect(design, a, weights, OF(design, OP_MULTIPLY, scale, b));
    if (node_is_map(node, OP_MULTIPLY) && b->values)
        return collect(design, a, OF(design, OP_MULTIPLY, weights, b), scale);
    bool spreads =
        node->kind == NODE_PRODUCT || (node->kind == NODE_PICK && a == node->operands[0]);
    return spreads && b->values && a->shape.rank == 1 &&
           add_columns(design, (struct columns){weights, node, OF(design, OP_MULTIPLY, a, scale)});
}

static double entry(struct columns part, size_t row, size_t column)
{
    double weight = part.weights->values[node_width(part.weights) > 1 ? row : 0];
    if (!part.spread)
        return weight;
    const double *left = part.spread->operands[0]->values;
    const double *right = part.spread->operands[1]->values;
    if (part.spread->kind == NODE_PICK)
        return right[row] == (double)column + 1 ? weight : 0;
    return weight * (left ? left[row * part.spread->number + column]
                          : right[column * node_width(part.spread) + row]);
}

/* -- Finding R --------------------------------------------------------------------------------- */

/* Takes a block of rows, which lies by columns, into the triangle by Householder reflections. */
static void reflect(size_t width, size_t rows, double *restrict r, double *restrict block)
{
    for (size_t j = 0; j < width; j++) {
        const double *below = block + j * rows;
        double *top = r + j * width;
        double squares = array_dot(rows, below, below);
        if (squares == 0)
            continue;
        double norm = copysign(sqrt(top[j] * top[j] + squares), top[j]);
        double lead = top[j] + norm;
        top[j] = -norm;
        for (size_t k = j + 1; k < width; k++) {
            double *column = block + k * rows;
            double share = (lead * top[k] + array_dot(rows, below, column)) / (norm * lead);
            top[k] -= share * lead;
            for (size_t i = 0; i < rows; i++)
                column[i] -= share * below[i];
        }
    }
}

static const double *find_triangle(const struct design *design)
{
    const struct rewriter *rewriter = &design->rewriter;
    size_t width = design->width;
    double *r = ARENA_NEW(rewriter->graph->arena, double, (width * width), rewriter->error);
    double *block = ARENA_NEW(rewriter->walk.arena, double, (width * BLOCK_ROWS), rewriter->error);
    for (size_t first = 0; r && block && first < design->rows; first += BLOCK_ROWS) {
        size_t rows = whole_min(design->rows - first, BLOCK_ROWS);
        double *next = block;
        for (size_t k = 0; k < design->count; k++)
            for (size_t j = 0; j < node_width(design->parts[k].coefficients); j++)
                for (size_t i = 0; i < rows; i++)
                    *next++ = entry(design->parts[k], first + i, j);
        reflect(width, rows, r, block);
    }
    return block ? r : NULL;
}

/* The weighted sum of the squares; NULL if the residuals are of another form, or gain nothing. */
static const struct formula *sum_of_squares(struct design *design, const struct formula *residuals,
                                            const struct formula *weights)
{
    const struct rewriter *rewriter = &design->rewriter;
    design->width = design->row_work = design->visits = design->count = 0;
    if (!collect(design, residuals, OF(design, OP_SQRT, weights), rewriter->one))
        return NULL;
    size_t cells = design->width * design->width;
    if (cells > design->row_work * whole_min(design->rows / 2, MOST_PASSES))
        return NULL;
    const double *r = find_triangle(design);
    if (!r || array_find_outside(cells, r, -DBL_MAX, DBL_MAX) < cells)
        return NULL;
    const struct formula *coefficients[MOST_PARTS];
    for (size_t k = 0; k < design->count; k++)
        coefficients[k] = design->parts[k].coefficients;
    struct formula_graph *graph = rewriter->graph;
    struct shape square = shape_matrix(design->width, design->width);
    const struct formula *condensed =
        formula_binary(graph, formula_constant(graph, square, r, rewriter->error), "dot",
                       formula_apply(graph, "join", design->count, coefficients, rewriter->error),
                       rewriter->error);
    return formula_binary(graph, condensed, "dot", condensed, rewriter->error);
}

/* -- Finding the squares ----------------------------------------------------------------------- */

static const struct formula *plain_total(const struct design *design, const struct formula *node)
{
    if (node->shape.rank == 0)
        return OF(design, OP_MULTIPLY, node, NUMBER(design, (double)design->rows));
    return apply_reduction(design->rewriter.graph, OP_ADD, node, design->rewriter.error);
}

/* The sum over the rows, if it holds squares that can be condensed; else NULL. Weights may all be
 * negative, as in a log density. */
static const struct formula *total(struct design *design, const struct formula *node, int depth)
{
    if (depth == 0 || !is_open(design, node) || node->kind != NODE_MAP || node->count != 2)
        return NULL;
    const struct formula *a = node->operands[0];
    const struct formula *b = node->operands[1];
    if (node_is_square(node))
        return sum_of_squares(design, a, design->rewriter.one);
    if (node->operation == OP_MULTIPLY && b->values && is_open(design, a) && node_is_square(a)) {
        const struct formula *sign =
            NUMBER(design, array_least(node_width(b), b->values) < 0 ? -1 : 1);
        return OF(design, OP_MULTIPLY,
                  sum_of_squares(design, a->operands[0], OF(design, OP_MULTIPLY, b, sign)), sign);
    }
    if (node->operation == OP_MULTIPLY && (a->shape.rank == 0 || b->shape.rank == 0))
        return OF(design, OP_MULTIPLY, total(design, a->shape.rank == 0 ? b : a, depth - 1),
                  a->shape.rank == 0 ? a : b);
    if (node->operation != OP_ADD && node->operation != OP_SUBTRACT)
        return NULL;
    const struct formula *first = total(design, a, depth - 1);
    const struct formula *second = total(design, b, depth - 1);
    if (!first && !second)
        return NULL;
    return OF(design, node->operation, first ? first : plain_total(design, a),
              second ? second : plain_total(design, b));
}

/* A failure only leaves the terms as they are. */
const struct formula *squares_condense(const struct rewriter *rewriter, const struct walk *sealed,
                                       const struct formula *terms)
{
    if (!terms || node_width(terms) < LEAST_ROWS)
        return terms;
    struct design design = {.rewriter = *rewriter, .sealed = sealed, .rows = node_width(terms)};
    const struct formula *sum = total(&design, terms, SEARCH_DEPTH);
    return sum ? sum : terms;
}
