/* The elementary functions of math.h on vectors, for kernel files. */
#ifndef SIMD_VECTOR_MATH_H
#define SIMD_VECTOR_MATH_H

#include "simd/vector_exp.h"
#include "simd/vector_log.h"
#include "simd/vector_trig.h"

VECTOR_INLINE vdouble vector_ceil(vdouble x)
{
    return -vector_floor(-x);
}

VECTOR_INLINE vdouble vector_round(vdouble x)
{
    /* Adding a whole half would carry the double below 0.5 up to 1. */
    return vector_copysign(vector_floor(vector_abs(x) + 0x1.fffffffffffffp-2), x);
}

/* fmod of two sizes. With a short quotient, and y cut in two, every step is exact. */
VECTOR_INLINE vdouble mod_sizes(vdouble x, vdouble y)
{
    vdouble quotient = vector_floor(x / y);
    if (USUALLY(mask_all((quotient < 0x1p24) & (x + y < 0x1p1000)))) {
        vdouble y_above = (vdouble)((vword)vector_truncate(y, 26) + (UINT64_C(1) << 27));
        vdouble rest = (x - quotient * y_above) + quotient * (y_above - y);
        return vector_select(rest < 0, rest + y, rest);
    }
    FOR_LANES (lane)
        x[lane] = fmod(x[lane], y[lane]);
    return x;
}

VECTOR_INLINE vdouble vector_mod(vdouble x, vdouble y)
{
    vdouble rest = mod_sizes(vector_abs(x), vector_abs(y));
    vmask opposed = (rest != 0) & ((x < 0) ^ (y < 0));
    return vector_copysign(vector_select(opposed, vector_abs(y) - rest, rest), y);
}

VECTOR_INLINE vdouble vector_hypot(vdouble x, vdouble y)
{
    vdouble squares = x * x + y * y;
    vdouble root = vector_sqrt(squares);
    vmask ordinary = (squares > 0x1p-900) & (squares <= DBL_MAX);
    if (USUALLY(mask_all(ordinary)))
        return root;
    return vector_select(ordinary, root, SLEEF(hypot, u05)(x, y));
}

#endif
