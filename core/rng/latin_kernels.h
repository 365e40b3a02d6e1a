#ifndef RNG_LATIN_KERNELS_H
#define RNG_LATIN_KERNELS_H

#include "rng/sobol_kernels.h"

/* The last word of each has a use of its own. */
enum { LATIN_SHUFFLING_WORDS = 8 + 1, LATIN_PLACING_WORDS = SOBOL_SCRAMBLING_WORDS + 1 };

/* Points that share one permutation. The range is cut into equal cells, and each of those has a
 * scrambled van der Corput sequence, of which the batch takes the next few points. */
struct latin_batch {
    uint64_t cells;
    uint64_t before, each; /* points of a cell: in earlier batches, and a power of two in this */
    uint64_t shuffling[LATIN_SHUFFLING_WORDS];
    uint64_t placing[LATIN_PLACING_WORDS]; /* the same for all the batches of a replicate */
};

struct latin_kernels {
    /* For n points, from the batch's number `first` on. */
    void (*fill)(const struct latin_batch *batch, uint64_t first, size_t n, double *out);
};

SIMD_DECLARE(struct latin_kernels, latin_kernels);

#endif
