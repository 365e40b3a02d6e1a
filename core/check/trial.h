/* One setting under test, and the checks that it may be put through. */
#ifndef CHECK_TRIAL_H
#define CHECK_TRIAL_H

#include "check/subject.h"
#include "table/inverse.h"

/* A tile too short for the host to turn to a table of its own, and a count of cases that fills
 * whole tiles of it. */
enum { TRIAL_FEW_LANES = 127, TRIAL_BLOCK = 16 * TRIAL_FEW_LANES };
enum { TRIAL_POINTS = 255 };

struct trial {
    const struct variate_plugin *declared;
    struct arena *arena;
    struct rng_stream *stream;
    size_t width;

    /* The first two have constant parameters, and are also known as `few` and `many`. */
    size_t subject_count;
    struct subject *subjects[VARIATE_MOST_PARAMETERS + 4];
    struct subject *few;
    struct subject *many;

    const struct inverse *table; /* of a scalar law's density, if it has one */

    /* TRIAL_POINTS values to call slots with; the same with each column in order; and uniforms. */
    double *points;
    double *sorted;
    double *uniforms;

    double *room[4]; /* for any check: TRIAL_BLOCK cases each, with a column to spare */
};

/* Of an element, among the points. */
static inline double trial_percentile(const struct trial *trial, size_t element, double level)
{
    return trial->sorted[element * TRIAL_POINTS + (size_t)(level * (TRIAL_POINTS - 1))];
}

/* A check fails with what it found. One that needs only the setting is given `few`. */
typedef bool trial_check(struct trial *trial, struct subject *subject, struct error *error);

/* points.c */
trial_check trial_pick_points, check_support;

/* scalar.c */
trial_check check_density, check_scalar_normalisation, check_shape, check_tails, check_quantile;

/* What a scalar law is held to: its density's table, or else its own tail, or else its quantile. */
bool trial_tail(struct trial *trial, enum variate_tail side, size_t n, const double *x, double *p,
                struct error *error);
bool trial_quantile(struct trial *trial, enum variate_tail side, size_t n, const double *p,
                    double *x, struct error *error);
/* The tail a little below x and a little above: rounding may put it anywhere between. */
bool trial_tail_around(struct trial *trial, enum variate_tail side, size_t n, const double *x,
                       double *below, double *above, struct error *error);

/* cells.c */
trial_check check_scalar_draws, check_truncated_draws;

/* joint.c */
trial_check check_joint_draws, check_joint_map, check_joint_normalisation, check_margins;

/* in_logs.c */
trial_check check_in_logs, check_reach_in_logs;

/* gradient.c */
trial_check check_gradient;

/* formulas.c */
trial_check check_formula, check_end_formulas;

/* placing.c */
trial_check check_location, check_scale;

/* step.c */
trial_check check_hastings_ratio;
void trial_step_starts(const struct subject *subject, struct rng_stream *stream, size_t n,
                       double *x);

/* sameness.c */
trial_check check_lanes, check_repeatability, check_instruction_sets, check_threads;

#endif
