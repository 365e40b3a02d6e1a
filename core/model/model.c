/* Gives a model's variables their shapes, formulas and laws. */
#include "model/model.h"

#include "base/limits.h"
#include "base/number.h"
#include "formula/noise.h"
#include "law/affine.h"
#include "law/builtin.h"
#include "law/censored.h"
#include "law/conditional/conditional.h"
#include "law/plugin_law.h"
#include "model/dependence/dependence.h"
#include "model/order.h"
#include "model/process/process.h"
#include "model/scope.h"
#include "plugin/registry.h"
#include "simd/array.h"

#include <math.h>

/* In a circle of laws, shapes spread by one variable a pass at the least. */
enum { MOST_PASSES = 16 };

static bool check_formula_keys(const struct model_variable *variable, struct error *error)
{
    const struct experiment_variable *source = variable->source;
    const char *key = source->size                      ? "size"
                      : source->sampler != SAMPLER_AUTO ? "sampler"
                      : source->proposal                ? "proposal"
                      : source->observed                ? "observed"
                      : source->init                    ? "init"
                      : source->update                  ? "update"
                                                        : NULL;
    return !key || error_input(error, source->target->where,
                               "%s has '%s', so its target must be a law; write a density as "
                               "pdf(formula)",
                               variable->name, key);
}

static bool read_size(struct model_variable *variable, struct error *error)
{
    const struct syntax *syntax = variable->source->size;
    double size = 0;
    if (!formula_lower_number(variable->scope, syntax, "size", &size, error))
        return false;
    if (!(size >= 1 && size <= LIMIT_DRAW_VALUES && size == floor(size)))
        return error_input(error, syntax->where,
                           "size is %s, but must be a whole number from 1 to the limit of %d",
                           number_format(size).text, LIMIT_DRAW_VALUES);
    variable->size = (size_t)size;
    return true;
}

static bool read_observed(struct model_variable *variable, struct error *error)
{
    const struct syntax *syntax = variable->source->observed;
    variable->value = scope_lower_constant(variable->scope, syntax, "observed", error);
    if (!variable->value ||
        !model_check_constant(variable->value, "observed", syntax->where, error))
        return false;
    struct shape shape = formula_shape(variable->value);
    if (variable->size == 0 && shape.rank == 1)
        variable->size = shape.rows;
    return true;
}

/* All that can be known of a variable from constants alone. */
static bool classify(const struct model *model, struct model_variable *variable,
                     struct error *error)
{
    const struct experiment_variable *source = variable->source;
    if (!law_is_call(model->scope.plugins, source->target, &variable->has_law, error))
        return error_locate(error, source->target->where);
    variable->has_law |= source->is_copula;
    return !variable->has_law || ((!source->size || read_size(variable, error)) &&
                                  (!source->observed || read_observed(variable, error)));
}

struct user {
    const struct model *model;
    const struct model_variable *variable;
    struct order_node *node;
    struct error *error;
};

/* A law's own name is no use of the variable: in a pdf it is the density's argument. */
static bool note_use(void *context, const struct syntax *name)
{
    const struct user *user = context;
    const struct model_variable *used = model_find(user->model, name->name);
    if (!used || used->source->observed || (used == user->variable && used->has_law))
        return true;
    size_t index = (size_t)(used - user->model->variables);
    return order_add_use(user->node, index, user->model->arena, user->error);
}

static struct order_node *find_uses(const struct model *model, struct error *error)
{
    bool proposals_draw = !model->experiment->method->runs_chains;
    struct order_node *nodes =
        ARENA_NEW(model->arena, struct order_node, model->variable_count, error);
    for (size_t i = 0; nodes && i < model->variable_count; i++) {
        const struct model_variable *variable = &model->variables[i];
        const struct syntax *proposal = proposals_draw ? variable->source->proposal : NULL;
        nodes[i] = (struct order_node){.name = variable->name, .where = variable->where};
        struct user user = {model, variable, &nodes[i], error};
        const struct experiment_variable *source = variable->source;
        bool noted = source->process ? process_each_outer_name(source, note_use, &user, error)
                                     : syntax_each_name(source->sum ? source->sum : source->target,
                                                        note_use, &user);
        if (!noted || (proposal && !syntax_each_name(proposal, note_use, &user)))
            return NULL;
        size_t root = dependence_root(model, variable)->id;
        if (root != i && !order_add_use(&nodes[i], root, model->arena, error))
            return NULL;
    }
    return nodes;
}

