/* A plugin with the arguments of one call bound to its parameters, and its use on tiles. */
#ifndef PLUGIN_CALL_H
#define PLUGIN_CALL_H

#include "base/column.h"
#include "base/shape.h"
#include "plugin/load.h"
#include "plugin/parameters.h"
#include "rng/rng.h"

/* -- Binding ----------------------------------------------------------------------------------- */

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

/* Which argument goes to which parameter. */
struct match {
    const struct plugin_argument *given[VARIATE_MOST_PARAMETERS]; /* NULL if left out */
    enum call_form form;
};

/* Refuses arguments that are unknown, repeated, missing, ambiguous or of the wrong rank. */
bool plugin_match(const struct plugin_request *request, struct match *match, struct error *error);

/* Its first step, which reads only the arguments' labels. */
bool plugin_place_arguments(const struct plugin_request *request, struct match *match,
                            struct error *error);

/* A scalar plugin applied to a vector has a lane for each element of each draw. */
enum variation { CONSTANT = 0, BY_DRAW = 1, BY_ELEMENT = 2, BY_LANE = BY_DRAW | BY_ELEMENT };

/* Where a parameter or a derived column gets its values. A derived column that varies by draw has
 * no `source`: the plugin's stages compute it for each tile. */
struct binding {
    bool used;
    bool number; /* one value in each lane, as any derived column has */
    enum variation variation;
    struct argument source;
    struct admitted admitted;
    struct admitted with_density; /* the same, less a spread of 0 */
    struct position where;
};

/* The parameters marked VARIATE_SPREAD: one that may be 0, or two ends that may meet. The law is
 * then one point. The plugin draws it; the host supplies its tails and refuses its density. */
struct spread {
    size_t count;
    size_t columns[2];
    enum variation variation;
    size_t points; /* unless it varies by draw: how many of the elements are one point */
};

/* Const, and shared by threads. */
struct plugin_call {
    const struct plugin *plugin;
    struct position where;
    struct shape shape; /* a scalar plugin takes that of the vectors given for its numbers */
    size_t elements;    /* lanes in a draw: 1 for a joint plugin */
    enum call_form form;
    struct binding *columns; /* the parameters, then the derived columns */
    struct variate_shape *shapes;
    enum variation variation;    /* of all the parameters together */
    bool constant_slots;         /* tile->constant: a standard law's ignores its placing */
    enum variation prepared;     /* of the derived columns */
    enum variation bounds;       /* of the support */
    uint64_t varying_parameters; /* a bit for each that is not CONSTANT */
    bool arrays_vary;            /* some vector or matrix parameter does */
    struct spread spread;
    struct variate_instance instance;
    size_t
        z_point_count; /* of a standard law whose arguments vary, and so whose instance has none */
    const double *z_points;
    bool bounds_to_call; /* otherwise the support is always the next two */
    double lower;
    double upper;
    const struct error *undrawable; /* why `prepare_draw` refused constant parameters, or NULL */
};

/* Refuses arguments that do not fit, and constants out of range. Each tile then supplies the
 * arguments that are not constant, in the order written. */
const struct plugin_call *plugin_bind(const struct plugin_request *request, struct arena *arena,
                                      struct error *error);

/* Its last step: fills the derived columns that do not vary by draw, runs `setup`, and fixes the
 * support. */
bool plugin_set_up(struct plugin_call *call, size_t size, struct arena *arena, struct error *error);

/* One element of a call whose parameters do not vary by element. */
const struct plugin_call *plugin_call_element(const struct plugin_call *call, struct arena *arena,
                                              struct error *error);

struct shape plugin_call_shape(const struct plugin_call *call);
struct shape plugin_argument_shape(const struct plugin_call *call, size_t parameter);

/* The first parameter that the call uses and that has one of these flags, or their number. */
size_t plugin_find_marked(const struct plugin_call *call, unsigned flags);

/* Whether they are the mean and the standard deviation of a standard law. */
bool plugin_is_by_moments(const struct plugin_call *call);

/* The formula for the way that the call is written, or NULL; and whether `gradient` serves instead.
 */
const char *plugin_formula(const struct plugin_call *call);
bool plugin_has_gradient(const struct plugin_call *call);

