/* C(u) = -log(1 - q) / theta, where q is 1 - exp(-theta) times the product of the ratios
 * (1 - exp(-theta u_j)) / (1 - exp(-theta)). The k-th derivative of psi is in proportion to
 * q A(q) / (1 - q)^k, where A is the Eulerian polynomial of degree k - 2.
 *
 * A negative theta gives the copula of its size, with 1 - u in place of the first u. */
#define INDEPENDENT 0
#include "archimedean.h"
#include "polynomial.h"

static const struct variate_parameter parameters[] = {
    {.name = "theta",
     .help = "0 for independence; negative only for two variables",
     .range = VARIATE_FROM_TO(-1e9, 1e9)},
};

/* Both q and 1 - q may underflow. */
struct derivative {
    struct polynomial polynomial;
    size_t k;
    double size[VARIATE_TILE];      /* of theta */
    double log_whole[VARIATE_TILE]; /* log(1 - exp(-size)) */
    double log_q[VARIATE_TILE], log_rest[VARIATE_TILE];
    double rest[VARIATE_TILE]; /* 1 - q, for the solver */
};

static bool start(const struct variate_tile *tile, const double *theta, struct derivative *self)
{
    self->k = 0;
    for (size_t i = 0; i < tile->n; i++) {
        self->size[i] = fabs(theta[i]);
        self->log_rest[i] = -self->size[i];
    }
    log_expm1(tile, self->log_rest, self->log_whole);
    for (size_t i = 0; i < tile->n; i++)
        self->log_q[i] = self->log_whole[i];
    return polynomial_start(tile, &self->polynomial);
}

/* Multiplies q by a ratio, given as its logarithm and that of 1 minus it, which is overwritten. */
static void take_ratio(struct derivative *self, const double *log_ratio, double *log_complement)
{
    for (size_t i = 0; i < self->polynomial.tile->n; i++) {
        log_complement[i] += self->log_q[i];
        self->log_q[i] += log_ratio[i];
    }
    add_in_logs(self->polynomial.tile, log_complement, self->log_rest);
    self->k++;
}

/* The ratio of the next element, from its w. Leaves size u, and log(1 - exp(-size u)). */
static void take_element(struct derivative *self, const double *theta, const double *w,
                         double *scaled, double *log_part)
{
    const struct variate_tile *tile = self->polynomial.tile;
    double other[VARIATE_TILE];
    double log_ratio[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++)
        other[i] = -w[i];
    tile->host->exp(tile->n, other, scaled);
    tile->host->expm1(tile->n, other, other);
    for (size_t i = 0; i < tile->n; i++) {
        bool turned = self->k == 0 && theta[i] < 0;
        double u = turned ? -other[i] : scaled[i];
        other[i] = self->size[i] * (turned ? -scaled[i] : other[i]);
        scaled[i] = self->size[i] * u;
        log_part[i] = -scaled[i];
    }
    log_expm1(tile, log_part, log_part);
    log_expm1(tile, other, other);
    for (size_t i = 0; i < tile->n; i++) {
        log_ratio[i] = log_part[i] - self->log_whole[i];
        other[i] -= scaled[i] + self->log_whole[i];
    }
    take_ratio(self, log_ratio, other);
}

/* Brings A to the degree k - 2, by the recurrence of the Eulerian numbers. */
static void raise_degree(struct derivative *self, double *log_value)
{
    struct polynomial *polynomial = &self->polynomial;
    size_t n = polynomial->tile->n;
    double q[VARIATE_TILE];
    polynomial->tile->host->exp(self->k > 2 ? n : 0, self->log_q, q);
    while (polynomial->count + 1 < self->k) {
        size_t count = ++polynomial->count;
        for (size_t m = count - 1; m > 0; m--) {
            double *term = polynomial->shares + m * n;
            const double *before = term - n;
            for (size_t i = 0; i < n; i++)
                term[i] = (double)(m + 1) * term[i] + (double)(count - m) * q[i] * before[i];
        }
        polynomial_normalise(polynomial, log_value);
    }
}

/* The unknown s is the fall in log(q / (1 - q)). This is that in log q, and `gain` is exp(s) - 1.
 */
static void find_drop(const struct derivative *self, const double *s, double *gain, double *drop)
{
    const struct variate_tile *tile = self->polynomial.tile;
    tile->host->expm1(tile->n, s, gain);
    for (size_t i = 0; i < tile->n; i++)
        drop[i] = self->rest[i] * gain[i];
    tile->host->log1p(tile->n, drop, drop);
}

/* Minus the log of the conditional cdf, which lies from s to k s. */
static void fall_by_odds(const void *context, const double *s, double *fall, double *slope)
{
    const struct derivative *self = context;
    double k = (double)self->k;
    double gain[VARIATE_TILE];
    double drop[VARIATE_TILE];
    find_drop(self, s, gain, drop);
    polynomial_fall(&self->polynomial, drop, fall, slope);
    for (size_t i = 0; i < self->polynomial.tile->n; i++) {
        double drop_slope = self->rest[i] * (1 + gain[i]) / (1 + self->rest[i] * gain[i]);
        fall[i] += k * s[i] - (k - 1) * drop[i];
        slope[i] = k + (slope[i] - (k - 1)) * drop_slope;
    }
}

