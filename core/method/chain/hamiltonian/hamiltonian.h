/* What warm-up and the result need of a chain_hamiltonian move, beside its row in the table. */
#ifndef METHOD_CHAIN_HAMILTONIAN_HAMILTONIAN_H
#define METHOD_CHAIN_HAMILTONIAN_HAMILTONIAN_H

#include "method/chain/kernel.h"

/* Whether its gradient is cheap enough to be worth having, once the move has been checked. */
bool hamiltonian_pays(const struct chain_move *move);

/* Takes chains uphill to the mass: at first all, and later those that do not lead. This is no
 * Markov move, and is for the start of a window of warm-up. */
bool hamiltonian_ascend(struct chain_work *work, const struct chain_move *move,
                        struct error *error);

/* After that, takes each value that is far down a straight slope to near its top. */
bool hamiltonian_leave_slopes(struct chain_work *work, const struct chain_move *move,
                              struct error *error);

/* The log of the mass around each chain in the last window, up to a constant: its log density plus
 * the log of the volume that its curvature allows. So a wide and low mode counts as it should. */
void hamiltonian_weigh_chains(const struct chain_move *move, const struct chain_groups *groups,
                              double *log_masses);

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
