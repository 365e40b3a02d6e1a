/* p(x) = exp(-z^2 / 2) / (sd sqrt(2 pi)), with z = (x - mean) / sd. */
#include <variate/plugin.h>

enum { MEAN, SD, LOG_NORMALISER };

static const struct variate_parameter parameters[] = {
    {.name = "mean", .help = "the centre", .flags = VARIATE_UNPREPARED, VARIATE_DEFAULT(0)},
    {.name = "sd", .help = "the standard deviation", .range = VARIATE_ABOVE(0), VARIATE_DEFAULT(1)},
};

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    double *log_normaliser = derived[LOG_NORMALISER];
    tile->host->log(tile->n, tile->columns[SD], log_normaliser);
    for (size_t i = 0; i < tile->n; i++)
        log_normaliser[i] += VARIATE_LOG_SQRT_2PI;
}

static double standardised(const struct variate_tile *tile, size_t i, double x)
{
    return (x - tile->columns[MEAN][i]) / tile->columns[SD][i];
}

static void shift_and_scale(const struct variate_tile *tile, double sign, double *z)
{
    double mean = tile->columns[MEAN][0];
    double sd = sign * tile->columns[SD][0];
    if (!tile->constant) {
        for (size_t i = 0; i < tile->n; i++)
            z[i] = tile->columns[MEAN][i] + sign * tile->columns[SD][i] * z[i];
    } else if (mean != 0 || sd != 1) {
        for (size_t i = 0; i < tile->n; i++)
            z[i] = mean + sd * z[i];
    }
}

static void draw(const struct variate_tile *tile, double *x)
{
    tile->host->normal(tile, tile->n, x);
    shift_and_scale(tile, 1, x);
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    for (size_t i = 0; i < tile->n; i++) {
        double z = standardised(tile, i, x[i]);
        out[i] = -0.5 * z * z - tile->columns[LOG_NORMALISER][i];
    }
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    double sign = tail == VARIATE_LOWER ? 1 : -1;
    for (size_t i = 0; i < tile->n; i++)
        out[i] = sign * standardised(tile, i, x[i]);
    tile->host->normal_log_cdf(tile->n, out, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    tile->host->normal_quantile(tile->n, p, x);
    shift_and_scale(tile, tail == VARIATE_LOWER ? 1 : -1, x);
}

VARIATE_PLUGIN(.name = "normal", .help = "the Gaussian bell curve",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL, VARIATE_PARAMETERS(parameters),
               .prepare_density = {1, prepare_density}, .draw = draw, .log_density = log_density,
               .log_tail = log_tail, .quantile = quantile)
