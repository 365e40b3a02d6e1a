/* A variable that is a loop. Its rows are lowered as variables are (rows.h), in one of two ways.
 *
 * Usually they are lowered once, and the process is a joint law of its rows' last values (loop.h).
 * Like any law, it draws from a stream or maps a point of the cube, so no method knows of it.
 *
 * That law has no density. So where a method needs one, the rows are lowered once for each step,
 * and each law among them is a variable of the model (unroll.c). */
#ifndef MODEL_PROCESS_PROCESS_H
#define MODEL_PROCESS_PROCESS_H

#include "model/model.h"
#include "search/rare.h"

/* syntax_each_name, over the names in a process that do not mean its own rows. */
bool process_each_outer_name(const struct experiment_variable *process,
                             bool (*visit)(void *context, const struct syntax *name), void *context,
                             struct error *error);

/* Once the variables are in order, and before any is defined: chooses the processes to unroll, and
 * adds the variables that they need. This moves the model's variables. */
bool process_plan_unrolling(struct model *model, struct error *error);

/* Gives the process's members their values. It may be called again when other variables change. */
bool process_define(struct model *model, struct model_variable *process, struct error *error);

/* Leaves *found alone unless the call is history(...). */
bool process_lower_history(const struct model *model, const struct formula_scope *scope,
                           const struct syntax *call, const struct formula **found,
                           struct error *error);

/* Whether the variable is a process that varies, but in which no row has a law. */
bool process_is_deterministic(const struct model_variable *variable);

/* Which draw one of law_axes decides, for the law of a process: "a rare walk.jump in step 3". */
struct process_text {
    char text[192];
};
struct process_text process_name_place(const struct law *law, size_t axis);

/* For the law of a process: the axes of each row that draws in every step, if there are several
 * steps, counted from `first`. Writes at most `room` series, and returns how many. */
size_t process_list_series(const struct law *law, size_t first, size_t room,
                           struct rare_series *series);

#endif
