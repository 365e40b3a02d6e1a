/* log x follows normal(meanlog, sdlog). */
#include <variate/plugin.h>

enum { MEANLOG, SDLOG, MEAN, SD, MU, SIGMA, LOG_SIGMA };

static const struct variate_parameter parameters[] = {
    {.name = "meanlog", .help = "the mean of log x", .flags = VARIATE_LOCATION, VARIATE_DEFAULT(0)},
    {.name = "sdlog",
     .help = "the standard deviation of log x",
     .flags = VARIATE_SPREAD | VARIATE_SCALE,
     .range = VARIATE_FROM(0),
     VARIATE_DEFAULT(1)},
    {.name = "mean",
     .help = "the mean of x",
     .flags = VARIATE_NAMED,
     .range = VARIATE_ABOVE(0),
     .instead_of = "meanlog"},
    {.name = "sd",
     .help = "the standard deviation of x",
     .flags = VARIATE_NAMED | VARIATE_SPREAD,
     .range = VARIATE_FROM(0),
     .instead_of = "sdlog"},
};

/* sigma^2 = log(1 + ratio^2) with ratio = sd / mean, whose square may leave the doubles. */
static void match_moments(const struct variate_tile *tile, double *mu, double *sigma)
{
    double log_sd[VARIATE_TILE];
    tile->host->log(tile->n, tile->columns[MEAN], mu);
    tile->host->log(tile->n, tile->columns[SD], log_sd);
    for (size_t i = 0; i < tile->n; i++) {
        double ratio = tile->columns[SD][i] / tile->columns[MEAN][i];
        sigma[i] = ratio * ratio;
    }
    tile->host->log1p(tile->n, sigma, sigma);
    for (size_t i = 0; i < tile->n; i++) {
        double ratio = tile->columns[SD][i] / tile->columns[MEAN][i];
        double variance = ratio > 1e100 ? 2 * (log_sd[i] - mu[i]) : sigma[i];
        mu[i] -= variance / 2;
        sigma[i] = ratio < 1e-100 ? ratio : sqrt(variance);
    }
    VARIATE_REQUIRE(tile, i, (sigma[i] > 0) | (tile->columns[SD][i] == 0),
                    "sd / mean is too small for a double");
}

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    if (tile->columns[MEAN]) {
        match_moments(tile, derived[MU], derived[SIGMA]);
        return;
    }
    for (size_t i = 0; i < tile->n; i++) {
        derived[MU][i] = tile->columns[MEANLOG][i];
        derived[SIGMA][i] = tile->columns[SDLOG][i];
    }
}

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    tile->host->log(tile->n, tile->columns[SIGMA], derived[LOG_SIGMA]);
}

static void exponentiate(const struct variate_tile *tile, double sign, double *z)
{
    for (size_t i = 0; i < tile->n; i++)
        z[i] = tile->columns[MU][i] + sign * tile->columns[SIGMA][i] * z[i];
    tile->host->exp(tile->n, z, z);
    /* exp(log(mean)) would round. */
    const double *mean = tile->columns[MEAN];
    if (mean && !(tile->constant && tile->columns[SD][0] > 0))
        for (size_t i = 0; i < tile->n; i++)
            z[i] = tile->columns[SD][i] > 0 ? z[i] : mean[i];
}

static void draw(const struct variate_tile *tile, double *x)
{
    tile->host->normal(tile, tile->n, x);
    exponentiate(tile, 1, x);
}

static double draw_one(struct variate_random *random, const double *p)
{
    if (isnan(p[MEANLOG]))
        return NAN;
    return variate_at(random->tile->host->exp, p[MEANLOG] + p[SDLOG] * variate_normal(random));
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    tile->host->log(tile->n, x, out);
    for (size_t i = 0; i < tile->n; i++) {
        double z = (out[i] - tile->columns[MU][i]) / tile->columns[SIGMA][i];
        double of_log = -0.5 * z * z - tile->columns[LOG_SIGMA][i] - VARIATE_LOG_SQRT_2PI;
        out[i] = x[i] > 0 ? of_log - out[i] : -INFINITY;
    }
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    double sign = tail == VARIATE_LOWER ? 1 : -1;
    tile->host->log(tile->n, x, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = sign * (out[i] - tile->columns[MU][i]) / tile->columns[SIGMA][i];
    tile->host->normal_log_cdf(tile->n, out, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    tile->host->normal_quantile(tile->n, p, x);
    exponentiate(tile, tail == VARIATE_LOWER ? 1 : -1, x);
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (tile->constant)
        instance->mode =
            variate_at(tile->host->exp,
                       tile->columns[MU][0] - tile->columns[SIGMA][0] * tile->columns[SIGMA][0]);
}

VARIATE_PLUGIN(.name = "lognormal", .help = "a positive quantity whose logarithm is normal",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_SURE_DRAW,
               VARIATE_PARAMETERS(parameters), .support = VARIATE_FROM(0), .prepare = {2, prepare},
               .prepare_density = {1, prepare_density}, .draw = draw, .log_density = log_density,
               .log_tail = log_tail, .quantile = quantile, .setup = setup,
               .formula = "-log(2 * pi) / 2 - log(sdlog) - log(x) - "
                          "(log(x) - meanlog)^2 / (2 * sdlog^2)",
               .second_formula = "-log(2 * pi * log1p((sd / mean)^2)) / 2 - log(x) - "
                                 "(log(x) - log(mean) + log1p((sd / mean)^2) / 2)^2 / "
                                 "(2 * log1p((sd / mean)^2))",
               .draw_one = draw_one)
