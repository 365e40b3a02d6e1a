/* The modified Bessel function I0. */
#ifndef NUMERICS_BESSEL_H
#define NUMERICS_BESSEL_H

#include <variate/plugin.h>

/* log(2 pi I0(x) exp(-x)), by the power series of I0, or by its asymptotic series. Their
 * derivatives give the deficit 1 - I1(x) / I0(x). */
static inline void bessel_i0(const struct variate_host *host, size_t n, const double *x,
                             double *restrict log_scaled, double *restrict deficit)
{
    if (n == 0)
        return;
    enum { TERMS = 36, ASYMPTOTIC_FROM = 20 };
    double *sum = log_scaled;
    double *slope = deficit;
    double argument[VARIATE_TILE];
    for (size_t i = 0; i < n; i++) {
        argument[i] = x[i] < ASYMPTOTIC_FROM ? 0.25 * x[i] * x[i] : 0.125 / x[i];
        sum[i] = 1;
        slope[i] = 0;
    }
    for (int k = TERMS; k > 0; k--) {
        double power_ratio = 1.0 / (k * k);
        double asymptotic_ratio = (2.0 * k - 1) * (2.0 * k - 1) / k;
        for (size_t i = 0; i < n; i++) {
            double ratio = x[i] < ASYMPTOTIC_FROM ? power_ratio : asymptotic_ratio;
            slope[i] = ratio * (sum[i] + argument[i] * slope[i]);
            sum[i] = 1 + sum[i] * argument[i] * ratio;
        }
    }
    for (size_t i = 0; i < n; i++) {
        double growth = slope[i] / sum[i];
        deficit[i] =
            x[i] < ASYMPTOTIC_FROM ? 1 - 0.5 * x[i] * growth : (0.5 + argument[i] * growth) / x[i];
        sum[i] *= x[i] < ASYMPTOTIC_FROM ? 2 * VARIATE_PI : sqrt(2 * VARIATE_PI / x[i]);
    }
    host->log(n, sum, log_scaled);
    for (size_t i = 0; i < n; i++)
        log_scaled[i] -= x[i] < ASYMPTOTIC_FROM ? x[i] : 0;
}

#endif
