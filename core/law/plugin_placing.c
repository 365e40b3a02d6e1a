/* What follows from a plugin's VARIATE_LOCATION and VARIATE_SCALE. */
#include "law/plugin_law.h"

#include "law/conditional/conditional.h"
#include "law/smooth.h"

static bool is_argument(const struct plugin_call *call, size_t parameter, size_t argument)
{
    return parameter < call->plugin->declared.parameter_count &&
           !call->columns[parameter].source.values &&
           call->columns[parameter].source.index == argument;
}

/* The tails are those of z = (y - location) / scale, where y is x or its logarithm. */
bool plugin_law_motion(struct law_node node, size_t k, const struct formula *x,
                       const struct formula **motion, struct error *error)
{
    const struct plugin_call *call = law_as_plugin(node.law);
    struct formula_graph *graph = node.graph;
    struct plugin_formulas arguments;
    if (!call)
        return true;
    if (!plugin_law_formulas(node, &arguments, error))
        return false;
    size_t count = call->plugin->declared.parameter_count;
    size_t location = plugin_find_marked(call, VARIATE_LOCATION);
    size_t scale = plugin_find_marked(call, VARIATE_SCALE);
    const struct formula *y =
        plugin_places_logarithm(call) ? formula_unary(graph, "log", x, error) : x;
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
        graph, "-",
        plugin_places_logarithm(call) ? formula_binary(graph, by_y, "*", x, error) : by_y, error);
    return *motion != NULL;
}

/* A conditional law around a normalised plugin has that plugin's density, so it is unwrapped. */
static struct law_node plugin_node(const struct law *law, struct formula_graph *graph,
                                   struct arena *arena)
{
    const struct law *written = law_as_written(law)->normalised ? law_as_written(law) : law;
    return (struct law_node){graph, written, written->arguments, arena};
}

/* Whether what the marks move, which is x or its logarithm, ranges over the whole line. */
static bool is_placed_on_line(const struct plugin_call *call)
{
    size_t marked = plugin_find_marked(call, VARIATE_LOCATION | VARIATE_SCALE);
    return marked < call->plugin->declared.parameter_count && !call->bounds_to_call &&
           call->upper == INFINITY && (call->lower == -INFINITY || plugin_places_logarithm(call));
}

bool law_find_placing(const struct law *law, struct law_placing *placing,
                      struct formula_graph *graph, struct arena *arena, struct error *error)
{
    struct law_node node = plugin_node(law, graph, arena);
    const struct plugin_call *call = law_as_plugin(node.law);
    *placing = (struct law_placing){0};
    if (!call || !node.law->normalised || !node.law->slots.log_density || !is_placed_on_line(call))
        return true;
    size_t count = call->plugin->declared.parameter_count;
    size_t location = plugin_find_marked(call, VARIATE_LOCATION);
    size_t scale = plugin_find_marked(call, VARIATE_SCALE);
    struct plugin_formulas arguments;
    if (!plugin_law_formulas(node, &arguments, error))
        return false;
    placing->location = location < count ? arguments.of[location] : formula_number(graph, 0, error);
    placing->scale = scale < count ? arguments.of[scale] : formula_number(graph, 1, error);
    if (scale < count && call->plugin->declared.parameters[scale].type == VARIATE_MATRIX)
        placing->scale = formula_unary(graph, "cholesky", placing->scale, error);
    placing->of_logarithm = plugin_places_logarithm(call);
    return placing->location && placing->scale;
}

/* A number is one for all elements. Of a matrix, only the diagonal has the value. */
static bool set_marked(struct law_node node, struct plugin_formulas *arguments, unsigned flag,
                       double value, struct error *error)
{
    const struct plugin_call *call = law_as_plugin(node.law);
    size_t k = plugin_find_marked(call, flag);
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
    struct plugin_formulas arguments;
    if (!plugin_law_formulas(node, &arguments, error) ||
        !set_marked(node, &arguments, VARIATE_LOCATION, 0, error) ||
        !set_marked(node, &arguments, VARIATE_SCALE, 1, error))
        return NULL;
    size_t size = law->shape.rank > 0 ? shape_width(law->shape) : 0;
    const struct law *standard = plugin_law_rebind(node, &arguments, size, error);
    if (!standard || !z)
        return NULL;
    if (!plugin_places_logarithm(law_as_plugin(node.law)))
        return law_smooth_log_density(standard, z, graph, arena, error);
    const struct formula *x = formula_unary(graph, "exp", z, error);
    const struct formula *log_jacobian =
        law->elementwise ? z : formula_unary(graph, "sum", z, error);
    return formula_binary(graph, law_smooth_log_density(standard, x, graph, arena, error), "+",
                          log_jacobian, error);
}
