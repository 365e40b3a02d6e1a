/* Each table holds the coefficients, constant term first, of a Chebyshev interpolant that was
 * worked out to 50 digits, and whose error is below the rounding of a double. */
#include "simd/special_kernels.h"

#include "base/arena.h"
#include "simd/log_factorials.h"
#include "simd/passes.h"
#include "simd/vector_math.h"

#include <float.h>

/* outer(-inner(x)) */
static void of_negated(size_t n, const double *x, unary_kernel *inner, unary_kernel *outer,
                       double *out)
{
    inner(n, x, out);
    for (size_t i = 0; i < n; i++)
        out[i] = -out[i];
    outer(n, out, out);
}

/* Whichever of p and 1 - p is the smaller is known to full precision (Maechler 2012). */
VECTOR_INLINE void log_complement(size_t n, const double *log_p, double *out)
{
    size_t large = 0;
    for (size_t i = 0; i < n; i++)
        large += log_p[i] > -M_LN2;
    if (large == n) {
        of_negated(n, log_p, MATH->expm1, MATH->log, out);
    } else if (large == 0) {
        of_negated(n, log_p, MATH->exp, MATH->log1p, out);
    } else {
        _Alignas(64) double if_large[STRETCH];
        _Alignas(64) double if_small[STRETCH];
        of_negated(n, log_p, MATH->expm1, MATH->log, if_large);
        of_negated(n, log_p, MATH->exp, MATH->log1p, if_small);
        for (size_t i = 0; i < n; i++)
            out[i] = log_p[i] > -M_LN2 ? if_large[i] : if_small[i];
    }
}

/* The normal law */

/* (z + 1) times Mills' ratio, in t = (z - 4) / (z + 4): a map of Shepherd and Laframboise (1981).
 */
static const double MILLS[] = {
    1.1832619145678034,      -0.24239967052180741,    0.035091880234763104,
    0.07169048120137539,     -0.08070800967977465,    0.044959129078671674,
    -0.012539103606874952,   -0.000715950924391318,   0.0017418486430218329,
    -0.00023670163210326214, -0.00022021483064329638, 5.326645716361317e-05,
    3.415612322463766e-05,   -8.604849523997265e-06,  -6.546957883108191e-06,
    1.0172029105143342e-06,  1.3806226999924465e-06,  -5.540543966207069e-10,
    -2.7631507997875554e-07, -4.6731449116760174e-08, 4.373269691351003e-08,
    1.443413241706175e-08,   -3.876203727928102e-09,  -1.8186742925695956e-09};

/* z / (2 p - 1) in w - 3.125, for w = -log(4 p (1 - p)) up to 6.25: the form of Giles (2011). */
static const double CENTRAL_QUANTILE[] = {
    2.338620710026593,       0.3396349587011389,      -0.008532899177268757,
    -0.001047511569485382,   0.0002640820495474566,   -1.9632852864329775e-05,
    -1.931065040514895e-06,  5.988894869140176e-07,   -4.111172885960201e-08,
    -5.816180709117321e-09,  1.4866469703719082e-09,  -7.65695838611443e-11,
    -1.8352087508984784e-11, 3.720065404608353e-12,   -1.148115059715793e-13,
    -5.6586046712459645e-14, 9.328729249848027e-15,   -5.69675689717853e-17,
    -1.8408716141787847e-16, 2.2025414916964945e-17,  1.626377065902945e-18,
    -4.949188055590375e-19,  -1.5747038487797289e-21, 4.583048198098026e-21};
static const double CENTRAL_REACH = 6.25;

/* Beyond that, z / r in 1 / r - 1 / 4, for r = sqrt(-log P(Z > z)) from 2.75 to 8. */
static const double OUTER_QUANTILE[] = {
    1.294335305134426,   -0.7947997995570381, -0.9577895430450823, 0.7495834464320399,
    -0.9076808712457304, 1.4968022425035,     -3.0448292522749405, 7.03574910820504,
    -17.633325345057255, 46.89990855166267,   -130.78772908798385, 379.7051225737013,
    -1143.240850509662,  3446.659477146876,   -10107.49482043978,  38818.00106564541,
    -172134.783873997,   167897.29626181215,  1092952.1865531215,  10055374.4809028,
    -59357629.10190014};
