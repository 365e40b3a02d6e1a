/* The node has the call's operands, then any weights, and gives the wanted derivatives one after
 * another. */
#include "formula/plugin_gradient.h"

#include "base/limits.h"
#include "formula/node.h"
#include "plugin/call.h"

/* A slot's derivatives take about as long as this many of its values. */
enum { GRADIENT_WORK = 2 };

#define UNWANTED SIZE_MAX

struct gradient_function {
    struct formula_function function;
    const struct plugin_call *call;
    size_t count;         /* of the call's operands, of which a law's last is x */
    const size_t *places; /* of the derivatives in each, or UNWANTED */
    bool apart, weighted;
};

struct gradient_work {
    const struct gradient_function *self;
    struct plugin_work *plugin;
};

static void *start(const struct formula_function *function, size_t capacity, struct arena *arena,
                   struct error *error)
{
    const struct gradient_function *self = (const struct gradient_function *)function;
    struct gradient_work work = {self, plugin_start(self->call, capacity, arena, error)};
    return work.plugin ? arena_copy(arena, &work, 1, sizeof work, error) : NULL;
}

static double *place_of(const struct gradient_function *self, size_t operand, size_t n, double *out)
{
    return self->places[operand] == UNWANTED ? NULL : out + self->places[operand] * n;
}

static bool run(void *context, struct tile tile, double *out, struct error *error)
{
    const struct gradient_work *work = context;
    const struct gradient_function *self = work->self;
    const struct plugin_call *call = self->call;
    struct plugin_derivatives job = {.weights = self->weighted ? tile.arguments[self->count] : NULL,
                                     .apart = self->apart};
    size_t count = call->plugin->declared.parameter_count;
    for (size_t k = 0; k < count; k++)
        if (call->columns[k].variation & BY_DRAW)
            job.out[k] = place_of(self, call->columns[k].source.index, tile.n, out);
    if (call->plugin->declared.kind == VARIATE_LAW) {
        job.x = tile.arguments[self->count - 1];
        job.out[count] = place_of(self, self->count - 1, tile.n, out);
    }
    return plugin_gradient(work->plugin, tile, &job, error);
}

static struct shape shape_wanted(struct formula_pullback call, size_t operand)
{
    return call.function->elementwise ? call.value->shape : call.operands.items[operand]->shape;
}

bool formula_pull_back_plugin(struct formula_pullback call, const struct plugin_call *plugin,
                              const struct formula **adjoints, struct error *error)
{
    struct arena *arena = call.graph->arena;
    struct gradient_function *self = ARENA_NEW(arena, struct gradient_function, 1, error);
    size_t *places = ARENA_NEW(arena, size_t, call.operands.count, error);
    struct formula_list operands = {0};
    if (!self || !places || !formula_list_extend(&operands, call.operands, arena, error))
        return false;
    size_t width = 0;
    for (size_t k = 0; k < call.operands.count; k++) {
        places[k] = call.wanted[k] ? width : UNWANTED;
        width += call.wanted[k] ? shape_width(shape_wanted(call, k)) : 0;
    }
    if (width > LIMIT_DRAW_VALUES) /* too wide for a node, so differences serve */
        return true;
    double work = GRADIENT_WORK * call.function->work * (double)node_width(call.value);
    *self = (struct gradient_function){.function = {.opaque = call.function->opaque,
                                                    .work = work / (double)width,
                                                    .start = start,
                                                    .run = run},
                                       .call = plugin,
                                       .count = call.operands.count,
                                       .places = places,
                                       .apart = call.function->elementwise,
                                       .weighted = !call.function->elementwise &&
                                                   node_width(call.value) > 1};
    if (self->weighted && !formula_list_add(&operands, call.adjoint, arena, error))
        return false;
    const struct formula *all =
        formula_call(call.graph, &self->function, shape_vector(width), operands, error);
    for (size_t k = 0; k < call.operands.count; k++)
        if (call.wanted[k] && !(adjoints[k] = formula_slice(call.graph, NULL, all, places[k],
                                                            shape_wanted(call, k), error)))
            return false;
    return true;
}
