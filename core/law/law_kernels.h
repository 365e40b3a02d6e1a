/* The inner loops of truncated laws and mixtures. */
#ifndef LAW_LAW_KERNELS_H
#define LAW_LAW_KERNELS_H

#include "simd/dispatch.h"

#include <stddef.h>

struct law_kernels {
    /* Moves the values from `lower` to `upper` to the front, and returns how many there are. */
    size_t (*keep_inside)(size_t n, double *x, double lower, double upper);

    /* Adds 1 to each count whose u is above its edge. */
    void (*count_above)(size_t n, const double *u, const double *edges, double *counts);

    /* Lists the places that hold `value`, and returns how many there are. `places` has room for
     * LAW_KERNEL_SLACK more than n. */
    size_t (*find_equal)(size_t n, const double *x, double value, size_t *places);
};

enum { LAW_KERNEL_SLACK = 8 };

SIMD_DECLARE(struct law_kernels, law_kernels);

#endif