static const double OUTER_REACH = 8;

VECTOR_INLINE void mills_ratio(size_t n, const double *z, double *out)
{
    _Alignas(64) double scaled[STRETCH];
    for (size_t i = 0; i < n; i++)
        scaled[i] = 1 - 8 / (z[i] + 4);
    polynomial_pass(n, scaled, MILLS, COUNT_OF(MILLS));
    for (size_t i = 0; i < n; i++)
        out[i] = scaled[i] / (z[i] + 1);
}

/* The log of a lower tail is that of Mills' ratio and the density; an upper one is taken from 1. */
VECTOR_INLINE void normal_log_cdf(size_t n, const double *z, double *out)
{
    _Alignas(64) double ratio[STRETCH];
    _Alignas(64) double density[STRETCH];
    _Alignas(64) double rest[STRETCH];
    size_t lower = 0;
    for (size_t i = 0; i < n; i++) {
        ratio[i] = fabs(z[i]);
        rest[i] = -0.5 * z[i] * z[i] - LOG_SQRT_2PI;
        density[i] = z[i] < 0 ? 0 : rest[i];
        lower += z[i] < 0;
    }
    mills_ratio(n, ratio, ratio);
    size_t mended = lower < n ? n : 0; /* a second test in the loop would keep it scalar */
    MATH->exp(mended, density, density);
    for (size_t i = 0; i < mended; i++) {
        double above = ratio[i] * density[i];
        double below = 1 - above;
        double rounded_off = (1 - below) - above;
        ratio[i] = z[i] < 0 ? ratio[i] : below;
        rest[i] = z[i] < 0 ? rest[i] : rounded_off;
    }
    MATH->log(n, ratio, ratio);
    for (size_t i = 0; i < n; i++)
        out[i] = ratio[i] + rest[i];
}

static const double INVERSE_SQRT_2PI = 0.39894228040143267794;

VECTOR_INLINE void inverse_mills_ratio(size_t n, const double *z, double *out)
{
    _Alignas(64) double ratio[STRETCH];
    _Alignas(64) double density[STRETCH];
    for (size_t i = 0; i < n; i++) {
        ratio[i] = fabs(z[i]);
        density[i] = z[i] < 0 ? 0 : -0.5 * z[i] * z[i] - LOG_SQRT_2PI;
    }
    mills_ratio(n, ratio, ratio);
    MATH->exp(n, density, density);
    for (size_t i = 0; i < n; i++) {
        double above = ratio[i] * density[i];
        double below = 1 - above;
        out[i] = density[i] / (z[i] < 0 ? above : below);
    }
}

/* The farthest score whose tail is a normal double. */
static const double LAST_SCORE = 37.5;

/* Mills' ratio times the density. Rounding z^2 would cost z^2 / 2 ulps, so its leading part is
 * squared exactly, and the rest, below 5e-5, goes through three terms of the series of exp. */
VECTOR_INLINE void normal_tail(size_t n, const double *z, double *out)
{
    _Alignas(64) double ratio[STRETCH];
    _Alignas(64) double density[STRETCH];
    _Alignas(64) double rest[STRETCH];
    size_t whole = 0;
    for (; whole < n; whole += VECTOR_LANES) {
        vdouble size = vector_abs(vector_load_part(z + whole, n - whole, 0));
        size = vector_select(size > LAST_SCORE, vector_of(LAST_SCORE), size);
        vdouble lead = vector_truncate(size, 26);
        vdouble d = 0.5 * (lead - size) * (lead + size);
        vector_store(ratio + whole, 1 - 8 / (size + 4));
        vector_store(density + whole, -0.5 * lead * lead);
        vector_store(rest + whole,
                     (1 + d * (1 + d * (0.5 + d * (1.0 / 6)))) * INVERSE_SQRT_2PI / (size + 1));
    }
    polynomial_pass(whole, ratio, MILLS, COUNT_OF(MILLS));
    MATH->exp(whole, density, density);
    for (size_t i = 0; i < n; i += VECTOR_LANES) {
        vdouble tail = vector_load(ratio + i) * vector_load(rest + i) * vector_load(density + i);
        vdouble score = vector_load_part(z + i, n - i, 0);
        tail = vector_select((tail > 0.5) | (score == 0), vector_of(0.5), tail);
        vector_store_part(out + i, n - i, vector_select(score > 0, -tail, tail));
    }
}

