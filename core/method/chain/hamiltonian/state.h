/* What the files of the Hamiltonian kernel share. kernel.c makes trajectories, and ascent.c and
 * slopes.c bring chains to the mass. learn.c tunes the lengths, records.c the metric, and sites.c
 * the map. */
#ifndef METHOD_CHAIN_HAMILTONIAN_STATE_H
#define METHOD_CHAIN_HAMILTONIAN_STATE_H

#include "method/chain/hamiltonian/hamiltonian.h"
#include "method/chain/hamiltonian/whitening.h"
#include "model/force.h"

/* The trajectories of a standard normal are circles, and this is an angle on them. A quarter turn
 * gives independent draws, and a little more makes up for those that are rejected. */
#define HAMILTONIAN_TURN 1.85

/* Of a trajectory, on average. Stan stops at about the same. */
#define HAMILTONIAN_MOST_STEPS 1000.0

enum hamiltonian_stage {
    HAMILTONIAN_UNSCALED, /* the first window, which has an ascent and no trajectory */
    HAMILTONIAN_CLIMBING,
    HAMILTONIAN_SETTLING,
    HAMILTONIAN_FROZEN,
};

/* All chains share it. Each chain's one column is its step size. */
struct hamiltonian {
    const struct model_force *force;
    size_t slots; /* how many of its latest points each chain records in a window */

    enum hamiltonian_stage stage;
    struct whitening whitening;
    struct force_sites sites;
    double time, steps; /* of a trajectory, on average */

    /* For `adapt`. */
    size_t most_pairs;
    struct pair_source *sources;
    double *room;
};

/* A group's sums. Then come two for each column, as learn.c's `choose_time` explains. */
enum {
    SUM_RECORDED, /* points of each chain */
    SUM_STEPS,
    SUM_DIVERGED,
    SUM_CAREFUL, /* trajectories whose steps were much shorter than usual */
    SUM_CAREFUL_DIVERGED,
    SUM_PINNED, /* trajectories that began where the target is far narrower than the metric */
    SUM_LED,    /* trajectories of leading chains, and of those: */
    SUM_TIME,   /* their times */
    SUM_WALLS,  /* how many were lost to a wall, or a jump in the density */
    SUM_COUNT,
};
enum { JUMP_SQUARES, JUMP_GAINS, JUMP_SUMS };

static inline double *hamiltonian_sums(const struct chain_group *group,
                                       const struct chain_move *move)
{
    return group->move_sums + move->first_sum;
}

/* One of the slots in a group's records. After the first ascent, the gradient of slot 0 holds the
 * log of each variance that it found, and its level the chain's log mass. */
struct recorded_point {
    double *q, *gradient, *level;
};

static inline struct recorded_point hamiltonian_slot(const struct chain_group *group, size_t width,
                                                     size_t slot)
{
    double *q = group->records + slot * (2 * width + 1) * group->n;
    return (struct recorded_point){q, q + width * group->n, q + 2 * width * group->n};
}

/* A tile of chains in q. */
struct phase_point {
    double *q, *gradient;
    double log_jacobian[CHAIN_MOST_LANES]; /* of x by q */
};

/* One thread's memory. */
struct hamiltonian_work {
    struct force_work *force;
    struct phase_point current, proposed;
    double *momentum;
    double *slopes;       /* du/dq where `hamiltonian_place` last was */
    double *tile, *spare; /* free within a function */
    double *room;         /* the whitening's */
};

/* kernel.c */

/* Sets `current` from the chains, unless the last trajectory has left it there. */
struct hamiltonian_work *hamiltonian_locate(struct chain_work *work, const struct chain_move *move,
                                            struct error *error);

/* Puts the chains' u and x at the point's q, and sets its Jacobian. */
bool hamiltonian_place(struct chain_work *work, struct hamiltonian_work *own,
                       struct phase_point *point, struct error *error);

/* ascent.c and slopes.c, which make the kernel's `ascend` in turn */

bool hamiltonian_climb(struct chain_work *work, const struct chain_move *move, struct error *error);
bool hamiltonian_leave_slopes(struct chain_work *work, const struct chain_move *move,
                              struct error *error);

/* learn.c */

/* What became of the trajectories of a tile. */
struct trajectories {
    size_t steps;
    double sizes[CHAIN_MOST_LANES];
    double chances[CHAIN_MOST_LANES]; /* of acceptance */
    bool careful[CHAIN_MOST_LANES], diverged[CHAIN_MOST_LANES], walled[CHAIN_MOST_LANES];
};

/* In warm-up, before the chains take their proposals. */
void hamiltonian_learn_from(struct chain_work *work, const struct chain_move *move,
                            const struct trajectories *made);

void hamiltonian_adapt(const struct chain_move *move, const struct chain_window *window);

/* records.c */

bool hamiltonian_make_room(struct hamiltonian *self, struct arena *arena, struct error *error);

/* In warm-up, after the chains have taken their proposals. */
void hamiltonian_record(struct chain_work *work, const struct chain_move *move);

/* Each is the chain's log density plus the log of the volume that its curvature allows. */
void hamiltonian_find_log_masses(const struct chain_move *move, const struct chain_groups *groups,
                                 double *log_masses);

void hamiltonian_fit_metric(const struct chain_move *move, const struct chain_groups *groups);

/* sites.c */

enum { SITE_RECORDS = 4 }; /* for each column of q, after the slots */

bool hamiltonian_probe_sites(struct chain_work *work, const struct chain_move *move,
                             struct error *error);
/* `probes` is how many the leading chains made in all. */
void hamiltonian_fit_sites(struct hamiltonian *self, const struct chain_groups *groups,
                           double probes);

#endif
