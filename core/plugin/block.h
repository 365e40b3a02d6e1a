/* One call of a plugin's slot: a block of lanes whose columns are in place. Here the host keeps
 * the promises of variate/plugin.h, and checks those that a plugin makes. For this folder alone.
 *
 * A plugin's slots and the host's services return no status, so neither does what works on a
 * block: a failure is noted in the session, and only the first is kept. */
#ifndef PLUGIN_BLOCK_H
#define PLUGIN_BLOCK_H

#include "plugin/call.h"

/* A column that does not vary holds at least this many lanes, even in a smaller block, so that a
 * few failed attempts can be tried many times over in one call. */
enum { BLOCK_SPARE_LANES = 32 };

/* Which of the later stages a slot needs. */
enum purpose { FOR_BOUNDS, FOR_DRAW, FOR_DENSITY, PURPOSES };

struct scratch_mark {
    char *base;
    size_t used;
};

/* A stack of memory, which stops allocating once it has reached its full height. */
struct scratch {
    struct arena *arena;     /* one that only this thread uses */
    struct scratch_mark top; /* copy it to make a mark */
    size_t size;
};

/* Gives back all that was taken since the mark. */
static inline void scratch_release(struct scratch *scratch, struct scratch_mark mark)
{
    scratch->top.used = scratch->top.base == mark.base ? mark.used : 0;
}

/* What a block shares with those made from it. */
struct session {
    struct scratch scratch;
    struct arena *lasting;     /* during set-up only */
    struct rng_stream *stream; /* while drawing only */
    struct peak_table *peak_tables;
    struct position where;
    enum error_kind refusal; /* of parameters: the input's fault if they are constant */
    struct error *error;
    bool quiet; /* as the tile is */
    bool failed;
    bool refused_quietly; /* only some lanes caused the failure, and it has no message */
};

struct variate_context {
    struct variate_tile tile;
    const struct plugin *plugin;
    struct session *session;
    const double *columns[VARIATE_MOST_COLUMNS];
    uint64_t varying;            /* a bit for each column that differs between lanes */
    const struct spread *spread; /* NULL unless some lane's law may be one point */
    double lower;                /* the support, before `bounds` narrows it */
    double upper;
    bool integer;
    bool bounded; /* `bounds` has to be called */
    bool inside;  /* the values whose density is asked for have passed block_is_inside */
};

/* Leaves the lanes, columns and shapes to the caller. */
void block_begin(struct variate_context *block, const struct plugin *plugin,
                 struct session *session);

/* From the scratch stack: on cache lines of its own, and not zeroed. */
void *block_take(const struct variate_context *block, size_t count, size_t size);

static inline double *block_take_values(const struct variate_context *block, size_t count)
{
    return block_take(block, count, sizeof(double));
}

/* -- Failures ---------------------------------------------------------------------------------- */