/* Gibbs reads every law as a conditional; Metropolis takes a pdf as a factor, as written. */
static bool may_close_circle(const struct model *model, const struct model_variable *variable)
{
    const struct experiment_method *method = model->experiment->method;
    return model_is_random(variable) && !variable->source->process && !variable->source->group &&
           (method->draws_conditionals ||
            (method->joins_densities && law_is_density_call(variable->source->target)));
}

static bool sort(struct model *model, struct error *error)
{
    struct order_node *nodes = find_uses(model, error);
    if (!nodes)
        return false;
    model->order = order_sort(nodes, model->variable_count, model->arena, error);
    if (model->order || error->kind != ERROR_INPUT)
        return model->order != NULL;

    model->circular = true;
    for (size_t i = 0; i < model->variable_count; i++)
        nodes[i].known_early = may_close_circle(model, &model->variables[i]);
    model->order = order_sort(nodes, model->variable_count, model->arena, error);
    if (!model->order && !model->experiment->method->draws_conditionals)
        error_append(error, "; laws that are conditional on each other need 'method: gibbs'");
    else if (!model->order)
        error_append(error, "; only a law has a last value, so write empirical([formula])");
    return model->order != NULL;
}

static bool set_shape(struct model *model, struct model_variable *variable, struct shape shape,
                      struct error *error)
{
    variable->value = formula_input(model->scope.graph, variable->name, variable->id, shape, error);
    return variable->value != NULL;
}

/* A first shape for a variable that may be named before its law is built. */
static bool guess_shape(struct model *model, struct model_variable *variable, struct error *error)
{
    struct shape shape = variable->size > 0 ? shape_vector(variable->size) : SHAPE_SCALAR;
    if (variable->size == 0 && variable->source->init) {
        const struct formula *init = model_constant(model, variable->source->init, "init", error);
        if (!init)
            return false;
        shape = formula_shape(init);
    }
    return set_shape(model, variable, shape, error);
}

const struct law *model_law(const struct model *model, const struct model_variable *variable,
                            const struct syntax *call, size_t size, struct error *error)
{
    const struct experiment_method *method = model->experiment->method;
    bool is_factor =
        method->joins_densities && call == variable->source->target && !variable->is_looped;
    bool needs_no_draws =
        (is_factor || method->adapts) && !variable->source->observed && !variable->is_looped;
    struct law_request request = {
        .scope = variable->scope,
        .variable = variable->source->name.text,
        .size = size,
        .arena = model->arena,
        .may_be_factor = is_factor,
        .for_density = is_factor,
        .may_be_improper = needs_no_draws ? variable->source->target : NULL,
        .may_be_likelihood = variable->source->observed ? variable->source->target : NULL,
        .for_data = variable->source->observed != NULL,
        .target = call == variable->source->proposal ? variable->law : NULL};
    const struct law *law = law_build(&request, call, error);
    if (!law)
        error_locate(error, call->where);
    bool as_written = request.may_be_factor && model->experiment->resumes_older_run;
    return law && as_written ? law_as_written(law) : law;
}

/* For a target that is an unknown name. Returns false. */
static bool suggest_brackets(const struct model *model, const struct syntax *name,
                             struct error *error)
{
    struct syntax call = {.kind = SYNTAX_CALL, .name = name->name};
    struct error unused;
    bool is_law = false;
    if (law_is_call(model->scope.plugins, &call, &is_law, &unused) && is_law)
        error_input(
            error, name->where,
            "a law needs brackets: write %s(...); 'variate list %s' shows what goes in them",
            name->name, name->name);
    return false;
}

static bool define_formula(struct model *model, struct model_variable *variable,
                           struct error *error)
{
    const struct syntax *target = variable->source->target;
    variable->value = formula_lower(variable->scope, target, error);
    if (!variable->value && target->kind == SYNTAX_CALL)
        return false; /* a misspelt law, most likely */
    if (!variable->value && target->kind == SYNTAX_NAME)
        return suggest_brackets(model, target, error);
    if ((!variable->source->sum && !check_formula_keys(variable, error)) || !variable->value)
        return false;
    return !formula_values(variable->value) ||
           model_check_constant(variable->value, variable->name, target->where, error);
}

