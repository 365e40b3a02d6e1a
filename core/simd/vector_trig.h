/* Circular functions. All write |x| = q pi / 2 + r, with |r| <= pi / 4 (Cody and Waite 1980). */
#ifndef SIMD_VECTOR_TRIG_H
#define SIMD_VECTOR_TRIG_H

#include "simd/approximation.h"

struct quadrant {
    vword q; /* only its low bits */
    vdouble sin_r, cos_r;
    vmask ordinary; /* elsewhere r needs more bits of pi than are used here */
};

VECTOR_INLINE struct quadrant quadrant_of(vdouble x)
{
    static const double sin_terms[] = {-0.16666666666666666,    0.008333333333330948,
                                       -0.00019841269836756774, 2.7557316101617874e-06,
                                       -2.505113165023518e-08,  1.5918115263265974e-10};
    static const double cos_terms[] = {0.041666666666666664,  -0.0013888888888887398,
                                       2.480158729876456e-05, -2.7557317271145144e-07,
                                       2.087614614655861e-09, -1.1382623647474604e-11};
    vdouble size = vector_abs(x);
    vdouble steps = size * M_2_PI + VECTOR_ROUNDER;
    vdouble q = steps - VECTOR_ROUNDER;
    struct vector_sum r = vector_exact_sum(size - q * 0x1.921fb544p+0, q * -0x1.0b4611a626331p-34);
    vdouble z = r.high * r.high;
    return (struct quadrant){
        .q = (vword)steps,
        .sin_r = r.high + (r.high * z * VECTOR_POLYNOMIAL(z, sin_terms) + r.low),
        .cos_r = 1 - (0.5 * z - (z * z * VECTOR_POLYNOMIAL(z, cos_terms) - r.high * r.low)),
        .ordinary = (size < 0x1p20) & (vector_abs(r.high) >= size * 0x1p-27),
    };
}

VECTOR_INLINE vdouble quadrant_negate(vdouble y, vword top_bit)
{
    return (vdouble)((vword)y ^ (top_bit & SIGN_BIT));
}

VECTOR_INLINE vmask quadrant_is_odd(struct quadrant at)
{
    return (vmask)(at.q << 63) < 0;
}

VECTOR_INLINE vdouble vector_sin(vdouble x)
{
    struct quadrant at = quadrant_of(x);
    vdouble y = vector_select(quadrant_is_odd(at), at.cos_r, at.sin_r);
    y = quadrant_negate(y, at.q << 62 ^ (vword)x);
    return USUALLY(mask_all(at.ordinary)) ? y : vector_select(at.ordinary, y, SLEEF(sin, u10)(x));
}

VECTOR_INLINE vdouble vector_cos(vdouble x)
{
    struct quadrant at = quadrant_of(x);
    vdouble y = vector_select(quadrant_is_odd(at), at.sin_r, at.cos_r);
    y = quadrant_negate(y, (at.q + 1) << 62);
    return USUALLY(mask_all(at.ordinary)) ? y : vector_select(at.ordinary, y, SLEEF(cos, u10)(x));
}

VECTOR_INLINE vdouble vector_tan(vdouble x)
{
    struct quadrant at = quadrant_of(x);
    vmask odd = quadrant_is_odd(at);
    vdouble y = vector_select(odd, at.cos_r, at.sin_r) / vector_select(odd, at.sin_r, at.cos_r);
    y = quadrant_negate(y, at.q << 63 ^ (vword)x);
    return USUALLY(mask_all(at.ordinary)) ? y : vector_select(at.ordinary, y, SLEEF(tan, u10)(x));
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
    return SLEEF(atan, u35)(x);
}

VECTOR_INLINE vdouble vector_atan2(vdouble y, vdouble x)
{
    return SLEEF(atan2, u35)(y, x);
}

#endif
