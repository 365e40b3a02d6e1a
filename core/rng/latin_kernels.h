#ifndef RNG_LATIN_KERNELS_H
#define RNG_LATIN_KERNELS_H

#include "rng/sobol_kernels.h"

enum { LATIN_SHUFFLING_WORDS = 8 };

/* Points that share one permutation of the numbers from `start` up to `start + size`. */
struct latin_batch {
    uint64_t start, size;
    uint64_t shuffling[LATIN_SHUFFLING_WORDS];
    uint64_t placing[SOBOL_SCRAMBLING_WORDS]; /* the same for all the batches of a replicate */
};

/* For n points, from the batch's number `first` on. */
typedef void latin_kernel(const struct latin_batch *batch, uint64_t first, size_t n, double *out);

struct latin_kernels {
    latin_kernel *fill_whole;  /* a shuffled number is a stratum */
    latin_kernel *fill_nested; /* it is a point of van der Corput's sequence, scrambled */
};

SIMD_DECLARE(struct latin_kernels, latin_kernels);

#endif
