#include "simd/special.h"

#include "simd/math.h"
#include "simd/special_kernels.h"

#include <math.h>

/* For q = min(p, 1 - p), which is exact, its size is log1p((1 - 2 q) / q). */
void special_logit(size_t n, const double *p, double *out)
{
    enum { BLOCK = 256 };
    double sizes[BLOCK];
    for (size_t count; n > 0; n -= count, p += count, out += count) {
        count = n < BLOCK ? n : BLOCK;
        for (size_t i = 0; i < count; i++) {
            double q = p[i] < 0.5 ? p[i] + 0.0 : 1 - p[i];
            sizes[i] = (1 - 2 * q) / q;
        }
        array_log1p(count, sizes, sizes);
        for (size_t i = 0; i < count; i++)
            out[i] = p[i] >= 0.5 ? sizes[i] : isinf(sizes[i]) ? math_log(p[i]) : -sizes[i];
    }
}

void special_log_complement(size_t n, const double *log_p, double *out)
{
    SIMD_PICK(special_kernels)->log_complement(n, log_p, out);
}

void special_mills_ratio(size_t n, const double *z, double *out)
{
    SIMD_PICK(special_kernels)->mills_ratio(n, z, out);
}

void special_inverse_mills_ratio(size_t n, const double *z, double *out)
{
    SIMD_PICK(special_kernels)->inverse_mills_ratio(n, z, out);
}

void special_normal_log_cdf(size_t n, const double *z, double *out)
{
    SIMD_PICK(special_kernels)->normal_log_cdf(n, z, out);
}

void special_normal_quantile(size_t n, const double *p, double *z)
{
    SIMD_PICK(special_kernels)->normal_quantile(n, p, z);
}

void special_normal_tail(size_t n, const double *z, double *t)
{
    SIMD_PICK(special_kernels)->normal_tail(n, z, t);
}

void special_normal_score(size_t n, const double *t, double *z)
{
    SIMD_PICK(special_kernels)->normal_score(n, t, z);
}

void special_log_gamma(size_t n, const double *x, double *out)
{
    SIMD_PICK(special_kernels)->log_gamma(n, x, out);
}

void special_digamma(size_t n, const double *x, double *out)
{
    SIMD_PICK(special_kernels)->digamma(n, x, out);
}

void special_log_beta(size_t n, const double *a, const double *b, double *out)
{
    SIMD_PICK(special_kernels)->log_beta(n, a, b, out);
}

void special_stirling_error(size_t n, const double *x, double *out)
{
    SIMD_PICK(special_kernels)->stirling_error(n, x, out);
}

void special_deviance(size_t n, const double *x, const double *mean, double *out)
{
    SIMD_PICK(special_kernels)->deviance(n, x, mean, out);
}

void special_log_poisson(size_t n, const double *x, const double *mean, double *out)
{
    SIMD_PICK(special_kernels)->log_poisson(n, x, mean, out);
}

void special_log_poisson_in_logs(size_t n, const double *x, const double *log_mean, double *out)
{
    SIMD_PICK(special_kernels)->log_poisson_in_logs(n, x, log_mean, out);
}

void special_log_binomial_in_logs(size_t n, const double *a, const double *b, const double *log_p,
                                  const double *log_q, double *out)
{
    SIMD_PICK(special_kernels)->log_binomial_in_logs(n, a, b, log_p, log_q, out);
}

void special_log_ratio(size_t n, const double *x, const double *y, double *out)
{
    SIMD_PICK(special_kernels)->log_ratio(n, x, y, out);
}

void special_scaled_exp(size_t n, const double *scale, const double *x, double *out)
{
    SIMD_PICK(special_kernels)->scaled_exp(n, scale, x, out);
}

void special_log1p_exp(size_t n, const double *x, double *out)
{
    SIMD_PICK(special_kernels)->log1p_exp(n, x, out);
}

void special_log1p_ratio(size_t n, const double *x, const double *y, double *out)
{
    SIMD_PICK(special_kernels)->log1p_ratio(n, x, y, out);
}

void special_scaled_expm1(size_t n, const double *scale, const double *x, double *out)
{
    SIMD_PICK(special_kernels)->scaled_expm1(n, scale, x, out);
}

void special_log_beta_peak(size_t n, const double *a, const double *b, double *out)
{
    SIMD_PICK(special_kernels)->log_beta_peak(n, a, b, out);
}

void special_gamma_log_tail(size_t n, bool upper, const double *shape, const double *scale,
                            const double *x, double *out)
{
    SIMD_PICK(gamma_kernels)->log_tail(n, upper, shape, scale, x, out);
}

void special_gamma_quantile(size_t n, bool upper, const double *shape, const double *scale,
                            const double *p, double *x)
{
    SIMD_PICK(gamma_kernels)->quantile(n, upper, shape, scale, p, x);
}

void special_beta_log_tail(size_t n, bool upper, const double *a, const double *b,
                           const double *log_odds, double *out)
{
    SIMD_PICK(beta_kernels)->log_tail(n, upper, a, b, log_odds, out);
}

void special_beta_quantile(size_t n, bool upper, const double *a, const double *b, const double *p,
                           double *log_odds)
{
    SIMD_PICK(beta_kernels)->quantile(n, upper, a, b, p, log_odds);
}
