#include "model/cube_builder.h"

#include "law/conditional/conditional.h"
#include "law/node.h"
#include "model/dependence/dependence.h"
#include "model/reference.h"
#include "simd/math.h"

#include <math.h>

/* For a search, a wide variable lies sinh(w) of its own scales from its median. For an integral, w
 * is uniform up to this, which reaches 600,000 scales. Under weights it is the score itself. A
 * reference law reaches farther, but a search of a few steps then loses peaks in loose bounds. */
#define WIDEST 14.0

/* Over an uncut axis a reference density falls by 1e200, nearly all of it in a sliver of the box.
 * In bounds that only steer, that would drown what the integrand's own could tell, and the more so
 * the more axes there are. Some of the fall is kept, which leads to a wide, low hump far out. */
#define ROUGH_RISE 0.15

/* The score of the upper quartile. */
#define QUARTILE 0.6744897501960817

/* A value that is measured from an end other than 0 is rounded there by about this tail. */
#define ROUNDED_TAIL 1e-15

static const struct formula *scaled(const struct builder *self, double factor,
                                    const struct formula *a)
{
    return BINARY(self, a, "*", NUMBER(self, factor));
}

static bool add_to(const struct builder *self, const struct formula **total,
                   const struct formula *more)
{
    *total = *total ? BINARY(self, *total, "+", more) : more;
    return *total != NULL;
}

static bool node_of(const struct builder *self, const struct law *law, struct law_node *node)
{
    *node = (struct law_node){.graph = self->graph, .law = law, .arena = self->arena};
    struct formula_list arguments = {0};
    if (self->lag && !formula_substitute_all(self->lag, law->arguments, &arguments, self->error))
        return false;
    return formula_substitute_all(self->view->substitution, self->lag ? arguments : law->arguments,
                                  &node->arguments, self->error);
}

static const struct formula *log_density(const struct builder *self, const struct law *law,
                                         const struct formula *x)
{
    struct law_node node;
    return node_of(self, law, &node)
               ? UNARY(self, "sum", law_node_log_density(node, x, self->error))
               : NULL;
}

static const struct formula *at_score(const struct builder *self, const struct law *law,
                                      const struct formula *z)
{
    struct law_node node;
    if (!z || !node_of(self, law, &node))
        return NULL;
    if (self->request->from_tails)
        return law_node_at_tail(node, z, self->error);
    return (self->request->rough ? law_node_near_score : law_node_at_score)(node, z, self->error);
}

static const struct formula *take_scores(const struct builder *self, size_t first,
                                         struct shape shape)
{
    return formula_slice(self->graph, NULL, self->cube->scores, first, shape, self->error);
}

static struct shape shape_of_scores(const struct law *law)
{
    return law_axes(law) == shape_width(law->shape) ? law->shape : shape_vector(law_axes(law));
}

/* The last score picks the state for all the variables that are held, each with equal chance. */
static bool pick_state(struct builder *self)
{
    double count = (double)self->request->source->states.count;
    const struct formula *z = take_scores(self, self->cube->dimensions - 1, SHAPE_SCALAR);
    const struct formula *tail = UNARY(self, "erfc", scaled(self, M_SQRT1_2, z));
    const struct formula *index = UNARY(self, "ceil", scaled(self, count / 2, tail));
    self->state = BINARY(self, index, "max", NUMBER(self, 1));
    self->cube->axes[self->cube->axes_count - 1].value = self->state;
    return self->state != NULL;
}

static const struct formula *hold(struct builder *self, size_t index, struct shape shape)
{
    struct cube_states states = self->request->source->states;
    size_t width = shape_width(shape);
    double *rows = ARENA_NEW(self->arena, double, states.count *width, self->error);
    if (!rows || (!self->state && !pick_state(self)))
        return NULL;
    for (size_t i = 0; i < states.count; i++)
        column_gather(states.count, width, states.values[index], 1, &i, rows + i * width);
    const struct formula *table =
        formula_constant(self->graph, shape_matrix(states.count, width), rows, self->error);
    const struct formula *row =
        table ? formula_index(self->graph, table, self->state, self->error) : NULL;
    return formula_slice(self->graph, NULL, row, 0, shape, self->error);
}

static const struct formula *at_every_score(const struct builder *self, const struct law *law,
                                            double z)
{
    struct law_node node;
    const struct formula *scores =
        formula_filled(self->graph, shape_of_scores(law), z, self->error);
    return scores && node_of(self, law, &node) ? law_node_at_score(node, scores, self->error)
                                               : NULL;
}

