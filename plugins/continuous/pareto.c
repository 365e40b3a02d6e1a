/* P(X > x) = (scale / x)^shape for x >= scale. So log(x / scale) is an exponential. */
#include <variate/plugin.h>

enum { SHAPE, SCALE, LOG_PEAK };

static const struct variate_parameter parameters[] = {
    {.name = "shape", .help = "the upper tail falls as x^-shape", .range = VARIATE_ABOVE(0)},
    {.name = "scale",
     .help = "the least value",
     .flags = VARIATE_BOUNDS | VARIATE_SCALE,
     .range = VARIATE_ABOVE(0),
     VARIATE_DEFAULT(1)},
};

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    tile->host->log_ratio(tile->n, tile->columns[SHAPE], tile->columns[SCALE], derived[LOG_PEAK]);
}

static void bounds(const struct variate_tile *tile, double *lower, double *upper)
{
    for (size_t i = 0; i < tile->n; i++) {
        lower[i] = tile->columns[SCALE][i];
        upper[i] = INFINITY;
    }
}

static void from_exponential(const struct variate_tile *tile, double *x)
{
    for (size_t i = 0; i < tile->n; i++)
        x[i] /= tile->columns[SHAPE][i];
    tile->host->scaled_exp(tile->n, tile->columns[SCALE], x, x);
}

static void draw(const struct variate_tile *tile, double *x)
{
    tile->host->exponential(tile, tile->n, x);
    from_exponential(tile, x);
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    tile->host->log_ratio(tile->n, x, tile->columns[SCALE], out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = tile->columns[LOG_PEAK][i] - (tile->columns[SHAPE][i] + 1) * out[i];
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    tile->host->log_ratio(tile->n, x, tile->columns[SCALE], out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] *= -tile->columns[SHAPE][i];
    if (tail == VARIATE_LOWER)
        tile->host->log_complement(tile->n, out, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    tile->host->exponential_quantile(tile->n, tail, p, x);
    from_exponential(tile, x);
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (tile->constant)
        instance->mode = tile->columns[SCALE][0];
}

VARIATE_PLUGIN(.name = "pareto", .help = "a power law above a least value",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED,
               VARIATE_PARAMETERS(parameters), .support = VARIATE_FROM(0),
               .prepare_density = {1, prepare_density}, .setup = setup, .bounds = bounds,
               .draw = draw, .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .formula = "log(shape) + shape * log(scale) - (shape + 1) * log(x)",
               .lower_formula = "scale", .upper_formula = "inf")
