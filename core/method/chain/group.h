/* All of a run's chains, in groups that each fill a tile, with a chain to each lane. */
#ifndef METHOD_CHAIN_GROUP_H
#define METHOD_CHAIN_GROUP_H

#include "method/chain/plan.h"

/* The least number of lanes fills one vector of the widest instruction set. */
enum { CHAIN_LEAST_LANES = 8, CHAIN_MOST_LANES = 64 };

/* How many chains a costly model gets, and the most work at which a model counts as cheap. */
enum { CHAIN_FEW = 16 };
#define CHAIN_CHEAP_WORK 150.0

/* All that a group carries from one task to the next, in one block of doubles that starts at x. */
struct chain_group {
    size_t n;
    size_t size;
    double *x;
    double *u;       /* with one more column, which warm-up fills with the log density */
    double *leading; /* one column: 1 for a chain that warm-up learns from, else 0 */
    double *columns; /* those of the moves */

    /* Sums since the last window of warm-up ended. */
    double *sums[2], *squares[2]; /* of u less its centre, in each half of the window */
    double *jumps[2];             /* squared, of the joint columns, by lesser and by main moves */
    double *accepted, *tried;     /* for each move */
    double *move_sums;
    double *records; /* the Hamiltonian move's, which only warm-up needs */
};

struct chain_groups {
    size_t chains; /* in all */
    size_t lanes;  /* chains in each group but the last */
    size_t count;
    struct chain_group *items;
};

#define EACH_GROUP(group, groups)                                                                  \
    for (const struct chain_group *(group) = (groups)->items;                                      \
         (group) < (groups)->items + (groups)->count; (group)++)

/* With no block, it gives the size alone. */
struct chain_group chain_group_in(const struct chain_plan *plan, size_t n, double *block);
void chain_group_clear_sums(const struct chain_group *group);

/* How many doubles x and u make, as they lie at the start of the block. */
static inline size_t chain_position_size(const struct chain_group *group)
{
    return (size_t)(group->leading - group->x);
}

/* How many doubles of the block a task may change. */
static inline size_t chain_live_size(const struct chain_group *group, bool sampling)
{
    return sampling ? (size_t)(group->records - group->x) : group->size;
}

static inline double *chain_columns_of(const struct chain_group *group,
                                       const struct chain_move *move)
{
    return group->columns + move->first_column * group->n;
}

/* Sets `chains` and `lanes`, by the model and the user's `chains` alone. */
bool chain_groups_size(struct chain_groups *groups, const struct chain_plan *plan,
                       struct error *error);

/* Makes the groups for `chains` and `lanes`, filled with zeros. */
bool chain_groups_make(struct chain_groups *groups, const struct chain_plan *plan,
                       struct error *error);

/* Takes the Hamiltonian move out of the plan and of the groups. */
void chain_forgo_gradients(struct chain_plan *plan, const struct chain_groups *groups);

/* The share of a move's proposals that were accepted since the sums were cleared; NaN if none. */
double chain_acceptance(const struct chain_groups *groups, const struct chain_move *move);

/* The work of the whole log density, at one point. */
double chain_model_work(const struct chain_plan *plan);

#endif
