/* Which chains warm-up learns from. A chain's level is the log of the mass around it where
 * gradients tell that, and otherwise its log density. Stragglers would spoil the metric, so it is
 * learnt from the chains near the top. */
#ifndef METHOD_CHAIN_LEADERS_H
#define METHOD_CHAIN_LEADERS_H

#include "method/chain/warmup.h"

/* Also ends the climb, once the level has stopped rising. */
void chain_choose_leaders(struct chain_warmup *warmup);

/* Puts each chain that does not lead in the place of one that does. It needs levels that are
 * masses: a log density alone cannot tell a wide mode from a negligible one. Without them, only a
 * proposal brings a straggler over. */
void chain_restart_stragglers(const struct chain_warmup *warmup);

#endif
