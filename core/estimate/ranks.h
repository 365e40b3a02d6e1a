/* The rank-normalised R-hat and effective sizes of Vehtari, Gelman, Simpson, Carpenter and Buerkner
 * (2021), as Stan and ArviZ give them. They need the draws themselves, and so the pilot. */
#ifndef ESTIMATE_RANKS_H
#define ESTIMATE_RANKS_H

#include "estimate/pilot.h"

/* All are NaN for a column that never varied, and 0 for one whose cut leaves gaps in the chains. */
struct rank_figures {
    double rhat;     /* the greater of those of the ranks and of the folded ranks */
    double bulk_ess; /* of the ranks */
    double tail_ess; /* the lesser of those of the 5% and 95% quantiles */
};

/* Sets *ranks to NULL unless the pilot holds at least four draws of every chain. All chains are cut
 * to the length of the shortest. */
struct ranks;
bool ranks_start(struct ranks **ranks, const struct pilot *pilot, struct arena *arena,
                 struct error *error);

/* Each column is worked out once. */
struct rank_figures ranks_of(struct ranks *ranks, size_t column);

#endif