/* x = median + scale sinh(w), so r is the density of w over scale cosh(w). */
static const struct formula *widen(const struct builder *self, const struct law *law,
                                   const struct formula *z, const struct formula **log_r)
{
    const struct formula *w = z;
    const struct formula *log_range = NUMBER(self, math_log(2 * WIDEST)); /* -log of w's density */
    if (self->request->weighted)
        log_range = BINARY(self, scaled(self, 0.5, BINARY(self, z, "*", z)), "+",
                           NUMBER(self, math_log(2 * M_PI) / 2));
    else
        w = scaled(self, WIDEST, UNARY(self, "erf", scaled(self, M_SQRT1_2, z)));
    const struct formula *scale = scaled(
        self, 0.5, BINARY(self, at_every_score(self, law, 1), "-", at_every_score(self, law, -1)));
    const struct formula *log_slope =
        UNARY(self, "log", BINARY(self, scale, "*", UNARY(self, "cosh", w)));
    *log_r = UNARY(self, "-", UNARY(self, "sum", BINARY(self, log_slope, "+", log_range)));
    return BINARY(self, at_every_score(self, law, 0), "+",
                  BINARY(self, scale, "*", UNARY(self, "sinh", w)));
}

static bool find_ends(const struct builder *self, const struct law *law,
                      const struct formula *ends[2])
{
    struct law_node node;
    return node_of(self, law, &node) &&
           (ends[0] = law_node_end(node, VARIATE_LOWER, self->error)) &&
           (ends[1] = law_node_end(node, VARIATE_UPPER, self->error));
}

/* On the target's support, and placed by the quartiles of `guide`, unless those take quadrature. */
static bool refer(const struct builder *self, const struct law *target, const struct law *guide,
                  const struct formula *z, struct reference_point *point)
{
    double d = (double)self->cube->dimensions;
    struct reference reference = {.whole = law_is_discrete(target),
                                  .from_tails = self->request->from_tails,
                                  .rise = self->request->rough ? ROUGH_RISE / (d * d) : 1};
    if (!find_ends(self, target, reference.ends))
        return false;
    if (guide && !law_is_conditional(guide)) {
        reference.centre = at_every_score(self, guide, 0);
        reference.scale = UNARY(self, "abs",
                                BINARY(self, at_every_score(self, guide, QUARTILE), "-",
                                       at_every_score(self, guide, -QUARTILE)));
        if (!reference.centre || !reference.scale)
            return false;
    }
    return reference_at(reference, z, point, self->graph, self->arena, self->error);
}

/* A flat density is taken from its ends, where it has bounds, and where a range may be empty. */
static const struct formula *own_log_density(const struct builder *self, const struct law *law,
                                             const struct formula *x)
{
    const struct formula *ends[2];
    if (!law->flat || !law->elementwise)
        return log_density(self, law, x);
    if (!find_ends(self, law, ends))
        return NULL;
    const struct formula *length =
        BINARY(self, BINARY(self, ends[1], "-", ends[0]), "+", NUMBER(self, law_is_discrete(law)));
    return UNARY(self, "-", UNARY(self, "sum", UNARY(self, "log", length)));
}

/* Moves a wide x into the support of a fixed law, where an integrand has better bounds, and gives
 * the condition that it was there. */
static const struct formula *confine(const struct builder *self, const struct law *law,
                                     const struct formula **x)
{
    const struct formula *ends[2];
    if (!find_ends(self, law, ends))
        return NULL;
    const struct formula *inside =
        BINARY(self, BINARY(self, *x, ">=", ends[0]), "and", BINARY(self, *x, "<=", ends[1]));
    *x = BINARY(self, BINARY(self, *x, "max", ends[0]), "min", ends[1]);
    return UNARY(self, "min", inside);
}

/* Such a density is positive all over its support, even where its logarithm would overflow. */
static bool fills_support(const struct law *law)
{
    return law->improper || (law->unimodal && law->slots.quantile && isnan(law->u_error) &&
                             !law_is_conditional(law));
}

/* An integral divides by the density that its points have, and gets nothing outside its region. */
static bool define_density(const struct builder *self, const struct draw_variable *drawn,
                           enum mapping mapping, const struct formula **x,
                           const struct formula *log_r)
{
    const struct law *target = drawn->sampler->target;
    if (mapping == WIDE || (mapping == REFERENCE && !fills_support(target))) {
        const struct formula *inside =
            BINARY(self, log_density(self, target, *x), ">", NUMBER(self, -INFINITY));
        if (mapping == WIDE && law_is_fixed(target))
            inside = BINARY(self, inside, "and", confine(self, target, x));
        log_r = formula_if(self->graph, inside, log_r, NUMBER(self, INFINITY), self->error);
    }
    return formula_replace(self->view->substitution, drawn->products[DRAW_LOG_DENSITY], log_r,
                           self->error);
}

