#include "method/plan.h"

#include "base/number.h"
#include "method/integrand.h"

#include <math.h>

/* About the fewest draws at which `stop` ends a run. */
enum { EARLY_STOP = 65536 };

static bool read_k(const struct model *model, const struct syntax *syntax, double *k,
                   struct error *error)
{
    if (!formula_lower_number(&model->scope, syntax, "k", k, error))
        return false;
    return (*k > 0 && isfinite(*k)) ||
           error_input(error, syntax->where,
                       "k is %s, but must be positive and finite; leave it out to have it found",
                       number_format(*k).text);
}

static struct sampler *build_sampler(const struct plan *plan, const struct model_variable *variable,
                                     struct error *error)
{
    const struct model *model = plan->model;
    const struct experiment_variable *source = variable->source;
    struct sampler_request request = {
        .variable = variable->name,
        .where = source->target->where,
        .kind = source->sampler,
        .target = variable->law,
        .k = NAN,
        .samples = model->experiment->has_stop ? EARLY_STOP : (double)model->experiment->samples,
        .from_uniforms = plan->from_uniforms};
    if (source->k && !read_k(model, source->k, &request.k, error))
        return NULL;
    if (source->proposal) {
        struct shape shape = variable->law->shape;
        size_t size = shape.rank == 1 ? shape.rows : 0;
        request.proposal = model_law(model, variable, source->proposal, size, error);
        if (!request.proposal)
            return NULL;
    }
    struct sampler *sampler = sampler_build(&request, model->arena, error);
    if (!sampler)
        error_locate(error, request.where);
    return sampler;
}

static void account_for(struct plan *plan, const struct sampler *sampler)
{
    plan->random_width += shape_width(sampler->target->shape);
    if (sampler->kind == SAMPLER_IMPORTANCE && plan->weights != ESTIMATE_SELF_NORMALISED)
        plan->weights =
            sampler->target->normalised ? ESTIMATE_NORMALISED : ESTIMATE_SELF_NORMALISED;
}

static bool build_samplers(struct plan *plan, struct error *error)
{
    for (size_t i = 0; i < plan->model->variable_count; i++) {
        struct plan_step *step = &plan->steps[i];
        step->variable = &plan->model->variables[i];
        if (!step->variable->has_law)
            continue;
        step->products[PLAN_VALUE] = step->variable->value;
        step->sampler = build_sampler(plan, step->variable, error);
        if (!step->sampler)
            return false;
        account_for(plan, step->sampler);
    }
    return true;
}

static bool add_stage(struct plan_step *step, struct formula_list *given,
                      struct formula_list *outputs, struct arena *arena, struct error *error)
{
    for (size_t i = 0; i < PLAN_PRODUCTS; i++)
        if (step->products[i] && !formula_list_add(given, step->products[i], arena, error))
            return false;

    const struct formula *value = step->variable->value;
    step->first_output = outputs->count;
    if (step->sampler && !formula_list_extend(outputs, step->sampler->arguments, arena, error))
        return false;
    if (!step->sampler && !formula_values(value) && !formula_list_add(outputs, value, arena, error))
        return false;
    step->end_output = outputs->count;
    return true;
}

static bool compile(struct plan *plan, struct error *error)
{
    const struct model *model = plan->model;
    struct formula_list given = {0};
    struct formula_list outputs = {0};
    for (size_t i = 0; i < model->variable_count; i++)
        if (!add_stage(&plan->steps[model->order[i]], &given, &outputs, model->arena, error))
            return false;
    plan->given_count = given.count;
    plan->collector_output = outputs.count;
    if (!formula_list_extend(&outputs, plan->collector->outputs, model->arena, error))
        return false;
    plan->program = formula_compile(given, outputs, model->arena, error);
    return plan->program != NULL;
}

struct plan *plan_draws(const struct model *model, struct collect_request request,
                        bool from_uniforms, struct error *error)
{
    static const char *const weight_column[] = {"log_weight", NULL};
    static const char *const no_columns[] = {NULL};

    struct plan *plan = ARENA_NEW(model->arena, struct plan, 1, error);
    struct estimate_model *estimand_model =
        ARENA_NEW(model->arena, struct estimate_model, 1, error);
    struct plan_step *steps =
        ARENA_NEW(model->arena, struct plan_step, model->variable_count, error);
    if (!plan || !estimand_model || !steps)
        return NULL;
    *plan = (struct plan){.model = model, .steps = steps, .from_uniforms = from_uniforms};
    if (!build_samplers(plan, error))
        return NULL;

    *estimand_model = (struct estimate_model){
        .scope = &model->scope, .context = plan, .integrand = integrand_build};
    const char *const *extras = plan->weights == ESTIMATE_UNWEIGHTED ? no_columns : weight_column;
    plan->collector = collect_new(model, request, estimand_model, extras, error);
    return plan->collector && compile(plan, error) ? plan : NULL;
}
