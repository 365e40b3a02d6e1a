/* Searches a fixed pair for where the target most exceeds the proposal.
 *
 * It tries the proposal's draws, spread wider and wider; rays out to the ends of the support; the
 * target's own draws and points; and the places where the target's mass lies, which interval bounds
 * find however narrow they are. Then it climbs from the best of those. */
#ifndef SAMPLER_SEARCH_H
#define SAMPLER_SEARCH_H

#include "sampler/partition.h"
#include "table/mass.h"

enum { SEARCH_BATCH = PARTITION_BATCH, SEARCH_CLIMBERS = 32 };

struct search_point {
    double *x;
    double score; /* -inf until there is a point */
    double log_target;
    double log_ratio; /* less what rounding may have added */
    double step;      /* of a climber, in units of the search's scale */
};

struct search {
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

    struct search_point densest;
    struct search_point highest;      /* ratio */
    struct search_point highest_near; /* the same, but not far out in the tails */
    struct search_point uncovered;    /* the densest where the proposal's density is zero */
    struct search_point climbers[SEARCH_CLIMBERS];

    /* The batch being tried. */
    double *x;
    double log_ratios[SEARCH_BATCH];
    double scores[SEARCH_BATCH];
};

/* Learns the proposal's place and scale and the target's normaliser. Without a proposal, the
 * target's support must be a bounded box, and stands in for one. */
bool search_start(struct search *search, const struct pair *pair, struct arena *arena,
                  struct error *error);
bool search_run(struct search *search, struct error *error);

/* Tells a pair where the mass lies, for its elements from `first` on. */
void search_tell(const struct search *search, struct pair *pair, size_t first);

/* How search_try moves points before it tries them. */
enum search_care {
    SEARCH_AS_GIVEN, /* only into the support */
    SEARCH_GUARDED,  /* also out of the fringes of zero and of the ends */
};

/* Tries the n points in search->x, and remembers the best. */
bool search_try(struct search *search, size_t n, enum search_care care, struct error *error);

/* Copies point i of the n just tried. */
void search_keep(const struct search *search, size_t n, size_t i, struct search_point *point);

/* Fills the whole batch with copies of one point. */
void search_repeat(struct search *search, size_t n, const double *x);

bool search_propose(struct search *search, struct error *error);

static inline struct pair_text search_describe(const struct search *search, const double *x)
{
    return pair_describe(search->work.pair, (struct pair_point){x, 1, PAIR_WHOLE});
}

/* The cells of a fixed scalar law. */
bool search_find_mass(const struct law *law, struct mass *mass, struct arena *arena,
                      struct error *error);

#endif
