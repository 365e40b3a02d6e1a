/* Searches a fixed pair for where the target most exceeds the proposal.
 *
 * It tries the proposal's draws, spread wider and wider; rays out to the ends of the support; the
 * target's own draws and points; and the places where the target's mass lies, which interval bounds
 * find however narrow they are. Then it climbs from the best of those. */
#ifndef SAMPLER_SURVEY_H
#define SAMPLER_SURVEY_H

#include "sampler/partition.h"
#include "table/mass.h"

enum { SURVEY_BATCH = PARTITION_BATCH, SURVEY_CLIMBERS = 32 };

struct survey_point {
    double *x;
    double score; /* -inf until there is a point */
    double log_target;
    double log_ratio; /* less what rounding may have added */
    double step;      /* of a climber, in units of the survey's scale */
};

struct survey {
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

    struct survey_point densest;
    struct survey_point highest;      /* ratio */
    struct survey_point highest_near; /* the same, but not far out in the tails */
    struct survey_point uncovered;    /* the densest where the proposal's density is zero */
    struct survey_point climbers[SURVEY_CLIMBERS];

    /* The batch being tried. */
    double *x;
    double log_ratios[SURVEY_BATCH];
    double scores[SURVEY_BATCH];
};

/* Learns the proposal's place and scale and the target's normaliser. Without a proposal, the
 * target's support must be a bounded box, and stands in for one. */
bool survey_start(struct survey *survey, const struct pair *pair, struct arena *arena,
                  struct error *error);
bool survey_search(struct survey *survey, struct error *error);

/* Tells a pair where the mass lies, for its elements from `first` on. */
void survey_tell(const struct survey *survey, struct pair *pair, size_t first);

/* How survey_try moves points before it tries them. */
enum survey_care {
    SURVEY_AS_GIVEN, /* only into the support */
    SURVEY_GUARDED,  /* also out of the fringes of zero and of the ends */
};

/* Tries the n points in survey->x, and remembers the best. */
bool survey_try(struct survey *survey, size_t n, enum survey_care care, struct error *error);

/* Copies point i of the n just tried. */
void survey_keep(const struct survey *survey, size_t n, size_t i, struct survey_point *point);

/* Fills the whole batch with copies of one point. */
void survey_repeat(struct survey *survey, size_t n, const double *x);

bool survey_propose(struct survey *survey, struct error *error);

static inline struct pair_text survey_describe(const struct survey *survey, const double *x)
{
    return pair_describe(survey->work.pair, (struct pair_point){x, 1, PAIR_WHOLE});
}

/* The cells of a fixed scalar law. */
bool survey_find_mass(const struct law *law, struct mass *mass, struct arena *arena,
                      struct error *error);

#endif
