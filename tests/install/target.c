/* A user's target: a density alone, not normalised. */
#include <variate/plugin.h>

static const struct variate_parameter parameters[] = {
    {.name = "power", .help = "of the fall", .range = VARIATE_FROM(2)},
};

static double log_density(double x, const double *p)
{
    return -pow(fabs(x), p[0]);
}

VARIATE_PLUGIN(.name = "plateau", .help = "exp(-|x|^power)", VARIATE_PARAMETERS(parameters),
               .log_density_at = log_density)
