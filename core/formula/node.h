/* The inside of the graph, for this folder alone. */
#ifndef FORMULA_NODE_H
#define FORMULA_NODE_H

#include "base/names.h"
#include "formula/call.h"
#include "formula/operation.h"
#include "simd/matrix.h"

#include <math.h>

enum formula_kind {
    NODE_INPUT,   /* `name`, and the caller's id in `number` */
    NODE_LITERAL, /* `values`; of a written list, their hash in `number` */
    NODE_MAP,     /* `operation` on each element */
    NODE_REDUCE,  /* `operation` between all the elements */
    NODE_CUMSUM,
    NODE_JOIN,    /* the operands' elements in turn; only the last operand may differ in shape */
    NODE_SLICE,   /* the operand's elements, from `number` on; with a `name`, a variable */
    NODE_PICK,    /* rows of the first operand, counted from 1 by the second */
    NODE_SCATTER, /* zeros, to which each pair of operands adds: the second lists elements, counted
                   * from 1, and at each starts an equal run of the first's. Gradients make it */
    NODE_PRODUCT, /* of matrices, with `number` terms in each sum */
    NODE_CALL,    /* of `function` */
};

/* What an elementary function counts for, in arithmetic operations. */
enum { FUNCTION_WORK = 8 };

/* The text that made a node, if any did. */
struct origin {
    struct position where;
    const char *text;
    size_t length;
};

struct formula {
    enum formula_kind kind;
    enum operation_id operation;
    struct shape shape;
    size_t count;
    const struct formula *const *operands;
    size_t number;
    const char *name;
    const struct formula_function *function;

    /* graph_add works out the rest. */
    const double *values;             /* of a constant. A folded one still has its operands */
    const struct formula *sole_input; /* if it depends on exactly one */
    bool condition;
    bool has_branch;
    bool has_jump;
    bool is_opaque;
    const struct formula *noise;   /* a noisy call that it depends on; or NULL */
    const struct formula *same_as; /* see node_original; or NULL */
    struct origin origin;
    const char *context; /* see formula_set_context */
};

struct formula_graph {
    struct arena *arena;
    struct graph_entry *table; /* open addressing, so that equal nodes are found */
    size_t count;
    size_t capacity;
    size_t folded;        /* how many values folding has stored */
    struct origin origin; /* of the nodes being made */
    const char *context;  /* likewise */

    /* The first call of a plugin with each list of arguments, and its place by a key. */
    struct formula_list calls;
    struct names call_places;

    const struct formula *noise; /* its latest noisy call; or NULL */
    const char *bars_noise;      /* see formula_bar_noise */
};

static inline size_t node_width(const struct formula *node)
{
    return shape_width(node->shape);
}

/* The value of a constant scalar; NaN, which equals nothing, for any other node and for NULL. */
static inline double node_scalar(const struct formula *node)
{
    return node && node->values && node->shape.rank == 0 ? node->values[0] : NAN;
}

static inline bool node_is_map(const struct formula *node, enum operation_id operation)
{
    return node->kind == NODE_MAP && node->operation == operation;
}

static inline bool node_is_random(const struct formula *node)
{
    return node->function && node->function->random;
}

static inline bool node_is_plugin_call(const struct formula *node)
{
    return node->function && node->function->opaque;
}

/* A plugin's call that is written twice is two nodes, since a checkpoint holds statistics for each.
 * This gives the node in which every call is the first of its like, and programs compute that. */
static inline const struct formula *node_original(const struct formula *node)
{
    return node->same_as ? node->same_as : node;
}

static inline bool node_is_operation(const struct formula *node)
{
    return node->kind == NODE_MAP || node->kind == NODE_REDUCE;
}

static inline bool node_is_elementwise(const struct formula *node)
{
    return node->kind == NODE_MAP || (node->kind == NODE_CALL && node->function->elementwise);
}

static inline bool node_is_square(const struct formula *node)
{
    return node_is_map(node, OP_MULTIPLY) && node->operands[0] == node->operands[1];
}

static inline struct column node_column(const struct formula *node, const double *values,
                                        bool varies)
{
    return (struct column){values, node_width(node) > 1, varies};
}

/* A number that depends on every bit of the word, to index a hash table with. */
static inline size_t node_scatter(uint64_t word)
{
    word = (word ^ word >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return (size_t)(word ^ word >> 32);
}

/* The node that equals the sketch, which is made, and folded if it can be, when there is none. */
const struct formula *graph_add(struct formula_graph *graph, struct formula sketch,
                                struct error *error);

/* call.c: of a plugin's function, an earlier one that was written alike; or NULL. */
const struct formula_function *formula_earlier_call(const struct formula_function *function);

/* evaluate.c: one node on a tile. Folding, programs, bounds and explanations all come here. */

/* For any node that has operands, except a call. Returns false if an index was out of range; the
 * elements that it picked are then NaN. */
bool evaluate_node(const struct formula *node, size_t n, const struct column *const *operands,
                   double *out);

/* Of a product with one constant factor: the matrix that multiplies the other's columns, if the
 * constant comes first, and else its rows. */
struct matrix evaluate_matrix(const struct formula *product, const struct column *const *factors);

/* Whether the value can index this many rows. */
static inline bool evaluate_is_index(double index, size_t rows)
{
    return index >= 1 && index <= (double)rows && index == (double)(int64_t)index;
}

/* Says why a value cannot index the formula. Returns false. */
bool evaluate_refuse_index(enum error_kind kind, struct origin origin, double index,
                           const struct formula *indexed, struct error *error);

/* explain.c: as formula_explain_nan, for a constant that holds NaN. Returns false. */
bool explain_constant(const struct formula *constant, struct error *error);

/* As formula_constant, but a list that is written twice is one node, so rewriting sees that. */
const struct formula *graph_add_written(struct formula_graph *graph, struct shape shape,
                                        const double *values, struct error *error);

#endif
