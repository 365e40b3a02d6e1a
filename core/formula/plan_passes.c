/* Gathers the steps that work row by row into passes (plan.h), by loop fusion.
 *
 * A pass must need nothing that needs the pass. So each step gets a level, which is that of its
 * operands, plus one for an operand whose pass must be over before it can be read. The steps of one
 * level and one number of rows are a pass, and the other steps of that level go before it. Sums
 * take the earliest level, and rows are made as late as they can be, so that few have to be stored
 * for a later pass. */
#include "formula/planner.h"

#include "base/whole.h"
#include "formula/element_kernels.h"
#include "formula/formula_kernels.h"
#include "formula/walk.h"

#include <stdlib.h>

/* What is found out about a step of the plan as it came. */
struct member {
    size_t index;
    size_t rows; /* 0 if it is in no pass */
    size_t level;
    bool sums; /* over the rows; else it makes them */
    bool read_in_blocks, read_whole;

    /* In the new plan. */
    size_t whole; /* the step that has all of its value */
    size_t block; /* the last one that had a block of it, plus one */
};

struct grouper {
    const struct formula_plan *plan;
    struct member *members;
    struct step *steps; /* the new ones */
    size_t count;
    struct arena *arena;
    struct error *error;
};

/* -- Which steps can work on a block of rows --------------------------------------------------- */

static bool is_constant(const struct formula_plan *plan, const struct step *step, size_t k)
{
    return plan->steps[step->operands[k]].kind == STEP_CONSTANT;
}

/* Of a constant matrix and a vector. The longer side of the matrix is taken for the rows. */
static struct member product_member(const struct formula_plan *plan, const struct step *step)
{
    const struct formula *node = step->node;
    size_t varying = is_constant(plan, step, 0);
    if (!is_constant(plan, step, 1 - varying) ||
        node_width(node->operands[varying]) != node->number)
        return (struct member){0};
    return (struct member){.rows = whole_max(node_width(node), node->number),
                           .sums = node->number > node_width(node)};
}

/* As the adjoint of a pick has it: one element for each constant index. */
static size_t scattered_rows(const struct formula_plan *plan, const struct step *step)
{
    size_t rows = node_width(step->node->operands[0]);
    bool fixed = step->count == 2 && is_constant(plan, step, 1);
    return fixed && node_width(step->node->operands[1]) == rows ? rows : 0;
}

static size_t picked_rows(const struct formula_plan *plan, const struct step *step)
{
    bool numbers = step->node->operands[0]->shape.columns == 1;
    return numbers && is_constant(plan, step, 1) ? node_width(step->node) : 0;
}

/* A constant would have to be spread out. */
static size_t called_rows(const struct formula_plan *plan, const struct step *step)
{
    for (size_t k = 0; k < step->count; k++)
        if (is_constant(plan, step, k))
            return 0;
    return step->node->function->rows;
}

static struct member member_of(const struct formula_plan *plan, const struct step *step)
{
    const struct formula *node = step->node;
    if (!step_is_computed(step) || node->values || node->is_opaque)
        return (struct member){0};
    switch (node->kind) {
    case NODE_MAP:
        return (struct member){.rows = node_width(node)};
    case NODE_PICK:
        return (struct member){.rows = picked_rows(plan, step)};
    case NODE_PRODUCT:
        return product_member(plan, step);
    case NODE_REDUCE:
        return (struct member){.rows = node->operation == OP_ADD ? step->width : 0, .sums = true};
    case NODE_SCATTER:
        return (struct member){.rows = scattered_rows(plan, step), .sums = true};
    case NODE_CALL:
        return (struct member){.rows = called_rows(plan, step), .sums = true};
    default:
        return (struct member){0};
    }
}

/* Whether the step needs only a block's rows of its operand k. */
static bool reads_by_row(const struct grouper *grouper, size_t index, size_t k)
{
    const struct member *member = &grouper->members[index];
    const struct step *step = &grouper->plan->steps[index];
    const struct formula *operand = grouper->plan->steps[step->operands[k]].node;
    if (member->rows == 0)
        return false;
    if (step->node->kind == NODE_PICK)
        return k == 1;
    if (step->node->kind == NODE_PRODUCT)
        return member->sums && !is_constant(grouper->plan, step, k);
    return node_width(operand) == member->rows;
}

