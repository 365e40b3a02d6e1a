/* What the driver, the rates and the result need of a chain_hamiltonian move, beside its row in the
 * table. */
#ifndef METHOD_CHAIN_HAMILTONIAN_HAMILTONIAN_H
#define METHOD_CHAIN_HAMILTONIAN_HAMILTONIAN_H

#include "method/chain/kernel.h"

/* Whether its gradient is cheap enough to be worth having, once the move has been checked. */
bool hamiltonian_pays(const struct chain_move *move);

/* Since the sums were cleared. */
struct hamiltonian_report {
    const char *metric; /* "diagonal", "low rank" or "dense" */
    double trajectories;
    double steps; /* on average */
    double diverged;
    bool divergences_matter;
};

struct hamiltonian_report hamiltonian_report(const struct chain_move *move,
                                             const struct chain_groups *groups);

#endif
