#include "model/cube_builder.h"

#include "base/whole.h"
#include "law/mapper.h"
#include "law/tabled.h"
#include "model/reference.h"

#include <string.h>

/* With `of_twin`, the formulas stand for their twins. */
static bool mark_inputs(const struct builder *self, struct formula_list formulas, bool of_twin)
{
    size_t count = self->model->variable_count;
    struct formula_list inputs;
    if (!formula_list_inputs(self->graph, formulas, &inputs, self->error))
        return false;
    for (size_t i = 0; i < inputs.count; i++) {
        size_t id = formula_input_id(inputs.items[i]);
        size_t index = draws_index(self->model, inputs.items[i]) + (of_twin ? count : 0);
        struct mapped *mapped = &self->view->mapped[index];
        mapped->needs_density |= id / count == DRAW_LOG_DENSITY;
        if (mapped->mapping != DRAWN)
            mapped->mapping = id / count == DRAW_TRIES ? DRAWN : QUANTILE;
    }
    return true;
}

/* NULL if there is none to be had, which is no fault of the run. */
static const struct law *with_quantile(const struct builder *self, const struct law *law)
{
    struct error refusal;
    if (law_has_map(law))
        return law;
    return law_can_table(law) ? law_table(law, self->arena, &refusal) : NULL;
}

/* The plan has built every table that can be had. */
static void choose_for_cube(struct mapped *mapped, const struct law *law)
{
    mapped->law = law_has_map(law) ? law : NULL;
    if (law->improper || (mapped->needs_density && reference_suits(law)))
        mapped->mapping = REFERENCE;
    else if (!mapped->law)
        mapped->mapping = DRAWN;
}

static bool can_widen(const struct law *law)
{
    return law && law->slots.quantile && law->slots.log_density && law->constraint == LAW_INTERVAL;
}

static bool has_slow_map(const struct law *law)
{
    return law_is_program(law) || (law->slow_quantile && !law_is_fixed(law));
}

static void choose_for_search(const struct builder *self, struct mapped *mapped,
                              const struct sampler *sampler)
{
    bool weighs = sampler->kind == SAMPLER_IMPORTANCE;
    if (!weighs || self->request->weighted)
        mapped->law = with_quantile(self, sampler->target);
    bool by_proposal = weighs && !mapped->law;
    if (by_proposal)
        mapped->law = with_quantile(self, sampler->proposal);
    if (by_proposal || mapped->needs_density)
        mapped->mapping = can_widen(mapped->law) ? WIDE : by_proposal ? DRAWN : QUANTILE;
    bool too_slow = self->request->frugal && mapped->law && has_slow_map(mapped->law);
    if (!mapped->law || too_slow || mapped->mapping == DRAWN)
        *mapped = (struct mapped){.mapping = DRAWN};
}

static void choose_mapping(const struct builder *self, size_t index)
{
    struct mapped *mapped = &self->view->mapped[index];
    const struct draw_variable *drawn = drawn_of(self, index);
    if (!drawn) {
        if (!self->request->source->states.held[index])
            mapped->law = with_quantile(self, self->model->variables[index].law);
        mapped->mapping = mapped->law ? QUANTILE : HELD;
    } else if (mapped->mapping != DRAWN && self->for_cube) {
        choose_for_cube(mapped, drawn->sampler->target);
    } else if (mapped->mapping != DRAWN) {
        choose_for_search(self, mapped, drawn->sampler);
    }
}

