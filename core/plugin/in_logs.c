#include "plugin/in_logs.h"

#include "base/number.h"
#include "simd/math.h"

/* A logarithm that is put together from parts may pass its limit by their rounding. */
static const double ROUNDING = 1e-12;

static struct variate_range range_in_logs(const struct variate_parameter *parameter,
                                          enum column_form form)
{
    struct variate_range range = parameter->range;
    range.open_lower |= (parameter->flags & VARIATE_SPREAD) != 0;
    if (form == AS_LOG_COMPLEMENT)
        return (struct variate_range){-INFINITY, INFINITY, range.open_upper && range.upper == 1,
                                      true};
    return (struct variate_range){math_log(range.lower) - ROUNDING,
                                  math_log(range.upper) + ROUNDING, range.open_lower, true};
}

static bool add_column(struct plugin_in_logs *in_logs, struct variate_parameter *columns,
                       size_t parameter, enum column_form form, struct arena *arena,
                       struct error *error)
{
    const struct variate_parameter *original =
        &in_logs->call->plugin->declared.parameters[parameter];
    size_t index = in_logs->plugin.declared.parameter_count++;
    in_logs->sources[index].parameter = parameter;
    in_logs->sources[index].form = form;

    /* The columns of the way not taken become a second way, which is never taken either. */
    struct variate_parameter *column = &columns[index];
    *column = *original;
    column->instead_of = in_logs->call->columns[parameter].used ? NULL : original->name;
    column->flags &= VARIATE_BOUNDS | VARIATE_UNPREPARED;
    if (form == AS_GIVEN)
        return true;
    column->range = range_in_logs(original, form);
    column->name =
        arena_format(arena, error, "log(%s%s)", form == AS_LOG ? "" : "1 - ", original->name);
    return column->name != NULL;
}

static bool add_columns(struct plugin_in_logs *in_logs, struct arena *arena, struct error *error)
{
    const struct variate_plugin *original = &in_logs->call->plugin->declared;
    size_t count = original->parameter_count;
    struct variate_parameter *columns =
        ARENA_NEW(arena, struct variate_parameter, 2 * count, error);
    in_logs->plugin.declared.parameters = columns;
    bool added = columns != NULL;
    for (size_t k = 0; added && k < count; k++) {
        bool in_log = original->parameters[k].flags & VARIATE_LOG;
        added = add_column(in_logs, columns, k, in_log ? AS_LOG : AS_GIVEN, arena, error);
    }
    for (size_t k = 0; added && k < count; k++)
        if (original->parameters[k].flags & VARIATE_LOG_COMPLEMENT)
            added = add_column(in_logs, columns, k, AS_LOG_COMPLEMENT, arena, error);
    return added;
}

/* It has no `setup`, and declares what the original's found. */
static struct variate_plugin declaration_of(const struct plugin_call *call)
{
    const struct variate_plugin *original = &call->plugin->declared;
    const struct variate_instance *instance = &call->instance;
    struct variate_plugin declared = {
        .name = original->name,
        .flags = original->flags & ~(unsigned)VARIATE_TABLED,
        .dimension = plugin_is_joint(original) ? instance->dimension : 0,
        .constraint = instance->constraint,
        .support = VARIATE_FROM_TO(instance->lower, instance->upper),
        .point_count = instance->point_count,
        .points = instance->points,
        .prepare_density = original->prepare_in_logs,
        .bounds = original->bounds,
        .log_density = original->log_density_in_logs,
    };
    for (size_t k = 0; k < PLUGIN_MOST_USES; k++)
        declared.uses[k] = original->uses[k];
    return declared;
}

const struct plugin_in_logs *plugin_in_logs(const struct plugin_call *call, struct arena *arena,
                                            struct error *error)
{
    const struct variate_compiled *code = call->plugin->code;
    struct variate_compiled slots = {.prepare_density = code->prepare_in_logs,
                                     .bounds = code->bounds,
                                     .log_density = code->log_density_in_logs};
    struct plugin_in_logs *in_logs = ARENA_NEW(arena, struct plugin_in_logs, 1, error);
    if (!in_logs)
        return NULL;
    in_logs->call = call;
    in_logs->plugin = *call->plugin;
    in_logs->plugin.declared = declaration_of(call);
    in_logs->plugin.code = arena_copy(arena, &slots, 1, sizeof slots, error);
    in_logs->plugin.in_logs = in_logs;
    return in_logs->plugin.code && add_columns(in_logs, arena, error) ? in_logs : NULL;
}

struct plugin_argument plugin_in_logs_source(const struct plugin_in_logs *in_logs, size_t column)
{
    const struct plugin_call *call = in_logs->call;
    size_t k = in_logs->sources[column].parameter;
    const struct binding *binding = &call->columns[k];
    const char *name = in_logs->plugin.declared.parameters[column].name;
    return (struct plugin_argument){binding->used ? name : NULL, binding->where,
                                    plugin_argument_shape(call, k), binding->source.values};
}

const struct plugin_call *plugin_in_logs_bind(const struct plugin_in_logs *in_logs,
                                              const struct plugin_argument *arguments,
                                              struct arena *arena, struct error *error)
{
    const struct plugin_call *call = in_logs->call;
    struct plugin_argument given[VARIATE_MOST_PARAMETERS];
    struct plugin_request request = {.plugin = &in_logs->plugin,
                                     .where = call->where,
                                     .arguments = given,
                                     .size = call->shape.rank == 1 ? call->shape.rows : 0};
    for (size_t k = 0; k < in_logs->plugin.declared.parameter_count; k++)
        if (arguments[k].label)
            given[request.count++] = arguments[k];
    return plugin_bind(&request, arena, error);
}

void plugin_in_logs_refuse(const struct plugin_in_logs *in_logs, size_t column, double value,
                           struct position where, struct error *error)
{
    enum column_form form = in_logs->sources[column].form;
    double plain = form == AS_GIVEN ? value : form == AS_LOG ? math_exp(value) : -math_expm1(value);
    struct number_text number = number_format(plain);
    const char *unknown = form == AS_LOG ? "a negative number or NaN" : "a number above 1";
    parameter_refuse(&in_logs->call->plugin->declared, in_logs->sources[column].parameter,
                     isnan(value) && form != AS_GIVEN ? unknown : number.text, ERROR_RUN, where,
                     error);
}