static bool find_members(struct grouper *grouper, struct formula_list whole, struct arena *scratch)
{
    struct walk barred = {.arena = scratch};
    for (size_t i = 0; i < whole.count; i++)
        if (!walk_leaf(&barred, node_original(whole.items[i]), grouper->error))
            return false;
    for (size_t i = 0; i < grouper->plan->count; i++) {
        const struct step *step = &grouper->plan->steps[i];
        struct member member = member_of(grouper->plan, step);
        if (member.rows > MOST_BLOCK_ROWS && walk_place(&barred, step->node) == SIZE_MAX)
            grouper->members[i] = member;
        grouper->members[i].index = i;
    }
    return true;
}

/* -- Levels ------------------------------------------------------------------------------------ */

static struct member *operand_of(const struct grouper *grouper, size_t index, size_t k)
{
    return &grouper->members[grouper->plan->steps[index].operands[k]];
}

static bool makes_rows(const struct member *member)
{
    return member->rows > 0 && !member->sums;
}

static bool may_share_pass(const struct grouper *grouper, size_t index, size_t k)
{
    return makes_rows(operand_of(grouper, index, k)) && reads_by_row(grouper, index, k);
}

static void take_earliest_levels(const struct grouper *grouper)
{
    for (size_t i = 0; i < grouper->plan->count; i++) {
        struct member *member = &grouper->members[i];
        for (size_t k = 0; k < grouper->plan->steps[i].count; k++) {
            const struct member *operand = operand_of(grouper, i, k);
            bool waits = operand->rows > 0 && !may_share_pass(grouper, i, k);
            member->level = whole_max(member->level, operand->level + waits);
        }
    }
}

/* Rows that are read only by passes are made in the first of those. */
static bool delay_rows(const struct grouper *grouper, struct arena *scratch)
{
    size_t count = grouper->plan->count;
    size_t *latest = ARENA_NEW(scratch, size_t, count, grouper->error);
    if (!latest)
        return false;
    for (size_t i = 0; i < count; i++)
        latest[i] = SIZE_MAX;
    for (size_t i = count; i-- > 0;) {
        struct member *member = &grouper->members[i];
        if (latest[i] != SIZE_MAX)
            member->level = latest[i];
        for (size_t k = 0; k < grouper->plan->steps[i].count; k++) {
            const struct member *operand = operand_of(grouper, i, k);
            size_t level = may_share_pass(grouper, i, k) ? member->level : operand->level;
            latest[operand->index] = whole_min(latest[operand->index], level);
        }
    }
    return true;
}

static void note_readers(const struct grouper *grouper)
{
    const struct formula_plan *plan = grouper->plan;
    for (size_t i = 0; i < plan->output_count; i++)
        grouper->members[plan->outputs[i]].read_whole = true;
    for (size_t i = 0; i < plan->count; i++) {
        for (size_t k = 0; k < plan->steps[i].count; k++) {
            struct member *operand = operand_of(grouper, i, k);
            if (may_share_pass(grouper, i, k) && operand->level == grouper->members[i].level)
                operand->read_in_blocks = true;
            else
                operand->read_whole = true;
        }
    }
}

/* -- The new plan ------------------------------------------------------------------------------ */

