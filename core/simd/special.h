/* Special functions of the classic laws, over the whole range of doubles, in bounded work.
 * An output array may be the same as an input. Shapes are positive and finite. */
#ifndef SIMD_SPECIAL_H
#define SIMD_SPECIAL_H

#include <stdbool.h>
#include <stddef.h>

/* log(x / y) and scale exp(x), right wherever the result is in range, whatever its parts are. */
void special_log_ratio(size_t n, const double *x, const double *y, double *out);
void special_scaled_exp(size_t n, const double *scale, const double *x, double *out);
/* Likewise log(1 + exp(x)), log(1 + x / y) and scale (exp(x) - 1). */
void special_log1p_exp(size_t n, const double *x, double *out);
void special_log1p_ratio(size_t n, const double *x, const double *y, double *out);
void special_scaled_expm1(size_t n, const double *scale, const double *x, double *out);
/* log(p / (1 - p)), with all its digits near 0, 1/2 and 1. */
void special_logit(size_t n, const double *p, double *out);
/* log(1 - p) from log p. */
void special_log_complement(size_t n, const double *log_p, double *out);

/* P(Z > z) over the standard normal density at z, for z >= 0. */
void special_mills_ratio(size_t n, const double *z, double *out);
/* The standard normal density at z over P(Z <= z), for any z. */
void special_inverse_mills_ratio(size_t n, const double *z, double *out);
/* log P(Z <= z) for a standard normal Z. For the upper tail, negate z. */
void special_normal_log_cdf(size_t n, const double *z, double *out);
/* The z with P(Z <= z) = p. For the upper tail, negate the result. */
void special_normal_quantile(size_t n, const double *p, double *z);

/* A signed tail names a place in a law by the probability of its nearer tail: t in (0, 1/2] is the
 * lower tail t, and t in [-1/2, 0) the upper tail -t. So it is a uniform, less 1 if above 1/2.
 * These go from normal scores to signed tails, which stop short of underflow, and back. */
void special_normal_tail(size_t n, const double *z, double *t);
void special_normal_score(size_t n, const double *t, double *z);

/* log |Gamma(x)|. */
void special_log_gamma(size_t n, const double *x, double *out);
/* Its derivative. Near a root, the error is that of numbers near 1. */
void special_digamma(size_t n, const double *x, double *out);
/* log B(a, b), without cancellation when either is large. */
void special_log_beta(size_t n, const double *a, const double *b, double *out);
/* log(m^a (1 - m)^b / B(a, b)) at m = a / (a + b): the peak of the density of the log odds. */
void special_log_beta_peak(size_t n, const double *a, const double *b, double *out);

/* The terms of Loader (2000), "Fast and accurate computation of binomial probabilities":
 *   stirling_error(x) = log x! - log(sqrt(2 pi x) (x / e)^x), for x > 0;
 *   deviance(x, mean) = x log(x / mean) + mean - x, for x >= 0 and mean >= 0;
 *   log_poisson(x, mean) = log(mean^x exp(-mean) / x!), for real x >= 0 and mean >= 0. */
void special_stirling_error(size_t n, const double *x, double *out);
void special_deviance(size_t n, const double *x, const double *mean, double *out);
void special_log_poisson(size_t n, const double *x, const double *mean, double *out);

/* log_poisson from the mean's logarithm, and log(p^a q^b (a + b)! / (a! b!)) for p + q = 1. */
void special_log_poisson_in_logs(size_t n, const double *x, const double *log_mean, double *out);
void special_log_binomial_in_logs(size_t n, const double *a, const double *b, const double *log_p,
                                  const double *log_q, double *out);

/* log P(G <= x), or log P(G > x) if `upper`, for G ~ gamma(shape, scale), and the x at which that
 * probability is p. A NULL scale is 1. */
void special_gamma_log_tail(size_t n, bool upper, const double *shape, const double *scale,
                            const double *x, double *out);
void special_gamma_quantile(size_t n, bool upper, const double *shape, const double *scale,
                            const double *p, double *x);

/* The same for B ~ beta(a, b). A point is given by its log odds, log(x / (1 - x)), which neither
 * underflows near 0 nor rounds near 1. */
void special_beta_log_tail(size_t n, bool upper, const double *a, const double *b,
                           const double *log_odds, double *out);
void special_beta_quantile(size_t n, bool upper, const double *a, const double *b, const double *p,
                           double *log_odds);

#endif
