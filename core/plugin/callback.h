/* A function of the calling program, as a function plugin. It declares no parameters: each call of
 * it in a formula gets a plugin whose parameters are the arguments as written. */
#ifndef PLUGIN_CALLBACK_H
#define PLUGIN_CALLBACK_H

#include "base/whole.h"
#include "plugin/block.h"
#include "plugin/witness.h"
#include "variate/variate.h"

struct plugin_callback {
    const variate_function *function;
    struct witness *witness; /* or NULL */
};

/* Borrows both. */
struct plugin *callback_plugin(const variate_function *function, struct witness *witness,
                               struct arena *arena, struct error *error);

/* The plugin that serves this one call. */
const struct plugin *callback_for_call(const struct plugin_request *request, struct arena *arena,
                                       struct error *error);

/* The slot `value`, which unlike a plugin's can fail with a message. */
bool callback_value(const struct variate_context *block, double *out, struct error *error);

bool callback_call(const variate_function *function, const variate_batch *batch,
                   struct error *error);

/* How many numbers a value has, given its shape as variate.h has it. */
static inline size_t callback_width(size_t rows, size_t columns)
{
    return whole_max(rows, 1) * whole_max(columns, 1);
}

#endif
