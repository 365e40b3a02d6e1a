/* What chains do with a model: each variable's role and columns, and the moves of a transition.
 *
 * A move is a kernel, applied to one variable or to all the joint ones, at a rate that warm-up
 * sets. Work is counted in elementary functions, such as exp, for one chain. It follows from the
 * model alone and never from a clock, so what it decides is the same on every machine. */
#ifndef METHOD_CHAIN_PLAN_H
#define METHOD_CHAIN_PLAN_H

#include "model/density.h"

enum chain_role {
    CHAIN_FIXED,    /* a formula, or data */
    CHAIN_JOINT,    /* moves by the default kernels: with the others of this role, and alone */
    CHAIN_ALONE,    /* moves by the default kernels, but only alone: a long vector of integers */
    CHAIN_PROPOSED, /* moves by the user's proposal */
    CHAIN_DRAWN,    /* is drawn from its law; under metropolis, no density depends on it */
    CHAIN_SLICED,
};

/* What decides a move's rate. */
enum chain_use {
    CHAIN_USE_ALWAYS,
    CHAIN_USE_LOCALLY, /* a share of the work, which depends on how well the joint moves do */
    CHAIN_USE_CLIMBED, /* only once each chain has climbed its own hill */
    CHAIN_USE_HELPING, /* brings chains to the mass, in place of the next */
    CHAIN_USE_GIVEN,   /* the user's proposal */
};

struct chain_move {
    const struct chain_kernel *kernel;
    enum chain_use use;
    const struct density_variable *variable; /* NULL for a joint move */
    const struct density_blanket *blanket;   /* of a Metropolis-Hastings move */
    const char *tag;                         /* of its section in a checkpoint */

    /* The kernel's `plan` sets what is not 1 or 0 by default. */
    void *state;      /* the kernel's own, which all chains share and only `adapt` changes */
    size_t columns;   /* of state that each chain keeps */
    size_t sums;      /* that each group of chains gathers over a window of warm-up */
    size_t records;   /* columns that each chain writes over such a window */
    size_t parts;     /* a vector whose elements cannot move at once moves in so many turns */
    double work;      /* of a whole move of one chain */
    double most_rate; /* whole moves in a transition */
    bool optional;    /* it is made less often if it seldom succeeds */
    bool far;         /* it can cross from one mode to another */

    size_t index, first_column, first_sum; /* its places among those of all the moves */

    /* Warm-up sets these. */
    double rate;
    double rate_factor; /* by how much an optional move's rate is cut */
};

struct chain_plan {
    struct model_density *density;
    enum chain_role *roles; /* of each variable */
    const char *doubt;      /* why its moves may be wrong; or NULL */
    bool gibbs;
    bool may_cycle; /* the laws are no full conditionals, but a chain of the user's own */

    /* The joint variables have the first columns, and the first of those a full covariance. */
    size_t dense_width;
    const struct density_joint *joint; /* NULL under gibbs */

    /* Where there is a Hamiltonian move, it is the last joint one and does most of the work. */
    const struct chain_move *pcn, *hamiltonian; /* or NULL */

    /* The moves of single variables come first, then the joint ones, then the draws of predictions,
     * which only a kept draw needs. */
    struct chain_move *moves;
    size_t first_joint, first_kept, count;
    size_t columns, sums, records; /* of all the moves */
};

/* For a plan that has any. */
static inline const struct chain_move *chain_last_joint_move(const struct chain_plan *plan)
{
    return &plan->moves[plan->first_kept - 1];
}

/* The main moves are the Hamiltonian one, or without it the joint ones. The lesser come first. */
static inline size_t chain_first_main_move(const struct chain_plan *plan)
{
    return plan->hamiltonian ? plan->hamiltonian->index : plan->first_joint;
}

static inline bool chain_moves_mainly(const struct chain_plan *plan,
                                      const struct density_variable *variable)
{
    return plan->roles[variable->index] == CHAIN_JOINT &&
           !(plan->hamiltonian && law_is_discrete(variable->law));
}

/* Refuses what chains cannot do. */
bool chain_plan(struct chain_plan *plan, const struct model *model, struct error *error);

/* Appends a move with the kernel, use, variable and blanket given, which its kernel completes. */
struct chain_move *chain_add_move(struct chain_plan *plan, struct chain_move move,
                                  struct error *error);

/* Groups that were made before this must be laid out again. */
void chain_remove_hamiltonian(struct chain_plan *plan);

/* For the plans of the two methods: lays out the columns, and builds the density's graph. */
bool chain_lay_out(struct chain_plan *plan, struct error *error);

bool chain_plan_metropolis(struct chain_plan *plan, struct error *error);
bool chain_plan_gibbs(struct chain_plan *plan, struct error *error);

#endif
