#include "model/scope.h"

#include "formula/noise.h"
#include "law/function.h"
#include "model/process/process.h"

const struct experiment_formula *scope_constant(const struct model *model, size_t index)
{
    const struct experiment *experiment = model->experiment;
    return index < experiment->constant_count
               ? &experiment->constants[index]
               : &experiment->sweep[index - experiment->constant_count];
}

static const char *name_at(const struct model *model, size_t index)
{
    return index < model->constant_count ? scope_constant(model, index)->name.text
                                         : model->variables[index - model->constant_count].name;
}

static bool find_name(void *context, const struct syntax *name, const struct formula **found,
                      struct error *error)
{
    const struct model *model = context;
    size_t index = 0;
    *found = NULL;
    if (!names_find(&model->names, name->name, &index))
        return true;

    if (index < model->constant_count) {
        *found = model->constants[index];
        return *found || error_input(error, name->where,
                                     "a sweep's values cannot use %s, which changes with the sweep",
                                     name->name);
    }
    const struct model_variable *variable = &model->variables[index - model->constant_count];
    if (variable->source->process)
        return error_input(error, name->where, "%s is a process; name one of its rows, as in %s",
                           name->name, variable[1].name);
    *found = model_recorded(variable);
    if (*found)
        return true;
    if (!model->order)
        return error_input(error, name->where,
                           "%s is a variable, but only constants can be used here", name->name);
    return error_input(error, name->where,
                       "%s uses itself; a law may name its own last value only under "
                       "'method: gibbs', and a density is written as pdf(formula)",
                       name->name);
}

static bool refuse_misplaced_call(const struct model *model, const struct syntax *call,
                                  struct error *error)
{
    bool is_law = false;
    if (formula_is_builtin(call->name))
        return true;
    if (estimate_is_statistic(call->name))
        return error_input(error, call->where,
                           "%s is a statistic of all the draws, which belongs under 'estimates'; "
                           "for the elements of a vector, use average, sum, min or max",
                           call->name);
    if (!law_is_call(model->scope.plugins, call, &is_law, error))
        return false;
    return !is_law || error_input(error, call->where,
                                  "%s is a law, which must be a variable's whole value; give it a "
                                  "variable of its own and use that name here",
                                  call->name);
}

bool scope_call(const struct model *model, const struct formula_scope *scope,
                const struct syntax *call, const struct formula **found, struct error *error)
{
    *found = NULL;
    return refuse_misplaced_call(model, call, error) &&
           process_lower_history(model, scope, call, found, error);
}

static bool find_call(void *context, const struct syntax *call, const struct formula **found,
                      struct error *error)
{
    const struct model *model = context;
    return scope_call(model, &model->scope, call, found, error) &&
           law_lower_function(&model->scope, call, found, model->arena, error);
}

static void offer_names(void *context, const struct syntax *unknown, struct suggestion *suggestion)
{
    const struct model *model = context;
    if (unknown->kind == SYNTAX_CALL) {
        const char *name, *form, *help;
        for (size_t i = 0; law_builtin_at(i, &name, &form, &help); i++)
            suggest_offer(suggestion, name);
        suggest_offer(suggestion, "history");
        return;
    }
    for (size_t i = 0; i < model->names.count; i++)
        suggest_offer(suggestion, name_at(model, i));
}

struct model *scope_declare(const struct experiment *experiment, struct plugin_registry *plugins,
                            struct arena *arena, struct error *error)
{
    struct model *model = ARENA_NEW(arena, struct model, 1, error);
    if (!model)
        return NULL;
    size_t constant_count = experiment->constant_count + experiment->sweep_count;
    *model = (struct model){
        .experiment = experiment,
        .arena = arena,
        .scope = {.graph = formula_graph_new(arena, error),
                  .plugins = plugins,
                  .context = model,
                  .name = find_name,
                  .call = find_call,
                  .suggest = offer_names},
        .constant_count = constant_count,
        .constants = ARENA_NEW(arena, const struct formula *, constant_count, error),
        .variable_count = experiment->variable_count,
        .variables = ARENA_NEW(arena, struct model_variable, experiment->variable_count, error),
    };
    if (!model->scope.graph || !model->constants || !model->variables)
        return NULL;

    for (size_t i = 0; i < model->variable_count; i++) {
        const struct experiment_variable *source = &experiment->variables[i];
        model->variables[i] =
            (struct model_variable){.source = source,
                                    .name = source->name.text,
                                    .where = source->name.where,
                                    .id = i,
                                    .scope = &model->scope,
                                    .hidden = source->process || source->is_copula || source->sum};
    }
    for (size_t i = 0; i < constant_count + model->variable_count; i++)
        if (!names_put(&model->names, name_at(model, i), i, arena, error))
            return NULL;
    return model;
}

const struct model_variable *model_find(const struct model *model, const char *name)
{
    size_t index = 0;
    if (!names_find(&model->names, name, &index) || index < model->constant_count)
        return NULL;
    return &model->variables[index - model->constant_count];
}

const struct formula *scope_lower_constant(const struct formula_scope *scope,
                                           const struct syntax *syntax, const char *what,
                                           struct error *error)
{
    const char *outer = formula_bar_noise(scope->graph, "a constant");
    const struct formula *formula = formula_lower(scope, syntax, error);
    formula_bar_noise(scope->graph, outer);
    if (formula && !formula_values(formula)) {
        error_input(error, syntax->where, "%s must be a formula of constants only", what);
        return NULL;
    }
    return formula;
}

const struct formula *model_constant(const struct model *model, const struct syntax *syntax,
                                     const char *what, struct error *error)
{
    return scope_lower_constant(&model->scope, syntax, what, error);
}
