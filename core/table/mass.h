/* Finds where the mass of a density lies, and cuts it into cells on which it is smooth. */
#ifndef TABLE_MASS_H
#define TABLE_MASS_H

#include "base/arena.h"
#include "table/density.h"

struct mass_cell {
    /* Continuous cells share their ends, and one may be a single double. Discrete cells include
     * both ends, and do not overlap. */
    double low, high;

    double probability;
    double error; /* in the probability of any part of the cell */

    /* The greatest and least log density, as written, at the points tried: estimates, not bounds.
     * Beside a pole they are finite. */
    double log_peak, log_valley;

    const struct series *shape; /* of the density across the cell; NULL if it is taken as flat */
};

struct mass {
    /* In order. Stretches with a probability under about 1e-24 are left out. A discrete
     * cell past 2^53 stands for all that lie past it. */
    size_t count;
    const struct mass_cell *cells;

    double log_normalizer;
    double error; /* in the CDF */

    /* After a failure: the density may be sound, but was too rough or too noisy to resolve. */
    bool unresolved;
};

/* Refuses, with the place, a density that is negative, NaN amid its mass, zero everywhere, not
 * integrable, or too rough to resolve with bounded work. */
bool mass_find(const struct density *density, struct mass *mass, struct arena *arena,
               struct error *error);

#endif