/* By Newton's method from the leading asymptotic terms. */
static vdouble farthest_quantile(vdouble log_p)
{
    vdouble half_square = -log_p - 0.5 * (vector_log(-log_p) + M_LN2) - LOG_SQRT_2PI;
    vdouble z = M_SQRT2 * vector_sqrt(half_square);
    for (int step = 0; step < 3; step++) {
        double lanes[VECTOR_LANES];
        vector_store(lanes, z);
        mills_ratio(VECTOR_LANES, lanes, lanes);
        vdouble ratio = vector_load(lanes);
        z += (vector_log(ratio) - LOG_SQRT_2PI - 0.5 * z * z - log_p) * ratio;
    }
    return vector_select(log_p == -INFINITY, -log_p, z);
}

/* The z > 3.2 with log P(Z > z) = log_p. */
static vdouble far_quantile(vdouble log_p)
{
    vdouble r = vector_sqrt(-log_p);
    vdouble z = r * VECTOR_POLYNOMIAL(1 / r - 0.25, OUTER_QUANTILE);
    vmask beyond = r > OUTER_REACH;
    return mask_any(beyond) ? vector_select(beyond, farthest_quantile(log_p), z) : z;
}

/* A negative p is a signed tail if `signs` is set, and otherwise gives NaN. */
VECTOR_INLINE void invert_normal(size_t n, const double *p, bool signs, double *out)
{
    _Alignas(64) double log_spread[STRETCH];
    _Alignas(64) double slope[STRETCH];
    for (size_t i = 0; i < n; i++) {
        double below = signs ? fabs(p[i]) : p[i];
        log_spread[i] = 4 * below * (1 - below);
    }
    MATH->log(n, log_spread, log_spread);
    for (size_t i = 0; i < n; i++)
        slope[i] = -log_spread[i] - CENTRAL_REACH / 2;
    polynomial_pass(n, slope, CENTRAL_QUANTILE, COUNT_OF(CENTRAL_QUANTILE));
    for (size_t i = 0; i < n; i += VECTOR_LANES) {
        vdouble given = vector_load_part(p + i, n - i, 0.5);
        vdouble below = signs ? vector_abs(given) : given;
        vdouble above = 1 - below;
        vdouble z = (below - above) * vector_load_part(slope + i, n - i, 0);
        vmask far = vector_load_part(log_spread + i, n - i, 0) < -CENTRAL_REACH;
        if (mask_any(far)) {
            vdouble size = far_quantile(vector_log(vector_min(below, above)));
            z = vector_select(far, vector_copysign(size, below - above), z);
        }
        vector_store_part(out + i, n - i, signs ? vector_select(given < 0, -z, z) : z);
    }
}

VECTOR_INLINE void normal_quantile(size_t n, const double *p, double *out)
{
    invert_normal(n, p, false, out);
}

VECTOR_INLINE void normal_score(size_t n, const double *t, double *out)
{
    invert_normal(n, t, true, out);
}

/* The gamma function */

/* log Gamma(2 + t) / t, for |t| <= 1/2. */
static const double LOG_GAMMA_NEAR_2[] = {
    0.42278433509846713,     0.3224670334241132,     -0.06735230105319563,    0.02058080842778338,
    -0.007385551028935545,   0.002890510330865901,   -0.0011927539009983087,  0.0005096695196526673,
    -0.00022315497746292723, 9.945761692157133e-05,  -4.4923727564247656e-05, 2.050601970174762e-05,
    -9.45628851510172e-06,   4.3828545383846665e-06, -1.9743106888421067e-06, 9.242852225162277e-07,
    -5.811277768921246e-07,  2.7475390051909663e-07};

