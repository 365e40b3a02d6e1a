/* The text is lowered in a graph of its own, with an input for each name. Its nodes are then copied
 * one by one, so the rewriting touches only what the text wrote, and never the names' formulas. */
#include "formula/template.h"

#include "formula/apply.h"
#include "formula/logarithm.h"
#include "formula/lower.h"
#include "formula/walk.h"

#include <string.h>

struct filling {
    struct formula_graph *graph;
    struct formula_template template;
    struct formula_graph *own;
    const struct formula **inputs; /* in that, for each name */
    struct walk walk;
    const struct formula **copies; /* of each node of the walk */
    bool has_call;
    struct error *error;
};

static bool find_name(void *context, const struct syntax *name, const struct formula **found,
                      struct error *error)
{
    const struct filling *filling = context;
    (void)error;
    for (size_t k = 0; k < filling->template.count; k++)
        if (strcmp(name->name, filling->template.names[k].name) == 0)
            *found = filling->inputs[k];
    return true;
}

static void offer_names(void *context, const struct syntax *unknown, struct suggestion *suggestion)
{
    const struct filling *filling = context;
    for (size_t k = 0; unknown->kind == SYNTAX_NAME && k < filling->template.count; k++)
        suggest_offer(suggestion, filling->template.names[k].name);
}

static const struct formula *lower_apart(struct filling *filling, struct arena *arena)
{
    struct formula_template template = filling->template;
    struct error *error = filling->error;
    filling->own = formula_graph_new(arena, error);
    filling->inputs = ARENA_NEW(arena, const struct formula *, template.count, error);
    if (!filling->own || !filling->inputs)
        return NULL;
    for (size_t k = 0; k < template.count; k++)
        if (!(filling->inputs[k] = formula_input(filling->own, template.names[k].name, k,
                                                 template.names[k].value->shape, error)))
            return NULL;
    struct formula_scope scope = {filling->own, NULL, filling, find_name, .suggest = offer_names};
    const struct syntax *syntax =
        syntax_parse(template.text, (struct position){1, 1}, arena, error);
    return syntax ? formula_lower(&scope, syntax, error) : NULL;
}

static const struct formula *copy_of(const struct filling *filling, const struct formula *node)
{
    return filling->copies[walk_place(&filling->walk, node)];
}

static const struct formula *take_logarithm(const struct filling *filling, const struct formula *of)
{
    if (node_is_map(of, OP_SUBTRACT) && node_scalar(of->operands[0]) == 1 &&
        of->operands[1]->kind == NODE_INPUT) {
        const struct template_name *name = &filling->template.names[of->operands[1]->number];
        if (name->log_complement)
            return name->log_complement;
    }
    return formula_log_parameter(filling->graph, copy_of(filling, of), false, &(bool){false},
                                 filling->error);
}

static bool is_logarithm(const struct formula *node)
{
    return node_is_map(node, OP_LOG) || node_is_map(node, OP_LOG1P);
}

static bool may_be_zero(const struct formula *node)
{
    size_t i = 0;
    while (node->values && i < node_width(node) && node->values[i] != 0)
        i++;
    return i < node_width(node);
}

static const struct formula *copy_map(const struct filling *filling, const struct formula *node)
{
    struct formula_graph *graph = filling->graph;
    struct error *error = filling->error;
    enum operation_id id = node->operation;
    const struct formula *first = node->operands[0];
    const struct formula *last = node->operands[node->count - 1];
    const struct formula *a = copy_of(filling, first);
    const struct formula *b = copy_of(filling, last);
    if (id == OP_LOG)
        return take_logarithm(filling, first);
    if (id == OP_IF)
        return APPLY(graph, id, error, a, copy_of(filling, node->operands[1]), b);
    if (id == OP_MULTIPLY && is_logarithm(first) && may_be_zero(b))
        return APPLY(graph, OP_LOG_POWER, error, a, b);
    if (id == OP_MULTIPLY && is_logarithm(last) && may_be_zero(a))
        return APPLY(graph, OP_LOG_POWER, error, b, a);
    if (id == OP_DIVIDE && node_width(a) > node_width(b)) /* one division, not one for each row */
        return APPLY(graph, OP_MULTIPLY, error, a,
                     APPLY(graph, OP_DIVIDE, error, formula_number(graph, 1, error), b));
    if ((id == OP_ADD || id == OP_SUBTRACT) && node_scalar(b) == 0)
        return a;
    return APPLY(graph, id, error, a, b);
}

static const struct formula *copy_node(struct filling *filling, const struct formula *node)
{
    struct formula_graph *graph = filling->graph;
    struct error *error = filling->error;
    if (node->values) {
        const double *values =
            arena_copy(graph->arena, node->values, node_width(node), sizeof *values, error);
        return values ? graph_add_written(graph, node->shape, values, error) : NULL;
    }
    if (node->kind == NODE_INPUT)
        return filling->template.names[node->number].value;
    if (node->kind == NODE_MAP)
        return copy_map(filling, node);
    filling->has_call |= node->kind == NODE_CALL;
    const struct formula **operands =
        ARENA_NEW(filling->walk.arena, const struct formula *, node->count, error);
    for (size_t k = 0; operands && k < node->count; k++)
        operands[k] = copy_of(filling, node->operands[k]);
    return operands ? apply_like(graph, node, operands, error) : NULL;
}

static const struct formula *fill(struct filling *filling, struct arena *arena)
{
    const struct formula *root = lower_apart(filling, arena);
    if (!root || !walk_from(&filling->walk, root, filling->error))
        return NULL;
    struct formula_list nodes = filling->walk.nodes;
    filling->copies = ARENA_NEW(arena, const struct formula *, nodes.count, filling->error);
    for (size_t i = 0; filling->copies && i < nodes.count; i++)
        if (!(filling->copies[i] = copy_node(filling, nodes.items[i])))
            return NULL;
    return filling->copies ? copy_of(filling, root) : NULL;
}

const struct formula *formula_fill_template(struct formula_graph *graph,
                                            struct formula_template template, struct error *error)
{
    struct arena *arena = ARENA_NEW(graph->arena, struct arena, 1, error);
    if (!arena || !arena_adopt(graph->arena, arena, error))
        return NULL;
    struct filling filling = {graph, template, .walk = {.arena = arena}, .error = error};
    const struct formula *filled = fill(&filling, arena);
    if (!filling.has_call) /* whose copy borrows its function */
        arena_free(arena);
    return filled;
}
