#include "model/dependence/dependence.h"

#include "formula/token.h"
#include "law/copula.h"
#include "law/plugin_law.h"
#include "law/smooth.h"
#include "law/tabled.h"
#include "simd/array.h"
#include "simd/special.h"

#include <math.h>
#include <string.h>

/* Before a run, so many draws of a user's copula show a margin that is off by 0.03. */
enum { QUICK_DRAWS = 16384 };

static const struct plugin *plugin_of(const struct law *law)
{
    const struct plugin_call *call = law_as_plugin(law);
    return call ? call->plugin : NULL;
}

/* Of the scores, if the plugin gives those. */
static const struct law *build_copula(const struct law_request *request, const struct syntax *call,
                                      bool *of_scores, struct error *error)
{
    const struct law *law = law_build(request, call, error);
    if (!law)
        return NULL;
    *of_scores = copula_scores(law) != NULL;
    const struct law *given = *of_scores ? copula_scores(law) : law;
    bool bundled = plugin_of(given) && plugin_of(given)->bundled;
    if (law->elementwise || law->constraint != LAW_INTERVAL || (bundled && !*of_scores)) {
        error_input(error, call->where,
                    "'%.*s%s' is not a copula, which is a joint law with uniform margins; use one "
                    "such as clayton_copula(2)",
                    QUOTED(call));
        return NULL;
    }
    bool to_try = !bundled && law_is_fixed(law) && (law->slots.draw || law->slots.from_uniforms);
    return !to_try || copula_check_margins(law, QUICK_DRAWS, error) ? given : NULL;
}

static bool define_copula(const struct model *model, struct model_variable *variable,
                          struct error *error)
{
    const struct experiment_group *group = variable->source->group;
    struct law_request request = {.scope = &model->scope,
                                  .variable = variable->name,
                                  .size = group->count,
                                  .arena = model->arena};
    variable->of_scores = true;
    if (group_names_copula(group) &&
        !(variable->law =
              build_copula(&request, variable->source->target, &variable->of_scores, error)))
        return error_locate(error, variable->where);
    if (!variable->value)
        variable->value = formula_input(model->scope.graph, variable->name, variable->id,
                                        shape_vector(group->count), error);
    return variable->value != NULL;
}

static const struct law *build_margin(const struct model *model,
                                      const struct model_variable *member, struct error *error)
{
    const struct syntax *call = member->source->target;
    struct law_request request = {
        .scope = &model->scope, .variable = member->name, .arena = model->arena, .for_tails = true};
    const struct law *law = law_build_inverted(&request, call, error);
    if (!law || (law->shape.rank == 0 && law->slots.quantile))
        return law;
    if (law->shape.rank == 0 && law_can_table(law))
        return law_table(law, model->arena, error);
    error_input(error, call->where, "%s cannot be correlated, since '%.*s%s' %s", member->name,
                QUOTED(call),
                law->shape.rank > 0 ? "gives a vector; make each element a variable of its own"
                                    : "has no quantile, and no table of one can be built; give "
                                      "it a law with a density, tails or a quantile");
    return NULL;
}

static const struct formula *score_of(const struct model *model,
                                      const struct model_variable *member, struct error *error)
{
    struct formula_graph *graph = model->scope.graph;
    const struct model_variable *copula = dependence_root(model, member);
    if (member->margin->constant)
        return formula_number(graph, 0, error);
    size_t place = group_place(member->source->group, member->id);
    const struct formula *element =
        formula_slice(graph, NULL, model_recorded(copula), place, SHAPE_SCALAR, error);
    return copula->of_scores ? element
                             : copula_score_of_uniform(graph, element, model->arena, error);
}

static bool is_fixed_bundled(const struct law *law, const char *name)
{
    return plugin_of(law) && plugin_of(law)->bundled && law_is_fixed(law) &&
           strcmp(law->name, name) == 0;
}

/* A normal law, or its exponential, is linear in the score, however far out that is. */
static bool find_line(struct law_node node, struct law_placing *line, struct error *error)
{
    bool logarithmic = is_fixed_bundled(node.law, "lognormal");
    *line = (struct law_placing){0};
    if (!logarithmic && !is_fixed_bundled(node.law, "normal"))
        return true;
    if (!law_find_placing(node.law, line, node.graph, node.arena, error))
        return false;
    if (line->of_logarithm != logarithmic)
        line->scale = NULL;
    return true;
}

/* A discrete law's values pass through floor, which tells the methods that they jump. */
static const struct formula *value_at_score(struct law_node node, const struct formula *z,
                                            struct error *error)
{
    struct formula_graph *graph = node.graph;
    struct law_placing line;
    if (!find_line(node, &line, error))
        return NULL;
    if (!line.scale) {
        const struct formula *x = law_node_at_many_scores(node, z, error);
        return law_is_discrete(node.law) ? formula_unary(graph, "floor", x, error) : x;
    }
    const struct formula *y = formula_binary(
        graph, line.location, "+", formula_binary(graph, line.scale, "*", z, error), error);
    return line.of_logarithm ? formula_unary(graph, "exp", y, error) : y;
}

static bool define_member(const struct model *model, struct model_variable *member,
                          struct error *error)
{
    struct formula_graph *graph = model->scope.graph;
    if (!member->has_law && !member->margin)
        return error_input(error, member->where,
                           "%s is a formula, and only a variable with a law can be correlated; "
                           "name the random variables that it is made from",
                           member->name);
    const struct law *law = member->margin = build_margin(model, member, error);
    if (!law)
        return error_locate(error, member->source->target->where);
    const struct formula *value =
        value_at_score((struct law_node){graph, law, law->arguments, model->arena},
                       score_of(model, member, error), error);
    if (value && !formula_values(value))
        value = formula_slice(graph, member->name, value, 0, SHAPE_SCALAR, error);
    member->value = value;
    member->has_law = false;
    return value != NULL;
}

bool dependence_define(struct model *model, struct model_variable *variable, struct error *error)
{
    return (variable->source->is_copula ? define_copula : define_member)(model, variable, error);
}

bool dependence_has_atoms(const struct model *model, const struct model_variable *variable)
{
    const struct model_variable *member;
    for (size_t k = 0; (member = dependence_member(model, variable, k)); k++)
        if (law_may_have_atoms(member->margin))
            return true;
    return false;
}

double dependence_least_tail(const struct model *model, const struct model_variable *variable)
{
    double least = 0;
    const struct model_variable *member;
    for (size_t k = 0; (member = dependence_member(model, variable, k)); k++)
        least = fmax(least, fmax(law_least_tail(member->margin, VARIATE_LOWER),
                                 law_least_tail(member->margin, VARIATE_UPPER)));
    return least;
}

bool dependence_is_past_reach(const struct model *model, const struct model_variable *variable,
                              size_t n, const double *x)
{
    const struct model_variable *member;
    for (size_t k = 0; !variable->recorded && (member = dependence_member(model, variable, k));
         k++) {
        if (is_fixed_bundled(member->margin, "normal") &&
            !group_names_copula(member->source->group))
            continue;
        double reach[] = {law_least_tail(member->margin, VARIATE_LOWER),
                          law_least_tail(member->margin, VARIATE_UPPER)};
        if (variable->of_scores)
            special_normal_quantile(2, reach, reach);
        double highest = variable->of_scores ? -reach[1] : 1 - reach[1];
        if (array_find_outside(n, x + k * n, reach[0], highest) < n)
            return true;
    }
    return false;
}
