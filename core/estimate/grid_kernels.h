/* The loops behind grid_add and grid_merge. */
#ifndef ESTIMATE_GRID_KERNELS_H
#define ESTIMATE_GRID_KERNELS_H

#include "estimate/grid.h"
#include "simd/dispatch.h"

struct grid_kernels {
    void (*add)(const struct grid_segment *segments, size_t count, size_t n, const double *x,
                const double *weights, struct bin *bins);
    void (*merge)(size_t count, struct bin *bins, const struct bin *others);
};

SIMD_DECLARE(struct grid_kernels, grid_kernels);

#endif
