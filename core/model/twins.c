/* A second, independent draw of the variables that some formulas need. A twin shares its variable's
 * sampler, and has a stream or uniforms of its own. */
#include "model/draws.h"

static bool start_twins(struct draws *draws, struct error *error)
{
    const struct model *model = draws->model;
    draws->count = 2 * model->variable_count;
    draws->to_twins = formula_substitution_new(model->scope.graph, model->arena, error);
    if (!draws->to_twins || !draws->family)
        return draws->to_twins != NULL;
    draws->family =
        rng_family_new(&model->experiment->rng, 2 * draws->stream_count, model->arena, error);
    return draws->family != NULL;
}

static bool add_twin(struct draws *draws, size_t index, struct error *error)
{
    const struct model *model = draws->model;
    struct formula_graph *graph = model->scope.graph;
    const struct draw_variable *first = &draws->variables[index];
    const struct formula *value = first->variable->value;
    size_t id = index + DRAW_PRODUCTS * model->variable_count;
    const struct formula *input =
        formula_has_jump(value)
            ? formula_computed_input(graph, formula_name(value), id, formula_shape(value),
                                     formula_is_opaque(value), error)
            : formula_input(graph, formula_name(value), id, formula_shape(value), error);
    struct draw_variable *twin = &draws->variables[model->variable_count + index];
    *twin = (struct draw_variable){.variable = first->variable,
                                   .sampler = first->sampler,
                                   .products[DRAW_VALUE] = input,
                                   .stream = draws->stream_count + first->stream};
    draws->random_width +=
        draws->family ? shape_width(formula_shape(value)) : law_uniforms(twin->sampler->target);
    return formula_substitute_all(draws->to_twins, first->arguments, &twin->arguments, error) &&
           formula_replace(draws->to_twins, value, input, error);
}

static bool mark_twinless(const struct draws *draws, struct formula_list formulas, bool *marks,
                          struct error *error)
{
    struct formula_list inputs;
    if (!formula_list_inputs(draws->model->scope.graph, formulas, &inputs, error))
        return false;
    for (size_t i = 0; i < inputs.count; i++) {
        size_t index = formula_input_id(inputs.items[i]);
        marks[index] = !draws->variables[draws->model->variable_count + index].sampler;
    }
    return true;
}

static bool add_twins(struct draws *draws, const struct formula *formula, bool *marks,
                      struct error *error)
{
    const struct model *model = draws->model;
    if (!mark_twinless(draws, (struct formula_list){1, &formula}, marks, error))
        return false;
    for (size_t i = model->variable_count; i-- > 0;)
        if (marks[model->order[i]] &&
            !mark_twinless(draws, draws->variables[model->order[i]].arguments, marks, error))
            return false;
    for (size_t i = 0; i < model->variable_count; i++)
        if (marks[model->order[i]] && !add_twin(draws, model->order[i], error))
            return false;
    return true;
}

const struct formula *draws_twin(struct draws *draws, const struct formula *formula,
                                 struct error *error)
{
    if (!draws->to_twins && !start_twins(draws, error))
        return NULL;
    struct arena scratch = {0};
    bool *marks = ARENA_NEW(&scratch, bool, draws->model->variable_count, error);
    bool added = marks && add_twins(draws, formula, marks, error);
    arena_free(&scratch);
    return added ? formula_substitute(draws->to_twins, formula, error) : NULL;
}
