/* The nodes are listed, each after its operands, and an arithmetic step that has one user is fused
 * into that user's kernel. Both are linear in the program. planner.h has the later stages. */
#include "formula/planner.h"

#include "formula/element_kernels.h"
#include "formula/formula_kernels.h"
#include "formula/walk.h"

struct planner {
    struct formula_plan *plan;
    enum plan_style style;
    struct walk walk; /* the given nodes, then the others */
    size_t given_count;
    size_t *given_number; /* for each place in the walk below given_count */
    size_t *step_at;      /* for each place in the walk: its step, plus one */
    size_t *uses;         /* for each step */
    struct arena *arena, scratch;
    struct error *error;
};

static size_t append(struct planner *planner, struct step step)
{
    planner->plan->steps[planner->plan->count] = step;
    return planner->plan->count++;
}

/* A given value gets its step at its first use, so that earlier stages never touch it. */
static size_t step_for(struct planner *planner, const struct formula *node)
{
    size_t place = walk_place(&planner->walk, node);
    if (planner->step_at[place] == 0) {
        struct step given = {STEP_GIVEN, .node = node, .place = planner->given_number[place]};
        planner->step_at[place] = append(planner, given) + 1;
    }
    return planner->step_at[place] - 1;
}

static void use_kernel(struct step *step, operation_kernel *kernel, size_t width)
{
    for (; step->count < MOST_OPERANDS; step->count++)
        step->operands[step->count] = step->operands[step->count - 1];
    step->kind = STEP_KERNEL;
    step->kernel = kernel;
    step->width = width;
}

static bool make_room_for_operands(struct planner *planner, struct step *step)
{
    size_t room = step->count > MOST_OPERANDS ? step->count : MOST_OPERANDS;
    step->operands = ARENA_NEW(planner->arena, size_t, room, planner->error);
    return step->operands != NULL;
}

static bool add_node(struct planner *planner, size_t place)
{
    const struct formula *node = planner->walk.nodes.items[place];
    if (node->kind == NODE_INPUT)
        return error_input(planner->error, NOWHERE, "'%s' has no value at this point", node->name);
    struct step step = {STEP_CONSTANT, .node = node};
    if (!node->values) {
        step.kind = node->kind == NODE_CALL ? STEP_CALL : STEP_NODE;
        if (node->kind == NODE_SLICE && planner->style == PLAN_FAST)
            step.kind = STEP_SLICE;
        step.count = node->count;
        if (!make_room_for_operands(planner, &step))
            return false;
        for (size_t i = 0; i < node->count; i++)
            step.operands[i] = step_for(planner, node->operands[i]);
    }
    planner->step_at[place] = append(planner, step) + 1;
    return true;
}

/* Callers read every output as a tile, so a constant one is spread out. */
static bool add_output(struct planner *planner, size_t index, const struct formula *node)
{
    struct formula_plan *plan = planner->plan;
    size_t output = step_for(planner, node);
    if (plan->steps[output].kind == STEP_CONSTANT && planner->style == PLAN_FAST) {
        struct step copy = {.node = node, .count = 1};
        if (!make_room_for_operands(planner, &copy))
            return false;
        copy.operands[0] = output;
        use_kernel(&copy, SIMD_PICK(formula_kernels)->map[OP_COPY], node_width(node));
        output = append(planner, copy);
    }
    plan->outputs[index] = output;
    plan->ends[index] = plan->count;
    return true;
}

static bool list_nodes(struct planner *planner, struct formula_list given,
                       struct formula_list outputs, size_t *walk_ends)
{
    struct walk *walk = &planner->walk;
    planner->given_number = ARENA_NEW(walk->arena, size_t, given.count, planner->error);
    if (!planner->given_number)
        return false;
    for (size_t i = 0; i < given.count; i++) {
        planner->given_number[walk->nodes.count] = i;
        if (!walk_leaf(walk, node_original(given.items[i]), planner->error))
            return false;
    }
    planner->given_count = walk->nodes.count;
    for (size_t i = 0; i < outputs.count; i++) {
        if (!walk_from(walk, node_original(outputs.items[i]), planner->error))
            return false;
        walk_ends[i] = walk->nodes.count;
    }
    return true;
}

static bool list_steps(struct planner *planner, struct formula_list given,
                       struct formula_list outputs)
{
    struct formula_plan *plan = planner->plan;
    struct arena *scratch = planner->walk.arena;
    struct error *error = planner->error;
    size_t *walk_ends = ARENA_NEW(scratch, size_t, outputs.count, error);
    if (!walk_ends || !list_nodes(planner, given, outputs, walk_ends))
        return false;
    size_t most = planner->walk.nodes.count + outputs.count;
    planner->step_at = ARENA_NEW(scratch, size_t, most, error);
    planner->uses = ARENA_NEW(scratch, size_t, most, error);
    plan->steps = ARENA_NEW(scratch, struct step, most, error);
    plan->outputs = ARENA_NEW(planner->arena, size_t, outputs.count, error);
    plan->ends = ARENA_NEW(planner->arena, size_t, outputs.count, error);
    if (!planner->step_at || !planner->uses || !plan->steps || !plan->outputs || !plan->ends)
        return false;
    size_t place = planner->given_count;
    for (size_t i = 0; i < outputs.count; i++) {
        for (; place < walk_ends[i]; place++)
            if (!add_node(planner, place))
                return false;
        if (!add_output(planner, i, node_original(outputs.items[i])))
            return false;
    }
    return true;
}

