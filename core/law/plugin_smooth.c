/* A plugin's law as formulas: those that it declares, filled with the arguments of one call. */
#include "law/plugin_law.h"

#include "formula/template.h"
#include "law/conditional/conditional.h"
#include "law/smooth.h"
#include "plugin/in_logs.h"

#include <string.h>

/* -- A call's arguments ------------------------------------------------------------------------ */

/* By parameter. Those of the way of writing the call that was not taken are NULL. */
struct arguments {
    const struct formula *of[VARIATE_MOST_PARAMETERS];
};

static bool list_arguments(struct law_node node, struct arguments *arguments, struct error *error)
{
    const struct plugin_call *call = law_as_plugin(node.law);
    *arguments = (struct arguments){0};
    for (size_t k = 0; k < call->plugin->declared.parameter_count; k++) {
        struct argument source = call->columns[k].source;
        if (!call->columns[k].used)
            continue;
        arguments->of[k] =
            source.values
                ? formula_constant(node.graph, plugin_argument_shape(call, k), source.values, error)
                : node.arguments.items[source.index];
        if (!arguments->of[k])
            return false;
    }
    return true;
}

/* The same plugin with other arguments. Those that varied keep their order. */
static const struct law *bind_again(struct law_node node, const struct arguments *arguments,
                                    size_t size, struct error *error)
{
    const struct plugin_call *call = law_as_plugin(node.law);
    const struct variate_plugin *declared = &call->plugin->declared;
    struct plugin_argument given[VARIATE_MOST_PARAMETERS] = {0};
    const struct formula *formulas[VARIATE_MOST_PARAMETERS] = {0};
    struct plugin_request request = {call->plugin, call->where, node.arguments.count, given, size};
    for (size_t k = 0; k < declared->parameter_count; k++) {
        const struct formula *formula = arguments->of[k];
        const struct binding *column = &call->columns[k];
        if (!formula)
            continue;
        size_t place = column->source.values ? request.count++ : column->source.index;
        formulas[place] = formula;
        given[place] = (struct plugin_argument){declared->parameters[k].name, column->where,
                                                formula_shape(formula), formula_values(formula)};
    }
    struct formula_list varying = {0};
    for (size_t i = 0; i < request.count; i++)
        if (!given[i].values && !formula_list_add(&varying, formulas[i], node.arena, error))
            return NULL;
    const struct plugin_call *bound = plugin_bind(&request, node.arena, error);
    return bound ? plugin_law_of(bound, varying, node.arena, error) : NULL;
}

const struct law *plugin_law_of_elements(struct law_node node, const struct formula *picks,
                                         struct error *error)
{
    const struct plugin_call *call = law_as_plugin(node.law);
    struct arguments arguments;
    if (!list_arguments(node, &arguments, error))
        return NULL;
    for (size_t k = 0; k < call->plugin->declared.parameter_count; k++) {
        const struct formula *formula = arguments.of[k];
        if (!formula || !call->columns[k].number || formula_shape(formula).rank == 0)
            continue;
        struct shape flat = shape_vector(shape_width(formula_shape(formula)));
        if (formula_shape(formula).rank == 2)
            formula = formula_slice(node.graph, NULL, formula, 0, flat, error);
        if (!formula || !(arguments.of[k] = formula_index(node.graph, formula, picks, error)))
            return NULL;
    }
    return bind_again(node, &arguments, formula_shape(picks).rows, error);
}

/* -- Formulas ---------------------------------------------------------------------------------- */

/* The call that the user wrote, of which this may be the density in logarithms. */
static const struct plugin_call *as_written(const struct plugin_call *call)
{
    return call->plugin->in_logs ? call->plugin->in_logs->call : call;
}

static bool is_second_form(const struct plugin_call *call)
{
    const struct variate_plugin *declared = &call->plugin->declared;
    for (size_t k = 0; k < declared->parameter_count; k++)
        if (declared->parameters[k].instead_of && call->columns[k].used)
            return true;
    return false;
}

static const char *formula_of(const struct plugin_call *call)
{
    const struct variate_plugin *declared = &as_written(call)->plugin->declared;
    return is_second_form(as_written(call)) ? declared->second_formula : declared->formula;
}

bool plugin_law_is_smooth(const struct plugin_call *call)
{
    return formula_of(call) ||
           (call->plugin->in_logs && as_written(call)->plugin->declared.gradient);
}

