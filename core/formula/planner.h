/* The stages of formula_plan_make that have files of their own. */
#ifndef FORMULA_PLANNER_H
#define FORMULA_PLANNER_H

#include "formula/plan.h"

/* Reorders the steps into passes, which leave out the nodes in `whole`. The new list is in
 * `scratch`, and all of it is the first output's stage. */
bool plan_passes(struct formula_plan *plan, struct formula_list whole, struct arena *arena,
                 struct arena *scratch, struct error *error);

/* Gives each computed step its `place`, and counts the plan's columns. */
bool plan_memory(struct formula_plan *plan, enum plan_style style, struct arena *scratch,
                 struct error *error);

#endif
