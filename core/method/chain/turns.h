/* Under gibbs, when each element of a vector that reads other elements of itself is redrawn. */
#ifndef METHOD_CHAIN_TURNS_H
#define METHOD_CHAIN_TURNS_H

#include "method/chain/target.h"

/* Fills the variable's `turns`. Refuses an `update` that is missing, or that would do nothing. */
bool chain_plan_turns(struct chain_variable *variable, struct arena *arena, struct error *error);

#endif
