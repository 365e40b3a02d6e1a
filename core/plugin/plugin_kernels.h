/* The host's own loops over a block's lanes. */
#ifndef PLUGIN_PLUGIN_KERNELS_H
#define PLUGIN_PLUGIN_KERNELS_H

#include "simd/dispatch.h"

#include <stddef.h>

/* Each lane's support. */
struct lane_ends {
    const double *lower;
    const double *upper;
};

struct plugin_kernels {
    /* The index of the first value that is not a whole number from `lower` to `upper`, or n. */
    size_t (*find_misfit)(size_t n, const double *x, double lower, double upper);
    /* Sets a mark to 0 where x is not from `lower` to `upper`, or should be whole and is not. */
    void (*clear_misfits)(size_t n, const double *x, double lower, double upper, bool whole,
                          double *marks);
    /* Lists the indices of the NaNs, and returns their number. */
    size_t (*list_nan)(size_t n, const double *x, size_t *indices);

    /* Adds `count` rows of n values to n sums, in order. */
    void (*add_rows)(size_t count, size_t n, const double *rows, double *sums);

    /* The service of that name in variate/plugin.h. */
    void (*count_up)(size_t n, const double *u, const double *first, const double *a,
                     const double *b, double *k);

    /* x = location + scale z, but an infinite z stays as it is. Returns whether there is none. */
    bool (*place)(size_t n, const double *location, const double *scale, const double *z,
                  double *x);
    /* The reverse. Returns whether no z has overflowed or underflowed. */
    bool (*standardise)(size_t n, const double *location, const double *scale, const double *x,
                        double *z);
    void (*keep_inside)(size_t n, struct lane_ends ends, double *x);

    /* The nearest point of the support, rounded down if `whole`; any point for inf and NaN. */
    void (*move_inside)(size_t n, const double *x, struct lane_ends ends, bool whole,
                        double *inside);
    /* Put right the lanes that were given stand-ins. */
    void (*mend_density)(size_t n, const double *x, const double *inside, double *out);
    void (*mend_tail)(size_t n, const double *x, struct lane_ends ends, bool upper, double *out);
    void (*mend_quantile)(size_t n, const double *p, struct lane_ends ends, bool upper, double *x);
};

SIMD_DECLARE(struct plugin_kernels, plugin_kernels);

#endif
