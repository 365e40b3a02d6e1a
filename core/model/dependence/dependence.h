/* Dependent inputs, by Sklar's theorem. A group has one hidden random variable, its copula, and
 * each member is a formula: the quantile of its own law at its element of that variable. So the
 * model's random variables stay independent given their arguments, and no method knows of groups.
 *
 * An element is a normal score, which keeps both tails, unless the copula gives only uniforms. */
#ifndef MODEL_DEPENDENCE_DEPENDENCE_H
#define MODEL_DEPENDENCE_DEPENDENCE_H

#include "experiment/correlations.h"
#include "model/model.h"

/* The hidden variable of the group that this one is in or stands for; else the variable itself. */
static inline const struct model_variable *dependence_root(const struct model *model,
                                                           const struct model_variable *variable)
{
    const struct experiment_group *group = variable->source->group;
    return group ? &model->variables[group->copula] : variable;
}

/* Of a copula's variable. For any other it is NULL, as it is past the last member. */
static inline const struct model_variable *
dependence_member(const struct model *model, const struct model_variable *copula, size_t place)
{
    const struct experiment_group *group = copula->source->group;
    return copula->source->is_copula && place < group->count
               ? &model->variables[group->members[place]]
               : NULL;
}

/* Defines a copula's variable, or after that a member. */
bool dependence_define(struct model *model, struct model_variable *variable, struct error *error);

/* Once all the members have their laws: gives the groups with `rank` or `linear` theirs. */
bool dependence_correlate(struct model *model, struct error *error);

/* Whether it is a copula's variable, and some member takes a value with a chance above 0. */
bool dependence_has_atoms(const struct model *model, const struct model_variable *variable);

/* The greatest law_least_tail of the members of a copula's variable; 0 for any other. */
double dependence_least_tail(const struct model *model, const struct model_variable *variable);

/* Whether a tile of a copula's variable puts some member beyond that tail of its own law, where its
 * value no longer follows. False for any other variable. */
bool dependence_is_past_reach(const struct model *model, const struct model_variable *variable,
                              size_t n, const double *x);

#endif
