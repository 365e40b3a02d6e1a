/* A linear scan gives each value a buffer, which is free again after the value's last use.
 *
 * Outputs, named variables and the values of plugins keep their buffers for the whole tile. A pass
 * runs its steps again for each block. So the whole values that it reads are kept until it ends,
 * and blocks share buffers only with other blocks. */
#include "formula/planner.h"

#define NO_STEP SIZE_MAX

/* Memory that one value after another lives in. */
struct buffer {
    size_t width;
    size_t first_column;
    struct buffer *next_free;
};

struct lifetime {
    size_t owner;    /* the step whose memory holds the value: itself, unless it points into it */
    size_t last_use; /* of that memory */
    struct buffer own;
    struct buffer *buffer;
};

struct allocator {
    struct formula_plan *plan;
    enum plan_style style;
    struct lifetime *lifetimes;
    struct buffer *free_buffers[64]; /* by the logarithm of the width */
    struct buffer *free_blocks;
};

static void find_last_uses(const struct formula_plan *plan, struct lifetime *lifetimes)
{
    for (size_t i = 0; i < plan->count; i++) {
        const struct step *step = &plan->steps[i];
        bool points = step->kind == STEP_SLICE || step->kind == STEP_WINDOW;
        lifetimes[i].owner = points ? lifetimes[step->operands[0]].owner : i;
        for (size_t k = 0; k < step->count; k++)
            lifetimes[lifetimes[step->operands[k]].owner].last_use = i;
    }
    for (size_t i = 0; i < plan->output_count; i++)
        lifetimes[lifetimes[plan->outputs[i]].owner].last_use = NO_STEP;
    for (size_t i = 0; i < plan->count; i++)
        if (plan->steps[i].node->name || node_is_plugin_call(plan->steps[i].node))
            lifetimes[lifetimes[i].owner].last_use = NO_STEP;
}

static size_t columns_of(const struct step *step)
{
    if (step->role == ROLE_BLOCK)
        return MOST_BLOCK_ROWS;
    return node_width(step->node) * (step_sums_in_stretches(step) ? 2 : 1);
}

/* A number shares only with numbers, since a map that wrote over it would still be reading it. */
static struct buffer **free_list(struct allocator *allocator, const struct step *step)
{
    return step->role == ROLE_BLOCK
               ? &allocator->free_blocks
               : &allocator->free_buffers[__builtin_clzll(node_width(step->node))];
}

/* Frees those operands of a step that are not used after it: the blocks, or else all. */
static void release_operands(struct allocator *allocator, size_t index, bool only_blocks)
{
    const struct step *steps = allocator->plan->steps;
    for (size_t k = 0; k < steps[index].count; k++) {
        size_t owner = allocator->lifetimes[steps[index].operands[k]].owner;
        struct lifetime *lifetime = &allocator->lifetimes[owner];
        if (!lifetime->buffer || lifetime->last_use != index ||
            (only_blocks && steps[owner].role != ROLE_BLOCK))
            continue;
        struct buffer **list = free_list(allocator, &steps[owner]);
        lifetime->buffer->next_free = *list;
        lifetime->last_use = NO_STEP;
        *list = lifetime->buffer;
    }
}

/* Each element must be read before the same place is written, which a slice would shift. A
 * variable's memory is never written again. */
static bool may_overwrite_operands(const struct allocator *allocator, const struct step *step)
{
    for (size_t k = 0; k < step->count; k++) {
        const struct step *operand = &allocator->plan->steps[step->operands[k]];
        if (operand->kind == STEP_SLICE && !operand->node->name && step->role == ROLE_NONE)
            return false;
    }
    return allocator->style == PLAN_FAST && step->node->kind == NODE_MAP;
}

static void take_buffer(struct allocator *allocator, size_t index)
{
    const struct step *step = &allocator->plan->steps[index];
    struct lifetime *lifetime = &allocator->lifetimes[index];
    struct buffer **list = free_list(allocator, step);
    lifetime->buffer = *list ? *list : &lifetime->own;
    *list = lifetime->buffer->next_free;
    if (lifetime->buffer->width < columns_of(step))
        lifetime->buffer->width = columns_of(step);
}

/* Of a pass, or of one step outside any. Returns where it ends. */
static size_t share_buffers(struct allocator *allocator, size_t first)
{
    const struct step *steps = allocator->plan->steps;
    size_t end = first + 1;
    while (end < allocator->plan->count && step_shares_pass(&steps[first], &steps[end]))
        end++;
    for (size_t i = first; i < end; i++) {
        if (may_overwrite_operands(allocator, &steps[i]))
            release_operands(allocator, i, steps[i].role != ROLE_NONE);
        if (step_is_computed(&steps[i]))
            take_buffer(allocator, i);
        release_operands(allocator, i, true);
    }
    for (size_t i = first; i < end; i++)
        release_operands(allocator, i, false);
    return end;
}

bool plan_memory(struct formula_plan *plan, enum plan_style style, struct arena *scratch,
                 struct error *error)
{
    struct lifetime *lifetimes = ARENA_NEW(scratch, struct lifetime, plan->count, error);
    if (!lifetimes)
        return false;
    struct allocator allocator = {.plan = plan, .style = style, .lifetimes = lifetimes};
    find_last_uses(plan, lifetimes);
    for (size_t i = 0; i < plan->count;)
        i = share_buffers(&allocator, i);
    for (size_t i = 0; i < plan->count; i++) {
        lifetimes[i].own.first_column = plan->columns;
        plan->columns += lifetimes[i].own.width;
        if (lifetimes[i].buffer)
            plan->steps[i].place = lifetimes[i].buffer->first_column;
    }
    return true;
}
