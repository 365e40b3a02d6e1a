#include "formula/noise.h"

#include "formula/node.h"
#include "plugin/call.h"

bool formula_is_noisy(const struct formula *formula)
{
    return formula->noise != NULL;
}

const char *formula_bar_noise(struct formula_graph *graph, const char *user)
{
    const char *last = graph->bars_noise;
    graph->bars_noise = user;
    return last;
}

static bool refuse(const struct formula *call, const char *user, struct error *error)
{
    return error_input(error, call->origin.where,
                       "%s is noisy, but %s needs a function whose arguments fix its value; make "
                       "its random numbers variables, pass them in, and do not mark it as noisy",
                       formula_plugin_call(call->function)->plugin->declared.name, user);
}

bool formula_check_noise(const struct formula_graph *graph, const struct formula *formula,
                         struct error *error)
{
    return !formula->noise || !graph->bars_noise ||
           refuse(formula->noise, graph->bars_noise, error);
}

bool formula_check_noiseless(const struct formula_graph *graph, const char *user,
                             struct error *error)
{
    return !graph->noise || refuse(graph->noise, user, error);
}