/* The plugin has broken a rule, whatever its parameters. The message shows those of `lane`. */
void block_fail(const struct variate_context *block, size_t lane, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* This lane has no result, though others may. The second is for a parameter out of range. */
void block_refuse(const struct variate_context *block, enum error_kind kind, size_t lane,
                  const char *format, ...) PRINTF_LIKE(4, 5);
void block_refuse_value(const struct variate_context *block, size_t parameter, double value,
                        struct position where);

/* The lanes from `first` up to `end`. */
struct lane_range {
    size_t first, end;
};

struct block_values {
    const char *name;
    const double *values; /* or NULL */
    struct variate_shape shape;
    bool is_array;
};

/* Appends "; here x = 1, scale = 2 to 3": a slot's input, then the parameters, over those lanes. */
void block_append_point(const struct variate_context *block, struct block_values input,
                        struct lane_range lanes, struct error *error);

/* -- Derived columns, and subsets of the lanes ------------------------------------------------- */

/* A bit for each derived column that a purpose needs. */
uint64_t block_derived_columns(const struct variate_plugin *declared, enum purpose purpose);

/* Runs the stages, into `room`, which is indexed like the columns. */
void block_prepare(struct variate_context *block, enum purpose purpose, double *const *room);
/* The same on the scratch stack. */
bool block_prepare_anew(struct variate_context *block, enum purpose purpose);

/* The lanes that `picks` lists, as a block on the scratch stack. There may be no more of them than
 * the block has, or than BLOCK_SPARE_LANES. The second derives its columns afresh. */
bool block_select(const struct variate_context *block, size_t count, const size_t *picks,
                  struct variate_context *subset);
bool block_select_anew(const struct variate_context *block, size_t count, const size_t *picks,
                       enum purpose purpose, struct variate_context *subset);

/* Does the job for such a subset alone. The job's arrays are those of the whole block, of n lanes.
 */
void block_run_subset(struct variate_context *subset, const size_t *picks, size_t n,
                      const struct plugin_job *job);

/* -- Operations -------------------------------------------------------------------------------- */

/* How many values a lane has of a parameter, or of x for the index after the last. */
static inline size_t block_length(const struct variate_context *block, size_t index)
{
    if (index == block->plugin->declared.parameter_count)
        return block->tile.dimension;
    return block->tile.shapes[index].rows * block->tile.shapes[index].columns;
}

/* How many values the job gives for each lane. */
static inline size_t block_result_width(const struct variate_context *block,
                                        const struct plugin_job *job)
{
    if (job->operation != PLUGIN_GRADIENT)
        return job->operation == PLUGIN_LOG_DENSITY ? 1 : block->tile.dimension;
    size_t width = 0;
    for (uint64_t left = job->wanted; left; left &= left - 1)
        width += block_length(block, (size_t)__builtin_ctzll(left));
    return width;
}

void block_draw(struct variate_context *block, double *x);
void block_attempt_between(struct variate_context *block, const double *lower, const double *upper,
                           double *x);
void block_from_uniforms(struct variate_context *block, const double *u, double *x);
void block_support(struct variate_context *block, double *lower, double *upper);
/* Whether all lanes have one support, and these values are in it. */
bool block_is_inside(const struct variate_context *block, size_t count, const double *x);
void block_log_density(struct variate_context *block, const double *x, double *out);
void block_log_tail(struct variate_context *block, enum variate_tail tail, const double *x,
                    double *out);
void block_quantile(struct variate_context *block, enum variate_tail tail, const double *p,
                    double *x);
void block_search_quantile(struct variate_context *block, enum variate_tail tail, const double *p,
                           double *x);
void block_value(struct variate_context *block, double *out);
/* Writes the wanted derivatives one after another. x is NULL for a function. */
void block_gradient(struct variate_context *block, uint64_t wanted, const double *x, double *out);

/* Does the job on the lanes of its arrays from `offset` on. */
static inline void block_run(struct variate_context *block, const struct plugin_job *job,
                             size_t offset)
{
    double *out = job->out[0] + offset;
    switch (job->operation) {
    case PLUGIN_DRAW:
        block_draw(block, out);
        break;
    case PLUGIN_ATTEMPT_BETWEEN:
        block_attempt_between(block, job->in[0] + offset, job->in[1] + offset, out);
        break;
    case PLUGIN_FROM_UNIFORMS:
        block_from_uniforms(block, job->in[0] + offset, out);
        break;
    case PLUGIN_SUPPORT:
        block_support(block, out, job->out[1] + offset);
        break;
    case PLUGIN_LOG_DENSITY:
        block_log_density(block, job->in[0] + offset, out);
        break;
    case PLUGIN_LOG_TAIL:
        block_log_tail(block, job->tail, job->in[0] + offset, out);
        break;
    case PLUGIN_QUANTILE:
        block_quantile(block, job->tail, job->in[0] + offset, out);
        break;
    case PLUGIN_VALUE:
        block_value(block, out);
        break;
    case PLUGIN_GRADIENT:
        block_gradient(block, job->wanted, job->in[0], out);
        break;
    }
}

/* Refuses the first lane whose law is one point, and so has no density. */
void block_refuse_points(const struct variate_context *block);

/* -- The services of variate/plugin.h ---------------------------------------------------------- */

extern const struct variate_host plugin_services;

/* Around `setup`: tells the guard of constants of the host's that the state may point to. */
void block_lend(const struct variate_context *block, const void *constants, size_t size);

/* Does a job of one input and one result with a law that the caller names in its `uses`. */
void block_call_other(const struct variate_context *caller, const struct variate_call *call,
                      struct plugin_job job);

static inline enum purpose plugin_purpose(enum plugin_operation operation)
{
    switch (operation) {
    case PLUGIN_DRAW:
    case PLUGIN_ATTEMPT_BETWEEN:
    case PLUGIN_FROM_UNIFORMS:
        return FOR_DRAW;
    case PLUGIN_SUPPORT:
    case PLUGIN_VALUE:
        return FOR_BOUNDS;
    default:
        return FOR_DENSITY;
    }
}

#endif
