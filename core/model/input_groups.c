#include "model/input_groups.h"

#include "base/disjoint_sets.h"
#include "formula/reads.h"
#include "model/dependence/dependence.h"
#include "model/process/process.h"

static size_t width_of(const struct model_variable *variable)
{
    return shape_width(formula_shape(variable->value));
}

/* -- What `of` names --------------------------------------------------------------------------- */

static bool name_elements(const struct input_groups *groups, const struct model_variable *variable,
                          const struct formula *part, struct error *error)
{
    const struct model *model = groups->draws->model;
    struct formula_graph *graph = model->scope.graph;
    size_t width = width_of(variable);
    struct input_variable *own = &groups->variables[variable->id];
    own->group = variable->id;
    own->named = own->named ? own->named : ARENA_NEW(model->arena, bool, width, error);

    /* With each element's number as its value, the part folds to the numbers of its own. */
    double *numbers = ARENA_NEW(model->arena, double, width, error);
    struct formula_substitution *numbered = formula_substitution_new(graph, model->arena, error);
    if (!own->named || !numbers || !numbered)
        return false;
    for (size_t i = 0; i < width; i++)
        numbers[i] = (double)i;
    if (!formula_replace(numbered, variable->value,
                         formula_constant(graph, formula_shape(variable->value), numbers, error),
                         error) ||
        !(part = formula_substitute(numbered, part, error)))
        return false;
    for (size_t i = 0; i < shape_width(formula_shape(part)); i++)
        own->named[(size_t)formula_values(part)[i]] = true;
    return true;
}

static bool name_item(const struct input_groups *groups, const struct syntax *item,
                      struct error *error)
{
    const struct model *model = groups->draws->model;
    const struct syntax *root = item;
    for (; root->kind == SYNTAX_INDEX || root->kind == SYNTAX_SLICE; root = root->children)
        for (size_t i = 1; i < root->count; i++)
            if (!model_constant(model, &root->children[i], "an index in 'of'", error))
                return false;
    const struct model_variable *variable =
        root->kind == SYNTAX_NAME ? model_find(model, root->name) : NULL;
    bool is_process = variable && variable->source->process && root == item;
    const struct formula *part =
        is_process ? variable->value : formula_lower(&model->scope, item, error);
    if (!part)
        return false;
    if (variable && variable->margin) {
        size_t place = group_place(variable->source->group, variable->id);
        variable = dependence_root(model, variable);
        part = formula_slice(model->scope.graph, NULL, variable->value, place, SHAPE_SCALAR, error);
        return part && name_elements(groups, variable, part, error);
    }
    if (!variable || !variable->has_law || process_is_deterministic(variable))
        return error_input(error, item->where,
                           "'of' takes random inputs: variables that have a law, their elements, "
                           "or a process that draws, as in of=[a, x[2]]; for a formula, name those "
                           "that it is made from");
    return name_elements(groups, variable, part, error);
}

static bool name_items(const struct input_groups *groups, const struct syntax *of,
                       struct error *error)
{
    bool list = of->kind == SYNTAX_LIST;
    for (size_t i = 0; i < (list ? of->count : 1); i++)
        if (!name_item(groups, list ? &of->children[i] : of, error))
            return false;
    return true;
}

/* -- The groups -------------------------------------------------------------------------------- */

/* Until all are joined, a variable's `group` only tells whether it is in any. */
static void join(struct input_variable *variables, size_t *sets, size_t child, size_t parent)
{
    disjoint_sets_join(sets, child, parent);
    variables[parent].group = parent;
    variables[child].splits = variables[parent].splits = false;
}

static bool join_parents(const struct input_groups *groups, size_t *sets, size_t child,
                         struct formula_list arguments, struct error *error)
{
    const struct draws *draws = groups->draws;
    struct formula_list written_out = {0};
    struct formula_list parents;
    if (!formula_substitute_all(draws->as_formulas, arguments, &written_out, error) ||
        !formula_list_inputs(draws->model->scope.graph, written_out, &parents, error))
        return false;
    for (size_t i = 0; i < parents.count; i++)
        join(groups->variables, sets, child, formula_input_id(parents.items[i]));
    return true;
}

/* A correlated variable is a formula of its copula and of what its own law names, so whatever uses
 * it has brought all of those into groups already. */
static bool join_margin(const struct input_groups *groups, size_t *sets,
                        const struct model_variable *member, struct error *error)
{
    const struct model *model = groups->draws->model;
    size_t copula = dependence_root(model, member)->id;
    const struct formula *value =
        formula_substitute(groups->draws->as_formulas, member->value, error);
    struct formula_list inputs;
    if (!value || !formula_inputs(model->scope.graph, value, &inputs, error))
        return false;
    for (size_t i = 0; i < inputs.count; i++)
        if (groups->variables[formula_input_id(inputs.items[i])].group == INPUT_NO_GROUP)
            return true;
    for (size_t i = 0; i < inputs.count; i++)
        join(groups->variables, sets, formula_input_id(inputs.items[i]), copula);
    return true;
}

