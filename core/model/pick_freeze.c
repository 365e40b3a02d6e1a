/* The pick-freeze design (Sobol 1993): a formula in two independent draws of the model, and in
 * mixes that pick some inputs from the second and freeze the rest at the first. All are formulas of
 * one graph, so a mix computes only what its inputs change. */
#include "base/limits.h"
#include "formula/noise.h"
#include "formula/splice.h"
#include "law/node.h"
#include "model/input_groups.h"
#include "model/process/process.h"

struct mixer {
    struct draws *draws;
    const struct model *model;
    struct formula_graph *graph;
    struct input_groups groups;
    struct estimate_mixes *mixes;
    struct error *error;
};

/* A process that draws nothing is a function of its arguments, as a solver of equations is. */
static bool write_processes_as_formulas(const struct mixer *self)
{
    const struct model *model = self->model;
    if (self->draws->as_formulas)
        return true;
    struct formula_substitution *written = self->draws->as_formulas =
        formula_substitution_new(self->graph, model->arena, self->error);
    for (size_t i = 0; written && i < model->variable_count; i++) {
        const struct model_variable *variable = &model->variables[model->order[i]];
        if (!process_is_deterministic(variable))
            continue;
        struct law_node node = {self->graph, variable->law, {0}, model->arena};
        const struct formula *scores =
            formula_filled(self->graph, shape_vector(law_axes(node.law)), 0, self->error);
        if (!formula_substitute_all(written, node.law->arguments, &node.arguments, self->error) ||
            !formula_replace(written, variable->value, law_node_at_score(node, scores, self->error),
                             self->error))
            return false;
    }
    return written != NULL;
}

static const struct formula *twin_of(const struct mixer *self, size_t index)
{
    return draws_twin(self->draws, self->model->variables[index].value, self->error);
}

/* The variable, with the elements that `of` names from its twin. */
static const struct formula *pick_named(const struct mixer *self, size_t index)
{
    const struct input_variable *own = &self->groups.variables[index];
    const struct formula *draws[] = {self->model->variables[index].value, twin_of(self, index)};
    struct shape shape = formula_shape(draws[0]);
    struct formula_list elements = {0};
    size_t picked = 0;
    for (size_t i = 0; own->splits && i < shape_width(shape); i++) {
        const struct formula *element =
            formula_slice(self->graph, NULL, draws[own->named[i]], i, SHAPE_SCALAR, self->error);
        if (!element || !formula_list_add(&elements, element, self->model->arena, self->error))
            return NULL;
        picked += own->named[i];
    }
    if (picked == elements.count)
        return draws[1];
    return formula_slice(self->graph, NULL, formula_stack(self->graph, elements, self->error), 0,
                         shape, self->error);
}

/* Picks what the formula reads of one group; or with INPUT_NO_GROUP, what `of` names. */
static bool add_mix(const struct mixer *self, size_t group)
{
    struct formula_substitution *picks =
        formula_substitution_new(self->graph, self->model->arena, self->error);
    for (size_t i = 0; picks && i < self->model->variable_count; i++) {
        const struct input_variable *own = &self->groups.variables[i];
        if (own->is_read && (own->named || own->group == group) &&
            !formula_replace(picks, self->model->variables[i].value,
                             own->named ? pick_named(self, i) : twin_of(self, i), self->error))
            return false;
    }
    const struct formula *mix =
        picks ? formula_substitute(picks, self->groups.formula, self->error) : NULL;
    return mix && formula_list_add(&self->mixes->mixes, mix, self->model->arena, self->error);
}

/* Of the formula's groups, with each element as one where they split. */
static bool name_inputs(const struct mixer *self, const struct syntax *call)
{
    struct arena *arena = self->model->arena;
    const char **names = ARENA_NEW(arena, const char *, LIMIT_INDICES, self->error);
    size_t count = 0;
    for (size_t i = 0; names && i < self->model->variable_count; i++) {
        const struct input_variable *own = &self->groups.variables[i];
        if (own->group != i)
            continue;
        const char *name = input_groups_name(&self->groups, i, self->error);
        struct shape shape =
            own->splits ? formula_shape(self->model->variables[i].value) : SHAPE_SCALAR;
        if (count + shape_width(shape) > LIMIT_INDICES)
            return error_input(self->error, call->where,
                               "this has more than the limit of %d inputs; ask for groups of them, "
                               "with of=[...]",
                               LIMIT_INDICES);
        for (size_t j = 0; j < shape_width(shape); j++)
            if (!name || !(names[count++] = arena_format(arena, self->error, "%s%s", name,
                                                         shape_subscript(shape, j).text)))
                return false;
    }
    self->mixes->inputs = names;
    return count > 0 || (names && error_input(self->error, call->where,
                                              "this depends on no random input, so it has no "
                                              "variance to share among them"));
}

static bool mix_each(const struct mixer *self)
{
    for (size_t i = 0; i < self->model->variable_count; i++) {
        const struct input_variable *own = &self->groups.variables[i];
        if (own->group == i &&
            !(own->splits ? formula_splice_each(self->graph, self->groups.formula,
                                                self->model->variables[i].value, twin_of(self, i),
                                                &self->mixes->mixes, self->error)
                          : add_mix(self, i)))
            return false;
    }
    return true;
}

static bool check_unweighted(const struct draws *draws, const struct syntax *call,
                             struct error *error)
{
    for (size_t i = 0; i < draws->model->variable_count; i++)
        if (draws->variables[i].products[DRAW_LOG_WEIGHT])
            return error_input(error, call->where,
                               "%s needs draws with no weights, but %s is drawn by importance "
                               "sampling; give it another sampler",
                               call->name, draws->model->variables[i].name);
    return true;
}

bool draws_mix(void *context, const struct syntax *call, const struct formula *f,
               const struct syntax *of, struct estimate_mixes *mixes, struct error *error)
{
    struct draws *draws = context;
    struct mixer self = {draws, draws->model, draws->model->scope.graph, .mixes = mixes,
                         .error = error};
    *mixes = (struct estimate_mixes){0};
    if (!formula_check_noiseless(self.graph, call->name, error) ||
        !check_unweighted(draws, call, error) || !write_processes_as_formulas(&self))
        return false;
    const struct formula *written = formula_substitute(draws->as_formulas, f, error);
    if (!written || !input_groups_find(&self.groups, draws, written, of, error) ||
        (!of && !name_inputs(&self, call)) || !(mixes->twin = draws_twin(draws, f, error)) ||
        !(of ? add_mix(&self, INPUT_NO_GROUP) : mix_each(&self)))
        return false;

    /* A mix that picks nothing, or everything, is one of the two draws. */
    const struct formula *written_twin = draws_twin(draws, written, error);
    for (size_t i = 0; i < mixes->mixes.count; i++) {
        const struct formula **mix = &mixes->mixes.items[i];
        *mix = *mix == written ? f : *mix == written_twin ? mixes->twin : *mix;
    }
    return written_twin != NULL;
}
