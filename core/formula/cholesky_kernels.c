/* A row at a time, with one matrix in each lane. The derivative undoes those steps in reverse
 * (Smith 1995, "Differentiation of the Cholesky algorithm"). */
#include "formula/cholesky_kernels.h"

#include "simd/vector_loop.h"

#include <math.h>

/* Several vectors at once fill whole cache lines, and their sums do not wait for each other. */
enum { MOST_VECTORS = 4 };

/* Some vectors of the tile's draws. Only one that is alone may be short. */
struct lanes {
    size_t n, first, order, vectors;
};

#define FOR_VECTORS(v) FOR_UNROLLED (size_t v = 0; (v) < lanes.vectors; (v)++)

VECTOR_INLINE size_t place_of(struct lanes lanes, size_t i, size_t j, size_t v)
{
    return (i * lanes.order + j) * lanes.n + lanes.first + v * VECTOR_LANES;
}

VECTOR_INLINE size_t lanes_left(struct lanes lanes)
{
    return lanes.vectors > 1 ? VECTOR_LANES : lanes.n - lanes.first;
}

VECTOR_INLINE vdouble get(struct lanes lanes, const double *matrix, size_t i, size_t j, size_t v)
{
    return vector_load_part(matrix + place_of(lanes, i, j, v), lanes_left(lanes), 0);
}

VECTOR_INLINE void put(struct lanes lanes, double *matrix, size_t i, size_t j, size_t v,
                       vdouble value)
{
    vector_store_part(matrix + place_of(lanes, i, j, v), lanes_left(lanes), value);
}

/* The column of a pivot that has vanished is 0. */
VECTOR_INLINE vdouble over_pivot(vdouble x, vdouble pivot)
{
    return vector_select(pivot == 0, vector_of(0), x / pivot);
}

/* Finds element (i, j) from what the earlier columns leave of it. Returns where that is sound. */
VECTOR_INLINE vmask finish_element(struct lanes lanes, const double *m, double *l, size_t i,
                                   size_t j, size_t v, vdouble rest, vdouble root)
{
    vdouble unit = root * vector_sqrt(get(lanes, m, j, j, v));
    vmask symmetric =
        vector_abs(get(lanes, m, i, j, v) - get(lanes, m, j, i, v)) <= NEGLIGIBLE * unit;
    if (j == i) {
        put(lanes, l, i, i, v,
            vector_select(rest > VANISHING * unit, vector_sqrt(rest), vector_of(0)));
        return symmetric & (rest >= -NEGLIGIBLE * unit);
    }
    vdouble pivot = get(lanes, l, j, j, v);
    put(lanes, l, i, j, v, over_pivot(rest, pivot));
    put(lanes, l, j, i, v, vector_of(0));
    return symmetric & ((pivot > 0) | (vector_abs(rest) <= NEGLIGIBLE_BESIDE * unit));
}

VECTOR_INLINE void factor_lanes(struct lanes lanes, const double *m, double *l)
{
    vmask sound[MOST_VECTORS];
    vdouble root[MOST_VECTORS];
    vdouble rest[MOST_VECTORS];
    FOR_VECTORS(v)
    sound[v] = ~(vmask){0};
    for (size_t i = 0; i < lanes.order; i++) {
        FOR_VECTORS(v)
        root[v] = vector_sqrt(get(lanes, m, i, i, v));
        for (size_t j = 0; j <= i; j++) {
            FOR_VECTORS(v)
            rest[v] = get(lanes, m, i, j, v);
            for (size_t k = 0; k < j; k++)
                FOR_VECTORS(v)
            rest[v] -= get(lanes, l, i, k, v) * get(lanes, l, j, k, v);
            FOR_VECTORS(v)
            sound[v] &= finish_element(lanes, m, l, i, j, v, rest[v], root[v]);
        }
    }
    FOR_VECTORS(v)
    for (size_t i = 0; i < lanes.order && !mask_all(sound[v]); i++)
        for (size_t j = 0; j < lanes.order; j++)
            put(lanes, l, i, j, v, vector_select(sound[v], get(lanes, l, i, j, v), vector_of(NAN)));
}

/* Takes weights times element (row, k) of L from element (i, k) of the adjoint. */
VECTOR_INLINE void take_from(struct lanes lanes, double *adjoint, size_t i, size_t k,
                             const vdouble *weights, const double *l, size_t row)
{
    vdouble left[MOST_VECTORS];
    FOR_VECTORS(v)
    left[v] = get(lanes, adjoint, i, k, v) - weights[v] * get(lanes, l, row, k, v);
    FOR_VECTORS(v)
    put(lanes, adjoint, i, k, v, left[v]);
}

VECTOR_INLINE void pull_back_lanes(struct lanes lanes, const double *l, double *adjoint)
{
    vdouble half[MOST_VECTORS];
    vdouble rest[MOST_VECTORS];
    for (size_t i = lanes.order; i-- > 0;) {
        for (size_t j = i + 1; j-- > 0;) {
            FOR_VECTORS(v)
            {
                half[v] = 0.5 * over_pivot(get(lanes, adjoint, i, j, v), get(lanes, l, j, j, v));
                rest[v] = j == i ? half[v] : 2 * half[v];
            }
            for (size_t k = 0; k < j; k++) {
                take_from(lanes, adjoint, i, k, rest, l, j);
                take_from(lanes, adjoint, j, k, rest, l, i);
            }
            take_from(lanes, adjoint, j, j, rest, l, i);
            FOR_VECTORS(v)
            {
                put(lanes, adjoint, i, j, v, half[v]);
                put(lanes, adjoint, j, i, v, half[v]);
            }
        }
    }
}

typedef void lanes_work(struct lanes lanes, const double *in, double *out);

VECTOR_INLINE void each_lanes(size_t n, size_t order, const double *in, double *out,
                              lanes_work *work)
{
    size_t first = 0;
    FOR_UNROLLED (size_t vectors = MOST_VECTORS; vectors > 1; vectors /= 2)
        for (; first + vectors * VECTOR_LANES <= n; first += vectors * VECTOR_LANES)
            work((struct lanes){n, first, order, vectors}, in, out);
    for (; first < n; first += VECTOR_LANES)
        work((struct lanes){n, first, order, 1}, in, out);
}

static void factor(size_t n, size_t order, const double *matrix, double *out)
{
    each_lanes(n, order, matrix, out, factor_lanes);
}

static void pull_back(size_t n, size_t order, const double *l, double *adjoint)
{
    each_lanes(n, order, l, adjoint, pull_back_lanes);
}

const struct cholesky_kernels SIMD_TABLE(cholesky_kernels) = {factor, pull_back};
