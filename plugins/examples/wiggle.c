/* A density alone, and not normalised. The host finds its mass and builds a table to draw from. */
#include <variate/plugin.h>

static const struct variate_parameter parameters[] = {
    {.name = "freq", .help = "of the ripple", .range = VARIATE_ABOVE(0), VARIATE_DEFAULT(6)},
};

static double log_density(double x, const double *p)
{
    double ripple = sin(p[0] * x);
    double beat = cos(x) * sin(4 * x);
    return -x * x / 2 + log(ripple * ripple + 3 * beat * beat + 1);
}

VARIATE_PLUGIN(.name = "wiggle", .help = "a rippled bell", .flags = VARIATE_SMOOTH,
               VARIATE_PARAMETERS(parameters), .log_density_at = log_density)
