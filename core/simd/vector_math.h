/* The elementary functions of math.h on vectors, for kernel files. */
#ifndef SIMD_VECTOR_MATH_H
#define SIMD_VECTOR_MATH_H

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

VECTOR_INLINE vdouble vector_ceil(vdouble x)
{
    return -vector_floor(-x);
}

VECTOR_INLINE vdouble vector_round(vdouble x)
{
    /* Adding a whole half would carry the double below 0.5 up to 1. */
    return vector_copysign(vector_floor(vector_abs(x) + 0x1.fffffffffffffp-2), x);
}

VECTOR_INLINE vdouble vector_mod(vdouble x, vdouble y)
{
    vdouble rest = {0};
    FOR_LANES (lane)
        rest[lane] = fmod(x[lane], y[lane]);
    vmask opposed = (rest != 0) & ((rest < 0) ^ (y < 0));
    return vector_copysign(vector_select(opposed, rest + y, rest), y);
}

VECTOR_INLINE vdouble vector_exp(vdouble x)
{
    return SLEEF(exp, u10)(x);
}

VECTOR_INLINE vdouble vector_expm1(vdouble x)
{
    return SLEEF(expm1, u10)(x);
}

VECTOR_INLINE vdouble vector_log(vdouble x)
{
    return SLEEF(log, u10)(x);
}

VECTOR_INLINE vdouble vector_log1p(vdouble x)
{
    return SLEEF(log1p, u10)(x);
}

VECTOR_INLINE vdouble vector_log2(vdouble x)
{
    return SLEEF(log2, u10)(x);
}

VECTOR_INLINE vdouble vector_log10(vdouble x)
{
    return SLEEF(log10, u10)(x);
}

VECTOR_INLINE vdouble vector_sin(vdouble x)
{
    return SLEEF(sin, u10)(x);
}

VECTOR_INLINE vdouble vector_cos(vdouble x)
{
    return SLEEF(cos, u10)(x);
}

VECTOR_INLINE vdouble vector_tan(vdouble x)
{
    return SLEEF(tan, u10)(x);
}

VECTOR_INLINE vdouble vector_asin(vdouble x)
{
    return SLEEF(asin, u10)(x);
}

VECTOR_INLINE vdouble vector_acos(vdouble x)
{
    return SLEEF(acos, u10)(x);
}

VECTOR_INLINE vdouble vector_atan(vdouble x)
{
    return SLEEF(atan, u10)(x);
}

VECTOR_INLINE vdouble vector_sinh(vdouble x)
{
    return SLEEF(sinh, u10)(x);
}

VECTOR_INLINE vdouble vector_cosh(vdouble x)
{
    return SLEEF(cosh, u10)(x);
}

VECTOR_INLINE vdouble vector_tanh(vdouble x)
{
    return SLEEF(tanh, u10)(x);
}

VECTOR_INLINE vdouble vector_erf(vdouble x)
{
    return SLEEF(erf, u10)(x);
}

VECTOR_INLINE vdouble vector_erfc(vdouble x)
{
    return SLEEF(erfc, u15)(x);
}

VECTOR_INLINE vdouble vector_lgamma(vdouble x)
{
    return SLEEF(lgamma, u10)(x);
}

VECTOR_INLINE vdouble vector_pow(vdouble x, vdouble y)
{
    return SLEEF(pow, u10)(x, y);
}

VECTOR_INLINE vdouble vector_atan2(vdouble y, vdouble x)
{
    return SLEEF(atan2, u10)(y, x);
}

VECTOR_INLINE vdouble vector_hypot(vdouble x, vdouble y)
{
    return SLEEF(hypot, u05)(x, y);
}

#endif
