/* C(u) = S^(-1 / theta), where S = 1 + sum(u_j^-theta - 1). The density is
 * S^(-d - 1 / theta) prod((1 + j theta) u_j^(-1 - theta)), with j from 0, where S is positive. */
#define INDEPENDENT 0
#include "archimedean.h"

static const struct variate_parameter parameters[] = {
    {.name = "theta",
     .help = "Kendall's tau is theta / (theta + 2); negative only for two variables",
     .range = VARIATE_ABOVE_TO(-1, 1e9)},
};

/* log(1 + exp(y)), or log(1 - exp(y)) where theta is negative. A draw may round to where that is 0,
 * or to just past it. */
static void add_to_one(const struct variate_tile *tile, const double *theta, double *y)
{
    double less[VARIATE_TILE];
    size_t negatives = 0;
    for (size_t i = 0; i < tile->n; i++) {
        less[i] = y[i] < 0 ? y[i] : y[i] < 1e-14 ? -DBL_EPSILON : 0;
        negatives += theta[i] < 0;
    }
    tile->host->log1p_exp(tile->n, y, y);
    tile->host->log_complement(negatives > 0 ? tile->n : 0, less, less);
    for (size_t i = 0; i < tile->n; i++)
        y[i] = theta[i] < 0 ? less[i] : y[i];
}

/* The conditional cdf is the factor by which S grows, to the power -k - 1 / theta. */
static void map(const struct variate_tile *tile, const double *theta, double *w)
{
    size_t n = tile->n;
    double log_sum[VARIATE_TILE];
    double growth[VARIATE_TILE];
    for (size_t i = 0; i < n; i++)
        log_sum[i] = theta[i] * w[i];
    for (size_t k = 1; k < tile->dimension; k++) {
        w += n;
        for (size_t i = 0; i < n; i++)
            growth[i] = w[i] * theta[i] / (1 + (double)k * theta[i]);
        log_expm1(tile, growth, w);
        for (size_t i = 0; i < n; i++) {
            w[i] += log_sum[i];
            log_sum[i] += growth[i];
        }
        add_to_one(tile, theta, w);
        for (size_t i = 0; i < n; i++)
            w[i] /= theta[i];
    }
}

static void weigh(const struct variate_tile *tile, const double *theta, const double *w,
                  double *out, double *by_log_w)
{
    size_t n = tile->n;
    double d = (double)tile->dimension;
    double log_sum[VARIATE_TILE];
    double work[VARIATE_TILE];
    for (size_t i = 0; i < n; i++) {
        log_sum[i] = -INFINITY;
        out[i] = 0;
    }
    for (size_t j = 0; j < tile->dimension; j++) {
        for (size_t i = 0; i < n; i++)
            work[i] = (double)j * theta[i];
        tile->host->log1p(n, work, work);
        for (size_t i = 0; i < n; i++) {
            out[i] += work[i] + (1 + theta[i]) * w[j * n + i];
            work[i] = theta[i] * w[j * n + i];
        }
        log_expm1(tile, work, work);
        add_in_logs(tile, work, log_sum);
    }
    add_to_one(tile, theta, log_sum);
    for (size_t i = 0; i < n; i++)
        out[i] = log_sum[i] > -INFINITY ? out[i] - (d + 1 / theta[i]) * log_sum[i] : -INFINITY;

    for (size_t j = 0; by_log_w && j < tile->dimension; j++, w += n, by_log_w += n) {
        for (size_t i = 0; i < n; i++)
            work[i] = log_sum[i] > -INFINITY ? theta[i] * w[i] - log_sum[i] : 0;
        tile->host->exp(n, work, work);
        for (size_t i = 0; i < n; i++)
            by_log_w[i] = w[i] * (1 + theta[i] - (1 + d * theta[i]) * work[i]);
    }
}

VARIATE_PLUGIN(.name = "clayton_copula", .help = "dependence that lasts in the lower tail",
               VARIATE_PARAMETERS(parameters), ARCHIMEDEAN_SLOTS)
