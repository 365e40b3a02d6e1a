/* What the result says of chains. */
#ifndef METHOD_CHAIN_DESCRIBE_H
#define METHOD_CHAIN_DESCRIBE_H

#include "estimate/result.h"
#include "method/chain/warmup.h"

/* Fills in how each variable moved, and adds warnings. */
bool chain_describe(const struct chain_warmup *warmup, struct result *result, struct arena *arena,
                    struct error *error);

/* The index of a variable that some chain has taken to the limits of doubles; otherwise the number
 * of variables. */
size_t chain_find_strained(const struct chain_target *target, const struct chain_state *state);

/* Fails if some value has run away in all of a group's chains. */
bool chain_check_divergence(const struct chain_target *target, const struct chain_state *state,
                            struct error *error);

#endif