/* x times Stirling's error, in 1 / x^2, from STIRLING_FROM on. */
static const double STIRLING[] = {0.08333333333333326,   -0.002777777777459096,
                                  0.0007936505833662055, -0.0005951870494789159,
                                  0.0008360907821978846, -0.0016209110012943666};
static const double STIRLING_FROM = 7.5;

/* (atanh(v) - v) / v^3 in v^2, for |v| <= 1/4. */
static const double ATANH_REST[] = {0.3333333333333333,  0.20000000000000032, 0.14285714285697212,
                                    0.11111111114598056, 0.09090908729844124, 0.07692329119112426,
                                    0.06665895156771022, 0.05899449571380944, 0.05036728550743751,
                                    0.06376785352502805};

VECTOR_INLINE vdouble stirling_series(vdouble x)
{
    vdouble inverse = 1 / x;
    return inverse * VECTOR_POLYNOMIAL(inverse * inverse, STIRLING);
}

/* For 0 < x < STIRLING_FROM: Gamma(x + 1) = x Gamma(x) carries x to within 1/2 of 2. */
VECTOR_INLINE vdouble small_log_gamma(vdouble x)
{
    vdouble whole = (x + VECTOR_ROUNDER) - VECTOR_ROUNDER;
    vdouble t = x - whole;
    vdouble one = vector_of(1);
    vdouble product = vector_select(whole < 2, x, one) * vector_select(whole < 1, x + 1, one);
    for (int k = 2; k < 7; k++)
        product *= vector_select(whole > (double)k, t + (double)k, one);
    vdouble shift = vector_log(product);
    return t * VECTOR_POLYNOMIAL(t, LOG_GAMMA_NEAR_2) + vector_select(whole < 2, -shift, shift);
}

VECTOR_INLINE vdouble log_gamma(vdouble x)
{
    vmask large = x >= STIRLING_FROM;
    vmask small = (x > 0) & ~large;
    vdouble result = {0};
    if (mask_any(large))
        result = (x - 0.5) * (vector_log(x) - 1) + (stirling_series(x) + (LOG_SQRT_2PI - 0.5));
    if (mask_any(small))
        result = vector_select(small, small_log_gamma(x), result);
    if (!mask_all(small | large))
        result = vector_select(small | large, result, SLEEF(lgamma, u10)(x));
    return result;
}

/* B(2 k) / 2 k for the Bernoulli numbers B, from k = 1: the series of Abramowitz and Stegun 6.3.18,
 * which is exact to rounding from DIGAMMA_FROM on. */
static const double DIGAMMA[] = {1.0 / 12,  -1.0 / 120,     1.0 / 252, -1.0 / 240,
                                 1.0 / 132, -691.0 / 32760, 1.0 / 12,  -3617.0 / 8160};
enum { DIGAMMA_FROM = 8 };

/* psi(x) = psi(x + 1) - 1 / x, and the fractions of all such steps share one division. */
VECTOR_INLINE vdouble positive_digamma(vdouble x)
{
    vmask small = x < (double)DIGAMMA_FROM;
    vdouble steps = {0};
    if (mask_any(small)) {
        vdouble above = vector_of(1);
        vdouble below = x;
        for (int k = 1; k < DIGAMMA_FROM; k++) {
            above = above * (x + (double)k) + below;
            below *= x + (double)k;
        }
        steps = vector_select(small, above / below, steps);
        x = vector_select(small, x + (double)DIGAMMA_FROM, x);
    }
    vdouble inverse = 1 / x;
    vdouble series = inverse * (0.5 + inverse * VECTOR_POLYNOMIAL(inverse * inverse, DIGAMMA));
    return vector_log(x) - series - steps;
}

/* Below 0, psi(x) = psi(1 - x) - pi / tan(pi x). */
VECTOR_INLINE vdouble digamma(vdouble x)
{
    vmask negative = x < 0;
    vdouble result = positive_digamma(vector_select(negative, 1 - x, x));
    if (!mask_any(negative))
        return result;
    return vector_select(negative, result - M_PI / vector_tan(M_PI * (x - vector_round(x))),
                         result);
}

