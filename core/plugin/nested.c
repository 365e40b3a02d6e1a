#include "plugin/nested.h"

#include "plugin/block.h"
#include "plugin/parameters.h"
#include "simd/array.h"

#include <string.h>

enum slot { DRAW, LOG_DENSITY, LOG_TAIL, QUANTILE };

struct job {
    const struct variate_call *call;
    enum slot slot;
    enum variate_tail tail;
    const double *in;
    double *out;
};

static bool can_do(const struct variate_context *caller, const struct variate_plugin *declared,
                   enum slot slot)
{
    const bool has[] = {
        [DRAW] = plugin_has_draw(declared) && caller->session->stream,
        [LOG_DENSITY] = plugin_has_density(declared),
        [LOG_TAIL] = declared->log_tail != NULL,
        [QUANTILE] = declared->quantile != NULL,
    };
    return has[slot];
}

static const struct plugin *find_used(const struct variate_context *caller, const struct job *job)
{
    for (size_t i = 0; i < PLUGIN_MOST_USES && caller->plugin->uses[i]; i++) {
        const struct plugin *used = caller->plugin->uses[i];
        if (plugin_same_name(used->declared.name, job->call->law) &&
            can_do(caller, &used->declared, job->slot))
            return used;
    }
    block_fail(caller, ERROR_RUN, 0,
               "the plugin is faulty: '%s' is not in its .uses, or cannot do what it asks",
               job->call->law);
    return NULL;
}

static const double *column_of(struct variate_context *block, size_t index, const double *given)
{
    const struct variate_plugin *declared = &block->plugin->declared;
    const struct variate_parameter *parameter = &declared->parameters[index];
    struct session *session = block->session;
    size_t n = block->tile.n;
    if (!given) {
        double *filled = block_take_values(block, n);
        if (!filled)
            return NULL;
        array_fill(n, parameter->optional ? parameter->fallback : NAN, filled);
        given = filled;
    }
    size_t bad = parameter_find_outside(parameter_admitted(parameter), n, given);
    if (bad < n && !session->failed) {
        parameter_refuse(declared, index, given[bad], session->refusal, session->where,
                         session->error);
        session->failed = true;
    }
    return given;
}

static bool lay_out(struct variate_context *block, const struct job *job, size_t first)
{
    const struct variate_plugin *declared = &block->plugin->declared;
    const double *const *given = job->call->parameters;
    bool second_form = false;
    for (size_t k = 0; k < declared->parameter_count; k++)
        second_form |= given[k] && declared->parameters[k].instead_of;
    for (size_t k = 0; k < declared->parameter_count; k++)
        if (parameter_in_form(declared, k, second_form)) {
            block->columns[k] = column_of(block, k, given[k] ? given[k] + first : NULL);
            block->varying |= UINT64_C(1) << k;
        }
    return block_prepare_anew(block, job->slot == DRAW ? FOR_DRAW : FOR_DENSITY);
}

/* Through a buffer, since the caller may overwrite an operand and a slot's arrays never overlap. */
static void run_block(struct variate_context *block, const struct job *job, size_t first)
{
    _Alignas(64) double out[VARIATE_TILE];
    if (job->slot == DRAW)
        block_draw(block, out);
    else if (job->slot == LOG_DENSITY)
        block_log_density(block, job->in + first, out);
    else if (job->slot == LOG_TAIL)
        block_log_tail(block, job->tail, job->in + first, out);
    else
        block_quantile(block, job->tail, job->in + first, out);
    memcpy(job->out + first, out, block->tile.n * sizeof *out);
}

static void run(const struct variate_context *caller, struct job job)
{
    struct session *session = caller->session;
    struct variate_shape shapes[COUNT_OF(job.call->parameters)];
    for (size_t k = 0; k < COUNT_OF(shapes); k++)
        shapes[k] = (struct variate_shape){1, 1, true};

    const struct plugin *plugin = session->failed ? NULL : find_used(caller, &job);
    struct scratch_mark mark = session->scratch.top;
    for (size_t first = 0; plugin && first < job.call->n; first += VARIATE_TILE) {
        struct variate_context block;
        block_begin(&block, plugin, session);
        block.tile.n = job.call->n - first < VARIATE_TILE ? job.call->n - first : VARIATE_TILE;
        block.tile.shapes = shapes;
        if (lay_out(&block, &job, first))
            run_block(&block, &job, first);
        scratch_release(&session->scratch, mark);
        if (session->failed) {
            error_prepend(session->error, "%s calls ", caller->plugin->declared.name);
            break;
        }
    }
    /* The caller goes on to its end, and must not meet values that were never written. */
    if (session->failed)
        array_fill(job.call->n, 0, job.out);
}

void nested_draw(const struct variate_tile *tile, const struct variate_call *call, double *x)
{
    run(tile->context, (struct job){call, DRAW, .out = x});
}

void nested_log_density(const struct variate_tile *tile, const struct variate_call *call,
                        const double *x, double *out)
{
    run(tile->context, (struct job){call, LOG_DENSITY, .in = x, .out = out});
}

void nested_log_tail(const struct variate_tile *tile, const struct variate_call *call,
                     enum variate_tail tail, const double *x, double *out)
{
    run(tile->context, (struct job){call, LOG_TAIL, tail, x, out});
}

void nested_quantile(const struct variate_tile *tile, const struct variate_call *call,
                     enum variate_tail tail, const double *p, double *x)
{
    run(tile->context, (struct job){call, QUANTILE, tail, p, x});
}
