/* A row at a time, with one matrix in each lane. The derivative undoes those steps in reverse
 * (Smith 1995, "Differentiation of the Cholesky algorithm"). */
#include "formula/cholesky_kernels.h"

#include "simd/vector_loop.h"

#include <math.h>

/* One vector's worth of the tile's draws. */
struct lanes {
    size_t n, first, order;
};

VECTOR_INLINE vdouble get(struct lanes lanes, const double *matrix, size_t i, size_t j)
{
    return vector_get(matrix + (i * lanes.order + j) * lanes.n, lanes.first, lanes.n);
}

VECTOR_INLINE void put(struct lanes lanes, double *matrix, size_t i, size_t j, vdouble value)
{
    vector_put(matrix + (i * lanes.order + j) * lanes.n, lanes.first, lanes.n, value);
}

/* The column of a pivot that has vanished is 0. */
VECTOR_INLINE vdouble over_pivot(vdouble x, vdouble pivot)
{
    return vector_select(pivot == 0, vector_of(0), x / pivot);
}

VECTOR_INLINE void factor_lanes(struct lanes lanes, const double *m, double *l)
{
    vmask sound = ~(vmask){0};
    for (size_t i = 0; i < lanes.order; i++) {
        vdouble root = vector_sqrt(get(lanes, m, i, i));
        for (size_t j = 0; j <= i; j++) {
            vdouble unit = root * vector_sqrt(get(lanes, m, j, j));
            vdouble rest = get(lanes, m, i, j);
            sound &= vector_abs(rest - get(lanes, m, j, i)) <= NEGLIGIBLE * unit;
            for (size_t k = 0; k < j; k++)
                rest -= get(lanes, l, i, k) * get(lanes, l, j, k);
            if (j == i) {
                sound &= rest >= -NEGLIGIBLE * unit;
                put(lanes, l, i, i,
                    vector_select(rest > VANISHING * unit, vector_sqrt(rest), vector_of(0)));
            } else {
                vdouble pivot = get(lanes, l, j, j);
                sound &= (pivot > 0) | (vector_abs(rest) <= NEGLIGIBLE_BESIDE * unit);
                put(lanes, l, i, j, over_pivot(rest, pivot));
                put(lanes, l, j, i, vector_of(0));
            }
        }
    }
    for (size_t i = 0; i < lanes.order && !mask_all(sound); i++)
        for (size_t j = 0; j < lanes.order; j++)
            put(lanes, l, i, j, vector_select(sound, get(lanes, l, i, j), vector_of(NAN)));
}

VECTOR_INLINE void take_from(struct lanes lanes, double *matrix, size_t i, size_t j, vdouble amount)
{
    put(lanes, matrix, i, j, get(lanes, matrix, i, j) - amount);
}

VECTOR_INLINE void pull_back_lanes(struct lanes lanes, const double *l, double *adjoint)
{
    for (size_t i = lanes.order; i-- > 0;) {
        for (size_t j = i + 1; j-- > 0;) {
            vdouble pivot = get(lanes, l, j, j);
            vdouble half = 0.5 * over_pivot(get(lanes, adjoint, i, j), pivot);
            vdouble rest = j == i ? half : 2 * half;
            for (size_t k = 0; k < j; k++) {
                take_from(lanes, adjoint, i, k, rest * get(lanes, l, j, k));
                take_from(lanes, adjoint, j, k, rest * get(lanes, l, i, k));
            }
            take_from(lanes, adjoint, j, j, rest * get(lanes, l, i, j));
            put(lanes, adjoint, i, j, half);
            put(lanes, adjoint, j, i, half);
        }
    }
}

static void factor(size_t n, size_t order, const double *matrix, double *out)
{
    EACH_VECTOR (first, n)
        factor_lanes((struct lanes){n, first, order}, matrix, out);
}

static void pull_back(size_t n, size_t order, const double *l, double *adjoint)
{
    EACH_VECTOR (first, n)
        pull_back_lanes((struct lanes){n, first, order}, l, adjoint);
}

const struct cholesky_kernels SIMD_TABLE(cholesky_kernels) = {factor, pull_back};