/* A density in logarithms has the written parameters first, and then their complements. */
static bool name_parameters(struct law_node node, struct template_name *names, size_t *count,
                            struct error *error)
{
    const struct plugin_call *call = law_as_plugin(node.law);
    const struct plugin_in_logs *in_logs = call->plugin->in_logs;
    const struct variate_parameter *written = as_written(call)->plugin->declared.parameters;
    struct arguments arguments;
    size_t places[VARIATE_MOST_PARAMETERS] = {0};
    if (!list_arguments(node, &arguments, error))
        return false;
    for (size_t k = 0; k < call->plugin->declared.parameter_count; k++) {
        const struct formula *value = arguments.of[k];
        enum column_form form = in_logs ? in_logs->sources[k].form : AS_GIVEN;
        if (!value)
            continue;
        if (form == AS_LOG_COMPLEMENT) {
            names[places[in_logs->sources[k].parameter]].log_complement = value;
            continue;
        }
        if (form == AS_LOG && !(value = formula_unary(node.graph, "exp", value, error)))
            return false;
        places[k] = (*count)++;
        names[places[k]] = (struct template_name){written[k].name, value, NULL};
    }
    return true;
}

/* `x` is NULL for an end, which does not read it. */
static const struct formula *fill(struct law_node node, const char *text, const struct formula *x,
                                  struct error *error)
{
    const struct law *law = node.law;
    struct template_name names[VARIATE_MOST_PARAMETERS + 1] = {{"x", x, NULL}};
    struct formula_template template = {text, x ? 1 : 0, names};
    if (!name_parameters(node, names, &template.count, error))
        return NULL;
    const struct formula *filled = formula_fill_template(node.graph, template, error);
    struct shape wanted = x && !law->elementwise ? SHAPE_SCALAR : law->shape;
    if (filled && (formula_shape(filled).rank == 0 || shape_equal(formula_shape(filled), wanted)))
        return filled;
    if (filled)
        error_set(error, ERROR_INPUT, NOWHERE, "it gives %s, where %s is needed",
                  shape_describe(formula_shape(filled)).text, shape_describe(wanted).text);
    error_prepend(error, "%s: the plugin is faulty: in its formula \"%.60s%s\", ", law->name, text,
                  strlen(text) > 60 ? "..." : "");
    error->where = law->where;
    return NULL;
}

/* The `gradient` slot takes plain values, and so belongs to the law as it was written. */
static const struct formula *weigh_plainly(struct law_node node, const struct formula *x,
                                           struct error *error)
{
    const struct plugin_call *plain = as_written(law_as_plugin(node.law));
    struct template_name names[VARIATE_MOST_PARAMETERS];
    size_t count = 0;
    struct formula_list varying = {
        0, ARENA_NEW(node.arena, const struct formula *, VARIATE_MOST_PARAMETERS, error)};
    if (!varying.items || !name_parameters(node, names, &count, error))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        const struct binding *column =
            &plain->columns[parameter_find(&plain->plugin->declared, names[i].name)];
        if (column->source.values)
            continue;
        varying.items[column->source.index] = names[i].value;
        varying.count++;
    }
    node.law = plugin_law_of(plain, varying, node.arena, error);
    node.arguments = varying;
    return node.law ? law_node_log_density(node, x, error) : NULL;
}

const struct formula *plugin_smooth_log_density(struct law_node node, const struct formula *x,
                                                struct error *error)
{
    const char *text = formula_of(law_as_plugin(node.law));
    return text ? fill(node, text, x, error) : weigh_plainly(node, x, error);
}

const struct formula *plugin_smooth_end(struct law_node node, enum variate_tail end,
                                        struct error *error)
{
    const struct plugin_call *call = law_as_plugin(node.law);
    const struct variate_plugin *declared = &as_written(call)->plugin->declared;
    if (!call->bounds_to_call)
        return formula_number(node.graph, end == VARIATE_LOWER ? call->lower : call->upper, error);
    const char *text = end == VARIATE_LOWER ? declared->lower_formula : declared->upper_formula;
    return text ? fill(node, text, NULL, error) : law_node_end(node, end, error);
}

/* -- Location and scale ------------------------------------------------------------------------ */

/* The parameter of this call that has the flag, or their number. */
static size_t find_marked(const struct plugin_call *call, unsigned flag)
{
    const struct variate_plugin *declared = &call->plugin->declared;
    size_t k = 0;
    while (k < declared->parameter_count &&
           !(call->columns[k].used && (declared->parameters[k].flags & flag)))
        k++;
    return k;
}

static bool is_argument(const struct plugin_call *call, size_t parameter, size_t argument)
{
    return parameter < call->plugin->declared.parameter_count &&
           !call->columns[parameter].source.values &&
           call->columns[parameter].source.index == argument;
}

static bool places_logarithm(const struct plugin_call *call)
{
    return call->lower == 0 &&
           find_marked(call, VARIATE_LOCATION) < call->plugin->declared.parameter_count;
}

