/* One thread's memory for moves, their schedule, and what all Metropolis-Hastings moves share.
 *
 * A proposal whose log density is not finite is rejected in its own lane, and the others go on.
 * While draws are kept, the first that is NaN is noted, and now and then one that is -inf; the
 * driver has them explained at the end of the task. */
#ifndef METHOD_CHAIN_WORK_H
#define METHOD_CHAIN_WORK_H

#include "method/chain/group.h"
#include "model/density_edge.h"

/* What warm-up learns for all the kernels, and then freezes. */
struct chain_tuning {
    double *centres, *spreads; /* of each column of u */
    double gain;               /* how fast each chain tunes its own scales; 0 once frozen */
};

/* A rejected proposal that is to be explained. */
struct chain_loss {
    size_t wanted; /* how many more to note, each in place of the last */
    bool noted;
    struct density_crossing crossing;
};

struct chain_work {
    const struct chain_plan *plan;
    const struct chain_tuning *tuning;
    struct chain_group group;
    struct rng_stream *stream;
    struct density_work *density;
    void **own; /* for each move: what its kernel's `start` made */

    /* Tiles as wide as x, with one column more. */
    double *saved_x, *saved_u;
    double *current, *proposed; /* log densities */
    double *log_ratio;          /* the rest of the log of the odds of acceptance */
    double *flags;              /* free until a trial ends */
    double *noise, *spare;      /* free for any use within a move */

    const struct density_blanket *evaluated; /* what `current` holds, or NULL */
    const struct chain_move *last_trial;     /* in this task; or NULL */

    bool sampling; /* warm-up is over */
    struct chain_loss undefined, zero;
    const struct density_variable *rounded; /* as model/density_edge.h sets it; or NULL */
};

bool chain_work_start(struct chain_work *work, const struct chain_plan *plan,
                      const struct chain_tuning *tuning, size_t capacity, struct arena *arena,
                      struct error *error);

/* Takes up a group, and forgets all that an earlier task left. */
void chain_work_begin(struct chain_work *work, struct chain_group group, bool sampling);

/* Makes the moves from `first` up to `end` that are due in this transition. */
bool chain_make_moves(struct chain_work *work, size_t first, size_t end, uint64_t transition,
                      struct error *error);

static inline struct density_position chain_position(const struct chain_work *work, bool quiet)
{
    return (struct density_position){work->group.n, work->group.x, quiet};
}

static inline struct coordinates chain_joint_columns(const struct chain_work *work)
{
    return (struct coordinates){work->group.n, 0, work->plan->density->joint_width, false};
}

/* The columns of u that a part of a move sets, and those of x that then change. */
struct coordinates chain_moved(const struct chain_work *work, const struct chain_move *move,
                               size_t part);
struct coordinates chain_changed(const struct chain_work *work, const struct chain_move *move,
                                 size_t part);

/* Sets `current` to the blanket's log density, unless it holds that already. */
bool chain_evaluate_current(struct chain_work *work, const struct density_blanket *blanket,
                            struct error *error);

/* A Metropolis-Hastings move is these three in turn. After the first, the kernel changes x and u in
 * place and adds to `log_ratio`. The second sets `proposed`. The last leaves in `flags` what was
 * accepted. */
bool chain_begin_trial(struct chain_work *work, const struct chain_move *move,
                       struct coordinates changed, struct error *error);
bool chain_evaluate_trial(struct chain_work *work, const struct chain_move *move,
                          struct coordinates changed, struct error *error);
void chain_end_trial(struct chain_work *work, const struct chain_move *move,
                     struct coordinates changed);

/* For a kernel that sets `proposed` itself. `only` is as in struct density_crossing. */
void chain_save(struct chain_work *work, struct coordinates changed);
void chain_restore(struct chain_work *work, struct coordinates changed); /* where `flags` is 0 */
void chain_note_losses(struct chain_work *work, struct coordinates changed,
                       const struct density_variable *only);

/* Explains the losses that were noted, and fails if one shows the model to be at fault. */
bool chain_judge_losses(struct chain_work *work, struct error *error);

/* Tests whether rounding decides the density at some chains' points, which `turn` picks. */
bool chain_judge_points(struct chain_work *work, uint64_t turn, struct error *error);

/* Adds sign times a law's log density at the values to `log_ratio`: to one column, or if `apart` to
 * that of each element. */
bool chain_add_to_ratio(struct chain_work *work, struct density_conditional law, bool apart,
                        const double *values, double sign, struct error *error);

/* After a proposal in x, sets u to match. A value on a bound has no u, and is rejected. */
void chain_find_coordinates(struct chain_work *work, struct coordinates changed);

/* The two halves of a random walk in u. The first begins `log_ratio`, and the second steps. */
void chain_walk_from(struct chain_work *work, const struct chain_move *move, size_t part);
void chain_walk_to(struct chain_work *work, const struct chain_move *move, size_t part,
                   const double *scales);

#endif
