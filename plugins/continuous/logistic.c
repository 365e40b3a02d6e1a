/* P(Z <= z) = 1 / (1 + exp(-z)). */
#include <variate/plugin.h>

static const struct variate_parameter parameters[] = {
    VARIATE_LOC_ROW("the centre"),
    VARIATE_SCALE_ROW("the standard deviation times sqrt(3) / pi"),
    VARIATE_MEAN_AND_SD_ROWS,
};

static void log_density(const struct variate_tile *tile, const double *z, double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -fabs(z[i]);
    tile->host->log1p_exp(tile->n, out, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -fabs(z[i]) - 2 * out[i];
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *z,
                     double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = tail == VARIATE_LOWER ? -z[i] : z[i];
    tile->host->log1p_exp(tile->n, out, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -out[i];
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *z)
{
    for (size_t i = 0; i < tile->n; i++)
        z[i] = p[i] / (1 - p[i]);
    tile->host->log(tile->n, z, z);
    for (size_t i = 0; tail == VARIATE_UPPER && i < tile->n; i++)
        z[i] = -z[i];
}

static void draw(const struct variate_tile *tile, double *z)
{
    tile->host->uniform(tile, tile->n, z);
    quantile(tile, VARIATE_LOWER, z, z);
}

VARIATE_PLUGIN(.name = "logistic", .help = "a bell whose CDF is the logistic curve",
               .flags = VARIATE_STANDARD | VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED,
               VARIATE_PARAMETERS(parameters), .draw = draw, .log_density = log_density,
               .log_tail = log_tail, .quantile = quantile, .formula = "-z - 2 * log(1 + exp(-z))",
               .standard = {.sd = 1.8137993642342178506})
