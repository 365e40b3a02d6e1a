/* The custom density as a user would first write it: one scalar function that calls libm. */
#include "timer.h"

#include <variate/plugin.h>

static double log_density(double x, const double *parameters)
{
    (void)parameters;
    return log(wiggle(x)) - 0.5 * x * x;
}

VARIATE_PLUGIN(.name = "wiggle", .help = "a bell with ripples", .flags = VARIATE_SMOOTH,
               .log_density_at = log_density)
