/* Chooses the moves of a transition. */
#include "method/chain/move.h"

#include "method/chain/scan.h"

/* Slice steps that stand in for an exact draw. */
enum { REPEATED_SLICES = 32 };

/* A long vector whose elements move one by one gets so many turns in a transition. */
enum { MOST_TURNS = 64 };

enum { FEW_VARIABLES = 16 };

#define LEAP_RATE (1.0 / 16)
#define CARRY_COST 12.0 /* for each value carried */

struct planner {
    struct chain_plan *plan;
    struct chain_density *density;
    size_t start_count;
    const double *starts;
    struct error *error;
};

static struct chain_move *add(const struct planner *planner, chain_kernel *kernel,
                              enum chain_use use, const struct chain_variable *variable,
                              const struct chain_blanket *blanket)
{
    struct chain_move *move = &planner->plan->moves[planner->plan->count++];
    *move = (struct chain_move){.kernel = kernel,
                                .use = use,
                                .variable = variable,
                                .blanket = blanket,
                                .parts = 1,
                                .rate = 1};
    if (variable)
        move->cost = 4 * (double)variable->width + (blanket ? 2 * blanket->cost : variable->cost);
    return move;
}

/* Each of its turns takes about `weighings` of the blanket. */
static void split(struct chain_move *move, double weighings)
{
    move->parts = move->blanket->owners ? 1 : move->variable->width;
    move->cost += weighings * (double)move->parts * (move->blanket->cost + 4) - move->blanket->cost;
}

static const struct chain_blanket *blanket_of(const struct planner *planner,
                                              const struct chain_variable *variable, bool may_part)
{
    return chain_blanket_of(planner->density, variable, may_part, planner->starts, planner->error);
}

static bool add_default(const struct planner *planner, const struct chain_variable *variable,
                        enum chain_use use)
{
    const struct chain_blanket *blanket = blanket_of(planner, variable, true);
    if (!blanket)
        return false;
    struct chain_move *walk = add(planner, chain_walk, use, variable, blanket);
    split(walk, 1);
    if (walk->parts > MOST_TURNS)
        walk->rate = MOST_TURNS / (double)walk->parts;
    if (variable->drawn && (variable->law->elementwise || law_is_discrete(variable->law))) {
        struct chain_move *redraw = add(planner, chain_redraw, use, variable, blanket);
        redraw->cost += variable->cost;
        redraw->optional = true;
    }
    return true;
}

/* It weighs the whole model, which in a large one only a vector's funnel repays. */
static void add_carry(const struct planner *planner, const struct chain_variable *parent)
{
    double values = 0;
    for (size_t i = 0; i < parent->dependent_count; i++)
        if (chain_is_carried(parent->dependents[i]))
            values += (double)parent->dependents[i]->width;
    double least = planner->plan->target->model->variable_count > FEW_VARIABLES ? 2 : 1;
    if (parent->role != CHAIN_JOINT || parent->width > 1 || values < least)
        return;
    struct chain_move *carry =
        add(planner, chain_carry, CHAIN_USE_LOCALLY, parent, planner->plan->all);
    carry->cost = planner->plan->all->cost + CARRY_COST * values;
    carry->optional = true;
}

static bool add_proposed(const struct planner *planner, const struct chain_variable *variable)
{
    const struct chain_blanket *whole = blanket_of(planner, variable, false);
    if (!whole || !add_default(planner, variable, CHAIN_USE_HELPING))
        return false;
    struct chain_move *move = add(planner, NULL, CHAIN_USE_GIVEN, variable, whole);
    if (!chain_read_proposal(move, planner->density, planner->start_count, planner->starts,
                             planner->error))
        return false;
    move->memory = planner->plan->memory;
    planner->plan->memory += move->step ? plugin_step_memory(move->step) : 0;
    return true;
}

static void add_joint(const struct planner *planner)
{
    const struct chain_plan *plan = planner->plan;
    double dense = (double)plan->target->dense_width;
    double cost = plan->all->cost + 8 + 2 * (double)plan->target->joint_width + dense * dense / 50;
    struct chain_move *leap = add(planner, chain_leap, CHAIN_USE_LEAPING, NULL, plan->all);
    leap->rate = LEAP_RATE;
    leap->cost = cost;
    add(planner, chain_crank, CHAIN_USE_ALWAYS, NULL, plan->all)->cost = cost;
}