/* Goes from children to parents, so that each variable's needs are known in time. */
static bool choose_mappings(struct builder *self)
{
    const struct model *model = self->model;
    if (!mark_inputs(self, self->view->formulas, false))
        return false;
    for (size_t i = self->count; i-- > 0;) {
        size_t index = draws_order(model, i);
        const struct draw_variable *drawn = drawn_of(self, index);
        struct mapped *mapped = &self->view->mapped[index];
        if (mapped->mapping == UNUSED &&
            !(is_weighted(self) && drawn && drawn->products[DRAW_LOG_WEIGHT]))
            continue;
        mapped->mapping = mapped->mapping == UNUSED ? QUANTILE : mapped->mapping;
        choose_mapping(self, index);
        self->any_held |=
            mapped->mapping == HELD || (!drawn && self->request->source->states.recurs[index]);
        if (mapped->mapping == HELD)
            continue;
        const struct law *law = variable_of(self, index)->law;
        size_t scores = mapped->mapping == QUANTILE ? law_axes(mapped->law)
                        : mapped->mapping == DRAWN  ? 0
                                                    : shape_width(law->shape);
        self->allotments[index].count = whole_max(self->allotments[index].count, scores);
        bool is_twin = index >= model->variable_count;
        if (!mark_inputs(self, drawn ? drawn->sampler->arguments : law->arguments, is_twin) ||
            (mapped->law && !mark_inputs(self, mapped->law->arguments, is_twin)))
            return false;
    }
    return true;
}

static bool are_same(struct formula_list a, struct formula_list b)
{
    return a.count == b.count &&
           (a.count == 0 || memcmp(a.items, b.items, a.count * sizeof(struct formula *)) == 0);
}

/* Finds the view that asks for these densities, or adds it. */
static struct view *find_view(struct builder *self, struct formula_list densities)
{
    struct view *view = self->views;
    while (view < self->views + self->view_count && !are_same(view->densities, densities))
        view++;
    if (view < self->views + self->view_count)
        return view;
    self->view_count++;
    view->densities = densities;
    view->mapped = ARENA_NEW(self->arena, struct mapped, self->count, self->error);
    view->substitution = formula_substitution_new(self->graph, self->arena, self->error);
    return view->mapped && view->substitution ? view : NULL;
}

static bool sort_into_views(struct builder *self)
{
    struct formula_list formulas = self->request->formulas;
    self->views = ARENA_NEW(self->arena, struct view, formulas.count + 1, self->error);
    if (!self->views || !find_view(self, (struct formula_list){0}))
        return false;
    for (size_t i = 0; i < formulas.count; i++) {
        struct formula_list inputs = {0};
        struct formula_list densities = {0};
        if (self->for_cube && !formula_inputs(self->graph, formulas.items[i], &inputs, self->error))
            return false;
        for (size_t j = 0; j < inputs.count; j++)
            if (formula_input_id(inputs.items[j]) / self->model->variable_count ==
                    DRAW_LOG_DENSITY &&
                !formula_list_add(&densities, inputs.items[j], self->arena, self->error))
                return false;
        struct view *view = find_view(self, densities);
        if (!view ||
            !formula_list_add(&view->formulas, formulas.items[i], self->arena, self->error))
            return false;
    }
    return true;
}

static bool allot_scores(struct builder *self)
{
    const struct model *model = self->model;
    struct cube *cube = self->cube;
    cube->axes = ARENA_NEW(self->arena, struct cube_axes, self->count + 1, self->error);
    if (!cube->axes)
        return false;
    for (size_t i = 0; i < self->count; i++) {
        struct allotment *allotment = &self->allotments[draws_order(model, i)];
        if (allotment->count == 0)
            continue;
        allotment->axes = &cube->axes[cube->axes_count++];
        allotment->axes->variable = variable_of(self, draws_order(model, i));
        allotment->axes->first = cube->dimensions;
        cube->dimensions += allotment->count;
    }
    if (self->any_held)
        cube->axes[cube->axes_count++].first = cube->dimensions++;
    cube->scores =
        formula_input(self->graph, "scores", 0, shape_vector(cube->dimensions), self->error);
    return cube->scores != NULL;
}

bool cube_plan(struct builder *self)
{
    self->allotments = ARENA_NEW(self->arena, struct allotment, self->count, self->error);
    if (!self->allotments || !sort_into_views(self))
        return false;
    *self->cube = (struct cube){.substitution = self->views->substitution};
    for (self->view = self->views; self->view < self->views + self->view_count; self->view++)
        if (!choose_mappings(self))
            return false;
    return allot_scores(self);
}
