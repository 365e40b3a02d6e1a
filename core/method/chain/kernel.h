/* The table of Markov kernels. Each is a file in kernel/ or a folder, with its own state.
 *
 * A kernel makes one move on a tile of chains, and leaves the target's law unchanged. It knows
 * nothing of the course of warm-up, of thinning or of tasks. To add one: write its row, declare it
 * below, and have metropolis.c or gibbs.c add a move with it. */
#ifndef METHOD_CHAIN_KERNEL_H
#define METHOD_CHAIN_KERNEL_H

#include "base/archive.h"
#include "method/chain/window.h"

/* What `adapt` learns from: a window of warm-up, or at first only the starts. */
struct chain_window {
    const struct chain_groups *groups;
    const struct chain_tuning *tuning;
    const struct chain_findings *findings;
    bool first;             /* no transition has been made yet, so there are no findings */
    bool last;              /* nothing may be adapted after it */
    bool climbing;          /* the chains are still on their way to the mass */
    uint64_t end;           /* how many transitions have been made */
    double length;          /* how many of those it had */
    double draws;           /* of the leading chains */
    double effective_draws; /* about how many independent ones they are worth */
};

/* Some chains' starts, one after the other, and memory for one of them. */
struct chain_starts {
    struct density_work *density;
    size_t count;
    const double *x;
};

/* All slots but `plan` and `transition` are optional. */
struct chain_kernel {
    const char *name;
    uint64_t version; /* of what `archive` saves */

    /* Completes a move, and asks the density for the programs that it needs. */
    bool (*plan)(struct chain_move *move, const struct chain_plan *plan, struct error *error);

    /* Completes a move, or refuses one that would bias the chains, where that takes valid points.
     */
    bool (*check)(const struct chain_move *move, struct chain_starts starts, struct error *error);

    /* In place of the move's `work`, where warm-up changes that. */
    double (*work)(const struct chain_move *move);

    /* One thread's memory, which `transition` finds in work->own. */
    void *(*start)(const struct chain_move *move, size_t capacity, struct arena *arena,
                   struct error *error);

    /* `part` is below the move's `parts`. */
    bool (*transition)(struct chain_work *work, const struct chain_move *move, size_t part,
                       struct error *error);

    /* Between rounds: pools what all chains have gathered. */
    void (*adapt)(const struct chain_move *move, const struct chain_window *window);

    /* The next two serve warm-up, and only the last joint move is asked for them. */

    /* Takes chains uphill at the start of a window: at first all, and later those that do not
     * lead. It is no Markov move. */
    bool (*ascend)(struct chain_work *work, const struct chain_move *move, struct error *error);

    /* The log of the mass around each chain in the last window, up to a constant. Unlike the log
     * density, it ranks a wide and low mode as it should. */
    void (*find_log_masses)(const struct chain_move *move, const struct chain_groups *groups,
                            double *log_masses);

    /* All that it has learnt, and its columns and sums in each group. */
    void (*archive)(const struct chain_move *move, const struct chain_groups *groups,
                    struct archive *archive);
};

extern const struct chain_kernel chain_walk;         /* a random walk of one variable */
extern const struct chain_kernel chain_prior;        /* a proposal from the variable's own law */
extern const struct chain_kernel chain_stretch;      /* a walk in log distance, for tails */
extern const struct chain_kernel chain_interweaving; /* a parent's walk, with its children */
extern const struct chain_kernel chain_pcn;          /* a Crank-Nicolson step of all at once */
extern const struct chain_kernel chain_independence; /* a heavy-tailed proposal for all at once */
extern const struct chain_kernel chain_hamiltonian;  /* a trajectory of all the real values */
extern const struct chain_kernel chain_proposal;     /* the user's step or law */
extern const struct chain_kernel chain_draw;         /* an exact draw from the variable's law */
extern const struct chain_kernel chain_slice;        /* a slice step in a full conditional */

static inline bool chain_can_ascend(const struct chain_plan *plan)
{
    return plan->first_kept > plan->first_joint && chain_last_joint_move(plan)->kernel->ascend;
}

static inline bool chain_knows_masses(const struct chain_plan *plan)
{
    return plan->first_kept > plan->first_joint &&
           chain_last_joint_move(plan)->kernel->find_log_masses;
}

/* The work of a move beside its densities. A proposed value takes a random number, its transform
 * both ways and its copies. A trial takes the random numbers of its length and of its test. */
#define CHAIN_VALUE_WORK 4.0
#define CHAIN_TRIAL_WORK 4.0

/* An `archive` for a kernel whose state is its columns and sums. */
void chain_archive_columns(const struct chain_move *move, const struct chain_groups *groups,
                           struct archive *archive);

/* How many values of its children an interweaving step of this parent would take along. */
size_t chain_interwoven_values(const struct chain_plan *plan,
                               const struct density_variable *parent);

/* The metric of a chain_pcn move. */
struct chain_metric *chain_pcn_metric(const struct chain_move *move);

/* The `state` that a chain_draw move may be added with: the turn in which each element is drawn. */
struct chain_turns {
    size_t count;
    const size_t *of_element;
};

#endif
