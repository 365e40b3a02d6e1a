/* Searches a fixed pair for where the target most exceeds the proposal.
 *
 * It tries the proposal's draws, spread wider and wider; rays out to the ends of the support; the
 * target's own draws and points; and the places where the target's mass lies, which interval bounds
 * find however narrow they are. Then it climbs from the best of those. */
#ifndef SAMPLER_SCOUT_H
#define SAMPLER_SCOUT_H

#include "sampler/partition.h"
#include "table/mass.h"

enum { SCOUT_BATCH = PARTITION_BATCH, SCOUT_CLIMBERS = 32 };

/* Formulas such as x / (exp(x) - 1) are rounding noise this close to zero or to an end, in units
 * of the scale. A point there is moved to the very edge, where a true pole still shows. */
#define SCOUT_FRINGE 1e-6

struct scout_point {
    double *x;
    double score; /* -inf until there is a point */
    double log_target;
    double log_ratio; /* less what rounding may have added */
    double step;      /* of a climber, in units of the scout's scale */
};

struct scout {
    struct pair_work work;
    struct arena *arena;
    size_t width;
    struct rng_stream *stream; /* the same for every run, so k does not depend on the seed */

    /* For each element. */
    double *centre, *scale; /* of the proposal */
    double *lower, *upper;  /* the target's support */
    double *mass_low, *mass_high;

    struct mass mass;      /* of a scalar target; it has no cells otherwise */
    double log_level;      /* the greatest log density of the target at the proposal's draws */
    double log_normalizer; /* exact if there are cells or the target is normalised */

    /* NaN to seek the greatest ratio. Otherwise it seeks the densest point with a log ratio above
     * this one. */
    double log_sought;

    struct scout_point densest;
    struct scout_point highest;      /* ratio */
    struct scout_point highest_near; /* the same, but not far out in the tails */
    struct scout_point uncovered;    /* the densest where the proposal's density is zero */
    struct scout_point climbers[SCOUT_CLIMBERS];

    /* The batch being tried. */
    double *x;
    double doubts[SCOUT_BATCH];
    double log_ratios[SCOUT_BATCH];
    double scores[SCOUT_BATCH];
};

/* Learns the proposal's place and scale and the target's normaliser. Without a proposal, the
 * target's support must be a bounded box, and stands in for one. */
bool scout_start(struct scout *scout, const struct pair *pair, struct arena *arena,
                 struct error *error);
bool scout_run(struct scout *scout, struct error *error);

/* Tells a pair where the mass lies, for its elements from `first` on. */
void scout_tell(const struct scout *scout, struct pair *pair, size_t first);

/* How scout_try moves points before it tries them. */
enum scout_care {
    SCOUT_AS_GIVEN, /* only into the support */
    SCOUT_GUARDED,  /* also out of the fringes of zero and of the ends */
};

/* Tries the n points in scout->x, and remembers the best. */
bool scout_try(struct scout *scout, size_t n, enum scout_care care, struct error *error);

/* Copies point i of the n just tried. */
void scout_keep(const struct scout *scout, size_t n, size_t i, struct scout_point *point);

/* Fills the whole batch with copies of one point. */
void scout_repeat(struct scout *scout, size_t n, const double *x);

bool scout_propose(struct scout *scout, struct error *error);

static inline struct pair_text scout_describe(const struct scout *scout, const double *x)
{
    return pair_describe(scout->work.pair, (struct pair_point){x, 1, PAIR_WHOLE});
}

/* The cells of a fixed scalar law. */
bool scout_find_mass(const struct law *law, struct mass *mass, struct arena *arena,
                     struct error *error);

#endif
