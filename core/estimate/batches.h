/* Groups the cells of the sums into batches that are independent of each other: lanes of draws,
 * replicates, chains, or long stretches of a few chains. */
#ifndef ESTIMATE_BATCHES_H
#define ESTIMATE_BATCHES_H

#include "estimate/sums.h"

struct batches {
    const struct sums *sums;
    size_t count; /* none is empty */
    size_t rows;  /* that hold any draw, counted from the first */
    uint16_t of_cell[LAYOUT_MOST_CELLS];
    double cell_draws[LAYOUT_MOST_CELLS];
    double draws[LAYOUT_MOST_CELLS];
    double weights[LAYOUT_MOST_CELLS]; /* the draws, when unweighted */
    double total_weight;
    double correction; /* for deviations from a mean that they helped to make */
};

void batches_start(struct batches *batches, const struct sums *sums);

/* Returns the sum of the summand over the sum of `denominators`, which are the batches' draws or
 * weights, and gives its deviations. */
double batches_ratio(const struct batches *batches, size_t summand, const double *denominators,
                     double *deviations);

#endif
