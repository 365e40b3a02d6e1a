#include "law/law_kernels.h"

#include "simd/vector.h"

static size_t keep_inside(size_t n, double *x, double lower, double upper)
{
    size_t kept = 0;
    size_t i = 0;
    for (; i + VECTOR_LANES <= n; i += VECTOR_LANES) {
        vdouble values = vector_load(x + i);
        kept += vector_compress(x + kept, values, mask_bits((values >= lower) & (values <= upper)));
    }
    for (; i < n; i++) {
        double value = x[i];
        x[kept] = value;
        kept += (value >= lower) & (value <= upper);
    }
    return kept;
}

static void count_above(size_t n, const double *u, const double *edges, double *counts)
{
    for (size_t i = 0; i < n; i++)
        counts[i] += u[i] > edges[i] ? 1 : 0;
}

_Static_assert(sizeof(size_t) == sizeof(double), "places are moved as the lanes of a vector");

static size_t find_equal(size_t n, const double *x, double value, size_t *places)
{
    size_t found = 0;
    for (size_t i = 0; i < n; i += VECTOR_LANES) {
        unsigned equal = mask_bits(vector_load_part(x + i, n - i, NAN) == value);
        double chosen[VECTOR_LANES] = {0};
        size_t count = vector_compress(chosen, (vdouble)(vword_lane_numbers() + i), equal);
        memcpy(places + found, chosen, sizeof chosen);
        found += count;
    }
    return found;
}

const struct law_kernels SIMD_TABLE(law_kernels) = {keep_inside, count_above, find_equal};
