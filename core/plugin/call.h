/* A plugin with the arguments of one call bound to its parameters, and its use on tiles. */
#ifndef PLUGIN_CALL_H
#define PLUGIN_CALL_H

#include "base/shape.h"
#include "plugin/registry.h"
#include "rng/rng.h"

struct plugin_argument {
    const char *label; /* NULL when it is given by position */
    struct position where;
    struct shape shape;
    const double *values; /* of a constant, and borrowed; NULL if it differs between draws */
};

struct plugin_request {
    const struct plugin *plugin;
    struct position where;
    size_t count;
    const struct plugin_argument *arguments;
    size_t size; /* the length that a law or a step must have; 0 for any */
};

/* Const, and shared by threads. Refuses arguments that do not fit, and constants out of range. */
struct plugin_call;
const struct plugin_call *plugin_bind(const struct plugin_request *request, struct arena *arena,
                                      struct error *error);

/* Of the value. A scalar plugin takes that of the vectors given where it expects numbers. */
struct shape plugin_call_shape(const struct plugin_call *call);

/* One thread's memory for a call, for tiles of up to `capacity` draws. */
struct plugin_work;
struct plugin_work *plugin_start(const struct plugin_call *call, size_t capacity,
                                 struct arena *arena, struct error *error);

/* The draws that a call is about: how many, and a tile for each argument that is not constant, in
 * the order written. Everything below fails on arguments out of range, and names them. */
struct plugin_tile {
    size_t n;
    const double *const *arguments;
};

/* A function. A draw with NaN in an argument gets NaN; NaN from the function is passed on too. */
bool plugin_evaluate(struct plugin_work *work, struct plugin_tile tile, double *out,
                     struct error *error);

/* A step, on a tile of chains. */
struct plugin_move {
    const double *from;
    double *to;
    double *log_ratio; /* one column: log q(from | to) - log q(to | from); zeros if symmetric */
    double *memory;    /* a tile of plugin_step_memory() columns, zeros at first; the caller's */
    bool integer;
};

size_t plugin_step_memory(const struct plugin_call *call);
bool plugin_step(struct plugin_work *work, struct plugin_tile tile, struct rng_stream *stream,
                 struct plugin_move move, struct error *error);
/* After each step of warm-up, with one column of acceptance probabilities. */
bool plugin_adapt(struct plugin_work *work, struct plugin_tile tile, const double *accepted,
                  double *memory, struct error *error);

#endif
