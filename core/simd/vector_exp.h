/* The exponential and its kin. All write x = k log 2 + r, with |r| <= log(2) / 2. */
#ifndef SIMD_VECTOR_EXP_H
#define SIMD_VECTOR_EXP_H

#include "simd/approximation.h"

/* Within the first, e^x is a normal number. Beyond the second it is 0 or infinite. */
#define EXP_ORDINARY 708.0
#define EXP_FAR 750.0

/* e^r - 1 - r */
VECTOR_INLINE vdouble exp_remainder(vdouble r)
{
    static const double terms[] = {0.5000000000000001,     0.16666666666666669,
                                   0.04166666666662413,    0.008333333333330062,
                                   0.0013888888917213717,  0.00019841269863053618,
                                   2.4801521295954376e-05, 2.7557268459997064e-06,
                                   2.7620088445409746e-07, 2.510038549551032e-08};
    return r * r * VECTOR_POLYNOMIAL(r, terms);
}

/* k + VECTOR_ROUNDER */
VECTOR_INLINE vdouble exp_steps(vdouble x)
{
    return x * M_LOG2E + VECTOR_ROUNDER;
}

/* y 2^k, where that is a normal number. */
VECTOR_INLINE vdouble exp_scale(vdouble y, vdouble steps)
{
    return (vdouble)((vword)y + ((vword)steps << 52));
}

/* y 2^k for |k| up to about 2000, rounded once. */
VECTOR_INLINE vdouble exp_scale_far(vdouble y, vdouble steps)
{
    vdouble half = 0.5 * (steps - VECTOR_ROUNDER) + VECTOR_ROUNDER;
    return exp_scale(y, half) * exp_scale(vector_of(1), steps - half + VECTOR_ROUNDER);
}

struct exp_parts {
    vdouble steps, r;
};

VECTOR_INLINE struct exp_parts exp_split(vdouble x)
{
    vdouble steps = exp_steps(x);
    vdouble k = steps - VECTOR_ROUNDER;
    return (struct exp_parts){steps, (x - k * LN2_HIGH) - k * LN2_LOW};
}

/* e^r */
VECTOR_INLINE vdouble exp_reduced(vdouble r)
{
    return 1 + (r + exp_remainder(r));
}

/* r, for a sum x. */
VECTOR_INLINE struct vector_sum exp_reduce_sum(struct vector_sum x, vdouble steps)
{
    vdouble k = steps - VECTOR_ROUNDER;
    return vector_exact_sum(x.high - k * LN2_HIGH, x.low - k * LN2_LOW);
}

/* e^r, to 0.25 ulp before it is rounded. */
VECTOR_INLINE vdouble exp_reduced_sum(struct vector_sum r)
{
    struct vector_sum linear = vector_exact_sum(vector_of(1), r.high);
    return linear.high + (linear.low + r.low * linear.high + exp_remainder(r.high));
}

/* factor e^x, for a factor near 1, with no overflow on the way. */
VECTOR_INLINE vdouble exp_far(vdouble x, double factor)
{
    vdouble bounded = vector_min(vector_of(EXP_FAR), vector_max(vector_of(-EXP_FAR), x));
    struct exp_parts parts = exp_split(bounded);
    vdouble y = exp_scale_far(factor * exp_reduced(parts.r), parts.steps);
    return vector_select(vector_is_nan(x), x, y);
}

VECTOR_INLINE vdouble exp_ordinary(struct exp_parts x)
{
    return exp_scale(exp_reduced(x.r), x.steps);
}

VECTOR_INLINE vdouble vector_exp(vdouble x)
{
    if (!USUALLY(mask_all(vector_abs(x) < EXP_ORDINARY)))
        return exp_far(x, 1);
    return exp_ordinary(exp_split(x));
}

/* For |x| below EXP_ORDINARY. The first two terms cancel only where they are exact. */
VECTOR_INLINE vdouble expm1_ordinary(vdouble x)
{
    vdouble steps = exp_steps(x);
    vdouble k = steps - VECTOR_ROUNDER;
    struct vector_sum r = vector_exact_sum(x - k * LN2_HIGH, k * -LN2_LOW);
    vdouble power = exp_scale(vector_of(1), steps);
    return ((power - 1) + power * r.high) + power * (exp_remainder(r.high) + r.low);
}

