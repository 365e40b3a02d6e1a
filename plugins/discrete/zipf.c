/* P(k) = k^-s / zeta(s), for the exponent s. */
#include <variate/plugin.h>

enum { EXPONENT, MOST_RATIO, LOG_ZETA };

static const struct variate_parameter parameters[] = {
    {.name = "exponent", .help = "how fast the masses fall", .range = VARIATE_ABOVE(1)},
};

/* The sum of (k / b)^-s from k = b on, by the Euler-Maclaurin formula. */
static double far_terms(double s, double b)
{
    /* B(2j) / (2j)! */
    static const double BERNOULLI[] = {1.0 / 12,         -1.0 / 720,     1.0 / 30240,
                                       -1.0 / 1209600,   1.0 / 47900160, -691.0 / 1307674368000,
                                       1.0 / 74724249600};
    double sum = b / (s - 1) + 0.5;
    double factor = s / b;
    for (int j = 0; j < (int)VARIATE_COUNT_OF(BERNOULLI); j++) {
        sum += BERNOULLI[j] * factor;
        factor *= (s + 2 * j + 1) / b * ((s + 2 * j + 2) / b);
    }
    return sum;
}

/* The log of the sum of k^-s from k = a on: Hurwitz's zeta function. */
static void log_zeta(const struct variate_tile *tile, const double *a, double *out)
{
    enum { NEAR_TERMS = 10 };
    const double *s = tile->columns[EXPONENT];
    double rest[VARIATE_TILE];
    double term[VARIATE_TILE];
    for (int j = NEAR_TERMS; j > 0; j--) {
        for (size_t i = 0; i < tile->n; i++)
            term[i] = j / a[i];
        tile->host->log1p(tile->n, term, term);
        for (size_t i = 0; i < tile->n; i++)
            term[i] *= -s[i];
        tile->host->exp(tile->n, term, term);
        for (size_t i = 0; i < tile->n && j == NEAR_TERMS; i++)
            rest[i] = term[i] > 0 ? term[i] * far_terms(s[i], a[i] + j) : 0;
        for (size_t i = 0; i < tile->n && j < NEAR_TERMS; i++)
            rest[i] += term[i];
    }
    tile->host->log1p(tile->n, rest, rest);
    tile->host->log(tile->n, a, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = rest[i] - s[i] * out[i];
}

/* At the least exponent, about one draw in ten million passes the largest count. */
static void prepare_draw(const struct variate_tile *tile, double *const *derived)
{
    const double *s = tile->columns[EXPONENT];
    VARIATE_REQUIRE(tile, i, s[i] >= 1.43,
                    "the exponent is too small: below 1.43, draws would pass 2^53, where counts "
                    "stop being exact, unless truncated() gives them an upper end");
    for (size_t i = 0; i < tile->n; i++)
        derived[MOST_RATIO][i] = (1 - s[i]) * VARIATE_LOG_2;
    tile->host->expm1(tile->n, derived[MOST_RATIO], derived[MOST_RATIO]);
}

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    for (size_t i = 0; i < tile->n; i++)
        derived[LOG_ZETA][i] = 1;
    log_zeta(tile, derived[LOG_ZETA], derived[LOG_ZETA]);
}

/* Rejection from a Pareto rounded down (Devroye 1986, X.6.1). Its mass at k is
 * k^(1 - s) (1 - (1 + 1/k)^(1 - s)), and the ratio to it is greatest at k = 1. */
static void attempt(const struct variate_tile *tile, double *x)
{
    const double *s = tile->columns[EXPONENT];
    double drop[VARIATE_TILE];
    double u[VARIATE_TILE];
    tile->host->exponential(tile, tile->n, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] /= s[i] - 1;
    tile->host->exp(tile->n, x, x);
    for (size_t i = 0; i < tile->n; i++) {
        x[i] = floor(x[i]);
        drop[i] = 1 / x[i];
    }
    tile->host->log1p(tile->n, drop, drop);
    for (size_t i = 0; i < tile->n; i++)
        drop[i] *= 1 - s[i];
    tile->host->expm1(tile->n, drop, drop);
    tile->host->uniform(tile, tile->n, u);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = u[i] * x[i] * drop[i] >= tile->columns[MOST_RATIO][i] ? x[i] : NAN;
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    tile->host->log(tile->n, x, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -tile->columns[EXPONENT][i] * out[i] - tile->columns[LOG_ZETA][i];
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = x[i] + 1;
    log_zeta(tile, out, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = fmin(out[i] - tile->columns[LOG_ZETA][i], 0);
    if (tail == VARIATE_LOWER)
        tile->host->log_complement(tile->n, out, out);
}

/* The guess takes P(X > k) as the integral of the masses from k + 1/2 on. */
static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    const double *s = tile->columns[EXPONENT];
    for (size_t i = 0; i < tile->n; i++)
        x[i] = (tail == VARIATE_LOWER ? 1 - p[i] : p[i]) * (s[i] - 1);
    tile->host->log(tile->n, x, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = (x[i] + tile->columns[LOG_ZETA][i]) / (1 - s[i]);
    tile->host->exp(tile->n, x, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] += 0.5;
    tile->host->search_quantile(tile, tail, p, x);
}

/* Its zeta is that of log_zeta, cut off where it is right to 1e-10. */
static const char FORMULA[] =
    "-log(1 + 2^-exponent + 3^-exponent + 4^-exponent + 5^-exponent + 6^-exponent + 7^-exponent + "
    "8^-exponent + 9^-exponent + 10^-exponent * (10 / (exponent - 1) + 1 / 2 + exponent / 120 * "
    "(1 - (exponent + 1) * (exponent + 2) / 6000 * (1 - (exponent + 3) * (exponent + 4) / 4200)))) "
    "- "
    "exponent * log(x)";

VARIATE_PLUGIN(.name = "zipf", .help = "ranks from 1, with masses that fall as a power",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED,
               VARIATE_PARAMETERS(parameters), .constraint = VARIATE_INTEGER,
               .support = VARIATE_FROM(1), .prepare_draw = {1, prepare_draw},
               .prepare_density = {1, prepare_density}, .attempt = attempt,
               .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .formula = FORMULA)
