/* Orders the nodes of a program, and shares memory between values that are not live together. */
#ifndef FORMULA_PLAN_H
#define FORMULA_PLAN_H

#include "formula/node.h"

enum step_kind {
    STEP_NONE,     /* its user computes it on the way */
    STEP_CONSTANT, /* stays where it is */
    STEP_GIVEN,    /* number `place` of the given values */
    STEP_SLICE,    /* points into its operand */
    STEP_KERNEL,   /* `kernel`, over `width` elements of three operands */
    STEP_NODE,     /* any other node */
    STEP_CALL,
};

/* Computes one value, from those of earlier steps. */
struct step {
    enum step_kind kind;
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
};

enum plan_style {
    PLAN_FAST,  /* fuses operations, and may write a value over its operand */
    PLAN_PLAIN, /* one step for each node, and no kernels */
};

bool formula_plan_make(struct formula_plan *plan, enum plan_style style, struct formula_list given,
                       struct formula_list outputs, struct arena *arena, struct error *error);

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
