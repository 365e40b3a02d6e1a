/* C(u) = exp(-r), where r^theta = sum(w_j^theta). The k-th derivative of psi is
 * (-1)^k exp(-r) r^(-k theta) P_k(r), for a polynomial whose term m here has the power k - m. */
#define INDEPENDENT 1
#include "archimedean.h"
#include "polynomial.h"

static const struct variate_parameter parameters[] = {
    {.name = "theta", .help = "Kendall's tau is 1 - 1 / theta", .range = VARIATE_FROM_TO(1, 1e9)},
};

struct derivative {
    struct polynomial polynomial; /* theta^k P_k, in which k is its count of terms */
    const double *theta;
    double r[VARIATE_TILE];
};

/* theta P_(k+1) = (k theta + r) P_k - r P_k'. */
static void differentiate_again(struct derivative *self, double *log_value)
{
    size_t n = self->polynomial.tile->n;
    double k = (double)self->polynomial.count++;
    for (size_t m = self->polynomial.count; m-- > 0;) {
        double *term = self->polynomial.shares + m * n;
        const double *before = m > 0 ? term - n : NULL;
        for (size_t i = 0; i < n; i++)
            term[i] *= self->r[i];
        for (size_t i = 0; before && i < n; i++)
            term[i] += (k * (self->theta[i] - 1) + (double)(m - 1)) * before[i];
    }
    polynomial_normalise(&self->polynomial, log_value);
}

/* Minus the log of the conditional cdf, where log r grows by so much. */
static void fall_by_growth(const void *context, const double *growth, double *fall, double *slope)
{
    const struct derivative *self = context;
    const struct variate_tile *tile = self->polynomial.tile;
    double gain[VARIATE_TILE];
    polynomial_fall(&self->polynomial, growth, fall, slope);
    tile->host->expm1(tile->n, growth, gain);
    for (size_t i = 0; i < tile->n; i++) {
        double power = (double)self->polynomial.count * (self->theta[i] - 1);
        fall[i] += self->r[i] * gain[i] + power * growth[i];
        slope[i] += self->r[i] * (1 + gain[i]) + power;
    }
}

static void find_growth(const struct derivative *self, const double *fall, double *growth)
{
    size_t n = self->polynomial.tile->n;
    double k = (double)self->polynomial.count;
    struct bracket bracket;
    for (size_t i = 0; i < n; i++)
        bracket.high[i] = lesser(fall[i] / self->r[i], DBL_MAX / 4);
    self->polynomial.tile->host->log1p(n, bracket.high, bracket.high);
    for (size_t i = 0; i < n; i++) {
        bracket.low[i] = lesser(bracket.high[i], fall[i] / (k * self->theta[i])) / 2;
        bracket.high[i] = lesser(bracket.high[i], fall[i] / (k * (self->theta[i] - 1)));
    }
    solve(n, fall_by_growth, self, fall, &bracket, growth);
}

static void map(const struct variate_tile *tile, const double *theta, double *w)
{
    size_t n = tile->n;
    struct derivative self = {.theta = theta};
    double growth[VARIATE_TILE];
    if (!polynomial_start(tile, &self.polynomial))
        return;
    for (size_t i = 0; i < n; i++)
        self.r[i] = w[i];
    for (size_t k = 1; k < tile->dimension; k++) {
        w += n;
        find_growth(&self, w, growth);
        for (size_t i = 0; i < n; i++)
            w[i] = theta[i] * growth[i];
        log_expm1(tile, w, w);
        for (size_t i = 0; i < n; i++)
            w[i] /= theta[i];
        tile->host->scaled_exp(n, self.r, w, w);
        if (k + 1 < tile->dimension) {
            tile->host->scaled_exp(n, self.r, growth, self.r);
            polynomial_drop(&self.polynomial, growth);
            differentiate_again(&self, NULL);
        }
    }
}

static void weigh(const struct variate_tile *tile, const double *theta, const double *w,
                  double *out, double *by_log_w)
{
    size_t n = tile->n;
    double d = (double)tile->dimension;
    struct derivative self = {.theta = theta};
    double log_sum[VARIATE_TILE] = {0};
    double work[VARIATE_TILE];
    if (!polynomial_start(tile, &self.polynomial))
        return;
    for (size_t i = 0; i < n; i++) {
        log_sum[i] = -INFINITY;
        out[i] = 0;
    }
    for (size_t j = 0; j < tile->dimension; j++) {
        tile->host->log(n, w + j * n, work);
        for (size_t i = 0; i < n; i++) {
            out[i] += (theta[i] - 1) * work[i] + w[j * n + i];
            work[i] *= theta[i];
        }
        add_in_logs(tile, work, log_sum);
    }
    for (size_t i = 0; i < n; i++)
        work[i] = log_sum[i] / theta[i];
    tile->host->exp(n, work, self.r);
    for (size_t i = 0; i < n; i++)
        out[i] += work[i] - self.r[i] - d * log_sum[i];
    while (self.polynomial.count < tile->dimension)
        differentiate_again(&self, out);

    double mean[VARIATE_TILE] = {0};
    polynomial_mean_power(&self.polynomial, mean);
    for (size_t j = 0; by_log_w && j < tile->dimension; j++, w += n, by_log_w += n) {
        tile->host->log(n, w, work);
        for (size_t i = 0; i < n; i++)
            work[i] = theta[i] * work[i] - log_sum[i];
        tile->host->exp(n, work, work);
        for (size_t i = 0; i < n; i++)
            by_log_w[i] =
                (theta[i] - 1) * (1 - d * work[i]) + w[i] - work[i] * (self.r[i] + mean[i]);
    }
}

VARIATE_PLUGIN(.name = "gumbel_copula", .help = "dependence that lasts in the upper tail",
               VARIATE_PARAMETERS(parameters), ARCHIMEDEAN_SLOTS)
