/* Long functions of arrays, for kernel files.
 *
 * Such a function is one long chain of steps, and a processor overlaps only as many chains as it
 * can hold. Several short passes over a stretch of values take as little as half the time. */
#ifndef SIMD_PASSES_H
#define SIMD_PASSES_H

#include "base/whole.h"
#include "simd/approximation.h"
#include "simd/math_kernels.h"

enum { STRETCH = 128, STRETCH_VECTORS = STRETCH / VECTOR_LANES };

/* The elementary functions of this file's instruction set. */
#define MATH (&SIMD_TABLE(math_kernels))

/* vector_polynomial in place, for an even count. A long polynomial is a long chain by itself, so a
 * few are worked out side by side; if the loop were unrolled, the compiler would part them again.
 */
VECTOR_INLINE void polynomial_pass(size_t n, double *x, const double *coefficients, size_t count)
{
    enum { TOGETHER = 4, STRIDE = TOGETHER * VECTOR_LANES };
    size_t i = 0;
    for (; i + STRIDE <= n; i += STRIDE) {
        vdouble squares[TOGETHER], even[TOGETHER], odd[TOGETHER];
        FOR_UNROLLED (size_t v = 0; v < TOGETHER; v++) {
            vdouble value = vector_load(x + i + v * VECTOR_LANES);
            squares[v] = value * value;
            even[v] = vector_of(coefficients[count - 2]);
            odd[v] = vector_of(coefficients[count - 1]);
        }
#pragma GCC unroll 1
        for (size_t k = count - 2; k > 0; k -= 2)
            FOR_UNROLLED (size_t v = 0; v < TOGETHER; v++) {
                even[v] = even[v] * squares[v] + coefficients[k - 2];
                odd[v] = odd[v] * squares[v] + coefficients[k - 1];
            }
        FOR_UNROLLED (size_t v = 0; v < TOGETHER; v++) {
            double *at = x + i + v * VECTOR_LANES;
            vector_store(at, even[v] + vector_load(at) * odd[v]);
        }
    }
    for (; i < n; i += VECTOR_LANES)
        vector_store_part(
            x + i, n - i,
            vector_polynomial(vector_load_part(x + i, n - i, 0), coefficients, count));
}

/* Each defines a kernel from one that takes at most STRETCH values. */
#define UNARY_BY_STRETCH(name, stretch)                                                            \
    static void name(size_t n, const double *x, double *out)                                       \
    {                                                                                              \
        for (size_t done = 0; done < n; done += STRETCH)                                           \
            stretch(whole_min(n - done, STRETCH), x + done, out + done);                           \
    }

#define BINARY_BY_STRETCH(name, stretch)                                                           \
    static void name(size_t n, const double *x, const double *y, double *out)                      \
    {                                                                                              \
        for (size_t done = 0; done < n; done += STRETCH)                                           \
            stretch(whole_min(n - done, STRETCH), x + done, y + done, out + done);                 \
    }

#endif
