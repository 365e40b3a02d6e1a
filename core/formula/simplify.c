/* One pass from the inputs up, in which each node is made anew from its operands' new forms. */
#include "formula/simplify.h"

#include "base/whole.h"
#include "simd/array.h"

struct simplifier {
    struct rewriter rewriter;
    const struct walk *sealed;
    struct formula_list forms; /* of each node of the walk; the node itself until it is reached */
};

double simplify_common_value(const struct formula *node)
{
    if (!node->values)
        return NAN;
    size_t width = node_width(node);
    double first = node->values[0];
    return array_find_outside(width, node->values, first, first) == width ? first : NAN;
}

static bool is_open_kind(const struct simplifier *self, const struct formula *node,
                         enum formula_kind kind)
{
    return node->kind == kind && !node->values && walk_place(self->sealed, node) == SIZE_MAX;
}

static bool is_open(const struct simplifier *self, const struct formula *node, enum operation_id id)
{
    return is_open_kind(self, node, NODE_MAP) && node->operation == id;
}

/* Whether two factors make one for less than a pass over a wide value. */
static bool combine(const struct formula *a, const struct formula *b, const struct formula *third)
{
    return (a->values && b->values) ||
           (a->shape.rank + b->shape.rank == 0 && third->shape.rank > 0);
}

/* Constant factors gather and fold, and so do the scalar factors of a wide value. */
static const struct formula *product(const struct simplifier *self, const struct formula *a,
                                     const struct formula *b)
{
    if (node_scalar(a) == 0 || node_scalar(b) == 0)
        return self->rewriter.zero;
    for (size_t way = 0; b && way < 4; way++) {
        const struct formula *pair = way & 2 ? b : a;
        const struct formula *single = way & 2 ? a : b;
        if (!is_open(self, pair, OP_MULTIPLY))
            continue;
        const struct formula *taken = pair->operands[way & 1];
        const struct formula *left = pair->operands[~way & 1];
        if (combine(taken, single, left))
            return OF(self, OP_MULTIPLY, left, OF(self, OP_MULTIPLY, taken, single));
    }
    return OF(self, OP_MULTIPLY, a, b);
}

/* The scalar terms of a wide value gather too: (s - w) + t is (s + t) - w. */
static const struct formula *sum(const struct simplifier *self, enum operation_id id,
                                 const struct formula *a, const struct formula *b)
{
    if (node_scalar(b) == 0)
        return a;
    if (node_scalar(a) == 0)
        return product(self, b, NUMBER(self, id == OP_ADD ? 1 : -1));
    if (id == OP_ADD && a->shape.rank == 0 && b->shape.rank > 0 &&
        (is_open(self, b, OP_ADD) || is_open(self, b, OP_SUBTRACT)))
        return sum(self, id, b, a);
    bool gathers = a->shape.rank > 0 && b->shape.rank == 0 &&
                   (is_open(self, a, OP_ADD) || is_open(self, a, OP_SUBTRACT));
    if (gathers && a->operands[0]->shape.rank == 0)
        return OF(self, a->operation, OF(self, id, a->operands[0], b), a->operands[1]);
    if (gathers && a->operands[1]->shape.rank == 0)
        return OF(self, a->operation, a->operands[0],
                  OF(self, id == a->operation ? OP_ADD : OP_SUBTRACT, a->operands[1], b));
    return OF(self, id, a, b);
}

/* A quotient becomes a product, since the derivative needs the reciprocal anyway. */
static const struct formula *simpler_map(const struct simplifier *self, enum operation_id id,
                                         const struct formula *const *operands)
{
    const struct formula *a = operands[0];
    const struct formula *b = operands[1];
    if (id == OP_ADD || id == OP_SUBTRACT)
        return sum(self, id, a, b);
    if (id == OP_MULTIPLY)
        return product(self, a, b);
    if (id == OP_DIVIDE && node_scalar(a) != 1)
        return product(self, a, OF(self, OP_DIVIDE, self->rewriter.one, b));
    if (id == OP_LOG && is_open(self, a, OP_EXP))
        return a->operands[0];
    return apply_map(self->rewriter.graph, id, operands, self->rewriter.error);
}

/* One number, if all the node's elements are known to be that; else the node. */
static const struct formula *narrowed(const struct simplifier *self, const struct formula *node)
{
    bool is_spread = is_open(self, node, OP_MULTIPLY) && node->operands[0]->shape.rank == 0;
    double common = simplify_common_value(is_spread ? node->operands[1] : node);
    if (isnan(common) || node->shape.rank == 0)
        return node;
    return is_spread ? product(self, node->operands[0], NUMBER(self, common))
                     : NUMBER(self, common);
}

