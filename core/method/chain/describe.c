/* What the result says of chains, and what casts doubt on all of their estimates. */
#include "method/chain/driver.h"

#include "base/whole.h"
#include "estimate/batches.h"
#include "method/chain/hamiltonian/hamiltonian.h"
#include "method/chain/rates.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *sampler_name_of(const struct density_variable *variable, enum chain_role role)
{
    const struct syntax *proposal = variable->source->source->proposal;
    if (role == CHAIN_PROPOSED)
        return proposal->kind == SYNTAX_CALL ? proposal->name : "independence";
    if (role == CHAIN_DRAWN)
        return isnan(variable->drawn->u_error) ? "direct" : "inversion";
    return role == CHAIN_SLICED ? "slice" : "adaptive";
}

/* A variable's acceptance is that of its last move that is not optional, or of the last
 * joint move if that is what moves it. */
static bool list_variables(const struct chain_driver *self, struct result *result,
                           struct arena *arena, struct error *error)
{
    const struct chain_plan *plan = &self->plan;
    size_t count = self->method.model->variable_count;
    struct result_variable *variables = ARENA_NEW(arena, struct result_variable, count, error);
    size_t *main_moves = ARENA_NEW(arena, size_t, count, error);
    if (!variables || !main_moves)
        return false;
    for (size_t i = 0; i < plan->count; i++) {
        const struct density_variable *variable = plan->moves[i].variable;
        if (variable && !plan->moves[i].optional)
            main_moves[variable->index] =
                chain_moves_mainly(plan, variable) ? plan->first_kept - 1 : i;
    }
    for (size_t i = 0; i < count; i++) {
        const struct density_variable *variable = &plan->density->variables[i];
        if (variable->width > 0 && !variable->source->is_repeat)
            variables[result->variable_count++] = (struct result_variable){
                .name = variable->source->name,
                .sampler = sampler_name_of(variable, plan->roles[i]),
                .k = NAN,
                .acceptance = chain_acceptance(&self->groups, &plan->moves[main_moves[i]]),
                .log_normalizer = NAN,
                .log_normalizer_error = NAN,
                .u_error = plan->roles[i] == CHAIN_DRAWN ? variable->drawn->u_error : NAN,
            };
    }
    result->variables = variables;
    return true;
}

static int by_share(const void *a, const void *b)
{
    const struct result_move *first = a;
    const struct result_move *second = b;
    int order = (first->share < second->share) - (first->share > second->share);
    return order ? order : strcmp(first->name, second->name);
}

/* Until the end, a kind's acceptance is a count of its proposals that were taken. */
static bool list_moves(const struct chain_driver *self, struct result *result, struct arena *arena,
                       struct error *error)
{
    const struct chain_plan *plan = &self->plan;
    struct result_move *kinds = ARENA_NEW(arena, struct result_move, plan->count, error);
    double *tried = ARENA_NEW(arena, double, plan->count, error);
    if (!kinds || !tried)
        return false;
    double work = chain_transition_work(plan);
    for (size_t i = 0; i < plan->first_kept && !plan->gibbs; i++) {
        const struct chain_move *move = &plan->moves[i];
        if (isnan(chain_acceptance(&self->groups, move)))
            continue;
        size_t k = 0;
        while (k < result->move_count && kinds[k].name != move->kernel->name)
            k++;
        if (k == result->move_count)
            kinds[result->move_count++] =
                (struct result_move){move->kernel->name, .steps = NAN, .divergences = NAN};
        kinds[k].share += move->rate * chain_move_work(move) / work;
        EACH_GROUP (group, &self->groups) {
            kinds[k].acceptance += group->accepted[i];
            tried[k] += group->tried[i];
        }
        if (move == plan->hamiltonian) {
            struct hamiltonian_report report = hamiltonian_report(move, &self->groups);
            kinds[k].metric = report.metric;
            kinds[k].steps = report.steps;
            kinds[k].divergences = report.diverged;
        }
    }
    for (size_t k = 0; k < result->move_count; k++)
        kinds[k].acceptance /= tried[k];
    qsort(kinds, result->move_count, sizeof *kinds, by_share);
    result->moves = kinds;
    return true;
}

bool chain_describe(const struct method *method, struct result *result, struct arena *arena,
                    struct error *error)
{
    const struct chain_driver *self = (const struct chain_driver *)method;
    const struct chain_warmup *warmup = &self->warmup;
    result->chains = self->groups.chains;
    result->warmup = whole_min(self->done + self->span, warmup->window_end);
    result->thin = warmup->thin;
    /* A summary judges the chains' mixing, unless they are too short to show it. */
    result->unsound |= warmup->gave_up && result->summary_count > 0 &&
                       result->samples < MIXING_SHORT_CHAIN * result->chains;
    return list_variables(self, result, arena, error) && list_moves(self, result, arena, error) &&
           chain_warn_if_stuck(self, result, arena, error) &&
           (!warmup->gave_up ||
            method_warn(result,
                        "warm-up ended before the chains agreed on every variable; the model may "
                        "have separate modes, or need a longer 'warmup'",
                        arena, error));
}

void chain_describe_doubts(struct chain_driver *self)
{
    const struct model *model = self->method.model;
    self->method.doubt = self->doubt;
    if (self->doubts.strained < model->variable_count)
        snprintf(self->doubt, sizeof self->doubt,
                 "%.80s has run to the limits of double precision: the density may be improper, or "
                 "have too much of its mass against a bound",
                 model->variables[self->doubts.strained].name);
    else if (self->doubts.rounded < model->variable_count)
        snprintf(self->doubt, sizeof self->doubt,
                 "rounding decides the density of %.80s where the chains are: a part of it rounds "
                 "to 0, 1 or infinity, or cancels; give that part a formula that keeps its digits, "
                 "such as its own for 1 - p, or its logarithm",
                 model->variables[self->doubts.rounded].name);
    else if (self->plan.hamiltonian && chain_is_sampling(self) &&
             hamiltonian_report(self->plan.hamiltonian, &self->groups).divergences_matter)
        self->method.doubt =
            "trajectories diverge even with short steps, so the chains may miss a "
            "narrow part of the density, such as a spike or the neck of a funnel; write that "
            "part in variables whose spreads do not depend on each other";
    else
        self->method.doubt =
            self->method.collector->draws > 0 ? self->plan.doubt : "the run ended during warm-up";
}
