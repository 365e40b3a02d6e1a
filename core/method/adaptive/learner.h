/* The state of learning, for this folder alone. */
#ifndef METHOD_ADAPTIVE_LEARNER_H
#define METHOD_ADAPTIVE_LEARNER_H

#include "estimate/sort.h"
#include "method/adaptive/learning.h"
#include "search/climb.h"

/* Points, and the outputs of the aims' program at them: tiles of n. */
struct sample {
    size_t n;
    double *tails;
    double *weights;
    double *shares; /* of the component's draws that each point stands for; their mean is 1 */
    double *outputs;
    double *beyond; /* room for whether each lies farther out than its laws can be trusted */
    double *terms;  /* a column, for any use */
    double *spare;  /* another, and two more doubles for each dimension */
};

/* Of one aim's weighted terms, in one component. */
struct moments {
    double mass;   /* the mean of their sizes */
    double mean;   /* in units of the mass, as is the next */
    double square; /* their mean square */
    double beyond; /* the part from points that lie farther out than their laws can be trusted */
    double points; /* that these come from */
};

/* How far the fitting of a component's maps has come. */
struct polish {
    bool going, uneven, long_tail;
    size_t points, spent;
    size_t idle;        /* steps in a row that gained little */
    double first, last; /* variances */
};

/* What is known of a component. */
struct tuning {
    size_t aim; /* that it was made for; none for the first */
    struct moments *moments;
    size_t margin; /* that it follows while it seldom hits its aim */

    const double *start; /* where it started, or NULL */
    double relief;       /* how many times its aim's mean a term was where it started, without it */
    size_t points;       /* in each of its samples */
    size_t doublings;    /* of those */
    size_t rounds, misses; /* of fitting in which it hit its aim often, and seldom */
    bool on_design_point;  /* it has yet to move from there */
    bool settled;
    bool established; /* it has been fitted and kept, and seeds have been scattered around it */
    struct polish polish;
    double stray_chance; /* of a term that differs from the mean by its whole size */
};

/* An aim has been seen once so many seeds have shown it. */
enum { ENOUGH_HITS = 32 };

/* What is known of an aim. */
struct aim_state {
    double mass;          /* 0 while too few points have shown it */
    double variance;      /* of a term over the mass, as the draws would be shared out */
    double last_variance; /* before the newest components */
    bool seen;            /* enough points have shown it, at some time */
    size_t components;
    double excess;  /* the mean of how far a quantile's points lie beyond its threshold */
    double rounded; /* the mass that it loses where values round to an end */
    bool diverges;  /* much of its mass is still there at the finest scale of a pole */
    bool moving;    /* a quantile's threshold, which is not yet where it should be */

    bool margins_climbed, tried_broadly;
    bool has_lost_a_peak; /* its component never found the region around it */
    size_t hits;          /* seeds about the model's own law at which it is not 0 */
    size_t peak_count;
    struct peak *peaks;
};

/* A local maximum of an aim's size times the density of the scores. */
struct peak {
    struct summit summit;
    double value;  /* of the aim's size */
    double mass;   /* by Laplace's approximation */
    bool followed; /* a component has started from it */
    size_t margin; /* that led to it */
};

enum seed_stage { SEED_UNTRIED, SEED_TRIED, SEED_SPENT };

/* A point that may lead to a peak. */
struct seed {
    double *z, *outputs;
    double square;   /* of its distance from the origin */
    double weight;   /* times an aim's size, it estimates the mass around the point */
    double density;  /* of the proposal, over the model's */
    bool is_typical; /* of a component that may cover several ways to fail */
    bool is_on_axis;
    uint8_t *stages; /* for each aim */
};

struct learner {
    struct learning *learning;
    const struct learning_request *request;
    struct aims *aims;
    struct proposal *proposal;
    size_t dimensions;

    uint64_t budget;       /* of evaluations */
    bool exhausted;        /* some were refused */
    bool unwalked;         /* the budget did not allow a walk along the axes */
    double leniency;       /* multiplies the size at which a term counts as uncovered */
    bool has_coarse_cells; /* a tilt cannot tell the values of some discrete variable apart */
    bool boxes_paid;       /* a search of bounds has led to a component */
    uint64_t blocks;       /* of Sobol points so far, each with a scrambling of its own */
    struct formula_machine *machine;
    struct proposal_work *work;
    struct climber_work *climber;
    struct rng_stream *stream;
    struct sample sample;
    size_t room;  /* in the sample, for points */
    double *z;    /* a tile like its own, for any use */
    double *tile; /* for one call of the program */

    struct tuning *tunings;   /* for each component */
    struct aim_state *states; /* for each aim */
    size_t looks;             /* draws so far in search of aims that few seeds have shown */
    size_t swept;             /* and in search of what is uncovered */
    size_t seed_count;
    struct seed *seeds;

    struct arena arena, sample_arena;
    struct error *error;
};

static inline double square_between(size_t d, const double *a, const double *b, size_t stride)
{
    double square = 0;
    for (size_t j = 0; j < d; j++)
        square += (a[j] - b[j * stride]) * (a[j] - b[j * stride]);
    return square;
}

/* Doubles `least` until each dimension has so many points. */
static inline size_t learner_points_for(const struct learner *self, size_t least,
                                        size_t per_dimension)
{
    size_t points = least;
    while (points < per_dimension * self->dimensions)
        points *= 2;
    return points;
}

static inline double learner_size_at(const struct learner *self, size_t aim,
                                     const struct seed *seed)
{
    return fabs(aim_value(self->aims, &self->aims->items[aim], seed->outputs, 1));
}

/* measure.c */

/* Makes the sample one of n points, whose contents are undefined. */
bool learner_resize(struct learner *self, size_t n);

