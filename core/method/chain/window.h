/* What the chains did in a window of warm-up. */
#ifndef METHOD_CHAIN_WINDOW_H
#define METHOD_CHAIN_WINDOW_H

#include "method/chain/work.h"

/* Makes a transition, and adds it to the sums of one half of the window. `before` starts as a copy
 * of x and u, and is left fit for the next transition. */
bool chain_record_transition(struct chain_work *work, uint64_t transition, size_t half,
                             double *before, struct error *error);

struct chain_findings {
    /* The greatest share of a column's variance that lies between the means of half chains. Times
     * the half's length, it is about the autocorrelation time. */
    double between, autocorrelation_time;
    bool changing; /* some column's spread differs much between the halves, or is nothing */

    /* Squared jumps of a transition, in variances: of the slowest column by the lesser and by the
     * main moves, and of the average column by both. */
    double slowest[2];
    double average;
    size_t slowest_column; /* by the main moves */

    double leading; /* how many chains it learnt from */
};

/* Also sets the tuning's centres and spreads. */
struct chain_findings chain_read_window(const struct chain_plan *plan,
                                        const struct chain_groups *groups, uint64_t length,
                                        struct chain_tuning *tuning);

#endif
