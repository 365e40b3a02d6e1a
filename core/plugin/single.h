/* One draw at a time, each with parameters of its own. A tile of one lane costs several times what
 * a scalar sampler does, so this calls the plugin's `draw_one`. Where only the location and the
 * scale vary, it places standard draws that were made in bulk. */
#ifndef PLUGIN_SINGLE_H
#define PLUGIN_SINGLE_H

#include "plugin/block.h"

/* One thread's memory. */
struct plugin_single {
    size_t count;
    struct single_argument {
        double *place; /* in p */
        struct admitted admitted;
    } arguments[VARIATE_MOST_PARAMETERS];
    double p[VARIATE_MOST_PARAMETERS];

    /* For placing; else NULL. */
    struct plugin_work *standard;
    const double *location, *scale;
    struct variate_random_block z;

    /* For `draw_one`. */
    double (*direct)(struct variate_random *random, const double *p); /* if it needs no guard */
    struct variate_random random;
    struct variate_context block;
    struct session session;
    struct error error;
};

/* *single is left NULL if the call allows neither way. */
bool plugin_single_new(const struct plugin_call *call, struct rng_stream *stream,
                       struct plugin_single **single, struct arena *arena, struct error *error);

/* Drops the random numbers in hand, and goes on with another stream. */
void plugin_single_restart(struct plugin_single *single, struct rng_stream *stream);

/* The parts of the next function. */
double plugin_single_refill(struct plugin_single *self);
double plugin_single_call(struct plugin_single *self);
static inline double plugin_single_place(struct plugin_single *self)
{
    return *self->location + *self->scale * self->z.values[self->z.used++];
}

/* `arguments` has a value for each that is not constant. NaN leaves the draw to plugin_draw, which
 * also says what is wrong, if anything is. */
static inline double plugin_single_draw(struct plugin_single *self, const double *arguments)
{
    for (size_t i = 0; i < self->count; i++) {
        const struct single_argument *argument = &self->arguments[i];
        double value = arguments[i];
        if (!(value >= argument->admitted.lower && value <= argument->admitted.upper) ||
            (argument->admitted.whole && value != (double)(int64_t)value))
            return NAN;
        *argument->place = value;
    }
    if (!self->standard)
        return self->direct ? self->direct(&self->random, self->p) : plugin_single_call(self);
    return self->z.used < VARIATE_RANDOM_BLOCK ? plugin_single_place(self)
                                               : plugin_single_refill(self);
}

#endif
