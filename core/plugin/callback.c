#include "plugin/callback.h"

#include "base/limits.h"
#include "plugin/batch.h"
#include "plugin/guard/status.h"
#include "simd/array.h"

/* No label looks like this, so it marks an argument that is given by position. */
#define BY_POSITION '#'

static bool check_function(const variate_function *function, struct error *error)
{
    const char *name = function->name;
    if (!plugin_is_name(name))
        return error_input(error, NOWHERE,
                           "formulas could not call a function named '%.80s'; use up to %d "
                           "letters, digits and underscores, with no digit first",
                           name, SUGGEST_LONGEST);
    if (!function->call)
        return error_input(error, NOWHERE, "the function %s has no callback", name);
    if (function->rows == 0 && function->columns > 0)
        return error_input(error, NOWHERE, "the value of %s has columns, so it needs rows", name);
    if (function->elementwise && function->rows > 0)
        return error_input(error, NOWHERE, "%s is elementwise, so its value is one number", name);
    return function->rows <= LIMIT_DRAW_VALUES / whole_max(function->columns, 1) ||
           error_input(error, NOWHERE, "the value of %s has more than the limit of %d numbers",
                       name, LIMIT_DRAW_VALUES);
}

static void give_columns(const struct variate_tile *tile, struct variate_instance *instance)
{
    instance->columns = tile->context->plugin->callback->function->columns;
}

struct plugin *callback_plugin(const variate_function *function, struct witness *witness,
                               struct arena *arena, struct error *error)
{
    if (!check_function(function, error))
        return NULL;
    struct plugin_callback callback = {function, witness, NULL};
    struct plugin plugin = {
        .declared = {.name = function->name,
                     .kind = VARIATE_FUNCTION,
                     .dimension = function->rows * whole_max(function->columns, 1),
                     .setup = give_columns},
        .path = "the calling program",
        .callback = arena_copy(arena, &callback, 1, sizeof callback, error),
        .status = ARENA_NEW(arena, struct plugin_status, 1, error),
    };
    return plugin.callback && plugin.status ? arena_copy(arena, &plugin, 1, sizeof plugin, error)
                                            : NULL;
}

static bool start_audit(struct plugin *plugin, struct arena *arena, struct error *error)
{
    struct plugin_callback own = *plugin->callback;
    own.audit = ARENA_NEW(arena, struct audit, 1, error);
    plugin->callback = own.audit ? arena_copy(arena, &own, 1, sizeof own, error) : NULL;
    return plugin->callback != NULL;
}

const struct plugin *callback_for_call(const struct plugin_request *request, struct arena *arena,
                                       struct error *error)
{
    static const enum variate_type of_rank[] = {VARIATE_REAL, VARIATE_VECTOR, VARIATE_MATRIX};
    struct plugin plugin = *request->plugin;
    if (request->count < 1 || request->count > VARIATE_MOST_PARAMETERS) {
        error_input(error, request->where,
                    "%s must be given from 1 to %d arguments; a vector counts as one",
                    plugin.declared.name, VARIATE_MOST_PARAMETERS);
        return NULL;
    }
    struct variate_parameter *parameters =
        ARENA_NEW(arena, struct variate_parameter, request->count, error);
    bool elementwise = plugin.callback->function->elementwise;
    for (size_t k = 0; parameters && k < request->count; k++) {
        const struct plugin_argument *argument = &request->arguments[k];
        parameters[k] = (struct variate_parameter){
            .name = argument->label ? argument->label
                                    : arena_format(arena, error, "%c%zu", BY_POSITION, k + 1),
            .type = of_rank[elementwise ? 0 : argument->shape.rank],
            .range = VARIATE_FROM_TO(-INFINITY, INFINITY)};
        if (!parameters[k].name)
            return NULL;
    }
    plugin.declared.parameter_count = request->count;
    plugin.declared.parameters = parameters;
    return parameters && start_audit(&plugin, arena, error)
               ? arena_copy(arena, &plugin, 1, sizeof plugin, error)
               : NULL;
}

static variate_batch_argument argument_of(const struct variate_context *block, size_t index)
{
    const struct variate_parameter *parameter = &block->plugin->declared.parameters[index];
    struct variate_shape shape = block->tile.shapes[index];
    bool is_number = parameter_is_number(parameter);
    return (variate_batch_argument){
        .name = parameter->name[0] == BY_POSITION ? NULL : parameter->name,
        .rows = is_number ? 0 : shape.rows,
        .columns = parameter->type == VARIATE_MATRIX ? shape.columns : 0,
        .varies = is_number || shape.varies,
        .values = block->columns[index]};
}

bool callback_value(const struct variate_context *block, double *out, struct error *error)
{
    const struct plugin_callback *callback = block->plugin->callback;
    const variate_function *function = callback->function;
    /* A quiet tile is a probe and no draw, so the noise is not known in it. */
    if (function->noisy && block->session->quiet) {
        array_fill(block->tile.n * batch_width(function->rows, function->columns), NAN, out);
        return true;
    }
    variate_batch_argument arguments[VARIATE_MOST_PARAMETERS];
    variate_batch batch = {block->tile.n, block->plugin->declared.parameter_count, arguments, out};
    for (size_t k = 0; k < batch.argument_count; k++)
        arguments[k] = argument_of(block, k);
    if (!batch_call(function, &batch, error) ||
        !audit_batch(callback->audit, function, &batch, error))
        return error_locate(error, block->session->where);
    if (callback->witness)
        witness_note(callback->witness, &batch);
    return true;
}