/* f(v[index]) is f(v)[index], which is less work if the index repeats. Where all the wide operands
 * are such picks, this puts their sources in their places, and returns one of them; else NULL. */
static const struct formula *undo_picks(const struct simplifier *self, size_t count,
                                        const struct formula **operands)
{
    const struct formula *pick = NULL;
    for (size_t k = 0; k < count; k++) {
        const struct formula *each = operands[k];
        if (each->shape.rank == 0)
            continue;
        pick = pick ? pick : each;
        if (!is_open_kind(self, each, NODE_PICK) || each->operands[1] != pick->operands[1] ||
            !shape_equal(each->operands[0]->shape, pick->operands[0]->shape) ||
            node_width(each->operands[0]) >= node_width(each))
            return NULL;
    }
    for (size_t k = 0; k < count; k++)
        operands[k] = operands[k]->shape.rank > 0 ? operands[k]->operands[0] : operands[k];
    return pick;
}

static const struct formula *simplify_map(const struct simplifier *self, const struct formula *node,
                                          const struct formula *const *operands)
{
    const struct formula *narrow[MOST_OPERANDS] = {0};
    for (size_t k = 0; k < node->count; k++)
        if (!(narrow[k] = narrowed(self, operands[k])))
            return NULL;
    const struct formula *pick = undo_picks(self, node->count, narrow);
    const struct formula *form = simpler_map(self, node->operation, narrow);
    if (pick && form && form->shape.rank > 0)
        return formula_index(self->rewriter.graph, form, pick->operands[1], self->rewriter.error);
    return rewriter_widen(&self->rewriter, form, node->shape);
}

/* -- Short lists ------------------------------------------------------------------------------- */

/* Work on a short list is done number by number (scalar replacement of aggregates). A process whose
 * state is a small vector then copies nothing into lists or out of them, and runs as scalar code.
 */
enum { SHORT_LIST = 4 };

/* A number stands for every element. */
static const struct formula *element(const struct simplifier *self, const struct formula *node,
                                     size_t i)
{
    if (node->shape.rank == 0)
        return node;
    if (is_open_kind(self, node, NODE_SLICE))
        return element(self, node->operands[0], node->number + i);
    if (!is_open_kind(self, node, NODE_JOIN))
        return formula_slice(self->rewriter.graph, NULL, node, i, SHAPE_SCALAR,
                             self->rewriter.error);
    size_t width = node_width(node->operands[0]);
    size_t item = whole_min(i / width, node->count - 1);
    return element(self, node->operands[item], i - item * width);
}

static bool takes_short_list(const struct simplifier *self, const struct formula *node,
                             const struct formula *const *operands)
{
    bool takes_matrix = node->kind == NODE_PRODUCT || node->kind == NODE_SLICE;
    if ((!takes_matrix && !node_is_operation(node)) || node->shape.rank > 1 ||
        node_width(node) > SHORT_LIST)
        return false;
    bool has_list = false;
    for (size_t k = 0; k < node->count; k++) {
        if (node_width(operands[k]) > (takes_matrix ? SHORT_LIST * SHORT_LIST : SHORT_LIST))
            return false;
        has_list |= is_open_kind(self, operands[k], NODE_JOIN);
    }
    return has_list;
}

static const struct formula *of_numbers(const struct simplifier *self, enum operation_id id,
                                        const struct formula *a, const struct formula *b)
{
    return a && b ? simpler_map(self, id, (const struct formula *[MOST_OPERANDS]){a, b}) : NULL;
}

/* Element i of a node that takes a short list. */
static const struct formula *one_of(const struct simplifier *self, const struct formula *node,
                                    const struct formula *const *operands, size_t i)
{
    const struct formula *a = operands[0];
    if (node->kind == NODE_SLICE)
        return element(self, a, node->number + i);
    if (node->kind == NODE_REDUCE) {
        const struct formula *total = element(self, a, 0);
        for (size_t k = 1; k < node_width(a); k++)
            total = of_numbers(self, node->operation, total, element(self, a, k));
        return total;
    }
    if (node->kind == NODE_PRODUCT) {
        size_t terms = node->number;
        size_t columns = node_width(operands[1]) / terms;
        const struct formula *total = self->rewriter.zero;
        for (size_t k = 0; k < terms; k++)
            total =
                of_numbers(self, OP_ADD, total,
                           of_numbers(self, OP_MULTIPLY, element(self, a, i / columns * terms + k),
                                      element(self, operands[1], k * columns + i % columns)));
        return total;
    }
    const struct formula *numbers[MOST_OPERANDS] = {0};
    for (size_t k = 0; k < node->count; k++)
        if (!(numbers[k] = element(self, operands[k], i)))
            return NULL;
    return simpler_map(self, node->operation, numbers);
}

