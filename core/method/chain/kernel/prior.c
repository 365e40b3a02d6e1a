/* An independence proposal from the variable's own law, given its parents. That crosses between the
 * law's modes, and is nearly exact where the data say little, as in the neck of a funnel. */
#include "method/chain/kernel.h"

#include <string.h>

static bool plan(struct chain_move *move, const struct chain_plan *whole, struct error *error)
{
    (void)whole, (void)error;
    move->work = CHAIN_VALUE_WORK * (double)move->variable->width + 2 * move->blanket->work +
                 move->variable->work;
    move->optional = move->far = true;
    return true;
}

static bool transition(struct chain_work *work, const struct chain_move *move, size_t part,
                       struct error *error)
{
    const struct density_variable *variable = move->variable;
    struct coordinates changed = chain_moved(work, move, part);
    double *x = work->group.x + changed.first * changed.n;
    double *drawn = work->noise;
    struct density_conditional prior;
    if (!chain_begin_trial(work, move, changed, error) ||
        !density_condition(work->density, variable, variable->drawn, chain_position(work, true),
                           &prior, error))
        return false;

    /* A law may have a density where it cannot draw, as poisson does at a mean past 2^53. That
     * depends on the other variables alone, so leaving the move out keeps the target. */
    struct error cannot_draw;
    if (!density_draw(prior, work->stream, drawn, &cannot_draw))
        return true;

    if (!chain_add_to_ratio(work, prior, changed.apart, drawn, -1, error) ||
        !chain_add_to_ratio(work, prior, changed.apart, x, 1, error))
        return false;
    memcpy(x, drawn, changed.count * changed.n * sizeof *x);
    chain_find_coordinates(work, changed);
    if (!chain_evaluate_trial(work, move, changed, error))
        return false;
    chain_end_trial(work, move, changed);
    return true;
}

const struct chain_kernel chain_prior = {
    .name = "prior",
    .version = 1,
    .plan = plan,
    .transition = transition,
};