static bool define_drawn(struct builder *self, const struct draw_variable *drawn)
{
    struct rng_settings settings = rng_defaults();
    settings.seed = 1 + (uint64_t)(drawn - self->request->source->draws->variables);
    struct draw_source source = {self->request->from_tails
                                     ? self->request->source->draws->family
                                     : rng_family_new(&settings, 1, self->arena, self->error),
                                 NULL};
    struct formula_substitution *substitution = self->view->substitution;
    const struct formula *node =
        source.family
            ? draws_define(drawn, source, self->graph, substitution, self->arena, self->error)
            : NULL;
    if (!node || !formula_list_add(&self->cube->samplers, node, self->arena, self->error))
        return false;
    const struct formula *log_weight = drawn->products[DRAW_LOG_WEIGHT];
    return !log_weight || !is_weighted(self) ||
           add_to(self, &self->cube->log_target_ratio,
                  formula_substitute(substitution, log_weight, self->error));
}

/* For a variable at x, to which a wide or reference law gives the log density `log_r`. */
static bool define_ratios(const struct builder *self, const struct draw_variable *drawn,
                          struct mapped mapped, const struct formula **value,
                          const struct formula *log_r)
{
    struct cube *cube = self->cube;
    const struct formula *x = *value;
    const struct sampler *sampler = drawn->sampler;
    bool weighted = is_weighted(self) && sampler->kind == SAMPLER_IMPORTANCE;
    if (mapped.mapping == QUANTILE && (weighted || mapped.needs_density))
        log_r = own_log_density(self, mapped.law, x);
    if (mapped.needs_density && !define_density(self, drawn, mapped.mapping, value, log_r))
        return false;
    if (self->for_cube || (mapped.mapping == QUANTILE && !weighted))
        return true;

    const struct law *q = weighted ? sampler->proposal : mapped.law;
    if (!add_to(self, &cube->log_drawn_ratio, BINARY(self, log_density(self, q, x), "-", log_r)))
        return false;
    if (!weighted || (mapped.mapping == QUANTILE && sampler->target->normalised))
        return true;
    return add_to(self, &cube->log_target_ratio,
                  mapped.mapping == QUANTILE
                      ? NUMBER(self, mapped.law->log_normalizer)
                      : BINARY(self, log_density(self, sampler->target, x), "-", log_r));
}

/* In its own law, a recursion's name means its state. The cube then makes one more step. */
static bool start_lag(struct builder *self, size_t index, struct shape shape)
{
    const struct model_variable *variable = &self->model->variables[index];
    const struct formula *last =
        formula_input(self->graph, variable->name, index, shape, self->error);
    self->lag = last ? formula_substitution_new(self->graph, self->arena, self->error) : NULL;
    return self->lag && formula_replace(self->lag, variable->value, last, self->error) &&
           formula_replace(self->view->substitution, last, hold(self, index, shape), self->error);
}

static bool is_exact_end(const struct formula *end)
{
    const double *values = formula_values(end);
    size_t width = shape_width(formula_shape(end));
    size_t exact = 0;
    while (values && exact < width && (values[exact] == 0 || isinf(values[exact])))
        exact++;
    return exact == width;
}

/* Near an end, a reference law is about as flat as a uniform one. */
static bool note_least_tails(const struct builder *self, const struct law *target,
                             struct mapped mapped, struct cube_axes *axes)
{
    const struct formula *ends[2] = {NULL, NULL};
    bool refers = mapped.mapping == REFERENCE;
    if ((refers || target->flat) && !law_is_discrete(target) && !find_ends(self, target, ends))
        return false;
    for (enum variate_tail tail = VARIATE_LOWER; tail <= VARIATE_UPPER; tail++) {
        double least = refers ? REFERENCE_LEAST_TAIL : law_least_tail(mapped.law, tail);
        if (ends[tail] && !is_exact_end(ends[tail]))
            least = fmax(least, ROUNDED_TAIL);
        least = fmax(least, dependence_least_tail(self->model, axes->variable));
        axes->least_tails[tail] = fmax(axes->least_tails[tail], least);
    }
    return true;
}

/* A copula is shown as its members, but for those whose laws name variables that the cube may lack.
 */
static bool show(const struct builder *self, struct cube_axes *axes, const struct formula *x)
{
    axes->value = x;
    if (!axes->variable->source->is_copula || axes->variable->recorded)
        return true;
    struct formula_substitution *at_x =
        formula_substitution_new(self->graph, self->arena, self->error);
    if (!at_x || !formula_replace(at_x, axes->variable->value, x, self->error))
        return false;
    struct formula_list values = {0};
    const struct model_variable *member;
    axes->members =
        ARENA_NEW(self->arena, const char *, axes->variable->source->group->count, self->error);
    for (size_t k = 0; (member = dependence_member(self->model, axes->variable, k)); k++) {
        bool shown = law_is_fixed(member->margin);
        const struct formula *value =
            shown ? formula_substitute(at_x, member->value, self->error)
                  : formula_slice(self->graph, NULL, x, k, SHAPE_SCALAR, self->error);
        if (!axes->members || !value || !formula_list_add(&values, value, self->arena, self->error))
            return false;
        axes->members[k] = shown ? member->name : NULL;
    }
    axes->value = formula_stack(self->graph, values, self->error);
    return axes->value != NULL;
}

