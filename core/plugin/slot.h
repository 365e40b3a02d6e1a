/* The one place where a plugin's slots are called. A user's plugin is called under a guard. */
#ifndef PLUGIN_SLOT_H
#define PLUGIN_SLOT_H

#include "plugin/block.h"

enum slot_name {
    CALL_SETUP,
    CALL_PREPARE,
    CALL_PREPARE_DRAW,
    CALL_PREPARE_DENSITY,
    CALL_BOUNDS,
    CALL_DRAW,
    CALL_ATTEMPT,
    CALL_ATTEMPT_BETWEEN,
    CALL_FROM_UNIFORMS,
    CALL_LOG_DENSITY,
    CALL_LOG_DENSITY_AT,
    CALL_LOG_TAIL,
    CALL_QUANTILE,
    CALL_STEP,
    CALL_ADAPT,
    CALL_VALUE,
    CALL_VALUE_AT,
    CALL_GRADIENT,
    CALL_DRAW_ONE,
};

/* What else a slot takes. */
union slot_extra {
    struct variate_instance *instance;
    double *const *columns; /* for `bounds`, the two ends */
    const double *upper;    /* with `in` as the lower end */
    const struct variate_move *move;
    enum variate_tail tail;
    struct variate_random *random; /* with `in` as the parameters */
};

struct slot_call {
    enum slot_name name;
    const double *in; /* a value for each lane, if the slot takes one */
    double *out;      /* a result for each lane, if it gives one */
    union slot_extra extra;
};

__attribute__((always_inline)) static inline void slot_dispatch(const struct variate_context *block,
                                                                const struct slot_call *call)
{
    const struct variate_compiled *code = block->plugin->code;
    const struct variate_tile *tile = &block->tile;
    union slot_extra extra = call->extra;
    /* clang-format off */
    switch (call->name) {
    case CALL_SETUP:           block->plugin->declared.setup(tile, extra.instance); break;
    case CALL_PREPARE:         code->prepare(tile, extra.columns); break;
    case CALL_PREPARE_DRAW:    code->prepare_draw(tile, extra.columns); break;
    case CALL_PREPARE_DENSITY: code->prepare_density(tile, extra.columns); break;
    case CALL_BOUNDS:          code->bounds(tile, extra.columns[0], extra.columns[1]); break;
    case CALL_DRAW:            code->draw(tile, call->out); break;
    case CALL_ATTEMPT:         code->attempt(tile, call->out); break;
    case CALL_ATTEMPT_BETWEEN: code->attempt_between(tile, call->in, extra.upper, call->out); break;
    case CALL_FROM_UNIFORMS:   code->from_uniforms(tile, call->in, call->out); break;
    case CALL_LOG_DENSITY:     code->log_density(tile, call->in, call->out); break;
    case CALL_LOG_TAIL:        code->log_tail(tile, extra.tail, call->in, call->out); break;
    case CALL_QUANTILE:        code->quantile(tile, extra.tail, call->in, call->out); break;
    case CALL_STEP:            code->step(tile, extra.move); break;
    case CALL_ADAPT:           block->plugin->declared.adapt(tile, call->in, extra.columns); break;
    case CALL_VALUE:           code->value(tile, call->out); break;
    case CALL_GRADIENT:        code->gradient(tile, call->in, call->out, extra.columns); break;
    case CALL_DRAW_ONE:        *call->out = code->draw_one(extra.random, call->in); break;
    case CALL_LOG_DENSITY_AT:
    case CALL_VALUE_AT:        code->points(tile, call->in, call->out); break;
    }
    /* clang-format on */
}

/* Takes the call field by field, which keeps it in registers on the way to a bundled plugin. */
void slot_call_guarded(const struct variate_context *block, enum slot_name name, const double *in,
                       double *out, union slot_extra extra);

/* If the plugin does not return, the session fails, and the results are not to be read. */
__attribute__((always_inline)) static inline void slot_call(const struct variate_context *block,
                                                            struct slot_call call)
{
    if (__builtin_expect(block->plugin->status != NULL, 0))
        slot_call_guarded(block, call.name, call.in, call.out, call.extra);
    else
        slot_dispatch(block, &call);
}

#endif
