/* The plan of `metropolis`, whose target is the product of all the laws' densities. */
#include "base/limits.h"
#include "law/conditional/conditional.h"
#include "method/chain/kernel.h"

enum {
    /* In one vector. A joint move must suit each of them at once, which for many it never does. */
    MOST_JOINT_INTEGERS = 4,
    /* A table takes about a millisecond to build, and chains can do without one. */
    MOST_OPTIONAL_TABLES = 64,
    /* An interweaving step evaluates the whole model. In a larger one than this, it is kept for
     * parents of several values, since only they make deep funnels. */
    FEW_VARIABLES = 16,
    /* On so few real values, a pCN step goes nearly as far as a trajectory and costs less. Its
     * warm-up is far longer, which matters only on a costly model. */
    FEW_VALUES = 3,
    /* A user's warm-up that is shorter than this could not tune trajectories. */
    LEAST_HAMILTONIAN_WARMUP = 40,
};

/* A table finds every mode of a pdf, for starts and for jumps. An improper prior has none, which is
 * no fault. A density with drawn parameters takes longer to prepare for draws than they save. */
static void find_draw(struct density_variable *variable, size_t *tables, struct arena *arena)
{
    const struct law *law = variable->law;
    struct error no_table;
    if (law_as_written(law)->slots.draw)
        variable->drawn = law;
    else if (!law->flat && (*tables)++ < MOST_OPTIONAL_TABLES && law_is_fixed(law))
        variable->drawn = law_for_drawing(law, arena, &no_table);
}

/* Such a variable, a prediction for instance, integrates out of the joint density. Roles decide
 * the columns that a checkpoint holds, so this goes by what the law itself declares. */
static bool is_only_drawn(const struct chain_plan *plan, const struct density_variable *variable)
{
    const struct experiment_variable *source = variable->source->source;
    for (size_t i = 0; i < variable->children.count; i++)
        if (plan->roles[variable->children.items[i]->index] != CHAIN_DRAWN)
            return false;
    return variable->drawn && !source->init && !source->proposal &&
           (law_as_written(variable->law)->normalised || !variable->law->slots.log_density);
}

static enum chain_role role_of(const struct chain_plan *plan,
                               const struct density_variable *variable, bool predicts)
{
    const struct law *law = variable->law;
    if ((predicts || !law->slots.log_density) && is_only_drawn(plan, variable))
        return CHAIN_DRAWN;
    if (variable->source->source->proposal)
        return CHAIN_PROPOSED;
    bool unfit = variable->width > MOST_JOINT_INTEGERS || (!law->elementwise && variable->drawn);
    return law_is_discrete(law) && unfit ? CHAIN_ALONE : CHAIN_JOINT;
}

/* With no data, the user wants chains on the laws themselves; and a proposal may name anything. */
static bool may_predict(const struct model_density *density)
{
    for (size_t i = 0; i < density->model->variable_count; i++)
        if (density->model->variables[i].source->proposal)
            return false;
    return density->has_data;
}

static bool refuse_without_density(const struct density_variable *variable, struct error *error)
{
    if (variable->source->source->process)
        return error_input(error, variable->source->where,
                           "a law here depends on %s, and metropolis can follow a process only if "
                           "it has no 'until', its 'steps' are a formula of constants, and steps "
                           "times rows are at most %d; write it so, with if(...) to hold a row "
                           "once it is done",
                           variable->source->name, LIMIT_UNROLLED_ROWS);
    return error_input(error, variable->source->source->target->where,
                       "metropolis needs the density of %s, and this %s has none%s",
                       variable->source->name, variable->law->name,
                       variable->law->spread == LAW_SPREAD_ZERO
                           ? " where its spread is 0; give it a spread above 0, or write an exact "
                             "value as a formula"
                           : ", or none that can be normalised; write it as a pdf, or use another "
                             "law");
}

/* Children first, since a variable is only drawn if they all are. */
static bool assign_roles(struct chain_plan *plan, struct error *error)
{
    const struct model_density *density = plan->density;
    bool predicts = may_predict(density);
    size_t tables = 0;
    for (size_t place = density->model->variable_count; place-- > 0;) {
        struct density_variable *variable = density_in_order(density, place);
        enum chain_role *role = &plan->roles[variable->index];
        if (variable->width > 0) {
            find_draw(variable, &tables, density->model->arena);
            *role = role_of(plan, variable, predicts);
        }
        if (variable->law && *role != CHAIN_DRAWN && !variable->law->slots.log_density)
            return refuse_without_density(variable, error);
    }
    return true;
}

/* The move that reaches further than a walk, or NULL. A joint law of real numbers is too seldom
 * accepted whole. */
static const struct chain_kernel *far_kernel(const struct density_variable *variable)
{
    const struct law *law = variable->law;
    if (variable->drawn)
        return law->elementwise || law_is_discrete(law) ? &chain_prior : NULL;
    bool stretches = law->elementwise && law->constraint == LAW_INTERVAL && !law_is_fixed(law);
    return stretches ? &chain_stretch : NULL;
}

