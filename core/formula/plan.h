/* Orders the nodes of a program, and shares memory between values that are not live together.
 *
 * A value with an element for each row of the data would not stay in cache. So a plan may gather
 * neighbouring steps that work row by row into a *pass*, which runs them all on one *block* of rows
 * before the next. Whole values enter a pass through windows, and leave it as sums or by stores. */
#ifndef FORMULA_PLAN_H
#define FORMULA_PLAN_H

#include "formula/node.h"

enum step_kind {
    STEP_NONE,     /* its user computes it on the way */
    STEP_CONSTANT, /* stays where it is */
    STEP_GIVEN,    /* number `place` of the given values */
    STEP_SLICE,    /* points into its operand */
    STEP_WINDOW,   /* points at a block's rows of its operand */
    STEP_KERNEL,   /* `kernel`, over `width` elements of three operands */
    STEP_NODE,     /* any other node */
    STEP_CALL,
};

/* What a step of a pass does with each block. */
enum step_role {
    ROLE_NONE,  /* it is in no pass */
    ROLE_BLOCK, /* its value is just those rows */
    ROLE_STORE, /* it writes those rows of a whole value */
    ROLE_SUM,   /* it adds their share to a whole value */
};

/* Narrower values are no more than a block, and get no pass. */
enum { MOST_BLOCK_ROWS = 128 };

struct pass {
    uint32_t number; /* from 1 */
    uint32_t rows;
};

/* Computes one value, from those of earlier steps. */
struct step {
    enum step_kind kind;
    enum step_role role;
    struct pass pass;
    bool guarded; /* needed only through a branch that may not be taken */
    const struct formula *node;
    size_t count;
    size_t *operands;
    operation_kernel *kernel;
    size_t width;
    size_t place; /* of a computed value: its first column in the memory */
};

struct formula_plan {
    size_t count;
    struct step *steps;
    size_t output_count;
    size_t *outputs; /* the step that holds each output, as a tile */
    size_t *ends;    /* how many steps the outputs up to each one need */
    size_t columns;  /* of memory, for each draw */
    bool in_blocks;  /* it may have passes, and all its steps are the first output's stage */
};

enum plan_style {
    PLAN_FAST,  /* fuses operations, and may write a value over its operand */
    PLAN_PLAIN, /* one step for each node, and no kernels */
};

bool formula_plan_make(struct formula_plan *plan, enum plan_style style, struct formula_list given,
                       struct formula_list outputs, struct arena *arena, struct error *error);

/* PLAN_FAST with passes, as formula_compile_in_blocks says. */
bool formula_plan_in_blocks(struct formula_plan *plan, struct formula_list given,
                            struct formula_list outputs, struct formula_list whole,
                            struct arena *arena, struct error *error);

static inline bool step_shares_pass(const struct step *a, const struct step *b)
{
    return a->role != ROLE_NONE && a->pass.number == b->pass.number;
}

/* Such a step has twice its width in memory: the total, and the sum of the latest stretch. */
static inline bool step_sums_in_stretches(const struct step *step)
{
    return step->role == ROLE_SUM &&
           (step->node->kind == NODE_REDUCE || step->node->kind == NODE_PRODUCT);
}

static inline bool step_is_computed(const struct step *step)
{
    return step->kind >= STEP_KERNEL;
}

/* Const and shared by threads. Bounds and explanations make plans of their own from the lists. */
struct formula_program {
    struct formula_list given;
    struct formula_list outputs;
    struct formula_plan plan;
};

#endif
