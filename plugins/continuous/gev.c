/* P(Z <= z) = exp(-exp(-y)), with y = log(1 + xi z) / xi. So y is a standard Gumbel. */
#include "extreme_value.h"

static const struct variate_parameter parameters[] = {
    {.name = "xi",
     .help = "above 0 the upper tail is heavy, and below 0 it ends; SciPy's c is -xi",
     .flags = VARIATE_BOUNDS},
    VARIATE_LOC_ROW("the value that is exceeded with a chance of 63%"),
    VARIATE_SCALE_ROW("the width"),
};

static void bounds(const struct variate_tile *tile, double *lower, double *upper)
{
    for (size_t i = 0; i < tile->n; i++) {
        double xi = tile->columns[XI][i];
        lower[i] = xi > 0 ? -1 / xi : -INFINITY;
        upper[i] = xi < 0 ? -1 / xi : INFINITY;
    }
}

static void draw(const struct variate_tile *tile, double *z)
{
    tile->host->exponential(tile, tile->n, z);
    tile->host->log(tile->n, z, z);
    for (size_t i = 0; i < tile->n; i++)
        z[i] = -z[i];
    y_to_z(tile, z);
}

static void log_density(const struct variate_tile *tile, const double *z, double *out)
{
    double y[VARIATE_TILE];
    z_to_y(tile, z, y);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -y[i];
    tile->host->exp(tile->n, out, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = out[i] < INFINITY ? log_decay(tile, i, y[i]) - out[i] : -INFINITY;
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *z,
                     double *out)
{
    z_to_y(tile, z, out);
    tile->host->log_tail(tile, &(struct variate_call){.law = "gumbel", .n = tile->n}, tail, out,
                         out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *z)
{
    tile->host->quantile(tile, &(struct variate_call){.law = "gumbel", .n = tile->n}, tail, p, z);
    y_to_z(tile, z);
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (!tile->constant)
        return;
    instance->mode = -variate_at(tile->host->log1p, fmax(tile->columns[XI][0], -1));
    y_to_z(tile, &instance->mode);
}

VARIATE_PLUGIN(.name = "gev",
               .help = "the generalized extreme value law: the largest of many values",
               .flags = VARIATE_STANDARD | VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED,
               VARIATE_PARAMETERS(parameters), .uses = {"gumbel"}, .setup = setup, .bounds = bounds,
               .draw = draw, .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .formula = "-(1 + xi) * " Y_FORMULA " - exp(-" Y_FORMULA ")",
               .lower_formula = "if(xi > 0, loc + scale * (-1 / xi), -inf)",
               .upper_formula = "if(xi < 0, loc + scale * (-1 / xi), inf)")
