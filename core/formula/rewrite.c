#include "formula/rewrite.h"

#include <math.h>

/* Folding may have rounded such a constant to a limit, as it does exp(-1000) and erfc(-10). */
static bool may_have_saturated(const struct formula *constant)
{
    for (size_t i = 0; i < node_width(constant); i++) {
        double size = fabs(constant->values[i]);
        if (!isnormal(size) || size == 1 || size == 2)
            return true;
    }
    return false;
}

bool rewriter_enters(const struct formula *node)
{
    if (node->count == 0 || node->kind == NODE_CALL)
        return false;
    const struct operation *operation = &operations[node->operation];
    if (node->kind == NODE_MAP && (operation->condition || operation->jumps))
        return false;
    return !node->values || may_have_saturated(node);
}

bool rewriter_start_empty(struct rewriter *rewriter, struct formula_graph *graph,
                          struct arena *scratch, struct error *error)
{
    *rewriter = (struct rewriter){.graph = graph,
                                  .walk = {.arena = scratch},
                                  .zero = formula_number(graph, 0, error),
                                  .one = formula_number(graph, 1, error),
                                  .error = error};
    return rewriter->zero && rewriter->one;
}

bool rewriter_start(struct rewriter *rewriter, struct formula_graph *graph,
                    const struct formula *root, struct arena *scratch, struct error *error)
{
    if (!root || !rewriter_start_empty(rewriter, graph, scratch, error))
        return false;
    rewriter->walk.enters = rewriter_enters;
    return walk_from(&rewriter->walk, root, error);
}

const struct formula **rewriter_room(const struct rewriter *rewriter, const struct formula *node)
{
    return ARENA_NEW(rewriter->walk.arena, const struct formula *, node->count, rewriter->error);
}

bool rewriter_is_data(const struct formula *node, size_t operand)
{
    return node->kind == NODE_PICK ? operand == 0 : operand > 0 || !node_is_map(node, OP_IF);
}

const struct formula *rewriter_widen(const struct rewriter *rewriter, const struct formula *formula,
                                     struct shape shape)
{
    if (!formula || shape_equal(formula->shape, shape))
        return formula;
    return APPLY(rewriter->graph, OP_MULTIPLY, rewriter->error, formula,
                 formula_filled(rewriter->graph, shape, 1, rewriter->error));
}

const struct formula *rewriter_apply(const struct rewriter *rewriter, const struct formula *node,
                                     const struct formula **items)
{
    const struct formula *first = items[node_is_map(node, OP_IF)];
    bool all_one_number = rewriter_only_moves(node);
    for (size_t k = 0; k < node->count; k++) {
        if (!rewriter_is_data(node, k))
            items[k] = node->operands[k];
        else if (!items[k])
            return NULL;
        else
            all_one_number &= items[k] == first && first->shape.rank == 0;
    }
    if (all_one_number)
        return first;
    for (size_t k = 0; k < node->count; k++)
        items[k] = rewriter_widen(rewriter, items[k], node->operands[k]->shape);
    return apply_like(rewriter->graph, node, items, rewriter->error);
}
