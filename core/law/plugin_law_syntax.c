/* From a call as it is written to a plugin's arguments. */
#include "law/plugin_law.h"

#include "law/angle.h"

const struct plugin_call *plugin_bind_syntax(const struct law_request *request,
                                             const struct plugin *plugin, const struct syntax *call,
                                             struct formula_list *varying, struct error *error)
{
    struct arena *arena = request->arena;
    struct plugin_argument *arguments =
        ARENA_NEW(arena, struct plugin_argument, call->count, error);
    if (!arguments)
        return NULL;
    for (size_t i = 0; i < call->count; i++) {
        const struct syntax *syntax = &call->children[i];
        const struct formula *formula = formula_lower(request->scope, syntax, error);
        if (!formula)
            return NULL;
        arguments[i] = (struct plugin_argument){syntax->label, syntax->where,
                                                formula_shape(formula), formula_values(formula)};
        if (!arguments[i].values && !formula_list_add(varying, formula, arena, error))
            return NULL;
    }
    struct plugin_request binding = {plugin, call->where, call->count, arguments, request->size};
    return plugin_bind(&binding, arena, error);
}

const struct law *plugin_law_build(const struct law_request *request, const struct plugin *plugin,
                                   const struct syntax *call, struct error *error)
{
    struct formula_list varying = {0};
    const struct plugin_call *bound = plugin_bind_syntax(request, plugin, call, &varying, error);
    const struct law *law = bound ? plugin_law_of(bound, varying, request->arena, error) : NULL;
    return law && law->circular ? angle_law(request, law, bound, error) : law;
}
