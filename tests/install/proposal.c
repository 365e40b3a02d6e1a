/* A user's proposal: a draw and a normalised density, here 1 / (pi cosh x). */
#include <variate/plugin.h>

static const double pi = 3.14159265358979323846;

static void draw(const struct variate_tile *tile, double *x)
{
    tile->host->uniform(tile, tile->n, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = log(tan(pi / 2 * x[i]));
}

static double log_density(double x, const double *p)
{
    (void)p;
    return -fabs(x) - log(pi / 2 * (1 + exp(-2 * fabs(x))));
}

VARIATE_PLUGIN(.name = "secant", .help = "the hyperbolic secant law", .flags = VARIATE_NORMALISED,
               .draw = draw, .log_density_at = log_density)
