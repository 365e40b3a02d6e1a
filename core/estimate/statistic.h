/* Estimands and their statistics, as the rest of this folder sees them. */
#ifndef ESTIMATE_STATISTIC_H
#define ESTIMATE_STATISTIC_H

#include "base/names.h"
#include "estimate/estimand.h"
#include "formula/program.h"

/* Means, then what rests on the spread of the values, then their tails. */
enum statistic_kind {
    STATISTIC_MEAN,
    STATISTIC_UNWEIGHTED_MEAN, /* a part of an integral */
    STATISTIC_INDEX,           /* of sensitivity: the ratio of its two sources' means */
    STATISTIC_COVARIANCE,      /* a variance is that of a source with itself */
    STATISTIC_SD,
    STATISTIC_CORRELATION,
    STATISTIC_SKEWNESS,
    STATISTIC_KURTOSIS,
    STATISTIC_HISTOGRAM, /* its elements are its bins */
    STATISTIC_SHORTFALL,
    STATISTIC_QUANTILE,
    STATISTIC_SHORTEST,
    STATISTIC_KINDS,
};

/* What a sensitivity index is of. */
struct statistic_index {
    bool is_total;
    const char *const *inputs; /* each element's; NULL for the one index of a group */
    const bool *is_exact;      /* an element is 0 or 1 by the formula's structure */
    const struct formula *f;
    size_t variance; /* the number of the statistic that is f's */
};

/* One call of a statistic. It gives `outputs` numbers for each of `elements` elements. */
struct statistic {
    enum statistic_kind kind;
    size_t sources[2]; /* the same twice, if it takes one */
    size_t elements;
    size_t outputs;
    const double *levels; /* each output's probability, or the coverage of a shortest interval */
    const double *edges;  /* of a histogram's bins */
    const struct formula *covered; /* what a coverage interval with no `given` is of; or NULL */
    size_t guide; /* if the method aims: a source with a histogram's terms in a few wide bins */
    struct statistic_index index;
    bool has_weight; /* a histogram sums its second source, and does not count */
    bool branches;   /* the formula as written can stay the same by luck, as a payoff can */
    bool in_formula; /* its correlation with other statistics is wanted */
};

/* An estimate: a formula of some statistics. */
struct estimand {
    const char *name;
    struct shape shape;
    size_t first_statistic;
    size_t statistic_count;
    const struct formula_program *program; /* NULL when the one statistic is the whole of it */
    const char *const *inputs;             /* if it has an element for each input; else NULL */
};

/* An estimate as it is written, for others that name it. */
struct definition {
    const struct syntax *syntax;
    const struct formula *value; /* as a part of the estimand numbered `user` */
    size_t user;
    bool open; /* it is being lowered */
};

#define SOURCE_NONE SIZE_MAX

/* A summary makes these statistics, in this order. */
enum { SUMMARY_MEAN, SUMMARY_SD, SUMMARY_QUANTILES };

struct estimands {
    struct arena *arena;
    struct estimate_model model; /* borrowed only while estimands are added */
    struct formula_graph *source_graph;
    struct formula_graph *graph; /* of formulas whose inputs are statistics */
    struct formula_list inputs;  /* those of the estimand being added */

    struct formula_list indicators; /* variables that may stand for a condition */
    bool has_guides;
    bool has_indices; /* of sensitivity */

    struct names definition_numbers;
    struct definition *definitions;
    size_t depth; /* of the definitions that are open */

    const struct formula *where; /* the cut on every statistic but its efficiency; or NULL */

    struct formula_list sources;
    size_t *cuts;                  /* for each source, that of its condition, or SOURCE_NONE */
    struct names source_numbers;   /* by the addresses of each node and its condition */
    struct estimate_source *facts; /* for each source; or NULL */
    size_t statistic_count;
    struct statistic *statistics;
    size_t estimate_count;
    struct estimand *estimates;
    size_t summary_count;
    struct estimand *summaries;
};

/* Whether each of its numbers is the share of the draws that meet some condition. */
static inline bool statistic_counts(const struct estimands *estimands,
                                    const struct statistic *statistic)
{
    return statistic->kind == STATISTIC_MEAN
               ? formula_is_condition(estimands->sources.items[statistic->sources[0]])
               : statistic->kind == STATISTIC_HISTOGRAM && !statistic->has_weight;
}

/* With a `where`, the first statistic is its probability. */
enum { STATISTIC_OF_EFFICIENCY };

/* A source is 0 in the draws that fail its cut, and there may be undefined. A cut may be NULL. */
const struct formula *statistic_cut(const struct estimands *estimands, const struct formula *f,
                                    const struct formula *cut, struct error *error);

/* The number of a source that statistic_cut has made. It is added if it is new. */
bool statistic_source(struct estimands *estimands, const struct formula *source,
                      const struct formula *cut, size_t *number, struct error *error);

bool statistic_add(struct estimands *estimands, struct statistic statistic, struct error *error);

/* NULL if no estimate has the name. */
struct definition *estimands_definition(const struct estimands *estimands, const char *name);

/* A condition on the draws; `what` names it in the error. */
const struct formula *statistic_lower_condition(const struct estimands *estimands,
                                                const struct syntax *condition, const char *what,
                                                struct error *error);

/* Leaves *found as it is for a call that names no statistic. */
bool statistic_lower_call(struct estimands *estimands, const struct syntax *syntax,
                          const struct formula **found, struct error *error);
void statistic_suggest(struct suggestion *suggestion);

/* sensitivity.c: the two sources of an index, from f and what it becomes. NULL on failure. */
struct sensitivity_terms {
    const struct formula *part, *whole;
};
struct sensitivity_terms sensitivity_terms(struct formula_graph *graph,
                                           struct statistic_index index,
                                           const struct estimate_mixes *mixes, struct error *error);

#endif
