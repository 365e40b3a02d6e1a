/* Logarithms and powers. All write x = 2^k (1 + f), with 1 + f between 1 / sqrt 2 and sqrt 2, and
 * use log(1 + f) = 2 atanh s, for s = f / (2 + f). */
#ifndef SIMD_VECTOR_LOG_H
#define SIMD_VECTOR_LOG_H

#include "simd/vector_exp.h"

#include <float.h>

struct log_parts {
    vdouble k, f, s;
};

VECTOR_INLINE vmask log_is_ordinary(vdouble x)
{
    return (x >= DBL_MIN) & (x <= DBL_MAX);
}

/* For a positive normal number. The offset makes the exponent step up at sqrt 2, and not at 2. */
VECTOR_INLINE struct log_parts log_split(vdouble x)
{
    vword root_half = (vword)vector_of(M_SQRT1_2);
    vword offset = (vword)x + ((vword)vector_of(1) - root_half);
    vdouble k = (vdouble)(offset >> 52 | (vword)vector_of(0x1p52)) - (0x1p52 + 1023);
    vdouble f = (vdouble)((offset & ((UINT64_C(1) << 52) - 1)) + root_half) - 1;
    return (struct log_parts){k, f, f / (2 + f)};
}

/* f - log(1 + f), from 2 s = f - s f. */
VECTOR_INLINE vdouble log_shortfall(vdouble f, vdouble s)
{
    static const double terms[] = {0.666666666666667,   0.39999999999899444, 0.2857142862600327,
                                   0.22222211130259878, 0.18182889455674947, 0.15331710618210773,
                                   0.14616585424888623};
    vdouble square = s * s;
    vdouble half_f_squared = 0.5 * f * f;
    return half_f_squared - s * (half_f_squared + square * VECTOR_POLYNOMIAL(square, terms));
}

VECTOR_INLINE vdouble log_natural(struct log_parts x)
{
    return x.k * LN2_HIGH + (x.f - (log_shortfall(x.f, x.s) - x.k * LN2_LOW));
}

/* k per_k + log(1 + f) per_nat. The high parts of both are short, so their products are exact. */
VECTOR_INLINE vdouble log_in_base(struct log_parts x, const double per_k[2],
                                  const double per_nat[2])
{
    vdouble shortfall = log_shortfall(x.f, x.s);
    vdouble high = vector_truncate(x.f - shortfall, 21);
    vdouble low = (x.f - high) - shortfall;
    struct vector_sum sum = vector_exact_sum(x.k * per_k[0], high * per_nat[0]);
    return sum.high + (sum.low + x.k * per_k[1] + (high + low) * per_nat[1] + low * per_nat[0]);
}

VECTOR_INLINE vdouble log_binary(struct log_parts x)
{
    return log_in_base(x, (const double[]){1, 0},
                       (const double[]){0x1.71547652p+0, 0x1.705fc2eefa200p-33});
}

VECTOR_INLINE vdouble log_decimal(struct log_parts x)
{
    return log_in_base(x, (const double[]){0x1.34413508p-2, 0x1.f79fef311f12bp-34},
                       (const double[]){0x1.bcb7b15p-2, 0x1.37287195355bbp-33});
}

/* y where x is positive and finite, and elsewhere what every logarithm is there. */
VECTOR_INLINE vdouble log_or_limit(vdouble x, vdouble y)
{
    vdouble limit = vector_select(x == 0, vector_of(-INFINITY), vector_of(NAN));
    return vector_select(x > 0, vector_select(x == INFINITY, x, y), limit);
}

VECTOR_INLINE vdouble log_anywhere(vdouble x, vdouble (*logarithm)(struct log_parts))
{
    if (USUALLY(mask_all(log_is_ordinary(x))))
        return logarithm(log_split(x));
    vmask subnormal = x < DBL_MIN;
    struct log_parts parts = log_split(vector_select(subnormal, x * 0x1p54, x));
    parts.k = vector_select(subnormal, parts.k - 54, parts.k);
    return log_or_limit(x, logarithm(parts));
}

VECTOR_INLINE vdouble vector_log(vdouble x)
{
    return log_anywhere(x, log_natural);
}