/* Such a law has no density, and chains could not tell it from a variable that is stuck. */
static bool fold(struct model *model, struct model_variable *variable, struct error *error)
{
    const struct law *law = variable->law;
    size_t width = shape_width(law->shape);
    double *halves = ARENA_NEW(model->arena, double, 2 * width, error);
    struct law_work *work = halves ? law_start(law, 1, model->arena, error) : NULL;
    if (!work)
        return false;
    array_fill(width, 0.5, halves);
    if (!law_map(work, law_fixed_tile(1), halves, halves + width, error))
        return false;
    variable->value = formula_constant(model->scope.graph, law->shape, halves + width, error);
    variable->law = NULL;
    variable->has_law = false;
    variable->folded = true;
    return variable->value != NULL;
}

static bool moves_uncensored(const struct model *model, const struct model_variable *variable)
{
    const struct law *base = law_before_censoring(variable->law);
    return model->experiment->method->joins_densities && !variable->is_looped && base &&
           base->slots.log_density && !variable->law->slots.log_density;
}

static bool uncensor(struct model *model, struct model_variable *variable, struct error *error)
{
    const struct law *law = variable->law;
    variable->law = law_before_censoring(law);
    variable->recorded = law_censor(model->scope.graph, law, variable->value, error);
    return variable->recorded != NULL;
}

static bool moves_by_scores(const struct model *model, const struct model_variable *variable)
{
    const struct law *law = variable->law;
    return model->experiment->method->joins_densities && !variable->is_looped &&
           !law->elementwise && !law->slots.log_density && law->slots.from_uniforms &&
           law->shape.rank == 1 && law_axes(law) == law->shape.rows && !variable->source->init &&
           !variable->source->proposal;
}

static bool take_scores(struct model *model, struct model_variable *variable, struct error *error)
{
    const struct law *law = variable->law;
    struct law_request request = {&model->scope, .size = law->shape.rows, .arena = model->arena};
    struct syntax call = {SYNTAX_CALL, variable->where, .name = "normal"};
    const struct plugin *normal = plugin_installed(model->scope.plugins, call.name, error);
    if (!normal || !(variable->law = plugin_law_build(&request, normal, &call, error)))
        return false;
    variable->recorded =
        law_node_at_score((struct law_node){model->scope.graph, law, law->arguments, model->arena},
                          variable->value, error);
    return variable->recorded != NULL;
}

/* A chain steps by whole numbers, so it moves the count within 1000 * poisson(3). */
static bool unscale(struct model *model, struct model_variable *variable, struct error *error)
{
    const struct law *law = variable->law;
    const struct law *count = affine_scaled_count(law);
    if (!count || !model->experiment->method->joins_densities || variable->is_looped)
        return true;
    variable->law = count;
    variable->recorded = affine_apply(model->scope.graph, law, variable->value, error);
    return variable->recorded != NULL;
}

/* Gives a random variable a law that chains can move on, where its own is not one. */
static bool make_movable(struct model *model, struct model_variable *variable, struct error *error)
{
    if (moves_uncensored(model, variable))
        return uncensor(model, variable, error);
    return (moves_by_scores(model, variable) ? take_scores : unscale)(model, variable, error);
}

/* A hidden count is built with its sum, which checks it and gives it a size. */
static const struct law *own_law(const struct model *model, const struct model_variable *variable,
                                 struct error *error)
{
    const struct experiment_variable *source = variable->source;
    const struct law *law = model_law(model, variable, source->sum ? source->sum : source->target,
                                      variable->size, error);
    return law && source->sum ? compound_count(law) : law;
}

/* To draw such a variable calls a user's function, so the search for unseen mass must leave it. A
 * chain's state holds the variable, and so a formula of it calls nothing. */
static bool is_drawn_through_function(const struct model *model, const struct law *law)
{
    bool opaque = false;
    for (size_t i = 0; i < law->arguments.count; i++)
        opaque |= formula_is_opaque(law->arguments.items[i]);
    return opaque && plugin_first_guarded(model->scope.plugins) &&
           !model->experiment->method->runs_chains;
}