static bool add_defaults(struct chain_plan *plan, const struct density_variable *variable,
                         enum chain_use use, struct error *error)
{
    struct chain_move move = {.kernel = &chain_walk,
                              .use = use,
                              .variable = variable,
                              .blanket = density_blanket(plan->density, variable, true, error)};
    if (!move.blanket || !chain_add_move(plan, move, error))
        return false;
    move.kernel = far_kernel(variable);
    return !move.kernel || chain_add_move(plan, move, error);
}

static bool add_proposal(struct chain_plan *plan, const struct density_variable *variable,
                         struct error *error)
{
    struct chain_move move = {.kernel = &chain_proposal,
                              .use = CHAIN_USE_GIVEN,
                              .variable = variable,
                              .blanket = density_blanket(plan->density, variable, false, error)};
    return move.blanket && add_defaults(plan, variable, CHAIN_USE_HELPING, error) &&
           chain_add_move(plan, move, error);
}

static bool add_single_moves(struct chain_plan *plan, const struct density_variable *variable,
                             struct error *error)
{
    switch (plan->roles[variable->index]) {
    case CHAIN_JOINT:
        return add_defaults(plan, variable, CHAIN_USE_LOCALLY, error);
    case CHAIN_ALONE:
        return add_defaults(plan, variable, CHAIN_USE_ALWAYS, error);
    case CHAIN_PROPOSED:
        return add_proposal(plan, variable, error);
    default:
        return true;
    }
}

static bool add_interweaving(struct chain_plan *plan, const struct density_variable *parent,
                             struct error *error)
{
    size_t least = plan->density->model->variable_count > FEW_VARIABLES ? 2 : 1;
    if (plan->roles[parent->index] != CHAIN_JOINT || parent->width > 1 ||
        chain_interwoven_values(plan, parent) < least)
        return true;
    struct chain_move move = {.kernel = &chain_interweaving,
                              .use = CHAIN_USE_LOCALLY,
                              .variable = parent,
                              .blanket = &plan->joint->all};
    return chain_add_move(plan, move, error);
}

static bool wants_gradients(const struct chain_plan *plan)
{
    const struct model_density *density = plan->density;
    const struct experiment *experiment = density->model->experiment;
    size_t reals = 0;
    for (size_t i = 0; i < density->model->variable_count; i++)
        if (plan->roles[i] == CHAIN_JOINT && !law_is_discrete(density->variables[i].law))
            reals += density->variables[i].width;
    return reals > (chain_model_work(plan) > CHAIN_CHEAP_WORK ? 0 : FEW_VALUES) &&
           !(experiment->has_warmup && experiment->warmup < LEAST_HAMILTONIAN_WARMUP);
}

static bool add_joint_moves(struct chain_plan *plan, struct error *error)
{
    const struct density_blanket *all = &plan->joint->all;
    struct chain_move independence = {&chain_independence, CHAIN_USE_CLIMBED, .blanket = all};
    struct chain_move pcn = {&chain_pcn, CHAIN_USE_ALWAYS, .blanket = all};
    struct chain_move hamiltonian = {&chain_hamiltonian, CHAIN_USE_ALWAYS, .blanket = all};
    return chain_add_move(plan, independence, error) &&
           (plan->pcn = chain_add_move(plan, pcn, error)) &&
           (!wants_gradients(plan) ||
            (plan->hamiltonian = chain_add_move(plan, hamiltonian, error)));
}

static bool add_prediction(struct chain_plan *plan, const struct density_variable *variable,
                           struct error *error)
{
    struct chain_move move = {&chain_draw, CHAIN_USE_ALWAYS, .variable = variable};
    return plan->roles[variable->index] != CHAIN_DRAWN || chain_add_move(plan, move, error);
}

static bool for_each_variable(struct chain_plan *plan,
                              bool (*add)(struct chain_plan *, const struct density_variable *,
                                          struct error *),
                              struct error *error)
{
    for (size_t place = 0; place < plan->density->model->variable_count; place++)
        if (!add(plan, density_in_order(plan->density, place), error))
            return false;
    return true;
}

bool chain_plan_metropolis(struct chain_plan *plan, struct error *error)
{
    if (!assign_roles(plan, error) || !chain_lay_out(plan, error))
        return false;
    plan->joint = density_joint(plan->density, error);
    if (!plan->joint || !for_each_variable(plan, add_single_moves, error) ||
        !for_each_variable(plan, add_interweaving, error))
        return false;
    plan->first_joint = plan->count;
    if (plan->density->joint_width > 0 && !add_joint_moves(plan, error))
        return false;
    plan->first_kept = plan->count;
    return for_each_variable(plan, add_prediction, error);
}
