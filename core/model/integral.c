/* integral(f) as a mean: of f over the density that its variables were drawn from. */
#include "model/draws.h"

#include "formula/noise.h"
#include "formula/overflow.h"
#include "model/dependence/dependence.h"
#include "model/reference.h"

#include <math.h>

struct integral {
    struct draws *draws;
    struct formula_graph *graph;
    struct arena *arena;
    struct position where;
    struct formula_list over;          /* the variables' inputs */
    struct names chosen;               /* their names */
    double volume;                     /* of those with a flat density */
    const struct formula *log_density; /* of the others */
};

static struct draw_variable *drawn_of(const struct integral *integral, const struct formula *input)
{
    return &integral->draws->variables[formula_input_id(input)];
}

static bool is_chosen(const struct integral *integral, const struct model_variable *variable)
{
    size_t index = 0;
    return names_find(&integral->chosen, variable->name, &index);
}

static bool choose(struct integral *integral, const struct model_variable *variable,
                   struct error *error)
{
    const struct model *model = integral->draws->model;
    if (variable->source->group)
        return error_input(
            error, integral->where,
            "an integral cannot be over %s, which 'correlations' names; ask for a "
            "mean, or list other variables in 'over'",
            (variable->margin ? variable : dependence_member(model, variable, 0))->name);
    return is_chosen(integral, variable) ||
           (names_put(&integral->chosen, variable->name, 0, integral->arena, error) &&
            formula_list_add(&integral->over, variable->value, integral->arena, error));
}

static bool choose_named(struct integral *integral, const struct syntax *over, struct error *error)
{
    bool list = over->kind == SYNTAX_LIST;
    for (size_t i = 0; i < (list ? over->count : 1); i++) {
        const struct syntax *item = list ? &over->children[i] : over;
        if (!formula_lower(&integral->draws->model->scope, item, error))
            return false;
        const struct model_variable *variable =
            item->kind == SYNTAX_NAME ? model_find(integral->draws->model, item->name) : NULL;
        if (!variable || !(variable->has_law || variable->margin))
            return error_input(error, item->where,
                               "'over' takes the names of variables that have a law, such as "
                               "over=[x, y]");
        if (!choose(integral, variable, error))
            return false;
    }
    return true;
}

struct mentions {
    const struct model *model;
    const struct model_variable *speaker; /* whose own name is no use of it; or NULL */
    bool *used;
};

static bool note_mention(void *context, const struct syntax *name)
{
    const struct mentions *mentions = context;
    const struct model_variable *variable = model_find(mentions->model, name->name);
    if (variable && variable != mentions->speaker)
        mentions->used[variable - mentions->model->variables] = true;
    return true;
}

/* Marks the variables that some other variable, estimate, cut or column names. */
static void find_used(const struct model *model, bool *used)
{
    const struct experiment *experiment = model->experiment;
    struct mentions mentions = {model, NULL, used};
    for (size_t i = 0; i < experiment->estimate_count; i++)
        syntax_each_name(experiment->estimates[i].value, note_mention, &mentions);
    if (experiment->where)
        syntax_each_name(experiment->where, note_mention, &mentions);
    for (size_t i = 0; i < experiment->column_count; i++)
        note_mention(&mentions, &(struct syntax){.name = experiment->columns[i].text});
    for (size_t i = 0; i < experiment->kept_count; i++)
        note_mention(&mentions, &(struct syntax){.name = experiment->kept[i].text});
    for (size_t i = 0; i < model->variable_count; i++) {
        const struct experiment_variable *source = model->variables[i].source;
        mentions.speaker = &model->variables[i];
        syntax_each_name(source->target, note_mention, &mentions);
        if (source->proposal)
            syntax_each_name(source->proposal, note_mention, &mentions);
    }
}

static void append_names(struct formula_list variables, struct error *error)
{
    for (size_t i = 0; i < variables.count; i++)
        error_append(error, "%s%s", i > 0 ? ", " : "", formula_name(variables.items[i]));
}

/* A variable that serves nothing else was most likely meant as one more dimension of the region. */
static bool check_none_left_out(const struct integral *integral, struct error *error)
{
    struct draws *draws = integral->draws;
    if (draws->all_are_used || draws->model->experiment->resumes_older_run)
        return true;
    const struct model *model = draws->model;
    bool *used = ARENA_NEW(integral->arena, bool, model->variable_count, error);
    if (!used)
        return false;
    find_used(model, used);
    struct formula_list unused = {0};
    for (size_t i = 0; i < model->variable_count; i++) {
        const struct model_variable *variable = &model->variables[i];
        if (!used[i] && variable->has_law && !variable->law->constant &&
            !variable->source->is_copula &&
            !formula_list_add(&unused, variable->value, integral->arena, error))
            return false;
    }
    draws->all_are_used = unused.count == 0;
    if (draws->all_are_used)
        return true;
    error_input(error, integral->where, "this integrand does not use ");
    append_names(unused, error);
    error_append(error, ", and nothing else does; say what to integrate over, with over=[");
    append_names(integral->over, error);
    error_append(error, ", ");
    append_names(unused, error);
    error_append(error, "] or over=[");
    append_names(integral->over, error);
    error_append(error, "]");
    return false;
}

