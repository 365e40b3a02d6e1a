/* All of a run's chains, in groups that each fill a tile. */
#ifndef METHOD_CHAIN_GROUPS_H
#define METHOD_CHAIN_GROUPS_H

#include "method/chain/move.h"

struct chain_groups {
    size_t chains; /* in all */
    size_t lanes;  /* chains in each group but the last */
    size_t count;
    struct chain_state *states;
};

/* By the model and the user's `chains` alone. */
bool chain_groups_size(struct chain_groups *groups, const struct chain_target *target,
                       struct error *error);

/* Starts the chains, from chunk 0 of the streams, and plans their moves, which takes a valid point.
 */
bool chain_groups_start(struct chain_groups *groups, struct chain_plan *plan,
                        const struct chain_target *target, const struct rng_family *family,
                        struct error *error);

#endif
