/* P(Z > z) = exp(-y) for z >= 0, with y = log(1 + xi z) / xi. So y is a standard exponential. */
#include "extreme_value.h"

static const struct variate_parameter parameters[] = {
    {.name = "xi",
     .help = "above 0 the tail is heavy, and below 0 it ends",
     .flags = VARIATE_BOUNDS},
    VARIATE_LOC_ROW("the threshold"),
    VARIATE_SCALE_ROW("1 over the density at the threshold"),
};

static void bounds(const struct variate_tile *tile, double *lower, double *upper)
{
    for (size_t i = 0; i < tile->n; i++) {
        lower[i] = 0;
        upper[i] = tile->columns[XI][i] < 0 ? -1 / tile->columns[XI][i] : INFINITY;
    }
}

static void draw(const struct variate_tile *tile, double *z)
{
    tile->host->exponential(tile, tile->n, z);
    y_to_z(tile, z);
}

static void log_density(const struct variate_tile *tile, const double *z, double *out)
{
    z_to_y(tile, z, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = log_decay(tile, i, out[i]);
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *z,
                     double *out)
{
    z_to_y(tile, z, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -out[i];
    if (tail == VARIATE_LOWER)
        tile->host->log_complement(tile->n, out, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *z)
{
    tile->host->exponential_quantile(tile->n, tail, p, z);
    y_to_z(tile, z);
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (tile->constant)
        instance->mode = tile->columns[XI][0] < -1 ? -1 / tile->columns[XI][0] : 0;
}

VARIATE_PLUGIN(.name = "generalized_pareto", .help = "a value that passes a high threshold",
               .flags = VARIATE_STANDARD | VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED,
               VARIATE_PARAMETERS(parameters), .setup = setup, .bounds = bounds, .draw = draw,
               .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .formula = "-(1 + xi) * " Y_FORMULA, .lower_formula = "loc",
               .upper_formula = "if(xi < 0, loc + scale * (-1 / xi), inf)")
