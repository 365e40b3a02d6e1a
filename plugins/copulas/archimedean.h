/* The slots of a copula C(u) = psi(sum phi(u_j)), where psi is the inverse of phi (Nelsen 2006).
 *
 * A plugin works on w = -log u, which keeps its digits in both tails. It defines INDEPENDENT, the
 * theta at which the elements are so, and the two functions that are declared here. */
#ifndef ARCHIMEDEAN_H
#define ARCHIMEDEAN_H

#include "copula.h"

/* Turns independent exponentials into a draw's w, each given those before it (Rosenblatt 1952).
 * With k of them, whose phi add up to s, the cdf at u is psi^(k)(s + phi(u)) / psi^(k)(s). */
static void map(const struct variate_tile *tile, const double *theta, double *w);

/* The log density of the uniforms and, unless it is NULL, its derivative in each log w. */
static void weigh(const struct variate_tile *tile, const double *theta, const double *w,
                  double *out, double *by_log_w);

/* Beyond this, exp(-w) underflows. */
#define MOST_W 708.0

/* log |exp(x) - 1|, for each lane. It is finite even at 0. */
static inline void log_expm1(const struct variate_tile *tile, const double *x, double *out)
{
    double rest[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++)
        rest[i] = -greater(fabs(x[i]), DBL_MIN);
    tile->host->log_complement(tile->n, rest, rest);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = greater(x[i], 0) + rest[i];
}

/* sum = log(exp(sum) + exp(term)), for each lane. */
static inline void add_in_logs(const struct variate_tile *tile, const double *term, double *sum)
{
    double rest[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++)
        rest[i] = -fabs(sum[i] - term[i]);
    tile->host->log1p_exp(tile->n, rest, rest);
    for (size_t i = 0; i < tile->n; i++)
        sum[i] = greater(sum[i], term[i]) + rest[i];
}

/* Formulas divide by theta, so this keeps it at least so far from independence. */
static inline void load_theta(const struct variate_tile *tile, double least, double *theta)
{
    const double *given = tile->columns[0];
    for (size_t i = 0; i < tile->n; i++)
        theta[i] = fabs(given[i] - INDEPENDENT) < least ? INDEPENDENT + least : given[i];
}

/* The nearest that changes no double of a draw, and the nearest that differences can resolve. */
#define NEAREST_THETA 1e-22
#define NEAREST_FOR_SLOPE 1e-5

static inline void refuse_negative(const struct variate_tile *tile, size_t dimension)
{
    VARIATE_REQUIRE(tile, i, dimension <= 2 || tile->columns[0][i] >= 0,
                    "theta can be negative only for two variables");
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    instance->dimension = copula_dimension(tile);
    if (tile->columns[0])
        refuse_negative(tile, instance->dimension);
}

static inline void keep_in_range(size_t count, double *w)
{
    for (size_t at = 0; at < count; at++)
        w[at] = lesser(greater(w[at], DBL_MIN), MOST_W);
}

/* From independent exponentials to scores, in place. */
static inline void map_to_scores(const struct variate_tile *tile, double *z)
{
    size_t n = tile->n;
    double work[VARIATE_TILE];
    refuse_negative(tile, tile->dimension);
    load_theta(tile, NEAREST_THETA, work);
    keep_in_range(tile->dimension * n, z);
    map(tile, work, z);
    keep_in_range(tile->dimension * n, z);
    for (double *w = z; w < z + tile->dimension * n; w += n) {
        for (size_t i = 0; i < n; i++)
            w[i] = -w[i];
        tile->host->expm1(n, w, work);
        tile->host->exp(n, w, w);
        for (size_t i = 0; i < n; i++)
            w[i] = work[i] > -0.5 ? work[i] : w[i];
        tile->host->normal_quantile(n, w, w);
    }
}

static void draw(const struct variate_tile *tile, double *z)
{
    tile->host->exponential(tile, tile->dimension * tile->n, z);
    map_to_scores(tile, z);
}

static void from_uniforms(const struct variate_tile *tile, const double *u, double *z)
{
    size_t n = tile->n;
    double of_upper[VARIATE_TILE];
    for (size_t first = 0; first < tile->dimension * n; first += n) {
        for (size_t i = 0; i < n; i++)
            z[first + i] = fabs(u[first + i]);
        tile->host->log(n, z + first, z + first);
        tile->host->log1p(n, u + first, of_upper);
        for (size_t i = 0; i < n; i++)
            z[first + i] = u[first + i] < 0 ? -of_upper[i] : -z[first + i];
    }
    map_to_scores(tile, z);
}

static inline double *w_of_scores(const struct variate_tile *tile, const double *z)
{
    size_t count = tile->dimension * tile->n;
    double *w = tile->host->allocate(tile, count, sizeof *w);
    if (!w)
        return NULL;
    refuse_negative(tile, tile->dimension);
    tile->host->normal_log_cdf(count, z, w);
    for (size_t at = 0; at < count; at++)
        w[at] = -w[at];
    keep_in_range(count, w);
    return w;
}

static void log_density(const struct variate_tile *tile, const double *z, double *out)
{
    double theta[VARIATE_TILE];
    const double *w = w_of_scores(tile, z);
    if (!w)
        return;
    load_theta(tile, NEAREST_THETA, theta);
    weigh(tile, theta, w, out, NULL);
    for (size_t j = 0; j < tile->dimension; j++, z += tile->n)
        for (size_t i = 0; i < tile->n; i++)
            out[i] -= z[i] * z[i] / 2 + VARIATE_LOG_SQRT_2PI;
}

static void weigh_only(const struct variate_tile *tile, const double *theta, const double *w,
                       double *out)
{
    weigh(tile, theta, w, out, NULL);
}

/* As z rises, w falls by the normal density over u. */
static void gradient(const struct variate_tile *tile, const double *z, double *by_z,
                     double *const *by_parameter)
{
    size_t n = tile->n;
    double theta[VARIATE_TILE];
    double work[VARIATE_TILE];
    const double *w = w_of_scores(tile, z);
    load_theta(tile, NEAREST_FOR_SLOPE, theta);
    if (w && by_parameter[0])
        differentiate(tile, weigh_only, theta, INDEPENDENT, w, by_parameter[0]);
    if (!w || !by_z)
        return;
    load_theta(tile, NEAREST_THETA, theta);
    weigh(tile, theta, w, work, by_z);
    for (size_t j = 0; j < tile->dimension; j++, z += n, w += n, by_z += n) {
        for (size_t i = 0; i < n; i++)
            work[i] = w[i] - z[i] * z[i] / 2 - VARIATE_LOG_SQRT_2PI;
        tile->host->exp(n, work, work);
        for (size_t i = 0; i < n; i++)
            by_z[i] = -by_z[i] * (work[i] / w[i]) - z[i];
    }
}

#define ARCHIMEDEAN_SLOTS                                                                          \
    .flags = COPULA_FLAGS, .setup = setup, .draw = draw, .log_density = log_density,               \
    .from_uniforms = from_uniforms, .gradient = gradient

#endif