static bool plan_metropolis(const struct planner *planner)
{
    struct chain_plan *plan = planner->plan;
    const struct chain_target *target = plan->target;
    size_t count = target->model->variable_count;
    plan->all = chain_blanket_of_all(target, planner->error);
    if (!plan->all)
        return false;
    for (size_t place = 0; place < count; place++) {
        const struct chain_variable *variable = chain_in_order(target, place);
        if ((variable->role == CHAIN_JOINT && !add_default(planner, variable, CHAIN_USE_LOCALLY)) ||
            (variable->role == CHAIN_ALONE && !add_default(planner, variable, CHAIN_USE_ALWAYS)) ||
            (variable->role == CHAIN_PROPOSED && !add_proposed(planner, variable)))
            return false;
    }
    for (size_t place = 0; place < count; place++)
        add_carry(planner, chain_in_order(target, place));
    plan->first_joint = plan->count;
    if (target->joint_width > 0)
        add_joint(planner);
    plan->first_kept = plan->count;
    for (size_t place = 0; place < count; place++)
        if (chain_in_order(target, place)->role == CHAIN_DRAWN)
            add(planner, chain_draw_anew, CHAIN_USE_ALWAYS, chain_in_order(target, place), NULL);
    return true;
}

/* One slice step serves for a draw only if the laws are the conditionals of one joint law. They
 * cannot be if one is a recursion, or names another that does not name it back; but a mere
 * prediction, which no law names, does no harm. */
static bool may_be_conditionals(const struct chain_target *target)
{
    for (size_t i = 0; i < target->model->variable_count; i++) {
        const struct chain_variable *variable = &target->variables[i];
        if (variable->recurs)
            return false;
        for (size_t k = 0; k < variable->dependent_count; k++) {
            const struct chain_variable *dependent = variable->dependents[k];
            bool predicts = dependent->role == CHAIN_DRAWN && dependent->dependent_count == 0;
            if (!predicts && !chain_call_names(&variable->arguments, dependent))
                return false;
        }
    }
    return true;
}

static void add_turns(const struct planner *planner, const struct chain_variable *variable)
{
    struct chain_move *move = add(planner, chain_draw_turn, CHAIN_USE_ALWAYS, variable, NULL);
    move->parts = variable->turn_count;
    move->cost *= (double)move->parts;
}

static bool plan_gibbs(const struct planner *planner)
{
    struct chain_plan *plan = planner->plan;
    const size_t *order = chain_scan_order(plan->target, planner->error);
    if (!order)
        return false;
    plan->may_cycle = !may_be_conditionals(plan->target);
    for (size_t i = 0; i < plan->target->model->variable_count; i++) {
        const struct chain_variable *variable = &plan->target->variables[order[i]];
        if (variable->turns)
            add_turns(planner, variable);
        else if (variable->role == CHAIN_DRAWN)
            add(planner, chain_draw_anew, CHAIN_USE_ALWAYS, variable, NULL);
        if (variable->role != CHAIN_SLICED)
            continue;
        const struct chain_blanket *blanket = blanket_of(planner, variable, true);
        if (!blanket)
            return false;
        struct chain_move *slice = add(planner, chain_slice, CHAIN_USE_ALWAYS, variable, blanket);
        split(slice, 8);
        slice->rate = plan->may_cycle ? REPEATED_SLICES : 1;
    }
    plan->first_joint = plan->first_kept = plan->count;
    return true;
}

bool chain_plan_moves(struct chain_plan *plan, struct chain_density *density, size_t start_count,
                      const double *starts, struct error *error)
{
    const struct chain_target *target = density->target;
    size_t most = 3 * target->model->variable_count + 2;
    *plan = (struct chain_plan){
        .target = target, .moves = ARENA_NEW(target->model->arena, struct chain_move, most, error)};
    struct planner planner = {plan, density, start_count, starts, error};
    return plan->moves && (target->gibbs ? plan_gibbs(&planner) : plan_metropolis(&planner));
}
