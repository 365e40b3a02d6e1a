/* Feeds made-up draws straight to the statistics, as a method would. */
#ifndef TESTS_SUPPORT_FEED_H
#define TESTS_SUPPORT_FEED_H

#include "estimate/tally.h"

#include <gsl/gsl_randist.h>

enum { FEED_WIDTH = 3, FEED_MOST_CHAINS = 256 };

/* The variables x, y and v. Each chain's draw is handed back for its next step. */
struct feed_draw {
    double x;
    double y;
    double v[FEED_WIDTH];
    double log_weight;
    size_t sequence;
    uint64_t position;
};

struct feed_settings {
    const char *estimate; /* NULL for a summary of x */
    void (*draw)(gsl_rng *rng, struct feed_draw *draw);
    uint64_t draws;
    unsigned long seed;
    struct estimate_design design; /* a first_round of 0 is 16384 */
    bool one_late_round;           /* else each round doubles the draws */
    bool through_bytes; /* saves and loads every tally, and the totals after each round */
};

struct feed {
    struct arena arena;
    bool succeeded;
    struct error error;
    struct estimate_nan nan;
    struct estimands *estimands;
    struct estimate_totals *totals;
    struct result result;
};

/* Free the arena afterwards. */
void feed_run(struct feed *feed, struct feed_settings settings);

/* The first number of the estimate, from a run that must succeed. Its name is NULL. */
struct result_estimate feed_estimate(struct feed_settings settings);

#endif
