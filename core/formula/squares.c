/* The sum of squares of a linear model's residuals, without a pass over its rows.
 *
 * Residuals are A c, where the matrix A holds the data and the few coefficients c vary. If A = Q R
 * with orthonormal Q, their sum of squares is that of R c, and the triangle R is found once. Unlike
 * the normal equations' A'A, it loses no more digits than the residuals themselves do (Golub and
 * Van Loan, "Matrix Computations", 5.3).
 *
 * Coefficients that an index picks, as in a[group] + b[group] * x, may be many. But each touches
 * only the rows of its group. With their columns first, R has a few short rows for each group, and
 * then one triangle for the shared coefficients (Bjorck, "Numerical Methods for Least Squares
 * Problems", 6.3). So the work grows only with the groups. */
#include "formula/simplify.h"

#include "base/whole.h"
#include "simd/array.h"

#include <float.h>
#include <string.h>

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
    size_t rows;
    size_t row_work; /* of the residuals as they are written */
    size_t visits, count;
    struct columns parts[MOST_PARTS];

    const struct formula *index; /* of each row's group; NULL if all are in one */
    size_t groups;
    size_t own;   /* the first parts, which have one coefficient for each group */
    size_t width; /* the columns that a group's rows touch: its own, then the shared */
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

static bool is_pick(struct columns part)
{
    return part.spread && part.spread->kind == NODE_PICK;
}

/* The index that picks from the most coefficients makes the groups. */
static void find_groups(struct design *design)
{
    struct columns *parts = design->parts;
    design->index = NULL;
    design->groups = 1;
    for (size_t k = 0; k < design->count; k++) {
        if (is_pick(parts[k]) && node_width(parts[k].coefficients) > design->groups) {
            design->index = parts[k].spread->operands[1];
            design->groups = node_width(parts[k].coefficients);
        }
    }
    design->own = design->width = 0;
    for (size_t k = 0; k < design->count; k++) {
        struct columns part = parts[k];
        bool is_own = is_pick(part) && part.spread->operands[1] == design->index &&
                      node_width(part.coefficients) == design->groups;
        design->width += is_own ? 1 : node_width(part.coefficients);
        if (is_own) {
            parts[k] = parts[design->own];
            parts[design->own++] = part;
        }
    }
}

static double weight_of(struct columns part, size_t row)
{
    return part.weights->values[node_width(part.weights) > 1 ? row : 0];
}

