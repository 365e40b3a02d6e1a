/* Reads the call. formula_slots.c evaluates it. */
#include "law/formula_law.h"

#include "formula/logarithm.h"
#include "formula/noise.h"
#include "formula/structure.h"
#include "formula/substitute.h"
#include "law/builtin.h"
#include "law/function.h"
#include "law/smooth.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* The caller's scope, with the variable's name standing for the density's argument. */
struct own_scope {
    const struct law_request *request;
    const struct formula *variable;
    const struct formula_scope *scope;
};

static bool own_name(void *context, const struct syntax *name, const struct formula **found,
                     struct error *error)
{
    const struct own_scope *own = context;
    const struct formula_scope *outer = own->request->scope;
    if (strcmp(name->name, own->request->variable) != 0)
        return outer->name(outer->context, name, found, error);
    *found = own->variable;
    return true;
}

static bool own_call(void *context, const struct syntax *call, const struct formula **found,
                     struct error *error)
{
    const struct own_scope *own = context;
    const struct formula_scope *outer = own->request->scope;
    if (!law_lower_function(own->scope, call, found, own->request->arena, error))
        return false;
    return *found || !outer->call || outer->call(outer->context, call, found, error);
}

static void own_suggest(void *context, const struct syntax *unknown, struct suggestion *suggestion)
{
    const struct law_request *request = ((const struct own_scope *)context)->request;
    if (unknown->kind == SYNTAX_NAME)
        suggest_offer(suggestion, request->variable);
    if (request->scope->suggest)
        request->scope->suggest(request->scope->context, unknown, suggestion);
}

struct written {
    const struct formula *variable;
    const struct formula *formula;
};

static bool lower_at_size(const struct law_request *request, const struct syntax *syntax,
                          size_t size, struct written *written, struct error *error)
{
    struct formula_graph *graph = request->scope->graph;
    struct shape shape = size > 0 ? shape_vector(size) : SHAPE_SCALAR;
    written->variable = formula_input(graph, request->variable, SIZE_MAX, shape, error);
    if (!written->variable)
        return false;
    struct own_scope own = {request, written->variable, NULL};
    struct formula_scope scope = {graph,
                                  request->scope->plugins,
                                  &own,
                                  .name = own_name,
                                  .call = own_call,
                                  .suggest = own_suggest};
    own.scope = &scope;
    written->formula = formula_lower(&scope, syntax, error);
    return written->formula != NULL;
}

/* A formula that is a vector while the variable is not makes the variable one. */
static bool lower_density(const struct law_request *request, const struct syntax *syntax,
                          size_t size, struct written *written, struct error *error)
{
    size_t agreed = size;
    return lower_at_size(request, syntax, size, written, error) &&
           law_agree_on_size(&agreed, formula_shape(written->formula), syntax->where, "the density",
                             error) &&
           (agreed == size || lower_at_size(request, syntax, agreed, written, error));
}

static bool is_other_name(void *variable, const struct syntax *name)
{
    return strcmp(name->name, variable) != 0;
}

static bool moves_elements(const struct syntax *syntax)
{
    if (syntax->kind != SYNTAX_CALL)
        return syntax->kind == SYNTAX_LIST || syntax->kind == SYNTAX_INDEX ||
               syntax->kind == SYNTAX_SLICE;
    static const char *const reductions[] = {"sum", "prod",   "average", "norm",
                                             "dot", "cumsum", "length"};
    for (size_t i = 0; i < COUNT_OF(reductions); i++)
        if (strcasecmp(syntax->name, reductions[i]) == 0)
            return true;
    return syntax->count == 1 &&
           (strcasecmp(syntax->name, "min") == 0 || strcasecmp(syntax->name, "max") == 0);
}

/* Whether one element of the formula may depend on another element of the variable. */
static bool couples_elements(const struct syntax *syntax, const char *variable)
{
    /* In w[x], each element of x picks for itself. */
    const struct syntax *moved = syntax->kind == SYNTAX_INDEX ? &syntax->children[0] : syntax;
    if (moves_elements(syntax) && !syntax_each_name(moved, is_other_name, (void *)variable))
        return true;
    for (size_t i = 0; i < syntax->count; i++)
        if (couples_elements(&syntax->children[i], variable))
            return true;
    return false;
}