static void count_uses(struct planner *planner)
{
    struct formula_plan *plan = planner->plan;
    for (size_t i = 0; i < plan->count; i++)
        plan->steps[i].guarded = true;
    for (size_t i = 0; i < plan->output_count; i++) {
        plan->steps[plan->outputs[i]].guarded = false;
        planner->uses[plan->outputs[i]]++;
    }
    for (size_t i = plan->count; i-- > 0;) {
        const struct step *step = &plan->steps[i];
        bool lazy = step->node->kind == NODE_MAP && operations[step->node->operation].lazy;
        for (size_t k = 0; k < step->count; k++) {
            bool optional = lazy && (k > 0 || step->node->operation != OP_IF);
            plan->steps[step->operands[k]].guarded &= step->guarded || optional;
            planner->uses[step->operands[k]]++;
        }
    }
}

/* The arithmetic of an operand that nothing else uses, and that is as wide as the work; or none. */
static enum operation_id private_arithmetic(const struct planner *planner, size_t operand,
                                            size_t uses, size_t width)
{
    const struct step *step = &planner->plan->steps[operand];
    bool fusible = step->kind == STEP_NODE && step->node->kind == NODE_MAP &&
                   step->node->operation < OP_ARITHMETIC && node_width(step->node) == width;
    return fusible && planner->uses[operand] == uses ? step->node->operation : OP_COUNT;
}

/* The step takes over its operand's work: it reads that one's two operands, then `other`. */
static void absorb(struct formula_plan *plan, struct step *step, size_t side,
                   operation_kernel *kernel)
{
    struct step *inner = &plan->steps[step->operands[side]];
    size_t other = step->count == 2 ? step->operands[1 - side] : step->operands[side];
    step->operands[2] = other == step->operands[side] ? inner->operands[1] : other;
    step->operands[0] = inner->operands[0];
    step->operands[1] = inner->operands[1];
    step->count = MOST_OPERANDS;
    use_kernel(step, kernel, node_width(inner->node));
    *inner = (struct step){STEP_NONE, .node = inner->node};
}

static bool fuse_arithmetic(struct planner *planner, struct step *step)
{
    const struct formula_kernels *kernels = SIMD_PICK(formula_kernels);
    enum operation_id outer = step->node->operation;
    size_t width = node_width(step->node);
    if (outer == OP_MULTIPLY && step->operands[0] == step->operands[1] &&
        private_arithmetic(planner, step->operands[0], 2, width) == OP_SUBTRACT) {
        absorb(planner->plan, step, 0, kernels->squared_difference);
        return true;
    }
    for (size_t side = 2; side-- > 0;) {
        enum operation_id inner = private_arithmetic(planner, step->operands[side], 1, width);
        if (inner != OP_COUNT && kernels->fused[side][inner][outer]) {
            absorb(planner->plan, step, side, kernels->fused[side][inner][outer]);
            return true;
        }
    }
    return false;
}

static void choose_kernel(struct planner *planner, struct step *step)
{
    const struct formula_kernels *kernels = SIMD_PICK(formula_kernels);
    const struct formula *node = step->node;
    if (node->kind == NODE_REDUCE) {
        const struct element_kernels *sums = SIMD_PICK(element_kernels);
        size_t terms = node_width(node->operands[0]);
        if (node->operation == OP_ADD &&
            private_arithmetic(planner, step->operands[0], 1, terms) == OP_MULTIPLY)
            absorb(planner->plan, step, 0, sums->sum_of_products);
        else
            use_kernel(step, sums->reduce[node->operation], terms);
    } else if (node->kind == NODE_MAP && kernels->map[node->operation]) {
        if (node->operation >= OP_ARITHMETIC || !fuse_arithmetic(planner, step))
            use_kernel(step, kernels->map[node->operation], node_width(node));
    }
}

/* `whole` is NULL for a plan without passes. */
static bool make_plan(struct planner *planner, struct formula_list given,
                      struct formula_list outputs, const struct formula_list *whole)
{
    struct formula_plan *plan = planner->plan;
    struct error *error = planner->error;
    struct arena *scratch = &planner->scratch;
    planner->walk.arena = scratch;
    *plan = (struct formula_plan){.output_count = outputs.count};
    bool made = list_steps(planner, given, outputs);
    if (made) {
        count_uses(planner);
        /* Users go first, so that a sum takes the product under it before that takes another. */
        for (size_t i = plan->count; planner->style == PLAN_FAST && i-- > 0;)
            if (plan->steps[i].kind == STEP_NODE)
                choose_kernel(planner, &plan->steps[i]);
        made = (!whole || plan_passes(plan, *whole, planner->arena, scratch, error)) &&
               plan_memory(plan, planner->style, scratch, error);
    }
    plan->steps =
        made ? arena_copy(planner->arena, plan->steps, plan->count, sizeof *plan->steps, error)
             : NULL;
    arena_free(scratch);
    return plan->steps != NULL;
}

bool formula_plan_make(struct formula_plan *plan, enum plan_style style, struct formula_list given,
                       struct formula_list outputs, struct arena *arena, struct error *error)
{
    struct planner planner = {.plan = plan, .style = style, .arena = arena, .error = error};
    return make_plan(&planner, given, outputs, NULL);
}

bool formula_plan_in_blocks(struct formula_plan *plan, struct formula_list given,
                            struct formula_list outputs, struct formula_list whole,
                            struct arena *arena, struct error *error)
{
    struct planner planner = {.plan = plan, .style = PLAN_FAST, .arena = arena, .error = error};
    return make_plan(&planner, given, outputs, &whole);
}
