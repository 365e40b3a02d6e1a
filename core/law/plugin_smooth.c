/* A plugin's law as formulas: those that it declares, filled with the arguments of one call. */
#include "law/plugin_law.h"

#include "formula/template.h"
#include "law/smooth.h"
#include "plugin/in_logs.h"

#include <string.h>

/* The call that the user wrote, of which this may be the density in logarithms. */
static const struct plugin_call *as_written(const struct plugin_call *call)
{
    return call->plugin->in_logs ? call->plugin->in_logs->call : call;
}

bool plugin_law_is_smooth(const struct plugin_call *call)
{
    return plugin_formula(as_written(call)) ||
           (call->plugin->in_logs && plugin_has_gradient(as_written(call)));
}

/* A density in logarithms has the written parameters first, and then their complements. */
static bool name_parameters(struct law_node node, struct template_name *names, size_t *count,
                            struct error *error)
{
    const struct plugin_call *call = law_as_plugin(node.law);
    const struct plugin_in_logs *in_logs = call->plugin->in_logs;
    const struct variate_parameter *written = as_written(call)->plugin->declared.parameters;
    struct plugin_formulas arguments;
    size_t places[VARIATE_MOST_PARAMETERS] = {0};
    if (!plugin_law_formulas(node, &arguments, error))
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
    const char *name = plugin_is_standard(&law_as_plugin(law)->plugin->declared) ? "z" : "x";
    struct template_name names[VARIATE_MOST_PARAMETERS + 1] = {{name, x, NULL}};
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

/* The formula is that of z. */
static const struct formula *fill_standard(struct law_node node, const char *text,
                                           const struct formula *x, struct error *error)
{
    const struct plugin_call *call = law_as_plugin(node.law);
    const struct variate_plugin *declared = &call->plugin->declared;
    struct formula_graph *graph = node.graph;
    struct plugin_formulas arguments;
    if (!plugin_law_formulas(node, &arguments, error))
        return NULL;
    size_t k = plugin_find_marked(call, VARIATE_LOCATION);
    if (k < declared->parameter_count)
        x = formula_binary(graph, x, "-", arguments.of[k], error);
    k = plugin_find_marked(call, VARIATE_SCALE);
    if (k == declared->parameter_count)
        return x ? fill(node, text, x, error) : NULL;

    const struct formula *scale = arguments.of[k];
    if (plugin_is_by_moments(call))
        scale = formula_binary(graph, scale, "/",
                               formula_number(graph, declared->standard.sd, error), error);
    const struct formula *z = formula_binary(graph, x, "/", scale, error);
    if (plugin_is_by_moments(call))
        z = formula_binary(graph, z, "+", formula_number(graph, declared->standard.mean, error),
                           error);
    struct template_name names[] = {{"of_z", z ? fill(node, text, z, error) : NULL, NULL},
                                    {"scale", scale, NULL}};
    struct formula_template placed = {"of_z - log(scale)", COUNT_OF(names), names};
    return names[0].value ? formula_fill_template(graph, placed, error) : NULL;
}

const struct formula *plugin_smooth_log_density(struct law_node node, const struct formula *x,
                                                struct error *error)
{
    const struct plugin_call *call = law_as_plugin(node.law);
    const char *text = plugin_formula(as_written(call));
    if (!text)
        return weigh_plainly(node, x, error);
    return (plugin_is_standard(&call->plugin->declared) ? fill_standard : fill)(node, text, x,
                                                                                error);
}

const struct formula *plugin_smooth_end(struct law_node node, enum variate_tail end,
                                        struct error *error)
{
    const struct plugin_call *call = law_as_plugin(node.law);
    const struct variate_plugin *declared = &as_written(call)->plugin->declared;
    if (!call->bounds_to_call)
        return formula_number(node.graph, end == VARIATE_LOWER ? call->lower : call->upper, error);
    const char *text = end == VARIATE_LOWER ? declared->lower_formula : declared->upper_formula;
    return text && as_written(call)->form == FIRST_FORM ? fill(node, text, NULL, error)
                                                        : law_node_end(node, end, error);
}