static bool is_elementwise(const struct law_request *request, const struct syntax *syntax,
                           struct written written)
{
    if (formula_shape(written.variable).rank == 0)
        return true;
    if (formula_shape(written.formula).rank == 0 || couples_elements(syntax, request->variable))
        return false;
    /* A function plugin that takes a whole vector refuses a number. */
    struct written scalar;
    struct error ignored;
    return lower_at_size(request, syntax, 0, &scalar, &ignored);
}

static bool add_new(struct formula_list *list, struct formula_list more, struct arena *arena,
                    struct error *error)
{
    size_t known = list->count;
    for (size_t k = 0; k < more.count; k++) {
        size_t place = 0;
        while (place < known && list->items[place] != more.items[k])
            place++;
        if (place == known && !formula_list_add(list, more.items[k], arena, error))
            return false;
    }
    return true;
}

/* Lists the parts that an element reads elsewhere than at its own place, as w in w[x]. */
static bool list_whole_arguments(struct law *law, const struct formula *log_density,
                                 struct formula_list parts, struct arena *arena,
                                 struct error *error)
{
    size_t width = law_factors(law);
    bool listed = true;
    for (size_t k = 0; listed && width > 1 && k < parts.count; k++) {
        if (formula_shape(parts.items[k]).rank == 0)
            continue;
        struct arena scratch = {0};
        struct formula_owners owners = {0};
        listed = formula_find_owners(log_density, parts.items[k], &owners, &scratch, error);
        bool whole = owners.tangled;
        for (size_t i = 0; listed && owners.elements && i < width; i++)
            whole |= owners.elements[i] != (int32_t)i;
        arena_free(&scratch);
        listed = listed &&
                 (!whole || formula_list_add(&law->whole_arguments, parts.items[k], arena, error));
    }
    return listed;
}

/* The log density takes its hoisted parts. The density, seldom needed, takes plain inputs, which
 * cost nothing to supply. */
static bool compile(struct formula_law *law, const struct law_request *request,
                    const struct formula *variable, const struct formula *log_density,
                    const struct formula *density, struct error *error)
{
    struct formula_graph *graph = request->scope->graph;
    struct arena *arena = request->arena;
    struct formula_list given = {0};
    struct formula_list parts = {0};
    struct formula_list inputs = {0};
    if (!formula_list_add(&given, variable, arena, error) ||
        !formula_parts_without(graph, log_density, variable, &parts, error) ||
        !add_new(&given, parts, arena, error) ||
        !list_whole_arguments(&law->law, log_density, parts, arena, error) ||
        (density && !formula_inputs(graph, density, &inputs, error)) ||
        !add_new(&given, inputs, arena, error))
        return false;

    law->variable = variable;
    law->formula = log_density;
    law->given_count = given.count;
    law->log_density = formula_compile(given, (struct formula_list){1, &log_density}, arena, error);
    if (law->log_density && density)
        law->density = formula_compile(given, (struct formula_list){1, &density}, arena, error);
    struct formula_list arguments = {given.count - 1, given.items + 1};
    return law->log_density && (law->density || !density) &&
           formula_list_extend(&law->law.arguments, arguments, arena, error);
}

/* A joint log density of 0 is also the sum of a 0 for each element, which can be tabled. */
static const struct formula *zeros(const struct law_request *request, struct shape shape,
                                   struct error *error)
{
    const double *values = ARENA_NEW(request->arena, double, shape_width(shape), error);
    return values ? formula_constant(request->scope->graph, shape, values, error) : NULL;
}

/* A formula that is free of its variable is the same law whether it is normalised as a whole or for
 * each element, and only the second can be done. */
