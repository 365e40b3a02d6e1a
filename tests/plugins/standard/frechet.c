/* A standard law in log z, with a `gradient`: P(Z <= z) = exp(-z^-shape). */
#include <variate/plugin.h>

static const struct variate_parameter parameters[] = {
    {.name = "shape", .range = VARIATE_ABOVE(0)},
    VARIATE_SCALE_ROW("the scale"),
};

static double log_density(double log_z, const double *p)
{
    double e = exp(-p[0] * log_z);
    return e < INFINITY ? log(p[0]) - (p[0] + 1) * log_z - e : -INFINITY;
}

static void draw(const struct variate_tile *tile, double *log_z)
{
    tile->host->exponential(tile, tile->n, log_z);
    for (size_t i = 0; i < tile->n; i++)
        log_z[i] = -log(log_z[i]) / tile->columns[0][i];
}

static void gradient(const struct variate_tile *tile, const double *log_z, double *by_log_z,
                     double *const *by_parameter)
{
    const double *shape = tile->columns[0];
    for (size_t i = 0; i < tile->n; i++) {
        double e_less_1 = expm1(-shape[i] * log_z[i]);
        if (by_log_z)
            by_log_z[i] = shape[i] * e_less_1 - 1;
        if (by_parameter[0])
            by_parameter[0][i] = 1 / shape[i] + log_z[i] * e_less_1;
    }
}

VARIATE_PLUGIN(.name = "frechet", .flags = VARIATE_STANDARD | VARIATE_LOG_Z | VARIATE_NORMALISED,
               VARIATE_PARAMETERS(parameters), .support = VARIATE_FROM(0), .draw = draw,
               .log_density_at = log_density, .gradient = gradient)
