#include "law/function.h"

#include "formula/token.h"
#include "law/tabled.h"

#include <string.h>
#include <strings.h>

enum slot { SLOT_TAIL, SLOT_QUANTILE, SLOT_DENSITY };

static const struct law_function_row {
    const char *name;
    enum slot slot;
    enum variate_tail tail;
    bool exponentiates;
} functions[] = {
    {"cdf", SLOT_TAIL, VARIATE_LOWER, true},
    {"survival", SLOT_TAIL, VARIATE_UPPER, true},
    {"inverse_cdf", SLOT_QUANTILE, VARIATE_LOWER, false},
    {"density", SLOT_DENSITY, VARIATE_LOWER, true},
    {"log_density", SLOT_DENSITY, VARIATE_LOWER, false},
};

const struct law_function_row *law_function_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (strcasecmp(name, functions[i].name) == 0)
            return &functions[i];
    return NULL;
}

static bool is_other_name(void *wanted, const struct syntax *name)
{
    return strcmp(name->name, wanted) != 0;
}

/* A pdf is a formula of the name that it is taken at, if it has that name, and else of x. */
static const char *variable_of(const struct syntax *law, const struct syntax *at)
{
    bool named = at->kind == SYNTAX_NAME && !syntax_each_name(law, is_other_name, (void *)at->name);
    return named ? at->name : "x";
}

static bool has_slot(const struct law *law, enum slot slot)
{
    return slot == SLOT_DENSITY ? law->slots.log_density && law->normalised
           : slot == SLOT_TAIL  ? law->slots.log_tail != NULL
                                : law->slots.quantile != NULL;
}

const struct law *law_function_build(struct law_request request,
                                     const struct law_function_row *function,
                                     const struct syntax *call, struct error *error)
{
    request.for_density = request.for_function = true;
    request.for_tails = function->slot != SLOT_DENSITY;
    request.may_be_likelihood = request.for_tails ? NULL : call;
    const struct law *law =
        (function->slot == SLOT_QUANTILE ? law_build_inverted : law_build)(&request, call, error);
    if (!law ||
        (has_slot(law, function->slot) && (law->elementwise || function->slot == SLOT_DENSITY)))
        return law;
    if (law_can_table(law))
        return law_table(law, request.arena, error);
    error_input(error, call->where, "%s cannot take '%.*s%s', which %s", function->name,
                QUOTED(call),
                !law->elementwise && function->slot != SLOT_DENSITY ? "is a joint law"
                : !law->slots.log_density                           ? "has no density"
                : !law->normalised                                  ? "is not normalised"
                                                                    : "does not give one");
    return NULL;
}

/* A discrete law's values pass through floor, which tells the methods that the function jumps. */
const struct formula *law_function_apply(const struct law_function_row *function,
                                         struct law_node node, const struct formula *at,
                                         struct error *error)
{
    bool steps = law_is_discrete(node.law);
    const struct formula *value;
    if (function->slot == SLOT_DENSITY) {
        value = law_node_log_density(node, at, error);
    } else if (function->slot == SLOT_TAIL) {
        at = steps ? formula_unary(node.graph, "floor", at, error) : at;
        value = law_node_log_tail(node, function->tail, at, error);
    } else {
        value = law_node_quantile(node, at, error);
        value = steps ? formula_unary(node.graph, "floor", value, error) : value;
    }
    return function->exponentiates ? formula_unary(node.graph, "exp", value, error) : value;
}

static const struct formula *lower(const struct formula_scope *scope,
                                   const struct law_function_row *function,
                                   const struct syntax *call, struct arena *arena,
                                   struct error *error)
{
    struct formula_graph *graph = scope->graph;
    const struct formula *at = formula_lower(scope, &call->children[1], error);
    if (!at)
        return NULL;
    struct shape shape = formula_shape(at);
    struct law_request request = {.scope = scope,
                                  .variable = variable_of(&call->children[0], &call->children[1]),
                                  .size = shape.rank > 0 ? shape_width(shape) : 0,
                                  .arena = arena};
    const struct law *law = law_function_build(request, function, &call->children[0], error);
    if (!law)
        return NULL;
    if (!law->elementwise && shape.rank != 1) {
        error_input(error, call->children[1].where, "a joint law has its density at %s, not at %s",
                    shape_describe(law->shape).text, shape_describe(shape).text);
        return NULL;
    }
    formula_begin_call(graph, call);
    if (shape.rank == 2)
        at = formula_slice(graph, NULL, at, 0, law->shape, error);
    else if (shape.rank < law->shape.rank)
        at = formula_binary(graph, at, "*", formula_filled(graph, law->shape, 1, error), error);
    const struct formula *value = law_function_apply(
        function, (struct law_node){graph, law, law->arguments, arena}, at, error);
    return shape.rank == 2 ? formula_slice(graph, NULL, value, 0, shape, error) : value;
}

bool law_lower_function(const struct formula_scope *scope, const struct syntax *call,
                        const struct formula **found, struct arena *arena, struct error *error)
{
    const struct law_function_row *function = law_function_named(call->name);
    if (!function)
        return true;
    if (call->count != 2 || call->children[0].label || call->children[1].label)
        return error_input(
            error, call->where,
            "%s takes a law and then a value, by position, as in %s(normal(0, 1), 0.5)",
            function->name, function->name);
    *found = lower(scope, function, call, arena, error);
    return *found || error_locate(error, call->where);
}
