/* The fast path of strips.h, built for each instruction set. */
#ifndef TABLE_STRIPS_KERNELS_H
#define TABLE_STRIPS_KERNELS_H

#include "simd/dispatch.h"

#include <stddef.h>

enum { STRIP_SLOTS = 1024 };

struct strip {
    double start;
    double width; /* negative to the left of the mode */
};

struct strips_kernels {
    /* A word's low bits pick a slot, and its high 52 a place in that strip. Lists the indices of
     * the words that picked a slot holding NaN, and returns their number. */
    size_t (*place)(const struct strip *slots, size_t n, const uint64_t *words, double *x,
                    uint16_t *misses);
};

SIMD_DECLARE(struct strips_kernels, strips_kernels);

#endif