static const struct formula *one_by_one(const struct simplifier *self, const struct formula *node,
                                        const struct formula *const *operands)
{
    const struct formula *items[SHORT_LIST] = {0};
    for (size_t i = 0; i < node_width(node); i++)
        if (!(items[i] = one_of(self, node, operands, i)))
            return NULL;
    return node->shape.rank == 0
               ? items[0]
               : apply_list(self->rewriter.graph, node_width(node), items, self->rewriter.error);
}

/* -- The pass ---------------------------------------------------------------------------------- */

static const struct formula *simplify(struct simplifier *self, const struct formula *root);

/* The operands are listed first, so that the walk of the expansion stops at them. */
static const struct formula *expand(struct simplifier *self, const struct formula *call,
                                    const struct formula **operands)
{
    struct rewriter *rewriter = &self->rewriter;
    for (size_t k = 0; k < call->count; k++)
        if (!walk_leaf(&rewriter->walk, operands[k], rewriter->error))
            return NULL;
    const struct formula *form =
        call->function->expand(call->function, rewriter->graph,
                               (struct formula_list){call->count, operands}, rewriter->error);
    return rewriter_widen(rewriter, simplify(self, form), call->shape);
}

static const struct formula *simplify_node(struct simplifier *self, const struct formula *node)
{
    struct rewriter *rewriter = &self->rewriter;
    if (node->values || node->count == 0)
        return node;
    const struct formula **operands = rewriter_room(rewriter, node);
    if (!operands)
        return NULL;
    for (size_t k = 0; k < node->count; k++)
        operands[k] = self->forms.items[walk_place(&rewriter->walk, node->operands[k])];
    rewriter->graph->origin = node->origin;
    if (takes_short_list(self, node, operands))
        return one_by_one(self, node, operands);
    if (node->kind == NODE_MAP)
        return simplify_map(self, node, operands);
    if (node->kind == NODE_CALL && node->function->expand)
        return expand(self, node, operands);
    if (node->kind == NODE_REDUCE && node->operation == OP_ADD)
        return apply_reduction(rewriter->graph, OP_ADD,
                               squares_condense(rewriter, self->sealed, operands[0]),
                               rewriter->error);
    return apply_like(rewriter->graph, node, operands, rewriter->error);
}

/* Only the nodes that the walk has not met are new to it. It recurs only through expansions. */
static const struct formula *simplify(struct simplifier *self, const struct formula *root)
{
    struct walk *walk = &self->rewriter.walk;
    struct error *error = self->rewriter.error;
    size_t first = walk->nodes.count;
    if (!root || !walk_from(walk, node_original(root), error))
        return NULL;
    size_t end = walk->nodes.count;
    while (self->forms.count < end)
        if (!formula_list_add(&self->forms, walk->nodes.items[self->forms.count], walk->arena,
                              error))
            return NULL;
    for (size_t i = first; i < end; i++) {
        const struct formula *form = simplify_node(self, walk->nodes.items[i]);
        if (!form)
            return NULL;
        self->forms.items[i] = form;
    }
    return self->forms.items[walk_place(walk, node_original(root))];
}

bool simplify_terms(struct formula_graph *graph, struct formula_list terms,
                    const struct walk *sealed, struct formula_list *simpler, struct arena *scratch,
                    struct error *error)
{
    struct simplifier self = {.sealed = sealed};
    if (!rewriter_start_empty(&self.rewriter, graph, scratch, error))
        return false;
    for (size_t i = 0; i < sealed->nodes.count; i++)
        if (!walk_from(&self.rewriter.walk, sealed->nodes.items[i], error))
            return false;
    for (size_t i = 0; i < terms.count; i++) {
        const struct formula *term =
            squares_condense(&self.rewriter, sealed, simplify(&self, terms.items[i]));
        if (!term || !formula_list_add(simpler, node_original(term), scratch, error))
            return false;
    }
    return true;
}