static int compare(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

static int compare_passes(const struct member *a, const struct member *b)
{
    return a->level != b->level ? compare(a->level, b->level) : compare(a->rows, b->rows);
}

static int in_running_order(const void *first, const void *second)
{
    const struct member *a = first;
    const struct member *b = second;
    return compare_passes(a, b) ? compare_passes(a, b) : compare(a->index, b->index);
}

/* Appends a step that reads one other, in the place of each of its operands. */
static bool add_reader(struct grouper *grouper, struct step step, size_t operand)
{
    size_t operands[MOST_OPERANDS] = {operand, operand, operand};
    step.node = grouper->steps[operand].node;
    step.operands =
        arena_copy(grouper->arena, operands, step.count, sizeof *operands, grouper->error);
    grouper->steps[grouper->count++] = step;
    return step.operands != NULL;
}

/* Makes sure that the pass has a block of the operand. */
static bool open_window(struct grouper *grouper, struct member *operand, struct pass pass)
{
    if (operand->block > 0 && grouper->steps[operand->block - 1].pass.number == pass.number)
        return true;
    operand->block = grouper->count + 1;
    struct step window = {STEP_WINDOW, .role = ROLE_BLOCK, .pass = pass, .count = 1};
    return add_reader(grouper, window, operand->whole);
}

static void join_pass(struct step *step, const struct member *member, struct pass pass)
{
    const struct element_kernels *kernels = SIMD_PICK(element_kernels);
    step->pass = pass;
    step->role = member->sums ? ROLE_SUM : member->read_in_blocks ? ROLE_BLOCK : ROLE_STORE;
    if (step->node->kind == NODE_REDUCE)
        step->kernel = step->kernel == kernels->sum_of_products ? kernels->accumulate_products
                                                                : kernels->accumulate;
}

static bool move_step(struct grouper *grouper, size_t index, struct pass pass)
{
    struct member *member = &grouper->members[index];
    struct step step = grouper->plan->steps[index];
    for (size_t k = 0; k < step.count; k++) {
        struct member *operand = operand_of(grouper, index, k);
        bool by_row = reads_by_row(grouper, index, k);
        if (by_row && !open_window(grouper, operand, pass))
            return false;
        step.operands[k] = by_row ? operand->block - 1 : operand->whole;
    }
    if (member->rows > 0)
        join_pass(&step, member, pass);
    member->whole = grouper->count;
    grouper->steps[grouper->count++] = step;
    if (step.role != ROLE_BLOCK)
        return true;
    member->block = grouper->count;
    if (!member->read_whole)
        return true;

    /* A step of its own, which a sub-program that does not need it leaves out. */
    struct step store = {STEP_KERNEL, .role = ROLE_STORE, .pass = pass, .count = MOST_OPERANDS,
                         .kernel = SIMD_PICK(formula_kernels)->map[OP_COPY]};
    member->whole = grouper->count;
    return add_reader(grouper, store, member->block - 1);
}

static bool move_steps(struct grouper *grouper, struct arena *scratch)
{
    size_t count = grouper->plan->count;
    size_t most = count;
    for (size_t i = 0; i < count; i++)
        most += grouper->members[i].rows > 0 ? grouper->plan->steps[i].count + 1 : 0;
    struct member *order =
        arena_copy(scratch, grouper->members, count, sizeof *order, grouper->error);
    grouper->steps = ARENA_NEW(scratch, struct step, most, grouper->error);
    if (!order || !grouper->steps)
        return false;
    qsort(order, count, sizeof *order, in_running_order);
    struct pass pass = {0};
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || compare_passes(&order[i - 1], &order[i]) != 0)
            pass = (struct pass){pass.number + 1, (uint32_t)order[i].rows};
        if (!move_step(grouper, order[i].index, pass))
            return false;
    }
    return true;
}

bool plan_passes(struct formula_plan *plan, struct formula_list whole, struct arena *arena,
                 struct arena *scratch, struct error *error)
{
    struct grouper grouper = {plan, ARENA_NEW(scratch, struct member, plan->count, error),
                              .arena = arena, .error = error};
    if (!grouper.members || !find_members(&grouper, whole, scratch))
        return false;
    take_earliest_levels(&grouper);
    if (!delay_rows(&grouper, scratch))
        return false;
    note_readers(&grouper);
    if (!move_steps(&grouper, scratch))
        return false;
    plan->in_blocks = true;
    plan->steps = grouper.steps;
    plan->count = grouper.count;
    for (size_t i = 0; i < plan->output_count; i++) {
        plan->outputs[i] = grouper.members[plan->outputs[i]].whole;
        plan->ends[i] = plan->count;
    }
    return true;
}