/* The w that has this ratio, from whichever of its two logarithms has the digits. */
static void invert_ratio(const struct derivative *self, const double *log_ratio,
                         const double *log_complement, double *w)
{
    const struct variate_tile *tile = self->polynomial.tile;
    double of_upper[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        w[i] = log_ratio[i] + self->log_whole[i];
        of_upper[i] = log_complement[i] + self->log_whole[i] + self->size[i];
    }
    tile->host->log_complement(tile->n, w, w);
    tile->host->log1p_exp(tile->n, of_upper, of_upper);
    for (size_t i = 0; i < tile->n; i++) {
        w[i] /= -self->size[i];
        of_upper[i] /= -self->size[i];
    }
    tile->host->log(tile->n, w, w);
    tile->host->log1p(tile->n, of_upper, of_upper);
    for (size_t i = 0; i < tile->n; i++)
        w[i] = log_ratio[i] < -VARIATE_LOG_2 ? -w[i] : -of_upper[i];
}

static void map(const struct variate_tile *tile, const double *theta, double *w)
{
    size_t n = tile->n;
    struct derivative self;
    struct bracket bracket;
    double s[VARIATE_TILE];
    double drop[VARIATE_TILE];
    if (!start(tile, theta, &self))
        return;
    take_element(&self, theta, w, s, drop);
    while (self.k < tile->dimension) {
        w += n;
        raise_degree(&self, NULL);
        tile->host->exp(n, self.log_rest, self.rest);
        for (size_t i = 0; i < n; i++) {
            bracket.low[i] = w[i] / (double)self.k;
            bracket.high[i] = w[i];
        }
        solve(n, fall_by_odds, &self, w, &bracket, s);
        find_drop(&self, s, w, drop);
        polynomial_drop(&self.polynomial, drop);
        log_expm1(tile, s, s);
        for (size_t i = 0; i < n; i++) {
            s[i] += self.log_rest[i] - drop[i];
            drop[i] = -drop[i];
        }
        invert_ratio(&self, drop, s, w);
        take_ratio(&self, drop, s);
    }
}

/* On entry, by_log_w holds log(exp(size u) - 1) of each element. */
static void find_slopes(const struct derivative *self, const double *theta, const double *w,
                        double *by_log_w)
{
    const struct variate_tile *tile = self->polynomial.tile;
    size_t n = tile->n;
    double mean[VARIATE_TILE];
    double u[VARIATE_TILE];
    double odds[VARIATE_TILE];
    polynomial_mean_power(&self->polynomial, mean);
    for (size_t j = 0; j < tile->dimension; j++, w += n, by_log_w += n) {
        for (size_t i = 0; i < n; i++) {
            u[i] = -w[i];
            odds[i] = self->log_q[i] - self->log_rest[i] - by_log_w[i];
            by_log_w[i] = -by_log_w[i];
        }
        tile->host->exp(n, u, u);
        tile->host->exp(n, odds, odds);
        tile->host->exp(n, by_log_w, by_log_w);
        for (size_t i = 0; i < n; i++)
            by_log_w[i] = (j == 0 ? theta[i] : self->size[i]) * u[i] * w[i] *
                          (1 - mean[i] * by_log_w[i] - (double)tile->dimension * odds[i]);
    }
}

/* c(u) = (theta / (1 - exp(-theta)))^(d - 1) exp(-theta sum(u)) A(q) / (1 - q)^d. */
static void weigh(const struct variate_tile *tile, const double *theta, const double *w,
                  double *out, double *by_log_w)
{
    size_t n = tile->n;
    double d = (double)tile->dimension;
    struct derivative self;
    double scaled[VARIATE_TILE];
    double log_part[VARIATE_TILE];
    if (!start(tile, theta, &self))
        return;
    tile->host->log(n, self.size, out);
    for (size_t i = 0; i < n; i++)
        out[i] = (d - 1) * (out[i] - self.log_whole[i]);
    for (size_t j = 0; j < tile->dimension; j++) {
        take_element(&self, theta, w + j * n, scaled, log_part);
        for (size_t i = 0; i < n; i++)
            out[i] -= scaled[i];
        for (size_t i = 0; by_log_w && i < n; i++)
            by_log_w[j * n + i] = scaled[i] + log_part[i];
    }
    raise_degree(&self, out);
    for (size_t i = 0; i < n; i++)
        out[i] -= d * self.log_rest[i];
    if (by_log_w)
        find_slopes(&self, theta, w, by_log_w);
}

VARIATE_PLUGIN(.name = "frank_copula",
               .help = "dependence of either sign, which fades in both tails",
               VARIATE_PARAMETERS(parameters), ARCHIMEDEAN_SLOTS)
