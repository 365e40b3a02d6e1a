/* Latin hypercubes (McKay, Beckman and Conover 1979), with random access and no table. */
#ifndef RNG_LATIN_H
#define RNG_LATIN_H

#include "rng/sobol.h"

struct latin {
    uint64_t unit;
    uint64_t key;
};

/* For every k, a replicate's first `unit` 2^k points have, in each coordinate, one in each of that
 * many equal strata. */
struct latin latin_of(uint64_t unit, uint64_t seed);

/* Writes one coordinate of each point, strictly between 0 and 1. */
void latin_fill(const struct latin *latin, struct point_block block, size_t dimension, double *out);

#endif