/* Sets *reshaped when formulas that came before were lowered with a wrong guess. */
static bool define(struct model *model, struct model_variable *variable, bool *reshaped,
                   struct error *error)
{
    if (variable->source->process)
        return process_define(model, variable, error);
    if (variable->source->group)
        return dependence_define(model, variable, error) &&
               (!variable->law || make_movable(model, variable, error));
    if (!variable->has_law)
        return variable->folded || define_formula(model, variable, error);
    variable->law = own_law(model, variable, error);
    if (!variable->law || variable->source->observed)
        return variable->law != NULL;
    if (variable->law->constant && model->experiment->method->runs_chains) {
        *reshaped |= variable->value != NULL;
        return fold(model, variable, error);
    }
    if (!variable->value || !shape_equal(formula_shape(variable->value), variable->law->shape)) {
        *reshaped |= variable->value != NULL;
        if (!set_shape(model, variable, variable->law->shape, error))
            return false;
    }
    if (is_drawn_through_function(model, variable->law))
        formula_make_opaque(variable->value);
    return make_movable(model, variable, error);
}

bool model_define_row(struct model *model, struct model_variable *row, struct error *error)
{
    bool reshaped = false;
    return classify(model, row, error) && define(model, row, &reshaped, error);
}

/* Who must be able to evaluate the variable twice, if anyone; or with NULL, the estimates. */
static const char *noise_barred_by(const struct model *model, const struct model_variable *variable)
{
    const struct experiment_method *method = model->experiment->method;
    bool is_law = variable && (variable->has_law || variable->source->process);
    if (method->adapts)
        return "the adaptive method";
    return method->runs_chains && is_law ? "a law or a process under chains" : NULL;
}

/* In a circle a failure may come of a wrong guess, so it stands only once no shape changes. A
 * process defines its members and its unrolled laws. */
static bool define_all(struct model *model, struct error *error)
{
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        bool reshaped = false;
        bool failed = false;
        struct error later;
        for (size_t i = 0; i < model->variable_count && (model->circular || !failed); i++) {
            struct model_variable *variable = &model->variables[model->order[i]];
            if (variable->id >= model->experiment->variable_count || variable->source->is_member)
                continue;
            formula_bar_noise(model->scope.graph, noise_barred_by(model, variable));
            failed |= !define(model, variable, &reshaped, failed ? &later : error);
        }
        if (!reshaped)
            return !failed;
    }
    return error_input(error, model->variables[0].where,
                       "the lengths of variables that name each other do not settle; give each "
                       "vector its 'size'");
}

/* Counts what is known so far. Chains evaluate formulas of their data in pieces, so only their
 * random variables count. */
static bool measure(struct model *model, struct error *error)
{
    bool chains = model->experiment->method->runs_chains;
    model->width = 0;
    for (size_t i = 0; i < model->variable_count; i++) {
        const struct model_variable *variable = &model->variables[i];
        if (chains ? !model_is_random(variable) : variable->source->is_member)
            continue;
        model->width +=
            variable->value ? shape_width(formula_shape(variable->value)) : variable->size;
        if (model->width > LIMIT_DRAW_VALUES)
            return error_input(error, variable->where,
                               "with %s, one draw has more than the limit of %d values",
                               variable->name, LIMIT_DRAW_VALUES);
    }
    return true;
}

struct model *model_build(const struct experiment *experiment, struct plugin_registry *plugins,
                          const double *swept, struct arena *arena, struct error *error)
{
    struct model *model = scope_declare(experiment, plugins, arena, error);
    if (!model || !constants_define(model, swept, error))
        return NULL;
    for (size_t i = 0; i < model->variable_count; i++)
        if (!classify(model, &model->variables[i], error))
            return NULL;
    if (!measure(model, error) || !sort(model, error) || !process_plan_unrolling(model, error))
        return NULL;

    bool named_early = model->circular || experiment->method->draws_conditionals;
    for (size_t i = 0; named_early && i < experiment->variable_count; i++) {
        struct model_variable *variable = &model->variables[i];
        if (may_close_circle(model, variable) && !guess_shape(model, variable, error))
            return NULL;
    }
    if (!define_all(model, error))
        return NULL;
    formula_bar_noise(model->scope.graph, "a correlation");
    bool defined = dependence_correlate(model, error);
    formula_bar_noise(model->scope.graph, noise_barred_by(model, NULL));
    return defined && measure(model, error) ? model : NULL;
}
