/* What a run found. NaN stands for a number that does not apply, and NULL for such a text. */
#ifndef ESTIMATE_RESULT_H
#define ESTIMATE_RESULT_H

#include "base/archive.h"
#include "base/arena.h"

/* One number: each element of a vector is an estimate of its own, named like q[2]. */
struct result_estimate {
    const char *name;
    double value;
    double error;       /* NaN when it is not reliable, as is the interval */
    double interval[2]; /* 95% confidence */
    double ess;
    double rhat;
    const char *reason; /* why it is not reliable; NULL when it is */
    double bin[2];      /* its edges, if it is of a histogram; else both are 0 */
    double tail_ess;    /* above 0 only if ess and rhat are from ranks, and not from batches */
    size_t input_at; /* where the name of a sensitivity index has its input, as in first[x]; or 0 */
};

static inline bool result_is_bin(const struct result_estimate *estimate)
{
    return estimate->bin[0] < estimate->bin[1];
}

static inline bool result_is_ranked(const struct result_estimate *estimate)
{
    return estimate->tail_ess > 0;
}

enum { RESULT_QUANTILES = 5, RESULT_BINS = 64 };

extern const double result_quantile_levels[RESULT_QUANTILES];

/* One element of a variable, at a glance. */
struct result_summary {
    const char *name;
    struct result_estimate mean;
    struct result_estimate sd;
    struct result_estimate quantiles[RESULT_QUANTILES];
    double low, high; /* the histogram's range, which leaves out far tails */
    size_t bins;      /* of equal width; a whole number of integers each, if the values are */
    double mass[RESULT_BINS];
};

struct result_variable {
    const char *name;
    const char *sampler;
    double k;
    double acceptance;
    double log_normalizer;
    double log_normalizer_error; /* where draws give it, and not a table */
    double u_error;
};

/* All the moves of one kind that chains made while draws were kept. */
struct result_move {
    const char *name;
    double share; /* of the work */
    double acceptance;

    /* Of trajectories; else NULL and NaN. */
    const char *metric;
    double steps, divergences;
};

struct result_setting {
    const char *name;
    double value;
};

/* One element of a random variable, such as x[3], with its normal score. */
struct result_coordinate {
    const char *name;
    double value;
    double score;
};

/* One way for an event to happen: its share of the probability, and its likeliest point (the design
 * point), which lies `distance` scores from the centre (the reliability index). */
struct result_way {
    const char *estimate; /* the name of a result_estimate */
    double share;
    double distance;
    size_t count;
    const struct result_coordinate *point; /* in the same order for each way of an estimate */
};

enum result_end {
    RESULT_COMPLETE,
    RESULT_CAPPED,      /* `stop` met a cap before its goal */
    RESULT_INTERRUPTED, /* the estimates are partial */
};

struct result {
    const char *method;
    const char *engine;
    uint64_t seed;
    uint64_t samples;
    uint64_t evaluations; /* of the model, the learning included; 0 unless the method is adaptive */
    uint64_t chains;      /* 0 unless the method runs chains */
    uint64_t warmup;
    uint64_t thin;
    double seconds;
    double weights_ess;                /* the effective sample size of importance weights */
    struct result_estimate efficiency; /* the chance that a draw meets `where`; no name if none */
    enum result_end end;
    bool unsound;        /* the draws themselves cannot be trusted, as a warning says */
    const char *unmixed; /* a summary that shows that its chains have not mixed; not saved */

    size_t sweep_count;
    const struct result_setting *sweep;
    size_t variable_count;
    const struct result_variable *variables;
    size_t move_count;
    const struct result_move *moves; /* the greatest share first */
    size_t estimate_count;
    struct result_estimate *estimates;
    size_t way_count;
    const struct result_way *ways; /* grouped by estimate, the largest share first */
    size_t summary_count;
    struct result_summary *summaries;
    size_t warning_count;
    const char **warnings;
    const char *remark; /* on its threads or its resumption, which vary; so it is not saved */

    struct pictures *pictures;  /* for a report; or NULL */
    struct result_draws *draws; /* those that are kept in memory; or NULL */
};

/* Takes away its error, for this reason. */
void result_distrust(struct result_estimate *estimate, const char *reason);

/* Whether the run met its goal, and its draws and every estimate asked for can be trusted. */
bool result_is_reliable(const struct result *result);

/* How many estimates from this one on are the bins of one histogram. */
size_t result_bins_from(const struct result *result, size_t first);

/* How many estimates from this one on are the sensitivity indices of one estimand. */
size_t result_indices_from(const struct result *result, size_t first);

/* The largest of some indices, or the one that follows `last` by size; NULL after them all. */
const struct result_estimate *result_next_index(const struct result_estimate *indices, size_t count,
                                                const struct result_estimate *last);

/* The ways of the estimate of that name, of which there may be none. */
const struct result_way *result_ways_of(const struct result *result, const char *estimate,
                                        size_t *count);

/* Picks at most `most` coordinates to stand for a way, and returns how many indices it put in
 * `shown`. They are all, in order, if they fit; otherwise those farthest out, the farthest first.
 */
size_t result_way_outline(const struct result_way *way, size_t most, size_t *shown);

/* The contents of a section: all but the pictures and the draws. What a loaded result points to is
 * put in the arena. Version 1 lacks the errors of the normalisers, version 2 the evaluations and
 * ways, version 3 the bins and the efficiency, and version 4 the tails' effective sizes and the
 * moves. */
enum { RESULT_VERSION = 5 };
void result_archive(struct result *result, struct archive *archive, struct arena *arena);
void result_archive_text(const char **text, struct archive *archive, struct arena *arena);
void result_archive_summary(struct result_summary *summary, struct archive *archive,
                            struct arena *arena);

#endif
