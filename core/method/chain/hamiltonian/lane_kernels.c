#include "method/chain/hamiltonian/lane_kernels.h"

#include "simd/vector_loop.h"

static void advance(size_t n, size_t count, const double *lengths, const double *x, double *y,
                    double *squares)
{
    EACH_VECTOR (i, n) {
        vdouble length = vector_get(lengths, i, n);
        vdouble sum = {0};
        for (size_t at = 0; at < count * n; at += n) {
            vdouble step = vector_select(length != 0, length * vector_get(x + at, i, n), length);
            vdouble value = vector_get(y + at, i, n) + step;
            vector_put(y + at, i, n, value);
            sum += value * value;
        }
        vector_put(squares, i, n, sum);
    }
}

static void scale(size_t n, size_t count, const double *factors, const double *x, double *out)
{
    for (size_t j = 0; j < count; j++)
        EACH_VECTOR (i, n)
            vector_put(out + j * n, i, n, factors[j] * vector_get(x + j * n, i, n));
}

static void rotate(size_t n, double cosine, double sine, double *a, double *b)
{
    EACH_VECTOR (i, n) {
        vdouble first = vector_get(a, i, n);
        vdouble second = vector_get(b, i, n);
        vector_put(a, i, n, cosine * first - sine * second);
        vector_put(b, i, n, sine * first + cosine * second);
    }
}

const struct hamiltonian_loops SIMD_TABLE(hamiltonian_loops) = {
    .advance = advance,
    .scale = scale,
    .rotate = rotate,
};
