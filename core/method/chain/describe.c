#include "method/chain/describe.h"

#include "base/number.h"
#include "estimate/mixing.h"
#include "method/chain/chain_kernels.h"
#include "method/method.h"

#include <math.h>

static const char *way_of(const struct chain_variable *variable)
{
    static const char *const ways[] = {
        [CHAIN_JOINT] = "adaptive",
        [CHAIN_ALONE] = "adaptive",
        [CHAIN_DRAWN] = "direct",
        [CHAIN_SLICED] = "slice",
    };
    if (variable->role == CHAIN_PROPOSED)
        return variable->source->source->proposal->name;
    bool tabled = variable->role == CHAIN_DRAWN && !isnan(variable->drawn->u_error);
    return tabled ? "inversion" : ways[variable->role];
}

static double acceptance_of(const struct chain_groups *groups, size_t move)
{
    double accepted = 0;
    double tried = 0;
    for (size_t group = 0; group < groups->count; group++) {
        accepted += groups->states[group].accepted[move];
        tried += groups->states[group].tried[move];
    }
    return tried > 0 ? accepted / tried : NAN;
}

/* A variable's acceptance is that of its main move, which for a joint one is the last to be made.
 */
static bool list_variables(const struct chain_warmup *warmup, struct result *result,
                           struct arena *arena, struct error *error)
{
    const struct chain_plan *plan = warmup->plan;
    const struct chain_target *target = plan->target;
    size_t count = target->model->variable_count;
    struct result_variable *variables = ARENA_NEW(arena, struct result_variable, count, error);
    size_t *main_moves = ARENA_NEW(arena, size_t, count, error);
    if (!variables || !main_moves)
        return false;
    for (size_t i = 0; i < plan->count; i++) {
        const struct chain_variable *variable = plan->moves[i].variable;
        if (variable && !plan->moves[i].optional)
            main_moves[variable - target->variables] =
                variable->role == CHAIN_JOINT ? plan->first_kept - 1 : i;
    }
    for (size_t i = 0; i < count; i++) {
        const struct chain_variable *variable = &target->variables[i];
        if (variable->width > 0)
            variables[result->variable_count++] = (struct result_variable){
                .name = variable->source->name,
                .sampler = way_of(variable),
                .k = NAN,
                .acceptance = acceptance_of(warmup->groups, main_moves[i]),
                .log_normalizer = NAN,
                .log_normalizer_error = NAN,
                .u_error = variable->role == CHAIN_DRAWN ? variable->drawn->u_error : NAN,
            };
    }
    result->variables = variables;
    return true;
}

static const struct chain_variable *find_factor_as_written(const struct chain_target *target)
{
    for (size_t i = 0; !target->gibbs && i < target->model->variable_count; i++) {
        const struct chain_variable *variable = &target->variables[i];
        if (variable->law && !variable->law->normalised && !law_is_fixed(variable->law))
            return variable;
    }
    return NULL;
}

static bool warn(const struct chain_warmup *warmup, struct result *result, struct arena *arena,
                 struct error *error)
{
    /* A summary judges the chains' mixing, unless they are too short to show it. */
    result->unsound |= warmup->gave_up && result->summary_count > 0 &&
                       result->samples < MIXING_SHORT_CHAIN * result->chains;
    if (warmup->gave_up &&
        !method_warn(result,
                     "warm-up ended before the chains agreed on every variable; the model may have "
                     "separate modes, or need a longer 'warmup'",
                     arena, error))
        return false;

    const struct chain_variable *factor = find_factor_as_written(warmup->plan->target);
    if (!factor)
        return true;
    const char *warning =
        arena_format(arena, error,
                     "the %s of %s names other variables, and is taken as written, as a factor of "
                     "the joint density: it is not normalised for each of their values",
                     factor->law->name, factor->source->name);
    return method_warn(result, warning, arena, error);
}

bool chain_describe(const struct chain_warmup *warmup, struct result *result, struct arena *arena,
                    struct error *error)
{
    return list_variables(warmup, result, arena, error) && warn(warmup, result, arena, error);
}

static bool is_strained(const struct chain_target *target, const struct chain_variable *variable,
                        const struct chain_state *state)
{
    for (size_t j = variable->first; j < variable->first + variable->width; j++)
        for (size_t at = j * state->n; at < (j + 1) * state->n; at++)
            if (chain_link_is_strained(&target->links[j], state->x[at],
                                       variable->role == CHAIN_PROPOSED ? 0 : state->u[at]))
                return true;
    return false;
}

size_t chain_find_strained(const struct chain_target *target, const struct chain_state *state)
{
    size_t i = 0;
    while (i < target->model->variable_count &&
           (target->variables[i].role == CHAIN_DRAWN ||
            !is_strained(target, &target->variables[i], state)))
        i++;
    return i;
}

bool chain_check_divergence(const struct chain_target *target, const struct chain_state *state,
                            struct error *error)
{
    for (size_t i = 0; i < target->model->variable_count; i++) {
        const struct chain_variable *variable = &target->variables[i];
        for (size_t j = variable->first; j < variable->first + variable->width; j++) {
            size_t lane = 0;
            while (lane < state->n && fabs(state->x[j * state->n + lane]) > CHAIN_VAST)
                lane++;
            if (lane == state->n)
                return error_run(error, variable->source->where,
                                 "the chains diverge: %s has passed %s; check that the laws have "
                                 "a stationary law, and that no conditional is improper",
                                 variable->source->name, number_format(CHAIN_VAST).text);
        }
    }
    return true;
}
