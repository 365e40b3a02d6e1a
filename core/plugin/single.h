/* One draw at a time, each with parameters of its own. A tile of one lane costs several times what
 * a scalar sampler does, so this calls the plugin's `draw_one`. Where only the location and the
 * scale vary, it places standard draws that were made in bulk. */
#ifndef PLUGIN_SINGLE_H
#define PLUGIN_SINGLE_H

#include "plugin/call.h"

/* One thread's memory. *single is left NULL if the call allows neither way. */
struct plugin_single;
bool plugin_single_new(const struct plugin_call *call, struct rng_stream *stream,
                       struct plugin_single **single, struct arena *arena, struct error *error);

/* Drops the random numbers in hand, and goes on with another stream. */
void plugin_single_restart(struct plugin_single *single, struct rng_stream *stream);

/* `arguments` has a value for each that is not constant. NaN leaves the draw to plugin_draw, which
 * also says what is wrong, if anything is. */
double plugin_single_draw(struct plugin_single *single, const double *arguments);

#endif
