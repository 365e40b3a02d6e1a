/* For copulas whose psi^(k) has a polynomial factor with positive terms, as Gumbel's and Frank's do
 * (Hofert, Maechler and McNeil 2012). The terms are kept as shares of their sum, so that none
 * overflows. Such a conditional cdf has no inverse in closed form, so there is a solver too. */
#ifndef POLYNOMIAL_H
#define POLYNOMIAL_H

#include "../multivariate/joint.h"

struct polynomial {
    const struct variate_tile *tile;
    size_t count;
    double *shares; /* of term m in lane i at m * n + i */
};

/* The constant 1, with room for a term for each element. */
static inline bool polynomial_start(const struct variate_tile *tile, struct polynomial *self)
{
    size_t room = tile->dimension * tile->n;
    *self = (struct polynomial){tile, 1, tile->host->allocate(tile, room, sizeof(double))};
    for (size_t at = 0; self->shares && at < room; at++)
        self->shares[at] = at < tile->n ? 1 : 0;
    return self->shares != NULL;
}

/* Makes shares of the terms again, and adds the log of their sum to `log_value` if there is one. */
static inline void polynomial_normalise(const struct polynomial *self, double *log_value)
{
    size_t n = self->tile->n;
    double sums[VARIATE_TILE] = {0};
    for (size_t m = 0; m < self->count; m++)
        for (size_t i = 0; i < n; i++)
            sums[i] += self->shares[m * n + i];
    for (size_t m = 0; m < self->count; m++)
        for (size_t i = 0; i < n; i++)
            self->shares[m * n + i] /= sums[i];
    self->tile->host->log(log_value ? n : 0, sums, sums);
    for (size_t i = 0; log_value && i < n; i++)
        log_value[i] += sums[i];
}

static inline void polynomial_mean_power(const struct polynomial *self, double *mean)
{
    size_t n = self->tile->n;
    for (size_t i = 0; i < n; i++)
        mean[i] = 0;
    for (size_t m = 1; m < self->count; m++)
        for (size_t i = 0; i < n; i++)
            mean[i] += (double)m * self->shares[m * n + i];
}

/* How far its logarithm would fall if that of its variable fell by `drop`, and the derivative of
 * that. What is lost is summed apart from what is kept, so that a tiny fall has all its digits. */
static inline void polynomial_fall(const struct polynomial *self, const double *drop, double *fall,
                                   double *slope)
{
    size_t n = self->tile->n;
    for (size_t i = 0; i < n; i++)
        fall[i] = slope[i] = 0;
    if (self->count == 1)
        return;
    double ratio[VARIATE_TILE];
    double change[VARIATE_TILE];
    double kept[VARIATE_TILE] = {0};
    double above[VARIATE_TILE] = {0};
    for (size_t i = 0; i < n; i++)
        ratio[i] = -drop[i];
    self->tile->host->expm1(n, ratio, change);
    self->tile->host->exp(n, ratio, ratio);
    for (size_t m = self->count; m-- > 0;)
        for (size_t i = 0; i < n; i++) {
            double share = self->shares[m * n + i];
            fall[i] = fall[i] * ratio[i] + above[i];
            slope[i] = slope[i] * ratio[i] + (double)m * share;
            kept[i] = kept[i] * ratio[i] + share;
            above[i] += share;
        }
    for (size_t i = 0; i < n; i++) {
        fall[i] *= -change[i] / kept[i];
        slope[i] /= kept[i];
    }
    self->tile->host->log1p(n, fall, fall);
}

/* Lets it fall so. */
static inline void polynomial_drop(const struct polynomial *self, const double *drop)
{
    size_t n = self->tile->n;
    double ratio[VARIATE_TILE];
    double power[VARIATE_TILE];
    for (size_t i = 0; i < n; i++) {
        ratio[i] = -drop[i];
        power[i] = 1;
    }
    self->tile->host->exp(n, ratio, ratio);
    for (size_t m = 1; m < self->count; m++)
        for (size_t i = 0; i < n; i++) {
            power[i] *= ratio[i];
            self->shares[m * n + i] *= power[i];
        }
    polynomial_normalise(self, NULL);
}

/* A rising function of a positive number, and its derivative. */
typedef void rising_function(const void *context, const double *x, double *value, double *slope);

struct bracket {
    double low[VARIATE_TILE], high[VARIATE_TILE];
};

enum { PATIENT_ROUNDS = 16, MOST_ROUNDS = 100 };

/* Newton's method, with bisection of the logarithm where that strays or is slow. A lane stops by
 * itself, so that its root does not depend on the others. */
static inline void solve(size_t n, rising_function *function, const void *context,
                         const double *wanted, struct bracket *bracket, double *root)
{
    double *low = bracket->low;
    double *high = bracket->high;
    double value[VARIATE_TILE];
    double slope[VARIATE_TILE];
    size_t unsolved = 0;
    for (size_t i = 0; i < n; i++) {
        root[i] = high[i];
        unsolved += low[i] < high[i];
    }
    for (int round = 0; unsolved > 0 && round < MOST_ROUNDS; round++) {
        bool may_leap = round < PATIENT_ROUNDS || round % 2 == 0;
        function(context, root, value, slope);
        unsolved = 0;
        for (size_t i = 0; i < n; i++) {
            double least = value[i] < wanted[i] ? root[i] : low[i];
            double most = value[i] < wanted[i] ? high[i] : root[i];
            double next = root[i] - (value[i] - wanted[i]) / slope[i];
            bool settled = fabs(next - root[i]) <= 1e-9 * root[i];
            bool inside = settled | (may_leap & (next > least) & (next < most));
            next = inside ? next : sqrt(least) * sqrt(most);
            root[i] = low[i] < high[i] ? next : root[i];
            bool stops = settled | !(low[i] < high[i]);
            low[i] = stops ? root[i] : least;
            high[i] = stops ? root[i] : most;
            unsolved += low[i] < high[i];
        }
    }
}

#endif
