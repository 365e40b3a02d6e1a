/* A standard law with two ends, moments and a `gradient`: p(z) = 2 z between 0 and 1. */
#include <variate/plugin.h>

static const struct variate_parameter parameters[] = {
    VARIATE_LOC_ROW("the least value"),
    VARIATE_SCALE_ROW("the width"),
    VARIATE_MEAN_AND_SD_ROWS,
};

enum { PEAK = sizeof parameters / sizeof *parameters };

static double log_density(double z, const double *p)
{
    (void)p;
    return log(2 * z);
}

static void draw(const struct variate_tile *tile, double *z)
{
    tile->host->uniform(tile, tile->n, z);
    for (size_t i = 0; i < tile->n; i++)
        z[i] = sqrt(z[i]);
}

static void gradient(const struct variate_tile *tile, const double *z, double *by_z,
                     double *const *by_parameter)
{
    (void)by_parameter;
    for (size_t i = 0; by_z && i < tile->n; i++)
        by_z[i] = 1 / z[i];
}

/* The derived column is there to be read: where the scale varies, `setup` is not given it. */
static void prepare(const struct variate_tile *tile, double *const *derived)
{
    for (size_t i = 0; i < tile->n; i++)
        derived[PEAK][i] = 1;
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (tile->constant)
        instance->mode = tile->columns[PEAK][0];
}

VARIATE_PLUGIN(.name = "ramp", .flags = VARIATE_STANDARD | VARIATE_NORMALISED,
               VARIATE_PARAMETERS(parameters), .support = VARIATE_FROM_TO(0, 1), .draw = draw,
               .prepare = {1, prepare}, .setup = setup, .log_density_at = log_density,
               .gradient = gradient, .standard = {.mean = 2.0 / 3, .sd = 0.23570226039551584})
