/* The course of warm-up. It runs in windows of growing length, and after each, every kernel adapts
 * to what all the chains did in it.
 *
 * At first the chains climb to the mass, in short windows. Then the windows grow by half, until the
 * chains agree within one. All tuning is then frozen, and a quarter of a window more lets the
 * chains forget it. So kept draws come from a fixed Markov kernel. Counts are of each chain's
 * transitions.
 */
#ifndef METHOD_CHAIN_WARMUP_H
#define METHOD_CHAIN_WARMUP_H

#include "method/chain/kernel.h"

struct chain_warmup {
    struct chain_plan *plan;
    const struct chain_groups *groups;
    struct chain_tuning tuning;

    uint64_t window_start, window_end; /* once frozen, the end is that of warm-up */
    bool climbing;
    bool frozen;
    bool gave_up;  /* it was not the user who ended it, and the chains never agreed */
    uint64_t thin; /* transitions for each kept draw, once frozen */

    double level;   /* that a third of the chains had passed: see leaders.h */
    double spent;   /* work so far, over all chains */
    double *levels; /* of each chain, and room to sort them */
};

/* The groups hold their x and u. */
bool chain_warmup_start(struct chain_warmup *warmup, struct chain_plan *plan,
                        const struct chain_groups *groups, struct error *error);

/* At the end of a window, unless it is frozen. */
void chain_warmup_learn(struct chain_warmup *warmup);

/* Whether what was loaded keeps the number of moves within its limits. */
bool chain_warmup_is_sound(const struct chain_warmup *warmup);

#endif
