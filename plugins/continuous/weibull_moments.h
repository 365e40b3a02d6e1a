/* The Weibull law that has a given mean and standard deviation. With t = 1 / shape,
 *
 *     mean = scale Gamma(1 + t)
 *     log(1 + (sd / mean)^2) = g(t) = lgamma(1 + 2 t) - 2 lgamma(1 + t) */
#ifndef WEIBULL_MOMENTS_H
#define WEIBULL_MOMENTS_H

#include <variate/plugin.h>

#include <float.h>

/* Below SERIES_LIMIT the two terms of g cancel, and g / t^2 is summed as a power series. Its terms
 * are (-1)^k zeta(k) (2^k - 2) / k, from k = 2. */
static const double SERIES_LIMIT = 0.02;
static const double SERIES[] = {1.6449340668482264, -2.4041138063191885, 3.7881313179889835,
                                -6.22156653086022,  10.51254497383931,   -18.150286992874612,
                                31.879456059284735, -56.78047559347799,  102.30164557806299,
                                -186.0919190803662, 341.2506231957703,   -630.0773094089744};

/* g(t) / t^2, and the derivative of log g in log t. */
static inline void evaluate_g(const struct variate_tile *tile, const double *t, double *ratio,
                              double *slope)
{
    size_t n = tile->n;
    double points[2 * VARIATE_TILE];
    double values[2 * VARIATE_TILE];
    if (n == 0) /* or GCC takes the arrays for unset */
        return;
    for (size_t i = 0; i < n; i++) {
        points[i] = 1 + t[i];
        points[n + i] = 1 + 2 * t[i];
    }
    tile->host->lgamma(2 * n, points, values);
    tile->host->digamma(2 * n, points, points);
    for (size_t i = 0; i < n; i++) {
        double sum = 0;
        double derivative = 0;
        for (size_t k = VARIATE_COUNT_OF(SERIES); k-- > 0;) {
            derivative = derivative * t[i] + sum;
            sum = sum * t[i] + SERIES[k];
        }
        double g = values[n + i] - 2 * values[i];
        ratio[i] = t[i] < SERIES_LIMIT ? sum : g / (t[i] * t[i]);
        slope[i] = t[i] < SERIES_LIMIT ? 2 + t[i] * derivative / sum
                                       : 2 * t[i] * (points[n + i] - points[i]) / g;
    }
}

/* Newton's method, from a guess that is right as t nears 0 or infinity. With no sd, the shape is
 * one at which every draw rounds to the mean. */
static inline void match_moments(const struct variate_tile *tile, const double *mean,
                                 const double *sd, double *shape, double *scale)
{
    enum { STEPS = 4 };
    VARIATE_REQUIRE(tile, i,
                    (sd[i] == 0) | ((sd[i] / mean[i] >= 1e-150) & (sd[i] / mean[i] <= 1e30)),
                    "sd / mean must be 0, or from 1e-150 to 1e30");
    double wanted[VARIATE_TILE], t[VARIATE_TILE], ratio[VARIATE_TILE], slope[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++)
        wanted[i] = sd[i] > 0 ? (sd[i] / mean[i]) * (sd[i] / mean[i]) : 1e-300;
    tile->host->log1p(tile->n, wanted, wanted);
    for (size_t i = 0; i < tile->n; i++) {
        double half_line = wanted[i] / (4 * VARIATE_LOG_2);
        t[i] = half_line + sqrt(half_line * half_line + wanted[i] / SERIES[0]);
    }
    for (int step = 0; step < STEPS; step++) {
        evaluate_g(tile, t, ratio, slope);
        for (size_t i = 0; i < tile->n; i++)
            t[i] += t[i] * (wanted[i] / (t[i] * t[i] * ratio[i]) - 1) / slope[i];
    }
    for (size_t i = 0; i < tile->n; i++) {
        shape[i] = 1 / t[i];
        scale[i] = 1 + t[i];
    }
    tile->host->lgamma(tile->n, scale, scale);
    for (size_t i = 0; i < tile->n; i++)
        scale[i] = -scale[i];
    tile->host->scaled_exp(tile->n, mean, scale, scale);
    VARIATE_REQUIRE(tile, i, (scale[i] >= DBL_MIN) & (scale[i] < INFINITY),
                    "mean and sd give a scale that is beyond a double");
}

/* The derivative of log(sd / mean) in log t. */
static inline void find_elasticity(const struct variate_tile *tile, const double *shape,
                                   double *out)
{
    double t[VARIATE_TILE], g[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++)
        t[i] = 1 / shape[i];
    evaluate_g(tile, t, g, out);
    for (size_t i = 0; i < tile->n; i++) {
        g[i] *= -t[i] * t[i];
        out[i] *= 0.5 * g[i];
    }
    tile->host->expm1(tile->n, g, g);
    for (size_t i = 0; i < tile->n; i++)
        out[i] /= g[i];
}

#endif