/* The tails are those of z = (y - location) / scale, where y is x or its logarithm. */
bool plugin_law_motion(struct law_node node, size_t k, const struct formula *x,
                       const struct formula **motion, struct error *error)
{
    const struct plugin_call *call = law_as_plugin(node.law);
    struct formula_graph *graph = node.graph;
    struct arguments arguments;
    if (!call)
        return true;
    if (!list_arguments(node, &arguments, error))
        return false;
    size_t count = call->plugin->declared.parameter_count;
    size_t location = find_marked(call, VARIATE_LOCATION);
    size_t scale = find_marked(call, VARIATE_SCALE);
    const struct formula *y = places_logarithm(call) ? formula_unary(graph, "log", x, error) : x;
    const struct formula *by_y;
    if (is_argument(call, location, k)) {
        by_y = formula_number(graph, 1, error);
    } else if (is_argument(call, scale, k)) {
        y = location < count ? formula_binary(graph, y, "-", arguments.of[location], error) : y;
        by_y = formula_binary(graph, y, "/", arguments.of[scale], error);
    } else {
        return true;
    }
    *motion = formula_unary(
        graph, "-", places_logarithm(call) ? formula_binary(graph, by_y, "*", x, error) : by_y,
        error);
    return *motion != NULL;
}

/* That of the plugin's own law. A conditional law has the same density, if that is normalised. */
static struct law_node plugin_node(const struct law *law, struct formula_graph *graph,
                                   struct arena *arena)
{
    const struct law *written = law_as_written(law)->normalised ? law_as_written(law) : law;
    return (struct law_node){graph, written, written->arguments, arena};
}

bool law_find_placing(const struct law *law, struct law_placing *placing,
                      struct formula_graph *graph, struct arena *arena, struct error *error)
{
    struct law_node node = plugin_node(law, graph, arena);
    const struct plugin_call *call = law_as_plugin(node.law);
    *placing = (struct law_placing){0};
    if (!call || call->bounds_to_call || call->upper < INFINITY ||
        (call->lower > -INFINITY && call->lower != 0) || !node.law->normalised ||
        !node.law->slots.log_density)
        return true;
    size_t count = call->plugin->declared.parameter_count;
    size_t location = find_marked(call, VARIATE_LOCATION);
    size_t scale = find_marked(call, VARIATE_SCALE);
    if (location == count && (scale == count || call->lower == 0))
        return true;
    struct arguments arguments;
    if (!list_arguments(node, &arguments, error))
        return false;
    placing->location = location < count ? arguments.of[location] : formula_number(graph, 0, error);
    placing->scale = scale < count ? arguments.of[scale] : formula_number(graph, 1, error);
    if (scale < count && call->plugin->declared.parameters[scale].type == VARIATE_MATRIX)
        placing->scale = formula_unary(graph, "cholesky", placing->scale, error);
    placing->of_logarithm = places_logarithm(call);
    return placing->location && placing->scale;
}

/* A number is one for all elements. Of a matrix, only the diagonal has the value. */
static bool set_marked(struct law_node node, struct arguments *arguments, unsigned flag,
                       double value, struct error *error)
{
    const struct plugin_call *call = law_as_plugin(node.law);
    size_t k = find_marked(call, flag);
    if (k == call->plugin->declared.parameter_count)
        return true;
    struct shape shape = call->columns[k].number ? SHAPE_SCALAR : formula_shape(arguments->of[k]);
    double *values = ARENA_NEW(node.arena, double, shape_width(shape), error);
    for (size_t j = 0; values && j < shape_width(shape); j++)
        values[j] = shape.rank < 2 || j / shape.columns == j % shape.columns ? value : 0;
    arguments->of[k] = values ? formula_constant(node.graph, shape, values, error) : NULL;
    return arguments->of[k] != NULL;
}

const struct formula *law_smooth_standard(const struct law *law, const struct formula *z,
                                          struct formula_graph *graph, struct arena *arena,
                                          struct error *error)
{
    struct law_node node = plugin_node(law, graph, arena);
    struct arguments arguments;
    if (!list_arguments(node, &arguments, error) ||
        !set_marked(node, &arguments, VARIATE_LOCATION, 0, error) ||
        !set_marked(node, &arguments, VARIATE_SCALE, 1, error))
        return NULL;
    size_t size = law->shape.rank > 0 ? shape_width(law->shape) : 0;
    const struct law *standard = bind_again(node, &arguments, size, error);
    if (!standard || !z)
        return NULL;
    if (!places_logarithm(law_as_plugin(node.law)))
        return law_smooth_log_density(standard, z, graph, arena, error);
    const struct formula *x = formula_unary(graph, "exp", z, error);
    const struct formula *log_jacobian =
        law->elementwise ? z : formula_unary(graph, "sum", z, error);
    return formula_binary(graph, law_smooth_log_density(standard, x, graph, arena, error), "+",
                          log_jacobian, error);
}