VECTOR_INLINE vdouble stirling_error(vdouble x)
{
    vmask small = x < STIRLING_FROM;
    if (!mask_any(small))
        return stirling_series(x);
    vdouble direct = small_log_gamma(x) - (x - 0.5) * vector_log(x) + (x - LOG_SQRT_2PI);
    return vector_select(small, direct, stirling_series(x));
}

/* Near 1, what rounding takes from the ratio is added back to its log. */
VECTOR_INLINE vdouble log_ratio(vdouble x, vdouble y)
{
    vmask near = vector_abs(x - y) < 0.5 * y;
    vdouble quotient = vector_select(near, x - y, x) / y;
    vdouble ratio = vector_select(near, 1 + quotient, quotient);
    vdouble result = vector_log(ratio) + vector_select(near, quotient - (ratio - 1), vector_of(0));
    vmask ordinary = (ratio >= DBL_MIN) & (ratio <= DBL_MAX);
    if (mask_all(ordinary))
        return result;
    return vector_select(ordinary, result, vector_log(x) - vector_log(y));
}

/* Where exp(x) alone would leave the doubles, its fourth root is applied four times. */
static double scaled_far_exp(double scale, double x)
{
    double root = vector_exp(vector_of(0.25 * x))[0];
    return scale == 0 && !isnan(x) ? scale : scale * root * root * root * root;
}

VECTOR_INLINE void scaled_exp(size_t n, const double *scale, const double *x, double *out)
{
    _Alignas(64) double factors[STRETCH];
    size_t near = 0;
    for (size_t i = 0; i < n; i++)
        near += fabs(x[i]) < 700;
    MATH->exp(n, x, factors);
    for (size_t i = 0; near == n && i < n; i++)
        out[i] = scale[i] * factors[i];
    for (size_t i = 0; near < n && i < n; i++)
        out[i] = fabs(x[i]) < 700 ? scale[i] * factors[i] : scaled_far_exp(scale[i], x[i]);
}

VECTOR_INLINE void scaled_expm1(size_t n, const double *scale, const double *x, double *out)
{
    _Alignas(64) double factors[STRETCH];
    size_t near = 0;
    for (size_t i = 0; i < n; i++)
        near += x[i] < 700;
    MATH->expm1(n, x, factors);
    for (size_t i = 0; near == n && i < n; i++)
        out[i] = scale[i] * factors[i];
    for (size_t i = 0; near < n && i < n; i++)
        out[i] = x[i] < 700 ? scale[i] * factors[i] : scaled_far_exp(scale[i], x[i]);
}

VECTOR_INLINE void log1p_exp(size_t n, const double *x, double *out)
{
    _Alignas(64) double rest[STRETCH];
    MATH->abs(n, x, rest);
    for (size_t i = 0; i < n; i++)
        rest[i] = -rest[i];
    MATH->exp(n, rest, rest);
    MATH->log1p(n, rest, rest);
    for (size_t i = 0; i < n; i++)
        out[i] = (x[i] > 0 ? x[i] : 0) + rest[i];
}

VECTOR_INLINE void log1p_ratio(size_t n, const double *x, const double *y, double *out)
{
    _Alignas(64) double ratios[STRETCH];
    size_t overflows = 0;
    for (size_t i = 0; i < n; i++) {
        ratios[i] = x[i] / y[i];
        overflows += ratios[i] == INFINITY;
    }
    MATH->log1p(n, ratios, overflows > 0 ? ratios : out);
    for (size_t i = 0; overflows > 0 && i < n; i++)
        out[i] = ratios[i] == INFINITY ? log_ratio(vector_of(fabs(x[i])), vector_of(fabs(y[i])))[0]
                                       : ratios[i];
}

/* With Stirling's formula for all three gammas, their large parts cancel on paper. */
VECTOR_INLINE vdouble log_beta_peak(vdouble a, vdouble b)
{
    vdouble least = vector_min(a, b);
    vdouble errors = stirling_error(a + b) - stirling_error(a) - stirling_error(b);
    return 0.5 * vector_log(least / (1 + least / vector_max(a, b))) + (errors - LOG_SQRT_2PI);
}

