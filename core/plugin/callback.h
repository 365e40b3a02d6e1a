/* A function of the calling program, as a function plugin. It declares no parameters: each call of
 * it in a formula gets a plugin whose parameters are the arguments as written. */
#ifndef PLUGIN_CALLBACK_H
#define PLUGIN_CALLBACK_H

#include "plugin/audit.h"
#include "plugin/block.h"
#include "plugin/witness.h"
#include "variate/variate.h"

struct plugin_callback {
    const variate_function *function;
    struct witness *witness; /* or NULL */
    struct audit *audit;     /* of one call; NULL in the plugin that stands for them all */
};

/* Borrows both. */
struct plugin *callback_plugin(const variate_function *function, struct witness *witness,
                               struct arena *arena, struct error *error);

/* The plugin that serves this one call. */
const struct plugin *callback_for_call(const struct plugin_request *request, struct arena *arena,
                                       struct error *error);

/* The slot `value`, which unlike a plugin's can fail with a message. */
bool callback_value(const struct variate_context *block, double *out, struct error *error);

static inline bool callback_is_noisy(const struct plugin *plugin)
{
    return plugin->callback && plugin->callback->function->noisy;
}

#endif
