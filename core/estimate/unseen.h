/* The statistics' side of the search for unseen mass.
 *
 * A statistic is a mean of terms, and its error accounts for terms like those that were drawn. So
 * only terms beyond a range can bias it, and their mean excess over that range is the bias. */
#ifndef ESTIMATE_UNSEEN_H
#define ESTIMATE_UNSEEN_H

#include "formula/graph.h"

/* In errors. A search may put an excess several times too low, so one above this is in doubt, and
 * need not be measured further. */
#define UNSEEN_MOST_ERRORS 2.0

/* A region that n draws have missed has a chance of 1/n or so, and of over 4/n in 2% of runs. So a
 * term below n / 4 errors cannot hide one error, whether or not any like it was drawn. */
#define UNSEEN_MISSED_DRAWS 4.0

/* The terms of one sum of a statistic, for each of its elements. */
struct unseen_term {
    const struct formula *value; /* of the model's inputs; under weights, before it is weighted */
    bool is_integral;            /* it is never weighted, and holds its own density */
    double *low, *high;          /* of the terms that the error accounts for */
    double *mean;
    double *error; /* of their mean; inf for an element that is not in question */

    /* The search sets these. */
    double *excess;     /* the mean of how far a term lies beyond its range, in errors */
    const char *where;  /* a point that shows the largest, in words; NULL while none is above 1 */
    double chance;      /* that one draw lies beyond the range */
    const char *reason; /* optional: a whole reason of the method's own, in place of `where` */
};

struct unseen_request {
    size_t count;
    size_t counts; /* of chains: so many more terms follow, which are 0 or 1 and have no tails */
    struct unseen_term *terms;
    struct formula_graph *graph; /* holds the values, and lives as long as the arena */
    struct arena *arena;
    uint64_t draws;
    double log_shift; /* is taken from each log weight */
};

struct unseen_search {
    bool (*seek)(const void *context, const struct unseen_request *request, struct error *error);
    /* Optional: whether a source that never varied is one whose other values `seek` has weighed. */
    bool (*has_weighed)(const void *context, const struct formula *source);
    const void *context;
    double most_draws; /* mass that even so many would miss is passed over; inf for none */
};

#endif
