/* The inner loops of truncated laws and mixtures. */
#ifndef LAW_LAW_KERNELS_H
#define LAW_LAW_KERNELS_H

#include "simd/dispatch.h"

#include <stddef.h>

struct law_kernels {
    /* Moves the values from `lower` to `upper` to the front, and returns how many there are. */
    size_t (*keep_inside)(size_t n, double *x, double lower, double upper);

    /* Makes NaN of each value that is outside its own range. */
    void (*strike_out)(size_t n, const double *lower, const double *upper, double *x);

    /* Adds 1 to each count whose u is above its edge. */
    void (*count_above)(size_t n, const double *u, const double *edges, double *counts);

    /* Lists the places that hold `value`, and returns how many there are. `places` has room for
     * LAW_KERNEL_SLACK more than n. */
    size_t (*find_equal)(size_t n, const double *x, double value, size_t *places);

    /* Keeps places[i] where x[i] is NaN, and returns how many are kept. It needs the same room. */
    size_t (*keep_failed)(size_t n, const double *x, size_t *places);
};

enum { LAW_KERNEL_SLACK = 8 };

SIMD_DECLARE(struct law_kernels, law_kernels);

#endif
