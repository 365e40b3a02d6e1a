/* What must be summed and counted to answer the questions.
 *
 * Each sum is kept apart in a table of cells, from which the batches that give errors are made.
 * Independent draws are dealt in turn to the lanes of one row. A replicate has a row. A chain has a
 * lane, and the rows are then stretches of time. */
#ifndef ESTIMATE_PLAN_H
#define ESTIMATE_PLAN_H

#include "estimate/asked.h"
#include "estimate/grid.h"
#include "estimate/tally.h"

#define PLAN_NONE SIZE_MAX

enum { PLAN_MOST_CELLS = 512, PLAN_CHECKS = 3 };

/* One element of a source. The other fields number its summands and its grid, or are PLAN_NONE. */
struct column {
    size_t source;
    size_t element;
    size_t centred;
    size_t unweighted; /* the same, if it counts even where the weight is 0 */
    size_t uncentred;
    size_t square;
    size_t checks; /* the first of PLAN_CHECKS probes that show how chains mix */
    size_t grid;
};

enum summand_kind {
    SUMMAND_ONE,
    SUMMAND_CENTRED,
    SUMMAND_UNCENTRED,
    SUMMAND_PRODUCT, /* of two centred columns */
    /* Probes are 1 in the tail beyond a quantile of the first draws, and else 0. Their batches vary
     * as those of the final quantile would. */
    SUMMAND_PROBE,
    SUMMAND_LOWER_PROBE, /* at the ends of a shortest interval */
    SUMMAND_UPPER_PROBE,
};

/* Under weights the first two are the weight and its square. Under chains, the square of any that
 * is not a probe follows it. */
struct summand {
    enum summand_kind kind;
    bool weighted;
    bool squared;
    size_t columns[2];
    size_t watch; /* the number of its pair of tails, or PLAN_NONE */
    size_t probe; /* its number among the probes, or PLAN_NONE */
    double level;
};

enum { PLAN_WEIGHT, PLAN_SQUARED_WEIGHT };

/* One element of a request. */
struct item {
    size_t columns[2];
    size_t summand; /* of its mean or product, or its first probe; PLAN_NONE if it needs none */
};

struct plan {
    const struct estimate_questions *questions;
    struct estimate_design design;

    size_t column_count;
    struct column *columns;
    size_t summand_count;
    struct summand *summands;
    struct item **items; /* for each request, one for each element */
    size_t watch_count;
    size_t probe_count;
    size_t grid_count;

    size_t rows;
    size_t lanes;
    unsigned fineness; /* of the tails */
    struct grid_size grid_size;
};

bool plan_build(struct plan *plan, const struct estimate_questions *questions,
                struct estimate_design design, struct arena *arena, struct error *error);

static inline bool plan_is_weighted(const struct plan *plan)
{
    return plan->design.weights != ESTIMATE_UNWEIGHTED;
}

static inline bool plan_has_chains(const struct plan *plan)
{
    return plan->design.dependence == ESTIMATE_CHAINS;
}

/* Whether counts of the draws are binomial. */
static inline bool plan_is_plain(const struct plan *plan)
{
    return plan->design.dependence == ESTIMATE_INDEPENDENT && !plan_is_weighted(plan);
}

static inline const struct formula *plan_source(const struct plan *plan, size_t column)
{
    return plan->questions->sources.items[plan->columns[column].source];
}

#endif
