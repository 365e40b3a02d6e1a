/* Location and scale, for a law whose slots are those of its standard form (VARIATE_STANDARD).
 * For this folder alone. */
#ifndef PLUGIN_STANDARD_H
#define PLUGIN_STANDARD_H

#include "plugin/slot.h"

/* Fills the host's own derived column, which is the last. */
void standard_log_scale(const struct variate_context *block, double *log_scale);

/* The support of x in each lane. */
void standard_support(const struct variate_context *block, double *lower, double *upper);

/* Turns the mode and the points from z to x, unless x's would differ between lanes. */
void standard_place_instance(const struct variate_context *block, struct plugin_call *call,
                             struct arena *arena);

/* Turns the slot's input from x to z, or its result from z to x. */
void standard_call(const struct variate_context *block, const struct slot_call *call);

/* Calls a slot of any law in terms of x. */
__attribute__((always_inline)) static inline void
slot_call_placed(const struct variate_context *block, struct slot_call call)
{
    if (plugin_is_standard(&block->plugin->declared))
        standard_call(block, &(struct slot_call){call.name, call.in, call.out, call.extra});
    else
        slot_call(block, call);
}

#endif
