/* A law with a draw of its own: the length of a vector of three normals. */
#include <variate/plugin.h>

static const struct variate_parameter parameters[] = {
    {.name = "scale",
     .help = "the sd of each component",
     .flags = VARIATE_SCALE,
     .range = VARIATE_ABOVE(0)},
};

static double log_density(double x, const double *p)
{
    double z = x / p[0];
    return 2 * log(z) - z * z / 2 - log(p[0]) + VARIATE_LOG_2 - VARIATE_LOG_SQRT_2PI;
}

static void draw(const struct variate_tile *tile, double *x)
{
    const double *scale = tile->columns[0];
    double z[3][VARIATE_TILE];
    for (int j = 0; j < 3; j++)
        tile->host->normal(tile, tile->n, z[j]);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = scale[i] * sqrt(z[0][i] * z[0][i] + z[1][i] * z[1][i] + z[2][i] * z[2][i]);
}

VARIATE_PLUGIN(.name = "maxwell", .help = "the speed of a molecule in a gas",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL, VARIATE_PARAMETERS(parameters),
               .support = VARIATE_FROM(0), .draw = draw, .log_density_at = log_density,
               .formula = "log(2 / pi) / 2 - 3 * log(scale) + 2 * log(x) - (x / scale)^2 / 2")