VECTOR_INLINE vdouble vector_log2(vdouble x)
{
    return log_anywhere(x, log_binary);
}

VECTOR_INLINE vdouble vector_log10(vdouble x)
{
    return log_anywhere(x, log_decimal);
}

struct log1p_parts {
    struct log_parts sum;
    vdouble lost; /* what rounding took from log(1 + x) */
    vdouble x;
};

VECTOR_INLINE struct log1p_parts log1p_split(vdouble x)
{
    vdouble sum = 1 + x;
    struct log_parts parts = log_split(sum);
    vmask near = parts.k == 0; /* then x is f itself */
    vdouble f = vector_select(near, x, parts.f);
    vdouble lost = vector_select(near, vector_of(0), (x - (sum - 1)) / sum);
    return (struct log1p_parts){{parts.k, f, f / (2 + f)}, lost, x};
}

VECTOR_INLINE vdouble log1p_ordinary(struct log1p_parts parts)
{
    struct log_parts sum = parts.sum;
    vdouble shortfall = log_shortfall(sum.f, sum.s) - (sum.k * LN2_LOW + parts.lost);
    return vector_copysign(sum.k * LN2_HIGH + (sum.f - shortfall), parts.x);
}

VECTOR_INLINE vdouble vector_log1p(vdouble x)
{
    vdouble y = log1p_ordinary(log1p_split(x));
    return USUALLY(mask_all(log_is_ordinary(1 + x))) ? y : log_or_limit(1 + x, y);
}

/* log x to about 63 bits, with 26 in the high part. With t the first 17 bits of s, whose cube is
 * exact, atanh s = atanh t + atanh d for a small d. */
VECTOR_INLINE struct vector_sum log_precise(struct log_parts x)
{
    static const double terms[] = {0.4,
                                   0.28571428571429364,
                                   0.22222222221655885,
                                   0.18181818335392802,
                                   0.1538459496251843,
                                   0.1333480469384731,
                                   0.11706236339491206,
                                   0.11723178623876518};
    vdouble t = vector_truncate(x.s, 17);
    vdouble f_high = vector_truncate(x.f, 36);
    vdouble d = ((x.f - 2 * t) - t * f_high - t * (x.f - f_high)) / (2 + (x.f - t * x.f));
    vdouble square = t * t;
    vdouble cube = square * t;
    vdouble cubic = cube * (2.0 / 3);
    vdouble cubic_rest = (2 * (cube - cubic) - cubic) * (1.0 / 3);
    struct vector_sum first = vector_exact_sum(x.k * LN2_HIGH, 2 * t);
    struct vector_sum second = vector_exact_sum(first.high, cubic);
    vdouble low = first.low + second.low + cubic_rest + x.k * LN2_LOW + d * (2 + d * d * (2.0 / 3));
    low += cube * square * VECTOR_POLYNOMIAL(square, terms);
    vdouble high = vector_truncate(second.high + low, 26);
    return (struct vector_sum){high, (second.high - high) + low};
}

/* y log x */
VECTOR_INLINE struct vector_sum pow_exponent(struct vector_sum log_x, vdouble y)
{
    vdouble y_high = vector_truncate(y, 26);
    return (struct vector_sum){y_high * log_x.high, (y - y_high) * log_x.high + y * log_x.low};
}

/* Close enough to the nearest double that a power which is one, such as 10^15, is exact. */
VECTOR_INLINE vdouble vector_pow(vdouble x, vdouble y)
{
    vdouble size = vector_abs(x);
    struct vector_sum exponent = pow_exponent(log_precise(log_split(size)), y);
    vdouble steps = exp_steps(exponent.high);
    vdouble power = exp_scale_far(exp_reduced_sum(exp_reduce_sum(exponent, steps)), steps);
    vmask sized = log_is_ordinary(size) & (vector_abs(exponent.high) < EXP_FAR);
    if (USUALLY(mask_all(sized & (x > 0))))
        return power;
    /* SLEEF knows the signs and the special cases, but overflows a little early. */
    vdouble other = SLEEF(pow, u10)(x, y);
    return vector_select(sized & ~vector_is_nan(other), vector_copysign(power, other), other);
}

#endif