VECTOR_INLINE vdouble log_beta(vdouble a, vdouble b)
{
    vdouble least = vector_min(a, b);
    vdouble most = vector_max(a, b);
    return least * log_ratio(least, most) - (a + b) * vector_log1p(least / most) -
           log_beta_peak(a, b);
}

/* Near the mean, log(x / mean) = 2 atanh(v), whose first term cancels on paper. */
VECTOR_INLINE vdouble deviance(vdouble x, vdouble mean)
{
    vdouble excess = x - mean;
    vdouble v = (0.5 * excess) / (0.5 * x + 0.5 * mean);
    vmask near = vector_abs(v) < 0.25;
    vdouble series = v * (excess + x * (2 * v * v) * VECTOR_POLYNOMIAL(v * v, ATANH_REST));
    if (mask_all(near))
        return series;
    vmask is_mean = (x == 0) | (mean == INFINITY);
    vdouble direct = x * log_ratio(vector_select(is_mean, mean, x), mean) - excess;
    return vector_select(near, series, vector_select(is_mean, mean, direct));
}

/* A small count loses at most 3e-13 to cancellation in the plain formula, which is far quicker. */
VECTOR_INLINE vdouble log_poisson(vdouble x, vdouble mean)
{
    vmask small =
        (x >= 0) & (x < (double)LOG_FACTORIAL_COUNT) & (vector_floor(x) == x) & (mean < INFINITY);
    vdouble result = {0};
    if (mask_any(small)) {
        vdouble log_factorial =
            vector_gather(log_factorials, (vword)(vector_to_integer(x) & small));
        result = x * vector_log(mean) - mean - log_factorial;
    }
    if (!mask_all(small)) {
        vdouble large = vector_select(small, vector_of(LOG_FACTORIAL_COUNT), x);
        vdouble at_mean = -stirling_error(large) - 0.5 * vector_log(large) - LOG_SQRT_2PI;
        result = vector_select(small, result, at_mean - deviance(x, mean));
    }
    return vector_select(x == 0, -mean, result);
}

/* Below this count, the plain formulas lose at most 3e-10 to cancellation. */
static const double PLAIN_COUNT = 65536;

VECTOR_INLINE vdouble log_factorial(vdouble x)
{
    vmask listed = (x >= 0) & (x < (double)LOG_FACTORIAL_COUNT) & (vector_floor(x) == x);
    vdouble result = vector_gather(log_factorials, (vword)(vector_to_integer(x) & listed));
    if (mask_all(listed))
        return result;
    vdouble other = vector_select(listed, vector_of(LOG_FACTORIAL_COUNT), x);
    return vector_select(listed, result, log_gamma(other + 1));
}

/* log(p^x), which is 0 for x = 0 even if p is. */
VECTOR_INLINE vdouble log_power(vdouble x, vdouble log_p)
{
    return vector_select(x == 0, x, x * log_p);
}

VECTOR_INLINE vdouble log_poisson_of_both(vdouble x, vdouble log_mean, vdouble mean)
{
    vdouble result = log_power(x, log_mean) - mean - log_factorial(x);
    vmask cancels = (x >= PLAIN_COUNT) & (mean >= DBL_MIN);
    return mask_any(cancels) ? vector_select(cancels, log_poisson(x, mean), result) : result;
}

VECTOR_INLINE void log_poisson_in_logs(size_t n, const double *x, const double *log_mean,
                                       double *out)
{
    _Alignas(64) double mean[STRETCH];
    MATH->exp(n, log_mean, mean);
    for (size_t i = 0; i < n; i += VECTOR_LANES)
        vector_store_part(out + i, n - i,
                          log_poisson_of_both(vector_load_part(x + i, n - i, 0),
                                              vector_load_part(log_mean + i, n - i, 0),
                                              vector_load_part(mean + i, n - i, 1)));
}

