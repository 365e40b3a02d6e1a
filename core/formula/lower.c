#include "formula/lower.h"

#include "formula/apply.h"
#include "formula/noise.h"
#include "formula/token.h"
#include "plugin/load.h"
#include "plugin/registry.h"
#include "simd/array.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static const struct formula *lower(const struct formula_scope *scope, const struct syntax *syntax,
                                   struct error *error);

static struct origin origin_of(const struct syntax *syntax)
{
    return (struct origin){syntax->where, syntax->text, syntax->length};
}

void formula_begin_call(struct formula_graph *graph, const struct syntax *call)
{
    graph->origin = origin_of(call);
}

/* Where the user has an E, an e is as likely to be a slip for it as Euler's number. */
static bool check_euler(const struct formula_scope *scope, const struct syntax *name,
                        struct error *error)
{
    struct syntax capital = *name;
    capital.name = "E";
    const struct formula *found = NULL;
    struct error unusable;
    if (!scope->name || (scope->name(scope->context, &capital, &found, &unusable) && !found))
        return true;
    return error_input(error, name->where,
                       "'e' is ambiguous beside your own 'E'; write E for that, or exp(1) for "
                       "Euler's number and exp(x) for e^x");
}

static const struct formula *lower_name(const struct formula_scope *scope,
                                        const struct syntax *name, struct error *error)
{
    const struct formula *found = NULL;
    if (scope->name && !scope->name(scope->context, name, &found, error))
        return NULL;
    if (found)
        return found;
    if (strcasecmp(name->name, "pi") == 0)
        return formula_number(scope->graph, M_PI, error);
    if (strcasecmp(name->name, "inf") == 0)
        return formula_number(scope->graph, INFINITY, error);
    if (strcmp(name->name, "e") == 0)
        return check_euler(scope, name, error) ? formula_number(scope->graph, M_E, error) : NULL;
    if (scope->last_name && !scope->last_name(scope->context, name, &found, error))
        return NULL;
    if (!found)
        unknown_name(scope, name, error);
    return found;
}

/* Afterwards, the nodes that the graph makes come from the parent. */
static const struct formula **lower_children(const struct formula_scope *scope,
                                             const struct syntax *parent, struct error *error)
{
    const struct formula **children =
        ARENA_NEW(scope->graph->arena, const struct formula *, parent->count, error);
    for (size_t i = 0; children && i < parent->count; i++) {
        children[i] = lower(scope, &parent->children[i], error);
        if (!children[i])
            return NULL;
    }
    scope->graph->origin = origin_of(parent);
    return children;
}

static const struct formula *lower_builtin(const struct formula_scope *scope,
                                           const struct syntax *call, struct error *error)
{
    for (size_t i = 0; i < call->count; i++) {
        const struct syntax *argument = &call->children[i];
        if (argument->label) {
            error_input(
                error, argument->where,
                "%s takes its arguments by position; remove '%s=', or write '==' to compare",
                call->name, argument->label);
            return NULL;
        }
    }
    const struct formula **arguments = lower_children(scope, call, error);
    return arguments ? formula_apply(scope->graph, call->name, call->count, arguments, error)
                     : NULL;
}

static const struct formula *lower_function(const struct formula_scope *scope,
                                            const struct syntax *call, const struct plugin *plugin,
                                            struct error *error)
{
    const struct formula **operands = lower_children(scope, call, error);
    return operands ? formula_call_plugin(scope->graph, plugin, call, operands, error) : NULL;
}

static const struct formula *lower_call(const struct formula_scope *scope,
                                        const struct syntax *call, struct error *error)
{
    const struct plugin *plugin = NULL;
    if (scope->plugins && !formula_is_reserved(call->name) &&
        !plugin_find(scope->plugins, call->name, &plugin, error)) {
        error_locate(error, call->where);
        return NULL;
    }
    if (plugin && plugin->declared.kind == VARIATE_FUNCTION)
        return lower_function(scope, call, plugin, error);
    if (plugin && plugin->declared.kind == VARIATE_LAW) {
        unknown_law(call, error);
        return NULL;
    }

    const struct formula *found = NULL;
    if (scope->call && !scope->call(scope->context, call, &found, error))
        return NULL;
    if (found)
        return found;
    if (formula_is_builtin(call->name))
        return lower_builtin(scope, call, error);
    if (!plugin)
        unknown_call(scope, call, error);
    else if (plugin->engine)
        error_input(error, call->where, "'%s' is an engine; choose it with rng: {engine: %s}",
                    call->name, call->name);
    else
        error_input(error, call->where,
                    "'%s' is a step; give it as a variable's proposal, with method: metropolis",
                    call->name);
    return NULL;
}

