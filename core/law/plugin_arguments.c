/* The arguments of a plugin's law as formulas, and the same plugin's law of other arguments. */
#include "law/plugin_law.h"

bool plugin_law_formulas(struct law_node node, struct plugin_formulas *arguments,
                         struct error *error)
{
    const struct plugin_call *call = law_as_plugin(node.law);
    *arguments = (struct plugin_formulas){0};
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

const struct law *plugin_law_rebind(struct law_node node, const struct plugin_formulas *arguments,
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
    struct plugin_formulas arguments;
    if (!plugin_law_formulas(node, &arguments, error))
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
    return plugin_law_rebind(node, &arguments, formula_shape(picks).rows, error);
}
