/* For kernels that read and write several short arrays of n values in one plain loop. */
#ifndef SIMD_VECTOR_LOOP_H
#define SIMD_VECTOR_LOOP_H

#include "simd/lines.h"
#include "simd/vector.h"

#define EACH_VECTOR(i, n) for (size_t i = 0; (i) < (n); (i) += VECTOR_LANES)

enum { LINE_VECTORS = LINE_LANES / VECTOR_LANES };

#define EACH_LINE(i, n) for (size_t i = 0; (i) < (n); (i) += LINE_LANES)
#define FOR_LINE(v) FOR_UNROLLED (size_t v = 0; (v) < LINE_VECTORS; (v)++)

/* The values from i on. Lanes past the end are 0, and are not written. */
VECTOR_INLINE vdouble vector_get(const double *x, size_t i, size_t n)
{
    return vector_load_part(x + i, n - i, 0);
}

VECTOR_INLINE void vector_put(double *x, size_t i, size_t n, vdouble value)
{
    vector_store_part(x + i, n - i, value);
}

#endif
