/* Latin hypercubes (McKay, Beckman and Conover 1979), with random access and no table. */
#ifndef RNG_LATIN_H
#define RNG_LATIN_H

#include "rng/sobol.h"

struct latin {
    uint64_t length;
    uint64_t key;
};

/* In each coordinate, a replicate has one point in each of `length` equal strata. With a length of
 * 0 it has no end: its first 2^k points are such a hypercube, for every k. */
struct latin latin_of(uint64_t length, uint64_t seed);

/* Writes one coordinate of each point, strictly between 0 and 1. Points past the end are valid, but
 * mean nothing. */
void latin_fill(const struct latin *latin, struct point_block block, size_t dimension, double *out);

#endif
