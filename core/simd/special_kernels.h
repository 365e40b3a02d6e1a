/* The array forms of special.h, built for each instruction set. */
#ifndef SIMD_SPECIAL_KERNELS_H
#define SIMD_SPECIAL_KERNELS_H

#include "simd/math_kernels.h"

#define LOG_SQRT_2PI 0.91893853320467274178

struct special_kernels {
    unary_kernel *mills_ratio, *normal_log_cdf, *normal_quantile, *normal_tail, *normal_score;
    unary_kernel *inverse_mills_ratio, *log_gamma, *digamma, *stirling_error, *log_complement;
    binary_kernel *log_ratio, *scaled_exp, *log_beta_peak, *log_beta, *deviance, *log_poisson;
    unary_kernel *log1p_exp;
    binary_kernel *log1p_ratio, *scaled_expm1, *log_poisson_in_logs;
    void (*log_binomial_in_logs)(size_t n, const double *a, const double *b, const double *log_p,
                                 const double *log_q, double *out);
};

typedef void law_kernel(size_t n, bool upper, const double *a, const double *b, const double *x,
                        double *out);

struct tail_kernels {
    law_kernel *log_tail, *quantile;
};

SIMD_DECLARE(struct special_kernels, special_kernels);
SIMD_DECLARE(struct tail_kernels, gamma_kernels);
SIMD_DECLARE(struct tail_kernels, beta_kernels);

#endif