static bool choose_variables(struct integral *integral, const struct formula *f,
                             const struct syntax *over, struct error *error)
{
    struct formula_list used = {0};
    if (!formula_inputs(integral->graph, f, &used, error) ||
        (over && !choose_named(integral, over, error)))
        return false;
    for (size_t i = 0; i < used.count; i++) {
        const struct model_variable *variable = drawn_of(integral, used.items[i])->variable;
        if (!over && !choose(integral, variable, error))
            return false;
        if (!integral->draws->for_cube && integral->draws->weights != ESTIMATE_UNWEIGHTED &&
            !is_chosen(integral, variable))
            return error_input(error, integral->where,
                               "under importance sampling an integral must be over every variable "
                               "that it uses; add %s to 'over'",
                               variable->name);
    }
    if (integral->over.count == 0)
        return error_input(error, integral->where,
                           "this integrand uses no random variable; name those to integrate over, "
                           "as in integral(1, over=[x])");
    return over || check_none_left_out(integral, error);
}

/* Marks the variables that a formula names, except those that the integral is over. */
static bool mark_needed(const struct integral *integral, struct formula_list formulas, bool *needed,
                        struct error *error)
{
    struct formula_list inputs = {0};
    if (!formula_list_inputs(integral->graph, formulas, &inputs, error))
        return false;
    for (size_t i = 0; i < inputs.count; i++)
        needed[formula_input_id(inputs.items[i])] |=
            !is_chosen(integral, drawn_of(integral, inputs.items[i])->variable);
    return true;
}

/* Finds a variable that f depends on, if only through the laws of others, and that neither follows
 * its own law nor is integrated over. Leaves *found if there is none. */
static bool find_stray(const struct integral *integral, const struct formula *f, bool weighted,
                       const struct model_variable **found, struct error *error)
{
    const struct model *model = integral->draws->model;
    bool *needed = ARENA_NEW(integral->arena, bool, model->variable_count, error);
    if (!needed || !mark_needed(integral, (struct formula_list){1, &f}, needed, error))
        return false;
    for (size_t i = model->variable_count; i-- > 0;) {
        const struct draw_variable *drawn = &integral->draws->variables[model->order[i]];
        if (!needed[model->order[i]])
            continue;
        if (drawn->variable->law->improper || (drawn->products[DRAW_LOG_WEIGHT] && !weighted))
            *found = drawn->variable;
        if (!mark_needed(integral, drawn->sampler->arguments, needed, error))
            return false;
    }
    return true;
}

static bool check_others(const struct integral *integral, const struct formula *f,
                         struct error *error)
{
    const struct model_variable *stray = NULL;
    if (!find_stray(integral, f, false, &stray, error))
        return false;
    return !stray ||
           error_input(error, integral->where,
                       "this integrand depends on %s, which is %s; add it to 'over'", stray->name,
                       stray->law->improper ? "flat on an infinite range"
                                            : "drawn by importance sampling");
}

bool draws_check_proper(struct draws *draws, const struct formula *source, struct error *error)
{
    const struct model *model = draws->model;
    struct integral none = {.draws = draws, .graph = model->scope.graph, .arena = model->arena};
    struct formula_list inputs = {0};
    if (!draws->has_improper)
        return true;
    if (!formula_inputs(none.graph, source, &inputs, error))
        return false;
    for (size_t i = 0; i < inputs.count; i++)
        if (formula_input_id(inputs.items[i]) >= model->variable_count)
            return true; /* a summand, which has been checked */
    const struct model_variable *stray = NULL;
    if (!find_stray(&none, source, true, &stray, error))
        return false;
    return !stray || error_input(error, NOWHERE,
                                 "%s is flat on an infinite range, so what depends on it has no "
                                 "mean or other statistic; ask for an integral over it, or give it "
                                 "a law such as pdf(formula)",
                                 stray->name);
}

/* Candidates are counted only for a variable that is drawn by rejection. */
static size_t count_tries(const struct integral *integral, const struct sampler *sampler)
{
    return integral->draws->for_cube && reference_suits(sampler->target) ? 0 : sampler->tries;
}

