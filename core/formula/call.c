#include "formula/call.h"

#include "formula/node.h"
#include "formula/plugin_gradient.h"
#include "plugin/call.h"
#include "plugin/callback.h"

const struct formula *formula_call(struct formula_graph *graph,
                                   const struct formula_function *function, struct shape shape,
                                   struct formula_list operands, struct error *error)
{
    for (size_t i = 0; i < operands.count; i++)
        if (!operands.items[i])
            return NULL;
    struct formula node = {.kind = NODE_CALL,
                           .shape = shape,
                           .count = operands.count,
                           .operands = operands.items,
                           .function = function};
    return graph_add(graph, node, error);
}

void *formula_start_stateless(const struct formula_function *function, size_t capacity,
                              struct arena *arena, struct error *error)
{
    (void)capacity, (void)arena, (void)error;
    return (void *)function;
}

struct plugin_function {
    struct formula_function function;
    const struct plugin_call *call;
    const struct formula_function *earlier; /* that was written alike; or NULL */
};

static void *start_plugin(const struct formula_function *function, size_t capacity,
                          struct arena *arena, struct error *error)
{
    return plugin_start(((const struct plugin_function *)function)->call, capacity, arena, error);
}

static bool run_plugin(void *work, struct tile tile, double *out, struct error *error)
{
    return plugin_evaluate(work, tile, out, error);
}

const struct plugin_call *formula_plugin_call(const struct formula_function *function)
{
    return function->run == run_plugin ? ((const struct plugin_function *)function)->call : NULL;
}

const struct formula_function *formula_earlier_call(const struct formula_function *function)
{
    return function->run == run_plugin ? ((const struct plugin_function *)function)->earlier : NULL;
}

static bool pull_back_plugin(struct formula_pullback call, const struct formula **adjoints,
                             struct error *error)
{
    return formula_pull_back_plugin(call, formula_plugin_call(call.function), adjoints, error);
}

static const struct formula *add_call(struct formula_graph *graph, const struct plugin_call *call,
                                      const struct formula_function *earlier,
                                      struct formula_list varying, struct error *error)
{
    struct plugin_function *self = ARENA_NEW(graph->arena, struct plugin_function, 1, error);
    if (!self)
        return NULL;
    self->call = call;
    self->earlier = earlier;
    bool noisy = callback_is_noisy(call->plugin);
    self->function = (struct formula_function){
        .random = noisy,
        .elementwise = !noisy && !call->arrays_vary && !plugin_is_joint(&call->plugin->declared),
        .opaque = true,
        .work = FUNCTION_WORK,
        .start = start_plugin,
        .run = run_plugin,
        .pull_back = call->plugin->declared.gradient ? pull_back_plugin : NULL,
    };
    return formula_call(graph, &self->function, plugin_call_shape(call), varying, error);
}

const struct formula *formula_call_bound(struct formula_graph *graph,
                                         const struct plugin_call *call,
                                         struct formula_list varying, struct error *error)
{
    return add_call(graph, call, NULL, varying, error);
}

/* Equal formulas are one node, so addresses tell whether two calls are written alike. */
static const char *key_of_call(const struct plugin *plugin, const struct syntax *call,
                               const struct formula *const *operands, struct arena *arena,
                               struct error *error)
{
    const char *key = arena_format(arena, error, "%p", (const void *)plugin);
    for (size_t i = 0; key && i < call->count; i++) {
        const char *label = call->children[i].label;
        key = arena_format(arena, error, "%s %s=%p", key, label ? label : "",
                           (const void *)node_original(operands[i]));
    }
    return key;
}

/* Constants are bound into the plugin's call, so only the arguments that vary are operands. */
const struct formula *formula_call_plugin(struct formula_graph *graph, const struct plugin *plugin,
                                          const struct syntax *call,
                                          const struct formula *const *operands,
                                          struct error *error)
{
    struct arena *arena = graph->arena;
    struct plugin_argument *arguments =
        ARENA_NEW(arena, struct plugin_argument, call->count, error);
    if (!arguments)
        return NULL;
    struct formula_list varying = {0};
    for (size_t i = 0; i < call->count; i++) {
        const struct syntax *written = &call->children[i];
        arguments[i] = (struct plugin_argument){written->label, written->where, operands[i]->shape,
                                                operands[i]->values};
        if (!operands[i]->values && !formula_list_add(&varying, operands[i], arena, error))
            return NULL;
    }
    struct plugin_request request = {plugin, call->where, call->count, arguments, 0};
    const struct plugin_call *bound = plugin_bind(&request, arena, error);
    if (bound && callback_is_noisy(plugin))
        return add_call(graph, bound, NULL, varying, error);
    const char *key = bound ? key_of_call(plugin, call, operands, arena, error) : NULL;
    if (!key)
        return NULL;
    size_t place = graph->calls.count;
    if (names_find(&graph->call_places, key, &place))
        return add_call(graph, bound, graph->calls.items[place]->function, varying, error);
    const struct formula *first = add_call(graph, bound, NULL, varying, error);
    bool noted = first && formula_list_add(&graph->calls, first, arena, error) &&
                 names_put(&graph->call_places, key, place, arena, error);
    return noted ? first : NULL;
}