/* Whether its location and scale are those of log x. */
bool plugin_places_logarithm(const struct plugin_call *call);

/* -- Running ----------------------------------------------------------------------------------- */

/* One thread's memory for a call, for tiles of up to `capacity` draws. */
struct plugin_work;
struct plugin_work *plugin_start(const struct plugin_call *call, size_t capacity,
                                 struct arena *arena, struct error *error);

/* For what that thread builds later. It lasts as long as the work. */
struct arena *plugin_arena(struct plugin_work *work);

/* From now on, what the plugin refuses is the input's fault and not the run's. */
void plugin_blame_input(struct plugin_work *work);

enum plugin_operation {
    PLUGIN_DRAW,
    PLUGIN_ATTEMPT_BETWEEN, /* `in` holds the lower ends, then the upper */
    PLUGIN_FROM_UNIFORMS,
    PLUGIN_SUPPORT, /* and here `out` does */
    PLUGIN_LOG_DENSITY,
    PLUGIN_LOG_TAIL,
    PLUGIN_QUANTILE,
    PLUGIN_VALUE,
    PLUGIN_GRADIENT, /* only through plugin_gradient */
};

/* The arrays are tiles of the call's shape, but for a joint law's density, which is one column.
 * Those that the operation lacks are NULL, and no two overlap. */
struct plugin_job {
    enum plugin_operation operation;
    enum variate_tail tail;
    const double *in[2];
    double *out[2];
    struct rng_stream *stream; /* to draw or attempt, which is never done quietly */
    uint64_t wanted;           /* of a gradient: a bit for each parameter, and then one for x */
};

/* Fails on arguments that are out of range or that the plugin refuses, and names them; on a quiet
 * tile it gives NaN for those elements. The plugin never sees a value that is out of range. */
bool plugin_run(struct plugin_work *work, struct tile tile, const struct plugin_job *job,
                struct error *error);

/* The same for PLUGIN_DRAW by a shorter way, which saves the cheapest laws a hundredth. */
bool plugin_draw(struct plugin_work *work, struct tile tile, struct rng_stream *stream, double *x,
                 struct error *error);

/* Adds the log density of some elements of constant data to one column. Arguments that vary by lane
 * begin at the first of them. Unless that is 0, this goes on from the last call, for the same
 * draws. */
bool plugin_log_likelihood(struct plugin_work *work, struct tile tile, const double *data,
                           struct row_range elements, double *out, struct error *error);

/* A function. An argument out of range gives NaN on any tile, as it does for sqrt: the draw may be
 * one that an `if` goes on to discard. */
static inline bool plugin_evaluate(struct plugin_work *work, struct tile tile, double *out,
                                   struct error *error)
{
    return plugin_run(work, tile, &(struct plugin_job){PLUGIN_VALUE, .out = {out}}, error);
}

/* Of a function's value, or of a law's log density at x. */
struct plugin_derivatives {
    const double *x;
    const double *weights; /* optional: a tile of the call's shape, to multiply each element's by */
    bool apart; /* those in a number are kept for each element, even if it is one for all */
    /* In each parameter, and then in x: tiles of their shapes, or NULL. */
    double *out[VARIATE_MOST_PARAMETERS + 1];
};

/* For a plugin that has the slot. Those in whole numbers are 0. */
bool plugin_gradient(struct plugin_work *work, struct tile tile,
                     const struct plugin_derivatives *derivatives, struct error *error);

/* A step, on a tile of chains. */
struct plugin_move {
    const double *from;
    double *to;
    double *log_ratio; /* one column: log q(from | to) - log q(to | from); zeros if symmetric */
    double *memory;    /* a tile of plugin_step_memory() columns, zeros at first; the caller's */
    bool integer;
};

size_t plugin_step_memory(const struct plugin_call *call);
bool plugin_step(struct plugin_work *work, struct tile tile, struct rng_stream *stream,
                 struct plugin_move move, struct error *error);
/* After each step of warm-up, with one column of acceptance probabilities. */
bool plugin_adapt(struct plugin_work *work, struct tile tile, const double *accepted,
                  double *memory, struct error *error);

/* The call's `z_points` as points of x, given one value of each argument that varies. */
void standard_place_points(const struct plugin_call *call, const double *const *varying,
                           double *points);

#endif
