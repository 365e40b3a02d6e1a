#include "formula/structure.h"

#include "formula/plan.h"
#include "formula/walk.h"
#include "simd/array.h"

static const struct formula_owners tangled = {.tangled = true};

static bool depends(struct formula_owners owners)
{
    return owners.tangled || owners.elements;
}

static bool start_unowned(struct formula_owners *owners, size_t width, struct arena *arena,
                          struct error *error)
{
    owners->elements = ARENA_NEW(arena, int32_t, width, error);
    for (size_t i = 0; owners->elements && i < width; i++)
        owners->elements[i] = FORMULA_NO_OWNER;
    return owners->elements != NULL;
}

bool formula_join_owners(struct formula_owners *owners, size_t width, struct formula_owners more,
                         size_t more_width, struct arena *arena, struct error *error)
{
    if (more.tangled || (more.elements && more_width != 1 && more_width != width))
        *owners = tangled;
    if (owners->tangled || !more.elements)
        return true;
    if (!owners->elements && !start_unowned(owners, width, arena, error))
        return false;
    for (size_t i = 0; i < width && !owners->tangled; i++) {
        int32_t owner = more.elements[more_width == 1 ? 0 : i];
        if (owners->elements[i] == FORMULA_NO_OWNER)
            owners->elements[i] = owner;
        else if (owner != FORMULA_NO_OWNER && owner != owners->elements[i])
            *owners = tangled;
    }
    return true;
}

struct search {
    struct walk walk;
    const struct formula *input;
    struct formula_owners *owners; /* of each node of the walk */
    struct arena *arena;
    struct error *error;
};

static struct formula_owners of_operand(const struct search *search, const struct formula *node,
                                        size_t operand)
{
    return search->owners[walk_place(&search->walk, node->operands[operand])];
}

static bool own_input(const struct search *search, struct formula_owners *owners)
{
    if (!start_unowned(owners, node_width(search->input), search->arena, search->error))
        return false;
    for (size_t i = 0; i < node_width(search->input); i++)
        owners->elements[i] = (int32_t)i;
    return true;
}

/* Either the indices depend on the input, or they are constants that pick from what does. */
static bool own_picked(const struct search *search, const struct formula *node,
                       struct formula_owners *owners)
{
    struct formula_owners source = of_operand(search, node, 0);
    const double *indices = node->operands[1]->values;
    bool numbers = node->operands[0]->shape.columns == 1;
    if (numbers && !depends(source)) {
        *owners = of_operand(search, node, 1);
    } else if (numbers && indices && source.elements) {
        if (!start_unowned(owners, node_width(node), search->arena, search->error))
            return false;
        for (size_t i = 0; i < node_width(node); i++)
            owners->elements[i] = source.elements[(size_t)indices[i] - 1];
    } else if (depends(source) || depends(of_operand(search, node, 1))) {
        *owners = tangled;
    }
    return true;
}

static bool own(const struct search *search, const struct formula *node,
                struct formula_owners *owners)
{
    if (node == search->input)
        return own_input(search, owners);
    if (node->values)
        return true;
    if (node->kind == NODE_PICK)
        return own_picked(search, node, owners);
    if (node->kind == NODE_SLICE) {
        *owners = of_operand(search, node, 0);
        owners->elements = owners->elements ? owners->elements + node->number : NULL;
        return true;
    }
    for (size_t k = 0; k < node->count; k++) {
        struct formula_owners more = of_operand(search, node, k);
        if (!formula_join_owners(owners, node_width(node),
                                 node->kind != NODE_MAP && depends(more) ? tangled : more,
                                 node_width(node->operands[k]), search->arena, search->error))
            return false;
    }
    return true;
}

bool formula_find_owners(const struct formula *formula, const struct formula *input,
                         struct formula_owners *owners, struct arena *arena, struct error *error)
{
    struct search search = {{.arena = arena}, input, NULL, arena, error};
    if (!walk_from(&search.walk, formula, error))
        return false;
    struct formula_list nodes = search.walk.nodes;
    search.owners = ARENA_NEW(arena, struct formula_owners, nodes.count, error);
    if (!search.owners)
        return false;
    for (size_t i = 0; i < nodes.count; i++)
        if (!own(&search, nodes.items[i], &search.owners[i]))
            return false;
    *owners = search.owners[nodes.count - 1];
    return true;
}

/* Sets *divisor to NULL for a node that has none. */
static bool divisor_of(struct formula_graph *graph, const struct formula *node,
                       const struct formula **divisor, struct error *error)
{
    *divisor = NULL;
    if (node_is_map(node, OP_DIVIDE)) {
        *divisor = node->operands[1];
    } else if (node_is_map(node, OP_POWER) || node_is_map(node, OP_SMALL_POWER)) {
        const struct formula *exponent = node->operands[1];
        if (!exponent->values || array_least(node_width(exponent), exponent->values) < 0)
            *divisor = node->operands[0];
    } else if (node_is_map(node, OP_TAN)) {
        *divisor = formula_unary(graph, "cos", node->operands[0], error);
        return *divisor != NULL;
    }
    return true;
}

bool formula_find_divisors(struct formula_graph *graph, struct formula_list formulas,
                           struct formula_list *divisors, struct arena *arena, struct error *error)
{
    struct walk walk = {.arena = arena};
    for (size_t i = 0; i < formulas.count; i++)
        if (!walk_from(&walk, formulas.items[i], error))
            return false;
    struct walk found = {.arena = arena};
    for (size_t i = 0; i < walk.nodes.count; i++) {
        const struct formula *divisor = NULL;
        if (!divisor_of(graph, walk.nodes.items[i], &divisor, error) ||
            (divisor && !divisor->values && !walk_leaf(&found, divisor, error)))
            return false;
    }
    *divisors = found.nodes;
    return true;
}

static double node_work(const struct formula *node)
{
    double width = (double)node_width(node);
    if (node->kind == NODE_REDUCE)
        return (double)node_width(node->operands[0]);
    if (node->kind == NODE_PRODUCT)
        return width * (double)node->number;
    if (node->kind == NODE_CALL)
        return width * node->function->work;
    for (size_t k = 0; node->kind == NODE_SCATTER && k < node->count; k += 2)
        width += (double)node_width(node->operands[k]);
    bool function = node->kind == NODE_MAP && operations[node->operation].function;
    return function ? FUNCTION_WORK * width : width;
}

double formula_program_work(const struct formula_program *program)
{
    double work = 0;
    for (size_t i = 0; i < program->plan.count; i++) {
        const struct step *step = &program->plan.steps[i];
        bool copies =
            step->role == ROLE_STORE && program->plan.steps[step->operands[0]].node == step->node;
        if ((step_is_computed(step) && !copies) || step->kind == STEP_NONE)
            work += node_work(step->node);
    }
    return work;
}
