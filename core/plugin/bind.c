/* Binds the arguments of a call to a plugin's parameters, and finds how each column varies. */
#include "plugin/call.h"

#include "base/limits.h"
#include "base/number.h"
#include "plugin/callback.h"

#include <float.h>

static size_t varying_before(const struct plugin_request *request,
                             const struct plugin_argument *argument)
{
    size_t count = 0;
    for (const struct plugin_argument *other = request->arguments; other < argument; other++)
        count += !other->values;
    return count;
}

/* A vector given for a number sets the shape of the whole call. */
static bool spread_over(struct plugin_call *call, const struct plugin_argument *argument,
                        struct error *error)
{
    if (call->shape.rank > 0 && !shape_equal(call->shape, argument->shape))
        return error_input(error, argument->where, "%s: this is %s, but another argument is %s",
                           call->plugin->declared.name, shape_describe(argument->shape).text,
                           shape_describe(call->shape).text);
    call->shape = argument->shape;
    return true;
}

static bool bind_argument(struct plugin_call *call, size_t index,
                          const struct plugin_argument *argument, struct error *error)
{
    struct binding *column = &call->columns[index];
    size_t width = shape_width(argument->shape);
    column->where = argument->where;
    column->source.width = width;
    column->source.values = argument->values;
    column->variation = argument->values ? CONSTANT : BY_DRAW;
    if (column->number && width > 1)
        column->variation |= BY_ELEMENT;
    if (!column->number)
        call->shapes[index] =
            (struct variate_shape){argument->shape.rows, argument->shape.columns, false};
    call->shapes[index].varies = column->variation != CONSTANT;

    const struct variate_plugin *declared = &call->plugin->declared;
    if (width == 0)
        return error_input(error, argument->where, "%s: %s is empty", declared->name,
                           declared->parameters[index].name);
    size_t bad = argument->values
                     ? parameter_find_outside(column->admitted, width, argument->values)
                     : width;
    if (bad < width)
        return parameter_refuse(declared, index, number_format(argument->values[bad]).text,
                                ERROR_INPUT, argument->where, error);
    return !column->number || argument->shape.rank == 0 || spread_over(call, argument, error);
}

static bool bind_parameters(struct plugin_call *call, const struct plugin_request *request,
                            struct error *error)
{
    const struct variate_plugin *declared = &call->plugin->declared;
    struct match match;
    if (!plugin_match(request, &match, error))
        return false;
    call->form = match.form;
    for (size_t k = 0; k < declared->parameter_count; k++) {
        const struct variate_parameter *parameter = &declared->parameters[k];
        struct admitted admitted = parameter_admitted(parameter);
        call->shapes[k] = (struct variate_shape){1, 1, false};
        call->columns[k] = (struct binding){
            .used = parameter_in_form(declared, k, match.form),
            .number = parameter_is_number(parameter),
            .source = {.width = 1, .values = &parameter->fallback},
            .admitted = admitted,
            .with_density = admitted,
        };
        if (!match.given[k])
            continue;
        call->columns[k].source.index = varying_before(request, match.given[k]);
        if (!bind_argument(call, k, match.given[k], error))
            return false;
    }
    return true;
}

static void trace_variation(struct plugin_call *call)
{
    const struct variate_plugin *declared = &call->plugin->declared;
    unsigned placing = plugin_is_standard(declared) ? VARIATE_LOCATION | VARIATE_SCALE : 0;
    unsigned bounding = VARIATE_BOUNDS | (plugin_has_bounds(declared) ? placing : 0);
    bool marked = false;
    call->constant_slots = true;
    for (size_t k = 0; k < declared->parameter_count; k++) {
        unsigned flags = declared->parameters[k].flags;
        enum variation variation = call->columns[k].variation;
        call->variation |= variation;
        call->prepared |= flags & VARIATE_UNPREPARED ? CONSTANT : variation;
        call->bounds |= flags & bounding ? variation : CONSTANT;
        call->constant_slots &= variation == CONSTANT || (flags & placing);
        call->varying_parameters |= (uint64_t)(variation != CONSTANT) << k;
        call->arrays_vary |= !call->columns[k].number && variation != CONSTANT;
        marked |= (flags & VARIATE_BOUNDS) != 0;
    }
    if (declared->bounds && !marked)
        call->bounds = call->variation;
    for (size_t k = declared->parameter_count; k < plugin_column_count(declared); k++)
        call->columns[k] =
            (struct binding){.used = true, .number = true, .variation = call->prepared};
}

static double constant_at(const struct plugin_call *call, size_t index, size_t element)
{
    struct argument constant = call->columns[index].source;
    return constant.values[constant.width > 1 ? element : 0];
}

static bool is_spread(const struct plugin_call *call, size_t k)
{
    const struct variate_plugin *declared = &call->plugin->declared;
    return (declared->parameters[k].flags & VARIATE_SPREAD) && call->columns[k].used &&
           call->columns[k].number && declared->quantile;
}