/* The text of a chain up to an operand; only that operand, once the chain is too long to quote. */
static struct origin origin_up_to(const struct syntax *chain, size_t index)
{
    const struct syntax *first = &chain->children[0];
    const struct syntax *last = &chain->children[index];
    struct origin whole = {first->where, first->text,
                           (size_t)(last->text - first->text) + last->length};
    bool fits = (size_t)token_quoted_length(whole.text, whole.length) == whole.length;
    return fits || index == 1 ? whole : origin_of(last);
}

static const struct formula *join_from_left(struct formula_graph *graph, const struct syntax *chain,
                                            const struct formula **operands, struct error *error)
{
    const struct formula *result = operands[0];
    for (size_t i = 1; result && i < chain->count; i++) {
        enum operation_id id = operation_find(chain->children[i].infix);
        graph->origin = origin_up_to(chain, i);
        bool extends_comparison = i > 1 && id >= OP_LESS && id <= OP_UNEQUAL;
        if (extends_comparison)
            result = APPLY(graph, OP_AND, error, result,
                           APPLY(graph, id, error, operands[i - 1], operands[i]));
        else
            result = APPLY(graph, id, error, result, operands[i]);
    }
    return result;
}

static const struct formula *raise_from_right(struct formula_graph *graph,
                                              const struct syntax *chain,
                                              const struct formula **operands, struct error *error)
{
    const struct formula *result = operands[chain->count - 1];
    for (size_t i = chain->count - 1; result && i > 0; i--) {
        if (strcmp(chain->children[i].infix, "^-") == 0)
            result = apply_negation(graph, result, error);
        result = APPLY(graph, OP_POWER, error, operands[i - 1], result);
    }
    return result;
}

static bool require_number(const struct formula *formula, const struct syntax *syntax,
                           const char *what, struct error *error)
{
    if (!formula->values)
        return error_input(error, syntax->where,
                           "%s must be a constant, but '%.*s%s' differs between draws", what,
                           QUOTED(syntax));
    if (formula->shape.rank > 0)
        return error_input(error, syntax->where, "%s must be one number, but '%.*s%s' is %s", what,
                           QUOTED(syntax), shape_describe(formula->shape).text);
    return true;
}

static const struct formula *combine(struct formula_graph *graph, const struct syntax *syntax,
                                     const struct formula **children, struct error *error)
{
    switch (syntax->kind) {
    case SYNTAX_LIST:
        return apply_list(graph, syntax->count, children, error);
    case SYNTAX_INDEX:
        return formula_index(graph, children[0], children[1], error);
    case SYNTAX_SLICE:
        for (size_t i = 1; i <= 2; i++)
            if (!require_number(children[i], &syntax->children[i], "the end of a slice", error))
                return NULL;
        return apply_slice(graph, children[0], *children[1]->values, *children[2]->values, error);
    case SYNTAX_PREFIX:
        return formula_unary(graph, syntax->name, children[0], error);
    default:
        if (syntax->children[1].infix[0] == '^')
            return raise_from_right(graph, syntax, children, error);
        return join_from_left(graph, syntax, children, error);
    }
}

static const struct formula *lower(const struct formula_scope *scope, const struct syntax *syntax,
                                   struct error *error)
{
    if (syntax->kind == SYNTAX_NUMBERS)
        return graph_add_written(scope->graph, syntax->shape, syntax->values, error);
    if (syntax->kind == SYNTAX_NAME)
        return lower_name(scope, syntax, error);
    if (syntax->kind == SYNTAX_CALL)
        return lower_call(scope, syntax, error);
    const struct formula **children = lower_children(scope, syntax, error);
    return children ? combine(scope->graph, syntax, children, error) : NULL;
}

/* A name's value was checked when it was made, and may be a long column. */
static bool holds_new_nan(const struct formula *formula, const struct syntax *syntax)
{
    return formula->values && syntax->kind != SYNTAX_NAME &&
           array_find_nan(node_width(formula), formula->values) < node_width(formula);
}

const struct formula *formula_lower(const struct formula_scope *scope, const struct syntax *syntax,
                                    struct error *error)
{
    struct origin outer = scope->graph->origin;
    const struct formula *formula = lower(scope, syntax, error);
    scope->graph->origin = outer;
    if (formula && holds_new_nan(formula, syntax)) {
        explain_constant(formula, error);
        formula = NULL;
    }
    if (formula && !formula_check_noise(scope->graph, formula, error))
        formula = NULL;
    if (!formula)
        error_locate(error, syntax->where);
    return formula;
}

bool formula_lower_number(const struct formula_scope *scope, const struct syntax *syntax,
                          const char *what, double *value, struct error *error)
{
    const struct formula *formula = formula_lower(scope, syntax, error);
    if (!formula || !require_number(formula, syntax, what, error))
        return false;
    *value = *formula->values;
    return true;
}