static double entry(struct columns part, size_t row, size_t column)
{
    double weight = weight_of(part, row);
    if (!part.spread)
        return weight;
    const double *left = part.spread->operands[0]->values;
    const double *right = part.spread->operands[1]->values;
    if (is_pick(part))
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
        if (squares < DBL_MIN)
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

static size_t group_of(const struct design *design, size_t row)
{
    return design->index ? (size_t)design->index->values[row] - 1 : 0;
}

/* Lists the rows by groups, and finds where each group ends. */
static void sort_rows(const struct design *design, size_t *order, size_t *ends)
{
    for (size_t row = 0; row < design->rows; row++)
        ends[group_of(design, row) + 1]++;
    for (size_t group = 1; group < design->groups; group++)
        ends[group] += ends[group - 1];
    for (size_t row = 0; row < design->rows; row++)
        order[ends[group_of(design, row)]++] = row;
}

static void fill_block(const struct design *design, size_t count, const size_t *rows, double *block)
{
    for (size_t k = 0; k < design->own; k++)
        for (size_t i = 0; i < count; i++)
            *block++ = weight_of(design->parts[k], rows[i]);
    for (size_t k = design->own; k < design->count; k++)
        for (size_t j = 0; j < node_width(design->parts[k].coefficients); j++)
            for (size_t i = 0; i < count; i++)
                *block++ = entry(design->parts[k], rows[i], j);
}

/* The rows of R: each group's own, and then the shared. Each has the design's width. NULL if some
 * number is not finite. */
static const double *find_triangle(const struct design *design)
{
    struct arena *scratch = design->rewriter.walk.arena;
    struct error *error = design->rewriter.error;
    size_t width = design->width;
    size_t own_cells = design->own * width;
    size_t cells = (design->groups - 1) * own_cells + width * width;
    double *all = ARENA_NEW(scratch, double, cells, error);
    double *r = ARENA_NEW(scratch, double, (width * width), error);
    double *block = ARENA_NEW(scratch, double, (width * BLOCK_ROWS), error);
    size_t *order = ARENA_NEW(scratch, size_t, design->rows, error);
    size_t *ends = ARENA_NEW(scratch, size_t, design->groups + 1, error);
    if (!all || !r || !block || !order || !ends)
        return NULL;
    sort_rows(design, order, ends);
    for (size_t group = 0, first = 0; group < design->groups; group++) {
        array_fill(own_cells, 0, r);
        for (size_t count; first < ends[group]; first += count) {
            count = whole_min(ends[group] - first, BLOCK_ROWS);
            fill_block(design, count, order + first, block);
            reflect(width, count, r, block);
        }
        bool is_last = group + 1 == design->groups;
        memcpy(all + group * own_cells, r, (is_last ? width * width : own_cells) * sizeof *r);
    }
    return array_find_outside(cells, all, -DBL_MAX, DBL_MAX) == cells ? all : NULL;
}

/* -- Multiplying by R -------------------------------------------------------------------------- */

/* A constant made of a part of R, whose rows lie `stride` apart. */
static const struct formula *part_of(const struct design *design, struct shape shape,
                                     const double *first, size_t stride)
{
    struct formula_graph *graph = design->rewriter.graph;
    double *values = ARENA_NEW(graph->arena, double, shape_width(shape), design->rewriter.error);
    for (size_t i = 0; values && i < shape.rows; i++)
        memcpy(values + i * shape.columns, first + i * stride, shape.columns * sizeof *values);
    return values ? formula_constant(graph, shape, values, design->rewriter.error) : NULL;
}

static const struct formula *dot(const struct design *design, const struct formula *a,
                                 const struct formula *b)
{
    return formula_binary(design->rewriter.graph, a, "dot", b, design->rewriter.error);
}

/* The part of R c that the shared coefficients give, for so many rows of R. */
static const struct formula *shared_part(const struct design *design, size_t rows,
                                         const double *first, size_t stride)
{
    const struct formula *coefficients[MOST_PARTS];
    size_t count = design->count - design->own;
    if (count == 0)
        return design->rewriter.zero;
    for (size_t k = 0; k < count; k++)
        coefficients[k] = design->parts[design->own + k].coefficients;
    struct shape shape = shape_matrix(rows, design->width - design->own);
    return dot(
        design, part_of(design, shape, first + design->own, stride),
        formula_apply(design->rewriter.graph, "join", count, coefficients, design->rewriter.error));
}

static const struct formula *condensed_squares(const struct design *design, const double *r)
{
    size_t width = design->width;
    size_t stride = design->own * width;
    const struct formula *rows =
        shared_part(design, width - design->own, r + design->groups * stride, width);
    const struct formula *sum = dot(design, rows, rows);
    for (size_t i = 0; i < design->own; i++, r += width) {
        rows = shared_part(design, design->groups, r, stride);
        for (size_t k = i; k < design->own; k++)
            rows = OF(design, OP_ADD, rows,
                      OF(design, OP_MULTIPLY, design->parts[k].coefficients,
                         part_of(design, shape_vector(design->groups), r + k, stride)));
        sum = OF(design, OP_ADD, sum, dot(design, rows, rows));
    }
    return sum;
}

/* The weighted sum of the squares; NULL if the residuals are of another form, or gain nothing. */
static const struct formula *sum_of_squares(struct design *design, const struct formula *residuals,
                                            const struct formula *weights)
{
    design->row_work = design->visits = design->count = 0;
    if (!collect(design, residuals, OF(design, OP_SQRT, weights), design->rewriter.one))
        return NULL;
    find_groups(design);
    size_t width = design->width;
    size_t cells = ((design->groups - 1) * design->own + width) * width;
    if (cells > design->row_work * (design->rows / 2) ||
        width * width > design->row_work * MOST_PASSES)
        return NULL;
    const double *r = find_triangle(design);
    return r ? condensed_squares(design, r) : NULL;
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
