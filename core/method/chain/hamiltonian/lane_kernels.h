/* The inner loops of trajectories and of their metric. Tiles have n lanes and `count` columns. */
#ifndef METHOD_CHAIN_HAMILTONIAN_LANE_KERNELS_H
#define METHOD_CHAIN_HAMILTONIAN_LANE_KERNELS_H

#include "simd/dispatch.h"

#include <stddef.h>

struct hamiltonian_loops {
    /* y += length x, with a length for each lane. A lane whose length is 0 is left alone, whatever
     * its x. Sets each lane's sum of squares of y. */
    void (*advance)(size_t n, size_t count, const double *lengths, const double *x, double *y,
                    double *squares);
    /* Multiplies each column by its own factor. `out` may be x. */
    void (*scale)(size_t n, size_t count, const double *factors, const double *x, double *out);
    /* Turns two vectors of n values in their plane. */
    void (*rotate)(size_t n, double cosine, double sine, double *a, double *b);
};

SIMD_DECLARE(struct hamiltonian_loops, hamiltonian_loops);

#endif