const char *cube_name_element(const struct cube_axes *axes, size_t element, struct arena *arena,
                              struct error *error)
{
    bool is_member = axes->members && axes->members[element];
    return arena_format(arena, error, "%s%s",
                        is_member ? axes->members[element] : axes->variable->name,
                        is_member ? "" : shape_subscript(formula_shape(axes->value), element).text);
}

static bool define(struct builder *self, size_t index)
{
    const struct model_variable *variable = variable_of(self, index);
    const struct draw_variable *drawn = drawn_of(self, index);
    struct mapped mapped = self->view->mapped[index];
    struct shape shape = formula_shape(variable->value);
    if (drawn && mapped.mapping == DRAWN)
        return define_drawn(self, drawn);
    if (mapped.mapping == HELD)
        return formula_replace(self->view->substitution, variable->value, hold(self, index, shape),
                               self->error);

    self->lag =
        index >= self->model->variable_count ? self->request->source->draws->to_twins : NULL;
    if (!drawn && self->request->source->states.recurs[index] && !start_lag(self, index, shape))
        return false;
    struct cube_axes *axes = self->allotments[index].axes;
    const struct law *target = drawn ? drawn->sampler->target : variable->law;
    const struct formula *z = take_scores(
        self, axes->first, mapped.mapping == QUANTILE ? shape_of_scores(mapped.law) : shape);
    struct reference_point point = {0};
    if (mapped.mapping == QUANTILE)
        point.x = at_score(self, mapped.law, z);
    else if (mapped.mapping == WIDE)
        point.x = widen(self, mapped.law, z, &point.log_density);
    else if (!refer(self, target, mapped.law, z, &point))
        return false;
    if (self->request->from_tails) /* so that a NaN is explained by the variables' names */
        point.x = formula_slice(self->graph, variable->name, point.x, 0, shape, self->error);
    if (!point.x || (self->for_cube && !note_least_tails(self, target, mapped, axes)) ||
        (drawn && !define_ratios(self, drawn, mapped, &point.x, point.log_density)))
        return false;
    if (!axes->value && !show(self, axes, point.x))
        return false;
    const struct formula *input = drawn ? drawn->products[DRAW_VALUE] : variable->value;
    return formula_replace(self->view->substitution, input, point.x, self->error);
}

/* The formulas of a later view get their copies in the cube's own substitution too. */
static bool define_view(struct builder *self)
{
    const struct view *view = self->view;
    for (size_t i = 0; i < self->count; i++) {
        size_t index = draws_order(self->model, i);
        if (view->mapped[index].mapping != UNUSED && !define(self, index))
            return false;
    }
    for (size_t i = 0; view != self->views && i < view->formulas.count; i++) {
        const struct formula *formula = view->formulas.items[i];
        if (!formula_replace(self->cube->substitution, formula,
                             formula_substitute(view->substitution, formula, self->error),
                             self->error))
            return false;
    }
    return true;
}

bool cube_build(struct cube *cube, const struct cube_request *request, struct error *error)
{
    const struct model *model = request->source->model;
    const struct draws *draws = request->source->draws;
    struct builder self = {
        .cube = cube,
        .request = request,
        .model = model,
        .graph = request->graph,
        .arena = request->arena,
        .for_cube = draws && draws->for_cube,
        .count = draws ? draws->count : model->variable_count,
        .error = error,
    };
    if (!cube_plan(&self))
        return false;
    for (self.view = self.views; self.view < self.views + self.view_count; self.view++)
        if (!define_view(&self))
            return false;
    return true;
}

bool cube_streams_exhausted(const struct cube *cube, const struct formula_machine *machine)
{
    for (size_t i = 0; i < cube->samplers.count; i++) {
        const struct draw_work *work = formula_find_work(machine, cube->samplers.items[i]);
        if (work && rng_stream_exhausted(work->stream))
            return true;
    }
    return false;
}

void cube_key_streams(const struct cube *cube, const struct formula_machine *machine,
                      uint64_t chunk)
{
    for (size_t i = 0; i < cube->samplers.count; i++) {
        const struct draw_work *work = formula_find_work(machine, cube->samplers.items[i]);
        if (work) {
            sampler_begin_chunk(work->sampler);
            rng_stream_key(work->stream, work->variable->stream, chunk);
        }
    }
}
