/* Finds chains that have run to the limits of doubles. */
#include "method/chain/driver.h"

#include "base/number.h"
#include "base/whole.h"
#include "model/density_bound.h"
#include "model/dependence/dependence.h"

#include <math.h>

/* A variable that moves by the user's proposal has no u of its own. */
static bool is_strained(const struct chain_plan *plan, const struct density_variable *variable,
                        const struct chain_group *group)
{
    enum chain_role role = plan->roles[variable->index];
    size_t end = role == CHAIN_DRAWN ? 0 : variable->first + variable->width;
    enum transform_strain worst = TRANSFORM_EASY;
    for (size_t j = variable->first; j < end; j++)
        for (size_t at = j * group->n; at < (j + 1) * group->n; at++)
            worst = whole_max(worst, transform_strain(&plan->density->transforms[j], group->x[at],
                                                      role == CHAIN_PROPOSED ? 0 : group->u[at]));
    struct density_position position = {group->n, group->x, true};
    return worst == TRANSFORM_STRAINED ||
           (end > 0 && dependence_is_past_reach(plan->density->model, variable->source, group->n,
                                                group->x + variable->first * group->n)) ||
           (worst == TRANSFORM_ROUNDING &&
            !density_rests_on_poles(plan->density, variable, position));
}

size_t chain_find_strained(const struct chain_plan *plan, const struct chain_group *group)
{
    size_t i = 0;
    while (i < plan->density->model->variable_count &&
           !is_strained(plan, &plan->density->variables[i], group))
        i++;
    return i;
}

bool chain_check_divergence(const struct model_density *density, const struct chain_group *group,
                            struct error *error)
{
    for (size_t i = 0; i < density->model->variable_count; i++) {
        const struct density_variable *variable = &density->variables[i];
        for (size_t j = variable->first; j < variable->first + variable->width; j++) {
            size_t lane = 0;
            while (lane < group->n && fabs(group->x[j * group->n + lane]) > TRANSFORM_VAST)
                lane++;
            if (lane == group->n)
                return error_run(error, variable->source->where,
                                 "the chains diverge: %s has passed %s; check that the laws have "
                                 "a stationary law, and that no conditional is improper",
                                 variable->source->name, number_format(TRANSFORM_VAST).text);
        }
    }
    return true;
}
