/* What the elementary functions are built from. Their polynomials are Chebyshev fits.
 *
 * Most have a quick path for vectors whose lanes are all ordinary. The other path must give those
 * lanes the same bits, because a lane's neighbours depend on the width of a vector. */
#ifndef SIMD_APPROXIMATION_H
#define SIMD_APPROXIMATION_H

#include "simd/vector.h"

#include <sleef.h>

/* SLEEF's cinz_ functions use no fused multiply-add, and agree in every bit between widths. */
#if defined(SIMD_AVX512)
#define SLEEF(name, accuracy) Sleef_cinz_##name##d8_##accuracy##avx512fnofma
#elif defined(SIMD_AVX2)
#define SLEEF(name, accuracy) Sleef_cinz_##name##d4_##accuracy##avx
#elif defined(__aarch64__)
#define SLEEF(name, accuracy) Sleef_cinz_##name##d2_##accuracy##advsimdnofma
#else
#define SLEEF(name, accuracy) Sleef_cinz_##name##d2_##accuracy##sse2
#endif

#define USUALLY(condition) __builtin_expect(condition, 1)

/* log 2, with so few bits in the first part that its product with an exponent is exact. */
#define LN2_HIGH 0x1.62e42feep-1
#define LN2_LOW 0x1.a39ef35793c76p-33

/* A number as a sum that has not been rounded. */
struct vector_sum {
    vdouble high, low;
};

/* a + b exactly, where |a| >= |b| or a is 0 (Dekker 1971). */
VECTOR_INLINE struct vector_sum vector_exact_sum(vdouble a, vdouble b)
{
    vdouble high = a + b;
    return (struct vector_sum){high, (a - high) + b};
}

/* Keeps the leading bits, to make products exact. */
VECTOR_INLINE vdouble vector_truncate(vdouble x, int bits)
{
    return (vdouble)((vword)x & UINT64_MAX << (53 - bits));
}

/* From the constant term up. Even and odd powers are summed apart, which halves the latency. */
VECTOR_INLINE vdouble vector_polynomial(vdouble x, const double *coefficients, size_t count)
{
    vdouble square = x * x;
    vdouble sums[2] = {{0}};
    FOR_UNROLLED (size_t done = 0; done < count; done++) {
        size_t k = count - 1 - done;
        sums[k % 2] =
            done < 2 ? vector_of(coefficients[k]) : sums[k % 2] * square + coefficients[k];
    }
    return sums[0] + x * sums[1];
}

#define VECTOR_POLYNOMIAL(x, table) vector_polynomial(x, table, sizeof(table) / sizeof *(table))

#endif
