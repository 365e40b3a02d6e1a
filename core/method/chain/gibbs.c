/* The plan of `gibbs`, which redraws each variable in turn from its law, given the others. */
#include "method/chain/gibbs.h"

#include "law/conditional/conditional.h"
#include "law/formula_law.h"
#include "law/tabled.h"

static bool check_law(const struct density_variable *variable, struct error *error)
{
    const struct experiment_variable *source = variable->source->source;
    const char *name = variable->source->name;
    if (source->sampler != SAMPLER_AUTO || source->proposal)
        return error_input(error, variable->source->where,
                           "gibbs draws from each law itself, or by a slice step; remove the "
                           "sampler and proposal of %s",
                           name);
    return !law_as_formula(variable->law) || !law_as_formula(variable->law)->coupled ||
           error_input(error, source->target->where,
                       "this formula gives a value for each element of %s and reads the others, so "
                       "it could be their conditionals or the factors of their joint density; for "
                       "a joint density, write one number, with prod(...) or for a log sum(...); "
                       "for conditionals, use a named law with 'update: each'",
                       name);
}

/* Every law has an exact draw, except a joint one that is only a density. */
static bool can_draw(const struct law *law)
{
    return law->slots.draw || law_can_table(law) || !law->slots.log_density;
}

static bool choose_draws(struct chain_plan *plan, struct density_variable *variable,
                         struct error *error)
{
    plan->roles[variable->index] = CHAIN_DRAWN;
    variable->drawn = law_for_drawing(variable->law, plan->density->model->arena, error);
    return variable->drawn || error_locate(error, variable->source->source->target->where);
}

static bool assign_role(struct chain_plan *plan, struct density_variable *variable,
                        struct error *error)
{
    if (can_draw(variable->law))
        return choose_draws(plan, variable, error);
    plan->roles[variable->index] = CHAIN_SLICED;
    return !density_names_itself(variable) ||
           error_input(error, variable->source->source->target->where,
                       "%s names its own last value, so its law must be one that can be drawn "
                       "from, not only a density",
                       variable->source->name);
}

/* A run from an older checkpoint goes on, with a doubt on its result. */
static bool refuse_slice(struct chain_plan *plan, const struct density_variable *sliced,
                         struct gibbs_obstacle obstacle, struct error *error)
{
    if (plan->density->model->experiment->resumes_older_run) {
        plan->doubt = "gibbs takes slice steps in a joint density that is no full conditional; run "
                      "the experiment afresh to see the mend";
        return true;
    }
    const char *name = sliced->source->name;
    return error_input(error, sliced->law->where,
                       "gibbs cannot draw from the joint density of %s, and a slice step is right "
                       "only among the full conditionals of one joint law, but the law of %s %s "
                       "%s; make each element of %s a variable, given those before it, or write "
                       "the joint density of all under 'method: metropolis'",
                       name, obstacle.first->source->name, obstacle.how,
                       obstacle.second->source->name, name);
}

/* A density whose shape follows several parameters takes microseconds for an exact draw, which is
 * tens of times a slice step. So it is sliced too, wherever that gives the same law. */
static bool draws_slowly(const struct density_variable *variable)
{
    const struct law *law = variable->law;
    return conditional_dimension(law) > 1 && !law_as_written(law)->slots.draw &&
           !density_names_itself(variable);
}

static bool choose_slices(struct chain_plan *plan, const struct gibbs_variable *planned,
                          const size_t *order, struct gibbs_conditionals *conditionals,
                          struct error *error)
{
    for (size_t i = 0; i < plan->density->model->variable_count; i++) {
        struct density_variable *variable = &plan->density->variables[i];
        if (!variable->law || (variable->drawn && !draws_slowly(variable)))
            continue;
        if (!gibbs_find_conditionals(&conditionals[i], plan->density, planned, order, variable,
                                     error))
            return false;
        if (!conditionals[i].obstacle.how) {
            plan->roles[i] = CHAIN_SLICED;
            variable->drawn = NULL;
        } else if (!variable->drawn &&
                   !refuse_slice(plan, variable, conditionals[i].obstacle, error)) {
            return false;
        }
    }
    return true;
}

/* A law that can be drawn from keeps its slice step only on positive evidence. */
bool gibbs_review_slices(struct chain_plan *plan, struct chain_starts starts, struct error *error)
{
    for (struct chain_move *move = plan->moves; move < plan->moves + plan->count; move++) {
        if (move->kernel != &chain_slice)
            continue;
        struct density_variable *variable = &plan->density->variables[move->variable->index];
        struct gibbs_conditionals *found = move->state;
        if (!gibbs_test_conditionals(found, starts, error))
            return false;
        if (found->obstacle.how && !can_draw(variable->law) &&
            !refuse_slice(plan, variable, found->obstacle, error))
            return false;
        if ((found->obstacle.how || found->untested) && can_draw(variable->law)) {
            move->kernel = &chain_draw;
            move->state = NULL;
            if (!choose_draws(plan, variable, error) || !chain_draw.plan(move, plan, error))
                return false;
        }
    }
    return true;
}

/* A scan of full conditionals is never periodic. The laws are not full conditionals if one is a
 * recursion, or names another that does not name it back. A prediction, which no law names, is
 * exempt. */
static bool may_cycle(const struct chain_plan *plan, const struct gibbs_variable *planned)
{
    for (size_t i = 0; i < plan->density->model->variable_count; i++) {
        const struct density_variable *variable = &plan->density->variables[i];
        if (planned[i].recurs)
            return true;
        for (size_t k = 0; k < variable->children.count; k++) {
            const struct density_variable *child = variable->children.items[k];
            if (child->children.count > 0 && !density_is_among(child, variable->parents))
                return true;
        }
    }
    return false;
}

static bool add_moves(struct chain_plan *plan, struct gibbs_variable *planned, const size_t *order,
                      struct gibbs_conditionals *conditionals, struct error *error)
{
    const struct model_density *density = plan->density;
    for (size_t place = 0; place < density->model->variable_count; place++) {
        size_t i = order[place];
        struct chain_move move = {&chain_draw, CHAIN_USE_ALWAYS, .variable = &density->variables[i],
                                  .state = planned[i].turns.count > 0 ? &planned[i].turns : NULL};
        if (plan->roles[i] == CHAIN_SLICED) {
            move.kernel = &chain_slice;
            move.state = &conditionals[i];
        }
        if (move.variable->law && !chain_add_move(plan, move, error))
            return false;
    }
    plan->first_joint = plan->first_kept = plan->count;
    return true;
}

bool chain_plan_gibbs(struct chain_plan *plan, struct error *error)
{
    const struct model_density *density = plan->density;
    const struct model *model = density->model;
    struct gibbs_variable *planned =
        ARENA_NEW(model->arena, struct gibbs_variable, model->variable_count, error);
    struct gibbs_conditionals *conditionals =
        ARENA_NEW(model->arena, struct gibbs_conditionals, model->variable_count, error);
    if (!planned || !conditionals)
        return false;
    for (size_t place = 0; place < model->variable_count; place++) {
        struct density_variable *variable = density_in_order(density, place);
        if (variable->law &&
            !(check_law(variable, error) && assign_role(plan, variable, error) &&
              gibbs_plan_turns(&planned[variable->index], variable, model->arena, error)))
            return false;
    }
    plan->may_cycle = may_cycle(plan, planned);
    const size_t *order = gibbs_scan_order(density, planned, error);
    return order && choose_slices(plan, planned, order, conditionals, error) &&
           chain_lay_out(plan, error) && add_moves(plan, planned, order, conditionals, error);
}
