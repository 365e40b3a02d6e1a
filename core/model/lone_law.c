#include "model/lone_law.h"

#include "base/limits.h"
#include "model/scope.h"
#include "plugin/call.h"
#include "plugin/registry.h"

#include <string.h>
#include <strings.h>

static bool check_name(const struct lone_name *names, size_t index, struct error *error)
{
    const struct lone_name *name = &names[index];
    if (!syntax_is_name(name->name))
        return error_input(error, NOWHERE, "'%s' cannot be a name in a formula", name->name);
    for (size_t i = 0; i < index; i++)
        if (strcmp(names[i].name, name->name) == 0)
            return error_input(error, NOWHERE, "%s is given twice", name->name);
    return name->values || shape_width(name->shape) <= LIMIT_DRAW_VALUES ||
           error_input(error, NOWHERE, "%s has more than the limit of %d values for one draw",
                       name->name, LIMIT_DRAW_VALUES);
}

static bool define(struct lone_law *lone, struct model *model, size_t index, struct lone_name name,
                   struct error *error)
{
    struct formula_graph *graph = model->scope.graph;
    const struct formula *value = name.values
                                      ? formula_constant(graph, name.shape, name.values, error)
                                      : formula_input(graph, name.name, index, name.shape, error);
    model->constants[index] = value;
    /* This also takes the name x from the law's own variable, which a pdf takes back. */
    if (!value || !names_put(&model->names, name.name, index, model->arena, error))
        return false;
    return name.values ? model_check_constant(value, name.name, NOWHERE, error)
                       : formula_list_add(&lone->parameters, value, model->arena, error);
}

bool lone_law_build(struct lone_law *lone, struct experiment *experiment,
                    struct plugin_registry *plugins, const struct lone_name *names, size_t count,
                    struct arena *arena, struct error *error)
{
    struct experiment_formula *constants =
        ARENA_NEW(arena, struct experiment_formula, count, error);
    if (!constants)
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!check_name(names, i, error))
            return false;
        constants[i].name.text = names[i].name;
    }
    experiment->constants = constants;
    experiment->constant_count = count;
    struct model *model = scope_declare(experiment, plugins, arena, error);
    if (!model)
        return false;
    *lone = (struct lone_law){.scope = &model->scope, .call = experiment->variables[0].target};
    for (size_t i = 0; i < count; i++)
        if (!define(lone, model, i, names[i], error))
            return false;
    lone->law = model_law(model, &model->variables[0], lone->call, 0, error);
    return lone->law != NULL;
}

struct name_search {
    const struct formula_scope *scope; /* in which only pi, e and inf have values */
    struct lone_names *names;
    struct names known;
    struct arena *arena;
    struct error *error;
};

static bool note_name(struct name_search *search, const struct syntax *name, unsigned rank)
{
    struct lone_names *names = search->names;
    struct error unknown;
    size_t index = names->count;
    if (!names_find(&search->known, name->name, &index)) {
        if (formula_lower(search->scope, name, &unknown))
            return true;
        names->items =
            arena_grow(search->arena, names->items, index, sizeof *names->items, search->error);
        if (!names->items ||
            !names_put(&search->known, name->name, index, search->arena, search->error))
            return false;
        names->items[names->count++] = (struct lone_name){.name = name->name};
    }
    if (rank > 0)
        names->items[index].shape.rank = rank;
    return true;
}

/* Such a function takes a number too, so `sum(w)` would pass with the wrong meaning. */
static bool takes_vectors(const struct syntax *syntax)
{
    static const char *const of_vectors[] = {"sum",  "prod",    "average",     "dot",    "cumsum",
                                             "sort", "softmax", "log_sum_exp", "length", "norm"};
    bool is_call = syntax->kind == SYNTAX_CALL;
    for (size_t i = 0; is_call && i < COUNT_OF(of_vectors); i++)
        if (strcasecmp(syntax->name, of_vectors[i]) == 0)
            return true;
    return is_call && syntax->count == 1 &&
           (strcasecmp(syntax->name, "min") == 0 || strcasecmp(syntax->name, "max") == 0);
}

/* The rank that a call asks of each of its arguments. */
static unsigned *find_ranks(struct name_search *search, const struct syntax *call)
{
    unsigned *ranks = ARENA_NEW(search->arena, unsigned, call->count + 1, search->error);
    if (!ranks)
        return NULL;
    ranks[0] = call->kind == SYNTAX_INDEX || call->kind == SYNTAX_SLICE ||
               (call->kind == SYNTAX_CALL && strcasecmp(call->name, "mixture") == 0);
    if (call->kind != SYNTAX_CALL)
        return ranks;
    struct plugin_argument *arguments =
        ARENA_NEW(search->arena, struct plugin_argument, call->count, search->error);
    struct plugin_request request = {.count = call->count, .arguments = arguments};
    if (!arguments ||
        !plugin_find(search->scope->plugins, call->name, &request.plugin, search->error))
        return NULL;
    if (!request.plugin)
        return ranks;
    for (size_t i = 0; i < call->count; i++)
        arguments[i] = (struct plugin_argument){.label = call->children[i].label,
                                                .where = call->children[i].where};
    struct match match;
    if (!plugin_place_arguments(&request, &match, search->error))
        return NULL;
    const struct variate_plugin *declared = &request.plugin->declared;
    for (size_t k = 0; k < declared->parameter_count; k++)
        if (match.given[k] && !(declared->parameters[k].flags & VARIATE_OR_NUMBER))
            ranks[match.given[k] - arguments] = parameter_rank(&declared->parameters[k]);
    return ranks;
}

struct place {
    unsigned rank;  /* of a name that stands here alone */
    bool in_vector; /* within the argument of a function of vectors, and in no list */
    bool in_density;
};

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the law is written */
static bool find_names(struct name_search *search, const struct syntax *syntax, struct place place)
{
    if (syntax->kind == SYNTAX_NAME) {
        bool is_switch = syntax->label && strcasecmp(syntax->label, "normalize") == 0;
        bool is_defined = place.in_density && (is_switch || strcmp(syntax->name, "x") == 0);
        return is_defined || note_name(search, syntax, place.rank ? place.rank : place.in_vector);
    }
    place.in_vector = (place.in_vector && syntax->kind != SYNTAX_LIST) || takes_vectors(syntax);
    place.in_density |= law_is_density_call(syntax);
    const unsigned *ranks = find_ranks(search, syntax);
    for (size_t i = 0; ranks && i < syntax->count; i++) {
        place.rank = ranks[i];
        if (!find_names(search, &syntax->children[i], place))
            return false;
    }
    return ranks != NULL;
}

bool lone_law_free_names(const struct experiment *experiment, struct plugin_registry *plugins,
                         struct lone_names *names, struct arena *arena, struct error *error)
{
    const struct syntax *call = experiment->variables[0].target;
    struct formula_scope scope = {.graph = formula_graph_new(arena, error), .plugins = plugins};
    bool is_law = false;
    if (!scope.graph || !law_is_call(plugins, call, &is_law, error))
        return false;
    if (!is_law) /* which says why not */
        return law_build(&(struct law_request){&scope, .arena = arena}, call, error) != NULL;
    *names = (struct lone_names){0};
    struct name_search search = {&scope, names, .arena = arena, .error = error};
    return find_names(&search, call, (struct place){0});
}
