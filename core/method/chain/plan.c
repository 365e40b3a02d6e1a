#include "method/chain/plan.h"

#include "method/chain/kernel.h"

/* A full covariance takes of the order of width^2 draws to learn, and as many operations to use.
 * Past this width that costs more than it gives. */
enum { MOST_DENSE = 200 };

/* A walk, a draw from its law and an interweaving step or a proposal; and the joint moves. */
enum { MOST_MOVES_EACH = 3, MOST_JOINT_MOVES = 3 };

/* Gives columns to the variables that have none yet and fit below the limit. */
static void place_variables(const struct chain_plan *plan, bool only_joint, size_t widest,
                            size_t limit, size_t *used)
{
    for (size_t i = 0; i < plan->density->model->variable_count; i++) {
        struct density_variable *variable = &plan->density->variables[i];
        if (variable->first == SIZE_MAX && (plan->roles[i] == CHAIN_JOINT || !only_joint) &&
            variable->width <= widest && *used + variable->width <= limit) {
            variable->first = *used;
            *used += variable->width;
        }
    }
}

/* Short variables, which tend to be the correlated ones, have the first claim on the covariance. */
bool chain_lay_out(struct chain_plan *plan, struct error *error)
{
    struct model_density *density = plan->density;
    for (size_t i = 0; i < density->model->variable_count; i++) {
        struct density_variable *variable = &density->variables[i];
        variable->first = SIZE_MAX;
        variable->is_factor = variable->law && plan->roles[i] != CHAIN_DRAWN;
    }
    size_t used = 0;
    for (size_t widest = 1; widest < 4 * (size_t)MOST_DENSE; widest *= 4)
        place_variables(plan, true, widest, MOST_DENSE, &used);
    plan->dense_width = used;
    place_variables(plan, true, SIZE_MAX, SIZE_MAX, &used);
    size_t joint_width = used;
    place_variables(plan, false, SIZE_MAX, SIZE_MAX, &used);
    return density_build(density, joint_width, error);
}

struct chain_move *chain_add_move(struct chain_plan *plan, struct chain_move move,
                                  struct error *error)
{
    move.tag = arena_format(plan->density->model->arena, error, "%s of %s", move.kernel->name,
                            move.variable ? move.variable->source->name : "all");
    move.parts = 1;
    move.most_rate = move.rate_factor = 1;
    move.index = plan->count;
    move.first_column = plan->columns;
    move.first_sum = plan->sums;
    struct chain_move *added = &plan->moves[plan->count++];
    *added = move;
    if (!move.tag || !move.kernel->plan(added, plan, error))
        return NULL;
    plan->columns += added->columns;
    plan->sums += added->sums;
    plan->records += added->records;
    return added;
}

/* Only predictions follow it, and they have no columns or sums. */
void chain_remove_hamiltonian(struct chain_plan *plan)
{
    plan->columns = plan->hamiltonian->first_column;
    plan->sums = plan->hamiltonian->first_sum;
    plan->records = 0;
    plan->hamiltonian = NULL;
    plan->count--;
    for (size_t i = --plan->first_kept; i < plan->count; i++) {
        plan->moves[i] = plan->moves[i + 1];
        plan->moves[i].index = i;
    }
}

bool chain_plan(struct chain_plan *plan, const struct model *model, struct error *error)
{
    size_t most = MOST_MOVES_EACH * model->variable_count + MOST_JOINT_MOVES;
    *plan = (struct chain_plan){
        .roles = ARENA_NEW(model->arena, enum chain_role, model->variable_count, error),
        .gibbs = model->experiment->method->draws_conditionals,
        .moves = ARENA_NEW(model->arena, struct chain_move, most, error),
    };
    plan->density = plan->roles && plan->moves ? density_new(model, error) : NULL;
    return plan->density &&
           (plan->gibbs ? chain_plan_gibbs(plan, error) : chain_plan_metropolis(plan, error)) &&
           density_compile(plan->density, error);
}
