/* The questions, as the rest of this folder sees them. */
#ifndef ESTIMATE_ASKED_H
#define ESTIMATE_ASKED_H

#include "base/names.h"
#include "estimate/question.h"
#include "formula/program.h"

/* Means, then spreads, then quantiles. */
enum statistic {
    STATISTIC_MEAN,
    STATISTIC_UNWEIGHTED_MEAN, /* a part of an integral */
    STATISTIC_COVARIANCE,      /* a variance is that of a source with itself */
    STATISTIC_SD,
    STATISTIC_CORRELATION,
    STATISTIC_QUANTILE,
    STATISTIC_SHORTEST,
    STATISTICS,
};

/* One call of a statistic. It gives `outputs` numbers for each of `elements` elements. */
struct request {
    enum statistic statistic;
    size_t sources[2]; /* the same twice, if it takes one */
    size_t elements;
    size_t outputs;
    const double *levels; /* each output's probability, or the coverage of a shortest interval */
    bool branches;        /* the formula as written can stay the same by luck, as a payoff can */
    bool in_formula;      /* its correlation with other statistics is wanted */
};

/* An estimate: a formula of some requests. */
struct question {
    const char *name;
    struct shape shape;
    size_t first_request;
    size_t request_count;
    const struct formula_program *program; /* NULL when the one request is the whole of it */
};

/* A summary makes these requests, in this order. */
enum { SUMMARY_MEAN, SUMMARY_SD, SUMMARY_QUANTILES };

struct estimate_questions {
    struct arena *arena;
    struct estimate_model model; /* borrowed only while questions are asked */
    struct formula_graph *source_graph;
    struct formula_graph *graph; /* of formulas whose inputs are requests */
    struct formula_list inputs;  /* those of the question being asked */

    struct formula_list sources;
    struct names source_numbers;   /* by each node's address */
    struct estimate_source *facts; /* for each source; or NULL */
    size_t request_count;
    struct request *requests;
    size_t estimate_count;
    struct question *estimates;
    size_t summary_count;
    struct question *summaries;
};

/* Adds a request for a statistic of f and g, whose other fields are set. */
bool asked_add_request(struct estimate_questions *questions, struct request request,
                       const struct formula *f, const struct formula *g, struct error *error);

/* The hook by which a formula of statistics finds them. */
bool asked_lower_call(void *questions, const struct syntax *syntax, const struct formula **found,
                      struct error *error);
void asked_suggest_statistic(struct suggestion *suggestion);

#endif
