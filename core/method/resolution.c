#include "method/resolution.h"

#include "estimate/reasons.h"

#include <math.h>

/* Over this many doubles, rounding shows in no run of under 1e13 draws. */
#define MANY_DOUBLES 1e4

static bool has_spread(const struct model_variable *variable)
{
    const struct law *law = variable->law;
    return model_is_random(variable) && !law_is_discrete(law) && law->slots.log_density &&
           law->spread == LAW_SPREAD_POSITIVE;
}

/* Empty on a failure, which makes no source suspect. */
static struct formula_list inputs_of(const struct model *model, const struct formula *source)
{
    struct formula_list inputs = {0};
    struct error unused;
    return formula_inputs(model->scope.graph, source, &inputs, &unused) ? inputs
                                                                        : (struct formula_list){0};
}

/* An integral's inputs are numbered on from the variables that they belong to. */
static size_t variable_of(const struct model *model, const struct formula *input)
{
    return formula_input_id(input) % model->variable_count;
}

bool resolution_is_continuous(const void *context, const struct formula *source)
{
    const struct model *model = context;
    if (formula_has_branch(source))
        return false;
    struct formula_list inputs = inputs_of(model, source);
    for (size_t i = 0; i < inputs.count; i++)
        if (!has_spread(&model->variables[variable_of(model, inputs.items[i])]))
            return false;
    return inputs.count > 0;
}

/* How many gaps between doubles a variable spans, or infinity if that is not known. The quantiles
 * lie far out, so that a pole with nearly all the mass does not count. */
static double doubles_spanned(const struct model_variable *variable, struct arena *arena)
{
    const struct law *law = has_spread(variable) ? variable->law->element : NULL;
    if (!law || !law_is_fixed(law) || !law->slots.quantile)
        return INFINITY;
    struct error unused;
    struct law_work *work = law_start(law, 2, arena, &unused);
    double ends[2];
    if (!work || !law->slots.quantile(work, law_fixed_tile(2), LAW_BELOW,
                                      (const double[]){1e-9, 1 - 1e-9}, ends, &unused))
        return INFINITY;
    double span = estimate_doubles_between(ends[0], ends[1]);
    return isnan(span) ? INFINITY : span;
}

/* A variable's own place is right however it is rounded, and so is what follows from one that is as
 * good as a point. Over m doubles, 12 standard deviations, rounding adds 12 / m^2 to a variance;
 * that is half its error after m^4 / 288 draws. The error of the variable's own variance allows for
 * it. */
static struct estimate_bias bias_over(double doubles, bool is_variable)
{
    struct estimate_bias bias = {.reason = REASON_UNRESOLVED, .only_spreads = true};
    if (doubles < ESTIMATE_FEW_DOUBLES)
        bias.only_spreads = is_variable || doubles == 0;
    else
        bias.harmless_draws = is_variable ? INFINITY : doubles * doubles * doubles * doubles / 288;
    return bias;
}

static bool distrust_sources(const struct model *model, const double *spans,
                             struct estimate_questions *questions, struct error *error)
{
    struct formula_list sources = estimate_sources(questions);
    for (size_t s = 0; s < sources.count; s++) {
        struct formula_list inputs = inputs_of(model, sources.items[s]);
        double widest = 0;
        for (size_t i = 0; i < inputs.count; i++)
            widest = fmax(widest, spans[variable_of(model, inputs.items[i])]);
        if (inputs.count > 0 && widest < MANY_DOUBLES &&
            !estimate_distrust(questions, s, bias_over(widest, inputs.items[0] == sources.items[s]),
                               error))
            return false;
    }
    return true;
}

bool resolution_check(const struct model *model, struct estimate_questions *questions,
                      struct error *error)
{
    double *spans = ARENA_NEW(model->arena, double, model->variable_count, error);
    bool any = false;
    for (size_t i = 0; spans && i < model->variable_count; i++) {
        struct arena scratch = {0};
        spans[i] = doubles_spanned(&model->variables[i], &scratch);
        any |= spans[i] < MANY_DOUBLES;
        arena_free(&scratch);
    }
    return spans && (!any || distrust_sources(model, spans, questions, error));
}