VECTOR_INLINE vdouble vector_expm1(vdouble x)
{
    vdouble y = vector_copysign(expm1_ordinary(vector_max(vector_of(-40), x)), x);
    vmask ordinary = x < EXP_ORDINARY;
    return USUALLY(mask_all(ordinary)) ? y : vector_select(ordinary, y, exp_far(x, 1));
}

/* Far out, sinh and cosh are both e^|x| / 2. */
VECTOR_INLINE vdouble hyperbolic_or_far(vdouble size, vdouble y)
{
    vmask ordinary = size < EXP_ORDINARY;
    return USUALLY(mask_all(ordinary)) ? y : vector_select(ordinary, y, exp_far(size, 0.5));
}

VECTOR_INLINE vdouble vector_sinh(vdouble x)
{
    vdouble size = vector_abs(x);
    vdouble t = expm1_ordinary(size);
    return vector_copysign(hyperbolic_or_far(size, 0.5 * (t + t / (t + 1))), x);
}

VECTOR_INLINE vdouble vector_cosh(vdouble x)
{
    vdouble size = vector_abs(x);
    vdouble t = expm1_ordinary(size);
    return hyperbolic_or_far(size, 1 + t * (0.5 * t / (t + 1)));
}

VECTOR_INLINE vdouble vector_tanh(vdouble x)
{
    vdouble t = expm1_ordinary(vector_min(vector_of(40), 2 * vector_abs(x)));
    /* Near 1 the first form would waver, as t + 2 is rounded. */
    vmask small = t < 2;
    vdouble ratio = vector_select(small, t, vector_of(2)) / (t + 2);
    return vector_select(vector_is_nan(x), x,
                         vector_copysign(vector_select(small, ratio, 1 - ratio), x));
}

/* erf x, for |x| <= 1. */
VECTOR_INLINE vdouble erf_central(vdouble x)
{
    static const double terms[] = {
        0.12837916709551256,     -0.37612638903183543,   0.11283791670945006,
        -0.02686617064323777,    0.0052239776071164225,  -0.0008548325975389692,
        0.00012055294904839707,  -1.492473690741966e-05, 1.6447424703317362e-06,
        -1.6208483801871705e-07, 1.3720064546777686e-08, -7.795898827002142e-10};
    return x + x * VECTOR_POLYNOMIAL(x * x, terms);
}

/* erfc x, for x >= 1/2. The fit is to (x + 1/2) e^(x^2) erfc x, which is almost flat, in
 * (x - 4) / (x + 4), after Shepherd and Laframboise 1981. */
VECTOR_INLINE vdouble erfc_outer(vdouble x)
{
    static const double terms[] = {
        0.6164975593127763,     -0.0698105584202808,     0.007689826051307429,
        0.034048527127289056,   -0.05051953301799649,    0.04686641750129717,
        -0.03316518290993995,   0.018583757732579045,    -0.008098866981100466,
        0.002515985328752879,   -0.0003788869876133496,  -9.96302734836115e-05,
        7.53123513256064e-05,   -1.2192727149923192e-05, -5.615217497425963e-06,
        2.839223259338696e-06,  1.5421339327221013e-07,  -3.9058928925875763e-07,
        2.9706689775659356e-08, 3.694840222416957e-08,   -4.727991469936371e-09};
    x = vector_min(vector_of(28), x);
    vdouble scaled = VECTOR_POLYNOMIAL((x - 4) / (x + 4), terms) / (x + 0.5);
    vdouble high = vector_truncate(x, 26);
    struct vector_sum exponent = {-high * high, (high - x) * (high + x)};
    vdouble steps = exp_steps(exponent.high);
    return exp_scale_far(scaled * exp_reduced_sum(exp_reduce_sum(exponent, steps)), steps);
}

VECTOR_INLINE vdouble vector_erf(vdouble x)
{
    vdouble size = vector_abs(x);
    vdouble outer = 1 - erfc_outer(vector_min(size, vector_of(6)));
    return vector_select(size > 1, vector_copysign(outer, x), erf_central(x));
}

VECTOR_INLINE vdouble vector_erfc(vdouble x)
{
    vdouble size = vector_abs(x);
    vdouble outer = erfc_outer(size);
    return vector_select(size > 0.5, vector_select(x < 0, 2 - outer, outer), 1 - erf_central(x));
}

#endif
