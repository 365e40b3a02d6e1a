/* Estimands and their statistics, as the rest of this folder sees them. */
#ifndef ESTIMATE_STATISTIC_H
#define ESTIMATE_STATISTIC_H

#include "base/names.h"
#include "estimate/estimand.h"
#include "formula/program.h"

/* Means, then spreads, then quantiles. */
enum statistic_kind {
    STATISTIC_MEAN,
    STATISTIC_UNWEIGHTED_MEAN, /* a part of an integral */
    STATISTIC_COVARIANCE,      /* a variance is that of a source with itself */
    STATISTIC_SD,
    STATISTIC_CORRELATION,
    STATISTIC_QUANTILE,
    STATISTIC_SHORTEST,
    STATISTIC_KINDS,
};

/* One call of a statistic. It gives `outputs` numbers for each of `elements` elements. */
struct statistic {
    enum statistic_kind kind;
    size_t sources[2]; /* the same twice, if it takes one */
    size_t elements;
    size_t outputs;
    const double *levels; /* each output's probability, or the coverage of a shortest interval */
    bool branches;        /* the formula as written can stay the same by luck, as a payoff can */
    bool in_formula;      /* its correlation with other statistics is wanted */
};

/* An estimate: a formula of some statistics. */
struct estimand {
    const char *name;
    struct shape shape;
    size_t first_statistic;
    size_t statistic_count;
    const struct formula_program *program; /* NULL when the one statistic is the whole of it */
};

/* A summary makes these statistics, in this order. */
enum { SUMMARY_MEAN, SUMMARY_SD, SUMMARY_QUANTILES };

struct estimands {
    struct arena *arena;
    struct estimate_model model; /* borrowed only while estimands are added */
    struct formula_graph *source_graph;
    struct formula_graph *graph; /* of formulas whose inputs are statistics */
    struct formula_list inputs;  /* those of the estimand being added */

    struct formula_list sources;
    struct names source_numbers;   /* by each node's address */
    struct estimate_source *facts; /* for each source; or NULL */
    size_t statistic_count;
    struct statistic *statistics;
    size_t estimate_count;
    struct estimand *estimates;
    size_t summary_count;
    struct estimand *summaries;
};

/* Adds a statistic of f and g, whose other fields are set. */
bool statistic_add(struct estimands *estimands, struct statistic statistic, const struct formula *f,
                   const struct formula *g, struct error *error);

/* The hook by which a formula of statistics finds them. */
bool statistic_lower_call(void *estimands, const struct syntax *syntax,
                          const struct formula **found, struct error *error);
void statistic_suggest(struct suggestion *suggestion);

#endif