/* The law of one of two Poisson counts, given their sum. */
static vdouble log_binomial_of_many(vdouble a, vdouble b, vdouble log_p, vdouble log_q)
{
    vdouble log_trials = vector_log(a + b);
    vdouble first = log_trials + log_p;
    vdouble second = log_trials + log_q;
    return log_poisson_of_both(a, first, vector_exp(first)) +
           log_poisson_of_both(b, second, vector_exp(second)) - log_poisson(a + b, a + b);
}

/* A datum is the same in many lanes running, so its coefficient is kept from one vector to the
 * next. */
static void map_log_binomial_in_logs(size_t n, const double *successes, const double *failures,
                                     const double *log_ps, const double *log_qs, double *out)
{
    vdouble last_a = {0};
    vdouble last_b = {0};
    vdouble ways = {0};
    for (size_t i = 0; i < n; i += VECTOR_LANES) {
        vdouble a = vector_load_part(successes + i, n - i, 0);
        vdouble b = vector_load_part(failures + i, n - i, 0);
        vdouble log_p = vector_load_part(log_ps + i, n - i, 0);
        vdouble log_q = vector_load_part(log_qs + i, n - i, 0);
        if (!mask_all((a == last_a) & (b == last_b)))
            ways = log_factorial(a + b) - log_factorial(a) - log_factorial(b);
        last_a = a;
        last_b = b;
        vdouble result = ways + log_power(a, log_p) + log_power(b, log_q);
        vmask many = a + b >= PLAIN_COUNT;
        if (mask_any(many))
            result = vector_select(many, log_binomial_of_many(a, b, log_p, log_q), result);
        vector_store_part(out + i, n - i, result);
    }
}

UNARY_BY_STRETCH(map_mills_ratio, mills_ratio)
UNARY_BY_STRETCH(map_inverse_mills_ratio, inverse_mills_ratio)
UNARY_BY_STRETCH(map_normal_log_cdf, normal_log_cdf)
UNARY_BY_STRETCH(map_normal_quantile, normal_quantile)
UNARY_BY_STRETCH(map_normal_tail, normal_tail)
UNARY_BY_STRETCH(map_normal_score, normal_score)
UNARY_KERNEL(map_log_gamma, log_gamma)
UNARY_KERNEL(map_digamma, digamma)
UNARY_KERNEL(map_stirling_error, stirling_error)
UNARY_BY_STRETCH(map_log_complement, log_complement)
BINARY_KERNEL(map_log_ratio, log_ratio)
BINARY_BY_STRETCH(map_scaled_exp, scaled_exp)
UNARY_BY_STRETCH(map_log1p_exp, log1p_exp)
BINARY_BY_STRETCH(map_log1p_ratio, log1p_ratio)
BINARY_BY_STRETCH(map_scaled_expm1, scaled_expm1)
BINARY_KERNEL(map_log_beta_peak, log_beta_peak)
BINARY_KERNEL(map_log_beta, log_beta)
BINARY_KERNEL(map_deviance, deviance)
BINARY_KERNEL(map_log_poisson, log_poisson)
BINARY_BY_STRETCH(map_log_poisson_in_logs, log_poisson_in_logs)

const struct special_kernels SIMD_TABLE(special_kernels) = {
    .mills_ratio = map_mills_ratio,
    .inverse_mills_ratio = map_inverse_mills_ratio,
    .normal_log_cdf = map_normal_log_cdf,
    .normal_quantile = map_normal_quantile,
    .normal_tail = map_normal_tail,
    .normal_score = map_normal_score,
    .log_gamma = map_log_gamma,
    .digamma = map_digamma,
    .stirling_error = map_stirling_error,
    .log_complement = map_log_complement,
    .log_ratio = map_log_ratio,
    .scaled_exp = map_scaled_exp,
    .log1p_exp = map_log1p_exp,
    .log1p_ratio = map_log1p_ratio,
    .scaled_expm1 = map_scaled_expm1,
    .log_beta_peak = map_log_beta_peak,
    .log_beta = map_log_beta,
    .deviance = map_deviance,
    .log_poisson = map_log_poisson,
    .log_poisson_in_logs = map_log_poisson_in_logs,
    .log_binomial_in_logs = map_log_binomial_in_logs,
};