bool learner_can_afford(const struct learner *self, size_t evaluations);

/* Two thirds of the budget are kept for the search, which unlike fitting may not be cut short. */
bool learner_can_spare(const struct learner *self, size_t evaluations);

/* Fills the sample's outputs from its tails. Past the budget they are NaN. */
bool learner_evaluate(struct learner *self);
bool learner_evaluate_scores(struct learner *self, size_t n, const double *z);

/* Makes the sample one of n points, a power of two, and leaves new uniform tails in self->z. */
bool learner_fill(struct learner *self, size_t n);
/* Makes the component's points from those, and evaluates them. */
bool learner_map(struct learner *self, size_t component);
/* Both. */
bool learner_draw(struct learner *self, size_t component, size_t n);

/* The law of the one value that this axis alone decides, or NULL. */
const struct law *learner_axis_law(const struct learner *self, size_t axis);

/* Those values, or else NaN, by a machine from aims_values_machine. Both are tiles of n. */
bool learner_axis_values(const struct learner *self, struct formula_machine *machine, size_t n,
                         const double *tails, double *values);

/* An aim's weighted terms in the sample, with 0 for any that is not finite. */
void learner_terms(const struct learner *self, size_t aim, double *terms);

/* Takes the component's moments from the sample, and renews the aims' states. */
void learner_measure(struct learner *self, size_t component);
void learner_take_stock(struct learner *self);

/* Draws and measures a new sample, if the budget allows. */
bool learner_renew(struct learner *self, size_t component);

/* Gives each component the weight of the mass that it holds. */
void learner_weigh(struct learner *self);

/* The sum of the aims' sizes, each over its mass, at each point of the sample, weighted. */
void learner_combine(const struct learner *self, double *combined);

/* The variance of that sum over a component's draws. */
double learner_variance(const struct learner *self, size_t component);

/* The relative error that the run is likely to reach in an aim. Less mass than this is let be. */
double learner_tolerance(const struct learner *self, size_t aim);

/* centres.c */

/* For a sample of the model's own law: sets the aims' centres, and their first thresholds. */
bool learner_centre(struct learner *self);

/* The values and weights of the points of one round, for a quantile. */
struct ranking {
    size_t n;
    struct points points, spare;
};

bool ranking_start(struct ranking *ranking, size_t most, struct arena *arena, struct error *error);
void learner_rank(const struct learner *self, const struct aim *aim, struct ranking *ranking);
void learner_move_threshold(struct learner *self, size_t aim, const struct ranking *ranking);

/* locate.c */

/* For a component that starts at a summit. Its moments are NULL for lack of memory. */
struct tuning learner_new_tuning(struct learner *self, size_t aim, enum summit_kind kind);

/* Fits the Gaussians that are new, and moves thresholds, until all have settled. */
bool learner_locate(struct learner *self);

/* tilting.c */

/* Those of discrete variables whose laws are fixed. */
size_t learner_discrete_axes(const struct learner *self);

bool learner_start_tilts(struct learner *self, size_t component);

/* One step, for the sample's terms and its scores in self->z. Returns whether it went only part of
 * the way. */
bool learner_fit_tilts(struct learner *self, size_t component);

/* polish.c */

/* Fits the components' maps, for as long as that pays. */
bool learner_polish(struct learner *self);

/* Shares out the draws of a unit. */
void learner_allocate(struct learner *self);

/* seeds.c */

enum seeds_wanted { SEEDS_ALL, SEEDS_OF_THE_UNSEEN, SEEDS_OF_THE_UNCOVERED };

/* Makes a seed of one point of the sample, whose scores are in the tile z. */
bool learner_keep_seed(struct learner *self, const double *z, size_t point, double weight);

/* Makes seeds of the sample's points, whose scores are in self->z and whose weights are set. */
bool learner_keep_seeds(struct learner *self, enum seeds_wanted wanted);

/* Makes a seed of one point of a component's sample. */
bool learner_keep_outlier(struct learner *self, size_t point);

/* Seeds from a Gaussian whose spread is multiplied. */
bool learner_scatter(struct learner *self, size_t component, double spread, size_t n,
                     enum seeds_wanted wanted);

/* Seeds from moving one score at a time, since wide draws in many dimensions blur which one
 * matters. */
bool learner_walk_axes(struct learner *self);

/* Whether a term of this size at this density is far larger than the aim's usual ones. */
bool learner_is_uncovered(const struct learner *self, size_t aim, double size, double density);
double learner_density_at(const struct learner *self, const double *z);
bool learner_renew_densities(struct learner *self);

/* boxes.c */

/* Seeds from a search of the formulas' bounds. */
bool learner_search_boxes(struct learner *self);

/* peaks.c */

/* Climbs from the seeds, to at most `most` new peaks of each aim besides those of its margins. */
bool learner_explore(struct learner *self, size_t most);

/* The nearest one, or NULL. The point's coordinates lie `stride` apart. */
struct peak *learner_nearest_peak(const struct learner *self, size_t aim, const double *z,
                                  size_t stride);

/* starts.c */

/* Whether its variance calls for a component of its own. */
bool learner_is_poor(const struct learner *self, size_t aim);

/* Starts up to `most` components for each aim, where its mass is not covered. */
bool learner_follow(struct learner *self, size_t most, size_t *started);

/* Whether a peak may hold mass that the proposal does not cover. */
bool learner_is_owed(const struct learner *self, size_t aim, const struct peak *peak);

/* ends.c */

/* Sets what each aim loses to values that round to an end of their law. */
bool learner_weigh_ends(struct learner *self);

/* ways.c */

bool learner_find_ways(struct learner *self);

#endif
