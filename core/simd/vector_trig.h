/* Circular functions. All write |x| = q pi / 2 + r, with |r| <= pi / 4 (Cody and Waite 1980). */
#ifndef SIMD_VECTOR_TRIG_H
#define SIMD_VECTOR_TRIG_H

#include "simd/approximation.h"

struct angle {
    vdouble x;
    vword q; /* only its low bits */
    struct vector_sum r;
};

VECTOR_INLINE struct angle angle_of(vdouble x)
{
    vdouble size = vector_abs(x);
    vdouble steps = size * M_2_PI + VECTOR_ROUNDER;
    vdouble q = steps - VECTOR_ROUNDER;
    struct vector_sum r = vector_exact_sum(size - q * 0x1.921fb544p+0, q * -0x1.0b4611a626331p-34);
    return (struct angle){x, (vword)steps, r};
}

/* Elsewhere r needs more bits of pi than are used here. */
VECTOR_INLINE vmask angle_is_ordinary(struct angle angle)
{
    vdouble size = vector_abs(angle.x);
    return (size < 0x1p20) & (vector_abs(angle.r.high) >= size * 0x1p-27);
}

/* sin(q pi / 2 + r), for any whole q. */
VECTOR_INLINE vdouble shifted_sine(vword q, struct vector_sum r)
{
    static const double sin_terms[] = {-0.16666666666666666,    0.008333333333330948,
                                       -0.00019841269836756774, 2.7557316101617874e-06,
                                       -2.505113165023518e-08,  1.5918115263265974e-10};
    static const double cos_terms[] = {0.041666666666666664,  -0.0013888888888887398,
                                       2.480158729876456e-05, -2.7557317271145144e-07,
                                       2.087614614655861e-09, -1.1382623647474604e-11};
    vdouble z = r.high * r.high;
    vdouble sin_r = r.high + (r.high * z * VECTOR_POLYNOMIAL(z, sin_terms) + r.low);
    vdouble cos_r = 1 - (0.5 * z - (z * z * VECTOR_POLYNOMIAL(z, cos_terms) - r.high * r.low));
    vdouble y = vector_select((vmask)(q << 63) < 0, cos_r, sin_r);
    return (vdouble)((vword)y ^ (q << 62 & SIGN_BIT));
}

VECTOR_INLINE vdouble angle_sin(struct angle angle)
{
    return (vdouble)((vword)shifted_sine(angle.q, angle.r) ^ ((vword)angle.x & SIGN_BIT));
}

VECTOR_INLINE vdouble angle_cos(struct angle angle)
{
    return shifted_sine(angle.q + 1, angle.r);
}

VECTOR_INLINE vdouble angle_tan(struct angle angle)
{
    return angle_sin(angle) / angle_cos(angle);
}

VECTOR_INLINE vdouble vector_sin(vdouble x)
{
    struct angle angle = angle_of(x);
    vmask ordinary = angle_is_ordinary(angle);
    vdouble y = angle_sin(angle);
    return USUALLY(mask_all(ordinary)) ? y : vector_select(ordinary, y, SLEEF(sin, u10)(x));
}

VECTOR_INLINE vdouble vector_cos(vdouble x)
{
    struct angle angle = angle_of(x);
    vmask ordinary = angle_is_ordinary(angle);
    vdouble y = angle_cos(angle);
    return USUALLY(mask_all(ordinary)) ? y : vector_select(ordinary, y, SLEEF(cos, u10)(x));
}

VECTOR_INLINE vdouble vector_tan(vdouble x)
{
    struct angle angle = angle_of(x);
    vmask ordinary = angle_is_ordinary(angle);
    vdouble y = angle_tan(angle);
    return USUALLY(mask_all(ordinary)) ? y : vector_select(ordinary, y, SLEEF(tan, u10)(x));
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
