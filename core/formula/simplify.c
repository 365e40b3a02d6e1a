/* One pass from the inputs up, in which each node is made anew from its operands' new forms. */
#include "formula/simplify.h"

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

static bool is_open(const struct simplifier *self, const struct formula *node, enum operation_id id)
{
    return node_is_map(node, id) && !node->values && walk_place(self->sealed, node) == SIZE_MAX;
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
        if (each->kind != NODE_PICK || each->values || walk_place(self->sealed, each) != SIZE_MAX ||
            each->operands[1] != pick->operands[1] ||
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
