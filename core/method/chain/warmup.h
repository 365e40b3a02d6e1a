/* Warm-up runs in windows of growing length. After each it learns from all the chains, until they
 * agree within a window; then it freezes what it learnt, and ends with a short stretch more. */
#ifndef METHOD_CHAIN_WARMUP_H
#define METHOD_CHAIN_WARMUP_H

#include "method/chain/watch.h"

/* Counts are of transitions of each chain. */
struct chain_warmup {
    const struct chain_plan *plan;
    const struct chain_groups *groups;
    struct chain_tuning tuning;

    uint64_t window_start, window_end; /* once frozen, the end is that of warm-up */
    bool climbing;                     /* the chains have yet to reach the mass */
    bool frozen;
    bool gave_up;  /* it was not the user who ended it, and the chains never agreed */
    uint64_t thin; /* transitions for each kept draw, once frozen */

    double level;   /* the log density that a third of the chains had passed */
    double spent;   /* cost so far, over all chains */
    double *thrift; /* for each move: by how much its rate is cut since it seldom succeeds */
    double *room;
};

/* The groups hold their x and u. */
bool chain_warmup_start(struct chain_warmup *warmup, const struct chain_plan *plan,
                        const struct chain_groups *groups, struct error *error);

/* At the end of a window, unless it is frozen. */
void chain_warmup_learn(struct chain_warmup *warmup);

/* Of one transition at the present rates. */
double chain_warmup_cost(const struct chain_warmup *warmup);

void chain_warmup_archive(struct chain_warmup *warmup, struct archive *archive);

#endif
