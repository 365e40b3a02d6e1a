/* A first pass (cube_plan.c), from children to parents, chooses how each variable that is needed
 * gets its value. A second (cube.c), from parents to children, gives it its scores and replaces its
 * input by that value, so every formula of the model then has a copy in the cube.
 *
 * For a method that draws from the cube, integrals over the same variables have a view of the model
 * to themselves, in which those variables follow reference laws. The views share the scores. So no
 * other statistic needs a weight, or is evaluated where its law would never go. */
#ifndef MODEL_CUBE_BUILDER_H
#define MODEL_CUBE_BUILDER_H

#include "model/cube.h"

/* How a variable gets its value. */
enum mapping { UNUSED, HELD, QUANTILE, WIDE, REFERENCE, DRAWN };

struct mapped {
    enum mapping mapping;
    bool needs_density;
    const struct law *law; /* with a map: p, or q in its place; it may be NULL for a reference */
};

struct view {
    struct formula_list densities; /* the inputs by which its integrals ask for them */
    struct formula_list formulas;
    struct mapped *mapped; /* for each variable, and for any twins */
    struct formula_substitution *substitution;
};

/* A variable's scores. */
struct allotment {
    size_t count;
    struct cube_axes *axes;
};

struct builder {
    struct cube *cube;
    const struct cube_request *request;
    const struct model *model;
    struct formula_graph *graph;
    struct arena *arena;
    bool for_cube;
    size_t count; /* of variables, with any twins as the draws have them */
    size_t view_count;
    struct view *views; /* the first has the cube's own substitution */
    struct view *view;  /* the one at hand */
    struct allotment *allotments;
    bool any_held;
    const struct formula *state;      /* the index of one, from 1 */
    struct formula_substitution *lag; /* gives a recursion or a twin its arguments; or NULL */
    struct error *error;
};

static inline const struct draw_variable *drawn_of(const struct builder *self, size_t index)
{
    const struct draws *draws = self->request->source->draws;
    return draws ? &draws->variables[index] : NULL;
}

static inline const struct model_variable *variable_of(const struct builder *self, size_t index)
{
    return &self->model->variables[index % self->model->variable_count];
}

/* Only statistics other than integrals have weights. */
static inline bool is_weighted(const struct builder *self)
{
    return self->request->weighted && self->view == self->views;
}

/* The first pass. It fills in the views, and the cube's scores and axes but for their values. */
bool cube_plan(struct builder *self);

#endif
