/* One law called by another, through the host's services. */
#include "plugin/block.h"

#include "base/whole.h"
#include "simd/array.h"

#include <string.h>

static bool can_do(const struct variate_context *caller, const struct variate_plugin *declared,
                   enum plugin_operation operation)
{
    const bool has[] = {
        [PLUGIN_DRAW] = plugin_has_draw(declared) && caller->session->stream,
        [PLUGIN_LOG_DENSITY] = plugin_has_density(declared),
        [PLUGIN_LOG_TAIL] = declared->log_tail != NULL,
        [PLUGIN_QUANTILE] = declared->quantile != NULL,
    };
    return has[operation];
}

static const struct plugin *find_used(const struct variate_context *caller, const char *name,
                                      enum plugin_operation operation)
{
    for (size_t i = 0; i < PLUGIN_MOST_USES && caller->plugin->uses[i]; i++) {
        const struct plugin *used = caller->plugin->uses[i];
        if (plugin_same_name(used->declared.name, name) &&
            can_do(caller, &used->declared, operation))
            return used;
    }
    block_fail(caller, 0, "'%s' is not in its .uses, or cannot do what it asks", name);
    return NULL;
}

static const double *checked_column(struct variate_context *block, size_t index,
                                    const double *given)
{
    const struct variate_parameter *parameter = &block->plugin->declared.parameters[index];
    size_t n = block->tile.n;
    if (!given) {
        double *filled = block_take_values(block, n);
        if (!filled)
            return NULL;
        array_fill(n, parameter->optional ? parameter->fallback : NAN, filled);
        given = filled;
    }
    size_t bad = parameter_find_outside(parameter_admitted(parameter), n, given);
    if (bad < n)
        block_refuse_value(block, index, given[bad], block->session->where);
    return given;
}

static void lay_parameters(struct variate_context *block, const double *const *given, size_t first)
{
    const struct variate_plugin *declared = &block->plugin->declared;
    enum call_form form = FIRST_FORM;
    for (size_t k = 0; k < declared->parameter_count; k++)
        if (given[k] && declared->parameters[k].instead_of)
            form = parameter_form(&declared->parameters[k]);
    for (size_t k = 0; k < declared->parameter_count; k++)
        if (parameter_in_form(declared, k, form)) {
            block->columns[k] = checked_column(block, k, given[k] ? given[k] + first : NULL);
            block->varying |= UINT64_C(1) << k;
        }
}

/* Through a buffer, since the caller may overwrite an operand and a slot's arrays never overlap. */
static void run_apart(struct variate_context *block, struct plugin_job job, size_t first)
{
    _Alignas(64) double results[VARIATE_TILE];
    double *out = job.out[0] + first;
    job.in[0] = job.in[0] ? job.in[0] + first : NULL;
    job.out[0] = results;
    block_run(block, &job, 0);
    memcpy(out, results, block->tile.n * sizeof *out);
}

void block_call_other(const struct variate_context *caller, const struct variate_call *call,
                      struct plugin_job job)
{
    struct session *session = caller->session;
    struct variate_shape shapes[COUNT_OF(call->parameters)];
    for (size_t k = 0; k < COUNT_OF(shapes); k++)
        shapes[k] = (struct variate_shape){1, 1, true};

    const struct plugin *plugin =
        session->failed ? NULL : find_used(caller, call->law, job.operation);
    struct scratch_mark mark = session->scratch.top;
    for (size_t first = 0; !session->failed && first < call->n; first += VARIATE_TILE) {
        struct variate_context block;
        block_begin(&block, plugin, session);
        block.tile.n = whole_min(call->n - first, VARIATE_TILE);
        block.tile.shapes = shapes;
        lay_parameters(&block, call->parameters, first);
        if (block_prepare_anew(&block, plugin_purpose(job.operation)))
            run_apart(&block, job, first);
        scratch_release(&session->scratch, mark);
        if (session->failed && !session->refused_quietly)
            error_prepend(session->error, "%s calls ", caller->plugin->declared.name);
    }
    /* The caller goes on to its end, and must not meet values that were never written. */
    if (session->failed)
        array_fill(call->n, 0, job.out[0]);
}
