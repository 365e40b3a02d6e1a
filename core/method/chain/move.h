/* A transition is a list of moves, each made at its own rate. A kernel makes one move on a tile of
 * chains, and knows nothing of warm-up's course, of thinning or of tasks. */
#ifndef METHOD_CHAIN_MOVE_H
#define METHOD_CHAIN_MOVE_H

#include "method/chain/density.h"
#include "method/chain/metric.h"
#include "plugin/call.h"

struct chain_work;
struct chain_move;

/* `part` is below the move's `parts`. */
typedef bool chain_kernel(struct chain_work *work, const struct chain_move *move, size_t part,
                          struct error *error);

chain_kernel chain_crank, chain_leap;                                          /* joint.c */
chain_kernel chain_walk;                                                       /* walk.c */
chain_kernel chain_propose_step, chain_propose_law, chain_redraw, chain_carry; /* propose.c */
chain_kernel chain_draw_anew, chain_draw_turn, chain_slice;                    /* conditional.c */

/* What decides a move's rate. */
enum chain_use {
    CHAIN_USE_ALWAYS,
    CHAIN_USE_LOCALLY, /* a share of the work, which depends on how well the joint moves do */
    CHAIN_USE_LEAPING, /* seldom, and only once each chain has climbed its own hill */
    CHAIN_USE_HELPING, /* brings chains to the mass, in place of the next */
    CHAIN_USE_GIVEN,   /* the user's proposal */
};

struct chain_move {
    chain_kernel *kernel;
    enum chain_use use;
    const struct chain_variable *variable; /* NULL for a joint move */
    const struct chain_blanket *blanket;
    size_t parts;  /* a vector whose elements cannot move at once moves in so many turns */
    double rate;   /* whole moves in a transition, at the most */
    double cost;   /* of a whole move */
    bool optional; /* it is made less often if it seldom succeeds */

    /* The user's proposal: a step, which keeps columns from `memory` on, or a law. */
    const struct plugin_call *step;
    size_t memory;
    const struct law *law;
    struct chain_call arguments;
};

/* The moves of single variables come first, then the joint ones, then draws of what is only drawn,
 * which a kept draw alone needs. */
struct chain_plan {
    const struct chain_target *target;
    const struct chain_blanket *all; /* NULL under gibbs */
    struct chain_move *moves;
    size_t first_joint, first_kept, count;
    size_t memory;  /* columns that steps keep */
    bool may_cycle; /* the laws are no conditionals, but a chain of the user's own */
};

/* `density` holds one chain, and `starts` are some valid points, one after the other. */
bool chain_plan_moves(struct chain_plan *plan, struct chain_density *density, size_t start_count,
                      const double *starts, struct error *error);

/* Reads the user's proposal into a move, and refuses one that cannot reach all of the support. */
bool chain_read_proposal(struct chain_move *move, struct chain_density *density, size_t start_count,
                         const double *starts, struct error *error);

/* What warm-up learns from all the chains, and then freezes. */
struct chain_tuning {
    struct chain_metric metric;
    double *centres, *spreads; /* of each column of u */
    double *rates;             /* of each move */
    double gain;               /* how fast each chain tunes its own scales; 0 once frozen */
};

/* All that a group of chains carries from one task to the next, in one block of doubles. */
struct chain_state {
    size_t n;
    size_t size;
    double *x;
    double *u;      /* with one more column, which warm-up fills with the log density */
    double *scales; /* of each column's own walk; one more is that of the joint move */
    double *memory;
    double *leading; /* one column: 1 for a chain that warm-up learns from, else 0 */

    /* Sums since the last window of warm-up ended. */
    double *accepted, *tried;     /* for each move */
    double *sums[2], *squares[2]; /* of u less its centre, in each half of the window */
    double *jumps[2];             /* squared, of the joint columns, by single and by joint moves */
    double *moments;              /* for the metric */
};

/* With no block, it gives the size alone. */
struct chain_state chain_state_in(const struct chain_plan *plan, size_t n, double *block);
void chain_state_clear_sums(const struct chain_state *state);

struct chain_proposer {
    struct chain_caller arguments;
    struct plugin_work *step;
    struct law_work *law;
};

/* One thread's memory. */
struct chain_work {
    const struct chain_plan *plan;
    const struct chain_tuning *tuning;
    struct chain_state state;
    struct rng_stream *stream;
    struct chain_density density;
    struct chain_proposer *proposers; /* for each move */

    /* Tiles as wide as x. */
    double *saved_x, *saved_u;
    double *current, *proposed; /* log densities */
    double *log_ratio;          /* the rest of the log of the odds of acceptance */
    double *flags;
    double *noise;
    double *spare;   /* CHAIN_SPARE_COLUMNS columns */
    double *bracket; /* for slice steps */

    const struct chain_blanket *weighed; /* what `current` holds, or NULL */

    /* The joint variables in the metric's coordinates, unless another move has been made since. */
    bool whitened;
    double *white, *white_squares, *log_jacobian;
};

enum { CHAIN_SPARE_COLUMNS = 8 };

bool chain_work_start(struct chain_work *work, const struct chain_plan *plan,
                      const struct chain_tuning *tuning, size_t capacity, struct arena *arena,
                      struct error *error);

/* Takes up a group, and forgets all that an earlier task left. */
void chain_work_begin(struct chain_work *work, struct chain_state state, bool sampling);

/* Makes the moves from `first` up to `end` that are due in this transition. */
bool chain_make_moves(struct chain_work *work, size_t first, size_t end, uint64_t transition,
                      struct error *error);

/* For kernels. The columns of u that a part of a move sets, and those of x that then change. */
struct chain_columns chain_moved(const struct chain_work *work, const struct chain_move *move,
                                 size_t part);
struct chain_columns chain_changed(const struct chain_work *work, const struct chain_move *move,
                                   size_t part);

void chain_weigh_current(struct chain_work *work, const struct chain_blanket *blanket);

/* A Metropolis move is these three in turn. After the first, the kernel changes x and u in place
 * and fills `log_ratio`. The last leaves in `flags` what was accepted. */
void chain_open_trial(struct chain_work *work, const struct chain_move *move,
                      struct chain_columns changed);
void chain_weigh_trial(struct chain_work *work, const struct chain_move *move,
                       struct chain_columns changed);
void chain_close_trial(struct chain_work *work, const struct chain_move *move,
                       struct chain_columns changed);

/* The two halves of a walk's proposal. The first begins `log_ratio`, and the second steps. */
void chain_walk_from(struct chain_work *work, const struct chain_move *move, size_t part);
void chain_walk_to(struct chain_work *work, const struct chain_move *move, size_t part,
                   const double *scales);

/* Whether chain_carry takes the variable along. */
bool chain_is_carried(const struct chain_variable *variable);

/* During warm-up, leads the scales of these columns toward a share of moves accepted. */
void chain_tune(struct chain_work *work, struct chain_columns columns, double acceptance,
                double most);

#endif
