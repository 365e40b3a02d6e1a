/* P(Z <= z) = exp(-exp(-z)). So exp(-z) is a standard exponential. */
#include <variate/plugin.h>

static const struct variate_parameter parameters[] = {
    VARIATE_LOC_ROW("the mode"),
    VARIATE_SCALE_ROW("the standard deviation times sqrt(6) / pi"),
    VARIATE_MEAN_AND_SD_ROWS,
};

static void negate(const struct variate_tile *tile, const double *x, double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -x[i];
}

static void draw(const struct variate_tile *tile, double *z)
{
    tile->host->exponential(tile, tile->n, z);
    tile->host->log(tile->n, z, z);
    negate(tile, z, z);
}

static void log_density(const struct variate_tile *tile, const double *z, double *out)
{
    negate(tile, z, out);
    tile->host->exp(tile->n, out, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -z[i] - out[i];
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *z,
                     double *out)
{
    double log_e[VARIATE_TILE];
    negate(tile, z, log_e);
    tile->host->exponential_log_tail(tile->n, variate_other_tail(tail), log_e, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *z)
{
    tile->host->exponential_quantile(tile->n, variate_other_tail(tail), p, z);
    tile->host->log(tile->n, z, z);
    negate(tile, z, z);
}

VARIATE_PLUGIN(.name = "gumbel", .help = "the largest of many values with light tails",
               .flags = VARIATE_STANDARD | VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED,
               VARIATE_PARAMETERS(parameters), .draw = draw, .log_density = log_density,
               .log_tail = log_tail, .quantile = quantile, .formula = "-z - exp(-z)",
               .standard = {.mean = 0.57721566490153286061, .sd = 1.2825498301618640955})