static bool repeat_if_flat(struct formula_law *law, const struct law_request *request,
                           struct law_call parts, struct written *written, struct error *error)
{
    bool normalized = parts.normalize && parts.normalize->kind == SYNTAX_NAME &&
                      strcasecmp(parts.normalize->name, "true") == 0;
    if (!normalized || law->law.elementwise || formula_shape(written->formula).rank > 0 ||
        !syntax_each_name(parts.subject, is_other_name, (void *)request->variable))
        return true;
    law->law.elementwise = true;
    written->formula = formula_binary(request->scope->graph, written->formula, "+",
                                      zeros(request, law->law.shape, error), error);
    return written->formula != NULL;
}

static bool take_density(struct formula_law *law, const struct law_request *request,
                         struct written written, bool logarithmic, struct error *error)
{
    struct formula_graph *graph = request->scope->graph;
    const struct formula *density = logarithmic ? NULL : written.formula;
    const struct formula *log_density = density ? formula_logarithm(graph, density, error)
                                                : formula_stabilize(graph, written.formula, error);
    if (!log_density)
        return false;

    const double *constant = formula_values(log_density);
    bool scalar = formula_shape(log_density).rank == 0;
    law->law.flat = constant && scalar && isfinite(*constant);
    law->law.unimodal = law->law.flat;
    if (law->law.flat && *constant == 0 && !law->law.elementwise) {
        law->law.elementwise = true;
        density = NULL;
        log_density = zeros(request, law->law.shape, error);
    } else if (!law->law.elementwise && !scalar) {
        law->coupled = true;
        log_density = formula_unary(graph, "sum", log_density, error);
        /* The least factor is negative whenever one is. */
        if (log_density && density && !(density = formula_unary(graph, "min", density, error)))
            return false;
    }
    return log_density && compile(law, request, written.variable, log_density, density, error);
}

static const struct formula *smooth_log_density(struct law_node node, const struct formula *x,
                                                struct error *error)
{
    const struct formula_law *law = (const struct formula_law *)node.law;
    struct arena scratch = {0};
    struct formula_substitution *substitution =
        formula_substitution_new(node.graph, &scratch, error);
    bool replaced = substitution && formula_replace(substitution, law->variable, x, error);
    for (size_t k = 0; replaced && k < node.arguments.count; k++)
        replaced = formula_replace(substitution, law->law.arguments.items[k],
                                   node.arguments.items[k], error);
    const struct formula *copy =
        replaced ? formula_substitute(substitution, law->formula, error) : NULL;
    arena_free(&scratch);
    return copy;
}

static const struct formula *smooth_end(struct law_node node, enum variate_tail end,
                                        struct error *error)
{
    return law_range_end(&((const struct formula_law *)node.law)->range, node, end, error);
}

struct law *formula_law_build(const struct law_request *request, const struct law_builtin *builtin,
                              const struct syntax *call, struct error *error)
{
    struct formula_law *law = ARENA_NEW(request->arena, struct formula_law, 1, error);
    double default_lower = builtin->constraint == LAW_INTEGER ? 0 : -INFINITY;
    size_t size = request->size;
    struct law_call parts;
    struct written written;
    const char *outer = formula_bar_noise(request->scope->graph, "a density");
    bool read = law && law_read_call(call, "formula", &parts, error) &&
                law_range_read(&law->range, request, parts, default_lower, &size, error) &&
                lower_density(request, parts.subject, size, &written, error);
    formula_bar_noise(request->scope->graph, outer);
    if (!read)
        return NULL;

    law->law = law_blank(request, call, formula_shape(written.variable));
    law->law.constraint = builtin->constraint;
    law->law.elementwise = is_elementwise(request, parts.subject, written);
    if (!repeat_if_flat(law, request, parts, &written, error) ||
        !take_density(law, request, written, builtin->logarithmic, error) ||
        !law_range_attach(&law->range, &law->law, request->arena, error))
        return NULL;
    law->law.slots = formula_law_slots(law);
    law->law.slots.smooth_log_density = smooth_log_density;
    law->law.slots.smooth_end = smooth_end;
    law->law.jump_free = law->law.slots.bound && !formula_has_branch(written.formula);
    return &law->law;
}