/* The region must be one and the same in every draw. */
static bool check_region(const struct integral *integral, const struct draw_variable *drawn,
                         struct error *error)
{
    const struct law *law = drawn->sampler->target;
    if (law->arguments.count > 0 && count_tries(integral, drawn->sampler) > 0)
        return error_input(error, integral->where,
                           "the normaliser of %s changes with other variables, so it cannot be "
                           "integrated over; draw it by 'sampler: importance'",
                           drawn->variable->name);
    for (size_t i = 0; law->support_varies && i < law->arguments.count; i++) {
        struct formula_list inputs = {0};
        if (formula_is_noisy(law->arguments.items[i]))
            return formula_check_noiseless(integral->graph, "the region of an integral", error);
        if (!formula_inputs(integral->graph, law->arguments.items[i], &inputs, error))
            return false;
        for (size_t j = 0; j < inputs.count; j++) {
            const struct model_variable *other = drawn_of(integral, inputs.items[j])->variable;
            if (!is_chosen(integral, other))
                return error_input(error, integral->where,
                                   "the support of %s depends on %s, which is not integrated over; "
                                   "name both, as in over=[%s, %s]",
                                   drawn->variable->name, other->name, other->name,
                                   drawn->variable->name);
        }
    }
    return true;
}

/* A uniform density needs no evaluating: it is one over the volume of its box. */
static bool has_fixed_volume(const struct sampler *sampler)
{
    const struct law *law = sampler->target;
    bool own_draws = sampler->kind == SAMPLER_DIRECT ||
                     (sampler->kind == SAMPLER_INVERSION && isnan(law->u_error));
    return own_draws && law->flat && law->elementwise && law->normalised && !law->improper &&
           law->arguments.count == 0;
}

static bool add_volume(struct integral *integral, const struct law *law, struct error *error)
{
    size_t width = shape_width(law->shape);
    double *ends = ARENA_NEW(integral->arena, double, 2 * width, error);
    struct law_work *work = ends ? law->slots.start(law, 1, integral->arena, error) : NULL;
    if (!work || !law->slots.support(work, tile_of(1, NULL), ends, ends + width, error))
        return false;
    for (size_t i = 0; i < width; i++)
        integral->volume *= ends[width + i] - ends[i] + (law->constraint == LAW_INTEGER);
    return true;
}

static bool add_density(struct integral *integral, struct draw_variable *drawn,
                        struct formula_list *divisors, struct error *error)
{
    const struct formula *own = draws_need(integral->draws, drawn, DRAW_LOG_DENSITY, error);
    integral->log_density =
        integral->log_density
            ? formula_binary(integral->graph, integral->log_density, "+", own, error)
            : own;
    if (!integral->log_density || count_tries(integral, drawn->sampler) == 0)
        return integral->log_density != NULL;
    const struct formula *tries = draws_need(integral->draws, drawn, DRAW_TRIES, error);
    return tries && formula_list_add(divisors, tries, integral->arena, error);
}

static const struct formula *summand(const struct integral *integral, const struct formula *f,
                                     struct error *error)
{
    struct formula_graph *graph = integral->graph;
    if (integral->volume != 1)
        f = formula_binary(graph, f, "*", formula_number(graph, integral->volume, error), error);
    if (!integral->log_density)
        return f;
    const struct formula *negated = formula_unary(graph, "-", integral->log_density, error);
    if (integral->draws->for_cube) /* a reference law goes where formulas overflow */
        return formula_times_exp(graph, f, negated, integral->arena, error);
    return formula_binary(graph, f, "*", formula_unary(graph, "exp", negated, error), error);
}

bool draws_integrand(void *context, const struct syntax *call, const struct formula *f,
                     const struct syntax *over, struct estimate_integrand *integrand,
                     struct error *error)
{
    struct draws *draws = context;
    struct integral integral = {.draws = draws,
                                .graph = draws->model->scope.graph,
                                .arena = draws->model->arena,
                                .where = call->where,
                                .volume = 1};
    *integrand = (struct estimate_integrand){0};
    if (!choose_variables(&integral, f, over, error) ||
        (draws->for_cube && !check_others(&integral, f, error)))
        return false;

    for (size_t i = 0; i < integral.over.count; i++) {
        struct draw_variable *drawn = drawn_of(&integral, integral.over.items[i]);
        if (!drawn->sampler->target->slots.log_density)
            return error_input(error, call->where,
                               "%s cannot be integrated over: %s has no density",
                               drawn->variable->name, drawn->sampler->target->name);
        if (!check_region(&integral, drawn, error))
            return false;
        if (has_fixed_volume(drawn->sampler)
                ? !add_volume(&integral, drawn->sampler->target, error)
                : !add_density(&integral, drawn, &integrand->divisors, error))
            return false;
    }
    if (!isnormal(integral.volume))
        return error_input(error, call->where,
                           "the volume of this integral's region is beyond the range of a double; "
                           "rescale its variables");
    integrand->summand = summand(&integral, f, error);
    return integrand->summand != NULL;
}