/* A way of writing the call that has a spread of its own, such as an sd, needs no other. */
static void find_spread(struct plugin_call *call)
{
    const struct variate_plugin *declared = &call->plugin->declared;
    struct spread *spread = &call->spread;
    bool has_own = false;
    for (size_t k = 0; k < declared->parameter_count; k++)
        has_own |= is_spread(call, k) && declared->parameters[k].instead_of;
    for (size_t k = 0; k < declared->parameter_count && spread->count < 2; k++)
        if (is_spread(call, k) && (!has_own || declared->parameters[k].instead_of)) {
            spread->columns[spread->count++] = k;
            spread->variation |= call->columns[k].variation;
        }
    if (spread->count == 1) {
        struct admitted *range = &call->columns[spread->columns[0]].with_density;
        range->lower = fmax(range->lower, DBL_TRUE_MIN);
    }
    for (size_t j = 0; spread->count > 0 && !(spread->variation & BY_DRAW) && j < call->elements;
         j++)
        spread->points += constant_at(call, spread->columns[0], j) ==
                          (spread->count == 2 ? constant_at(call, spread->columns[1], j) : 0);
}

static bool check_size(const struct plugin_call *call, size_t size, struct error *error)
{
    const char *name = call->plugin->declared.name;
    size_t width = shape_width(call->shape);
    if (width == 0)
        return error_input(error, call->where,
                           "%s does not say how long its vector is; give a size", name);
    if (width > LIMIT_DRAW_VALUES && plugin_is_joint(&call->plugin->declared))
        return error_input(error, call->where, "%s has %zu values, and the limit is %d", name,
                           width, LIMIT_DRAW_VALUES);
    if (size > 0 && width != size)
        return error_input(error, call->where, "%s gives %s here, but the size is %zu", name,
                           shape_describe(call->shape).text, size);
    return true;
}

static const struct plugin_call *bind(const struct plugin_request *request, struct arena *arena,
                                      struct error *error)
{
    const struct variate_plugin *declared = &request->plugin->declared;
    struct plugin_call *call = ARENA_NEW(arena, struct plugin_call, 1, error);
    if (!call)
        return NULL;
    *call = (struct plugin_call){
        .plugin = request->plugin,
        .where = request->where,
        .shape = SHAPE_SCALAR,
        .columns = ARENA_NEW(arena, struct binding, plugin_column_count(declared), error),
        .shapes = ARENA_NEW(arena, struct variate_shape, declared->parameter_count, error),
    };
    if (!call->columns || !call->shapes || !bind_parameters(call, request, error))
        return NULL;
    trace_variation(call);
    if (call->shape.rank == 0 && request->size > 0 && !plugin_is_joint(declared))
        call->shape = shape_vector(request->size);
    call->elements = shape_width(call->shape);
    find_spread(call);
    bool bound =
        plugin_set_up(call, request->size, arena, error) && check_size(call, request->size, error);
    return bound ? call : NULL;
}

const struct plugin_call *plugin_bind(const struct plugin_request *request, struct arena *arena,
                                      struct error *error)
{
    struct plugin_request own = *request;
    if (request->plugin->callback && !(own.plugin = callback_for_call(request, arena, error)))
        return NULL;
    return bind(&own, arena, error);
}

struct shape plugin_call_shape(const struct plugin_call *call)
{
    return call->shape;
}

struct shape plugin_argument_shape(const struct plugin_call *call, size_t parameter)
{
    struct variate_shape shape = call->shapes[parameter];
    enum variate_type type = call->plugin->declared.parameters[parameter].type;
    if (type == VARIATE_MATRIX)
        return shape_matrix(shape.rows, shape.columns);
    if (type == VARIATE_VECTOR)
        return shape_vector(shape.rows);
    bool by_element = call->columns[parameter].source.width == call->elements &&
                      !plugin_is_joint(&call->plugin->declared);
    return by_element ? call->shape : SHAPE_SCALAR;
}

const struct plugin_call *plugin_call_element(const struct plugin_call *call, struct arena *arena,
                                              struct error *error)
{
    struct plugin_call element = *call;
    element.shape = SHAPE_SCALAR;
    element.elements = 1;
    element.spread.points = call->spread.points > 0;
    return arena_copy(arena, &element, 1, sizeof element, error);
}

size_t plugin_find_marked(const struct plugin_call *call, unsigned flags)
{
    const struct variate_plugin *declared = &call->plugin->declared;
    size_t k = 0;
    while (k < declared->parameter_count &&
           !(call->columns[k].used && (declared->parameters[k].flags & flags)))
        k++;
    return k;
}

bool plugin_is_by_moments(const struct plugin_call *call)
{
    return plugin_is_moment(&call->plugin->declared, plugin_find_marked(call, VARIATE_SCALE));
}

const char *plugin_formula(const struct plugin_call *call)
{
    const struct variate_plugin *declared = &call->plugin->declared;
    const char *formulas[] = {declared->formula, declared->second_formula, declared->third_formula};
    return formulas[plugin_is_by_moments(call) ? FIRST_FORM : call->form];
}

bool plugin_has_gradient(const struct plugin_call *call)
{
    return call->plugin->declared.gradient && !plugin_formula(call);
}

bool plugin_places_logarithm(const struct plugin_call *call)
{
    const struct variate_plugin *declared = &call->plugin->declared;
    return plugin_support(declared).lower == 0 &&
           plugin_find_marked(call, VARIATE_LOCATION) < declared->parameter_count;
}
