/* Sorts the random variables that a formula depends on into groups that are independent of each
 * other. A variable goes with those that its law names. */
#ifndef MODEL_INPUT_GROUPS_H
#define MODEL_INPUT_GROUPS_H

#include "model/draws.h"

#define INPUT_NO_GROUP SIZE_MAX

struct input_variable {
    size_t group; /* the index of its first variable, or INPUT_NO_GROUP */
    bool is_read; /* by the formula itself, and not only by a law */
    bool splits;  /* it is alone in its group, and its elements are independent too */
    bool *named;  /* for each element, whether `of` names it; NULL if it names none */
};

struct input_groups {
    const struct draws *draws;
    const struct formula *formula;
    struct input_variable *variables; /* as the model's */
};

/* The formula has been through draws->as_formulas. `of` is NULL, or lists some variables and
 * elements. It is refused if it has a part of a group, but not all that the formula reads of it. */
bool input_groups_find(struct input_groups *groups, const struct draws *draws,
                       const struct formula *formula, const struct syntax *of, struct error *error);

/* What the formula reads of a group, as `of` would list it. */
const char *input_groups_name(const struct input_groups *groups, size_t group, struct error *error);

#endif
