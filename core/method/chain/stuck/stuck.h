/* Tells a variable that is stuck from one that is certain.
 *
 * Chains that keep to different sides of some value are stuck, and their numbers say nothing of
 * the sides' masses. Where all agree, the model may still declare a place that none has reached:
 * another value of an integer, or a component of a law. Auxiliary chains are sent there to weigh
 * it. A place that is all but empty raises no doubt, however hard it is to reach.
 *
 * A doubt falls on each estimate that the model's factors link to the variable, whether or not its
 * formula names it. */
#ifndef METHOD_CHAIN_STUCK_STUCK_H
#define METHOD_CHAIN_STUCK_STUCK_H

#include "estimate/unseen.h"
#include "method/chain/stuck/relax.h"

/* What was found, which is kept until the chains move on. */
struct chain_stuck;
struct chain_stuck *chain_stuck_new(struct arena *arena, struct error *error);

/* Between rounds. `transitions` are those of each chain so far. */
bool chain_stuck_examine(struct chain_stuck *self, struct chain_run run, uint64_t transitions,
                         struct error *error);

/* Adds what was found to the terms' excess. */
bool chain_stuck_judge(const struct chain_stuck *self, const struct unseen_request *request,
                       struct error *error);

/* Why the draws as a whole are not those of the model; or NULL. */
const char *chain_stuck_warning(const struct chain_stuck *self);

/* Whether a formula has only integer variables that are certain in some element, and whose other
 * values were weighed. */
bool chain_stuck_has_weighed(const struct chain_stuck *self, const struct formula *formula);

#endif
