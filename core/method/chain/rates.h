/* How often each move is made. The rates share the work between the main moves and the lesser
 * ones, by how far each family carried the chains in the last window. */
#ifndef METHOD_CHAIN_RATES_H
#define METHOD_CHAIN_RATES_H

#include "method/chain/window.h"

/* The work of making it once, for one chain. */
double chain_move_work(const struct chain_move *move);

/* The work of one transition of one chain, at the present rates. */
double chain_transition_work(const struct chain_plan *plan);

/* How many times the work of the main moves may go to the lesser moves of joint variables. While
 * chains climb to the mass with no gradient, it is this. */
#define CHAIN_CLIMBING_SHARE 32.0
double chain_choose_share(const struct chain_plan *plan, const struct chain_groups *groups,
                          const struct chain_findings *findings);

/* Cuts the rates of optional moves that seldom succeeded in the window, and restores the others. */
void chain_review_optional_moves(struct chain_plan *plan, const struct chain_groups *groups);

/* Gives the two families equal shares, for moves whose rates a checkpoint does not have. */
void chain_reset_rates(struct chain_plan *plan, bool climbing);

/* For a window of `length` transitions. */
void chain_set_rates(struct chain_plan *plan, bool climbing, double share, uint64_t length);

/* Stops the moves of integers, until the rates are next set. */
void chain_pause_integers(struct chain_plan *plan);

#endif
