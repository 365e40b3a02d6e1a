/* Auxiliary chains, which weigh places where the run's own have not been.
 *
 * Each is a copy of one chain with some values put elsewhere. Those are held while the other
 * variables relax to them, by walks that tune their scales as they go. A place's mass is then, as
 * in Laplace's method, its mean log density and the logs of those scales. Only differences of that
 * have a meaning. Nothing here changes the run, and the random numbers are the same at each call,
 * so that what two calls have in common cancels. */
#ifndef METHOD_CHAIN_STUCK_RELAX_H
#define METHOD_CHAIN_STUCK_RELAX_H

#include "method/chain/stuck/visits.h"

struct chain_trip {
    size_t chain;
    const struct density_variable *variable; /* NULL to leave the chain as it is */
    size_t first, count;                     /* the columns that are put elsewhere */
    const double *values;
    double home_share; /* of the mass, where the chain's own value stands for only a part of it */
    bool held; /* to the end, as one integer; otherwise it is let go once the others have relaxed */
};

/* The run that is examined. */
struct chain_run {
    const struct chain_plan *plan;
    const struct chain_groups *groups;
    const struct chain_tuning *tuning;
    const struct chain_visits *visits;
    const struct rng_family *family;
};

struct chain_relaxed {
    const double *x; /* a tile of the last points, with their predictions */
    struct chain_lane {
        bool lost; /* its trip had no density; or it was let go, and went where chains have been */
        double log_mass;

        /* Of one that is held, over proposals to go back to its chain's own value: the share that
         * would be accepted, and the mean ratio of the densities. */
        double acceptance, odds;
    } lanes[CHAIN_MOST_LANES];
};

/* Unless `displaced`, all is done alike but the values stay their chains' own. */
bool chain_relax(struct chain_run run, size_t n, const struct chain_trip *trips, bool displaced,
                 struct chain_relaxed *relaxed, struct arena *arena, struct error *error);

/* Of one lane, as chain_transition_work counts it. */
double chain_relax_work(const struct chain_plan *plan);

/* Whether any chain has been near the trip's values, which lie `stride` apart. `term` is their own
 * term in the log density, or NaN. */
bool chain_has_visited(struct chain_run run, const struct chain_trip *trip, const double *values,
                       size_t stride, double term);

/* A column of one chain's x. Those of its u follow them. */
static inline double chain_value(const struct chain_groups *groups, size_t chain, size_t column)
{
    const struct chain_group *group = &groups->items[chain / groups->lanes];
    return group->x[column * group->n + chain % groups->lanes];
}

#endif