static bool join_all(const struct input_groups *groups, struct error *error)
{
    const struct model *model = groups->draws->model;
    struct input_variable *variables = groups->variables;
    size_t *sets = disjoint_sets_new(model->variable_count, model->arena, error);
    if (!sets)
        return false;
    for (size_t i = model->variable_count; i-- > 0;) {
        size_t child = model->order[i];
        if (variables[child].group != INPUT_NO_GROUP &&
            !join_parents(groups, sets, child, groups->draws->variables[child].sampler->arguments,
                          error))
            return false;
    }
    for (size_t i = 0; i < model->variable_count; i++)
        if (model->variables[i].margin && !join_margin(groups, sets, &model->variables[i], error))
            return false;
    for (size_t i = 0; i < model->variable_count; i++)
        if (variables[i].group != INPUT_NO_GROUP)
            variables[i].group = disjoint_sets_find(sets, i);
    return true;
}

/* For each element of a variable, whether the formula may read it. */
static const bool *find_read(const struct input_groups *groups,
                             const struct model_variable *variable, struct error *error)
{
    struct arena *arena = groups->draws->model->arena;
    const struct formula *formula = groups->formula;
    const struct formula_reads *reads =
        formula_find_reads((struct formula_list){1, &formula}, (struct formula_list){0}, 1,
                           variable->value, arena, error);
    bool *read = reads ? ARENA_NEW(arena, bool, width_of(variable), error) : NULL;
    bool all = read && formula_reads_all(*reads);
    for (size_t i = 0; read && i < (all ? width_of(variable) : reads->count); i++)
        read[all ? i : reads->elements[i]] = true;
    return read;
}

static const char *add_name(const char *names, const char *name, struct arena *arena,
                            struct error *error)
{
    return arena_format(arena, error, "%s%s%s", names, *names ? ", " : "", name);
}

/* A copula goes by the names of the members that are read. */
static const char *add_variable(const struct input_groups *groups, const char *names,
                                const struct model_variable *variable, struct error *error)
{
    const struct model *model = groups->draws->model;
    if (!variable->source->is_copula)
        return add_name(names, variable->name, model->arena, error);
    const bool *read = find_read(groups, variable, error);
    for (size_t k = 0; read && names && k < width_of(variable); k++)
        if (read[k])
            names =
                add_name(names, dependence_member(model, variable, k)->name, model->arena, error);
    return read ? names : NULL;
}

const char *input_groups_name(const struct input_groups *groups, size_t group, struct error *error)
{
    const struct model *model = groups->draws->model;
    const char *names = "";
    for (size_t i = group; names && i < model->variable_count; i++)
        if (groups->variables[i].group == group && groups->variables[i].is_read)
            names = add_variable(groups, names, &model->variables[i], error);
    return names;
}

static bool check_named(const struct input_groups *groups, size_t index, const struct syntax *of,
                        struct error *error)
{
    const struct model_variable *variable = &groups->draws->model->variables[index];
    const struct input_variable *own = &groups->variables[index];
    const bool *read = find_read(groups, variable, error);
    size_t i = 0;
    while (read && i < width_of(variable) && (!read[i] || (own->named && own->named[i])))
        i++;
    if (!read || i == width_of(variable))
        return read != NULL;
    const char *whole = input_groups_name(groups, own->group, error);
    return whole && error_input(error, of->where,
                                "inputs that depend on each other have an index only as a whole "
                                "group, so 'of' must have all of [%s]; to tell them apart, write "
                                "them as formulas of independent variables",
                                whole);
}

static bool check_whole(const struct input_groups *groups, const struct syntax *of,
                        struct error *error)
{
    const struct model *model = groups->draws->model;
    const struct input_variable *variables = groups->variables;
    bool *is_named = ARENA_NEW(model->arena, bool, model->variable_count, error);
    for (size_t i = 0; is_named && i < model->variable_count; i++)
        if (variables[i].named && !variables[i].splits)
            is_named[variables[i].group] = true;
    for (size_t i = 0; is_named && i < model->variable_count; i++)
        if (variables[i].is_read && is_named[variables[i].group] &&
            !check_named(groups, i, of, error))
            return false;
    return is_named != NULL;
}

bool input_groups_find(struct input_groups *groups, const struct draws *draws,
                       const struct formula *formula, const struct syntax *of, struct error *error)
{
    const struct model *model = draws->model;
    struct input_variable *variables =
        ARENA_NEW(model->arena, struct input_variable, model->variable_count, error);
    struct formula_list read;
    if (!variables || !formula_inputs(model->scope.graph, formula, &read, error))
        return false;
    *groups = (struct input_groups){draws, formula, variables};
    for (size_t i = 0; i < model->variable_count; i++) {
        variables[i].group = INPUT_NO_GROUP;
        variables[i].splits = model->variables[i].has_law && model->variables[i].law->elementwise;
    }
    for (size_t i = 0; i < read.count; i++) {
        size_t index = formula_input_id(read.items[i]);
        variables[index].group = index;
        variables[index].is_read = true;
    }
    return (!of || name_items(groups, of, error)) && join_all(groups, error) &&
           (!of || check_whole(groups, of, error));
}
