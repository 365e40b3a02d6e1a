/* A bell with ripples that promises to be smooth, so that rejection may squeeze it. */
#include <variate/plugin.h>

static double log_density(double x, const double *p)
{
    (void)p;
    return -x * x / 2 + log(1.01 + sin(20 * x));
}

VARIATE_PLUGIN(.name = "ripples", .help = "a rippled bell", .flags = VARIATE_SMOOTH,
               .log_density_at = log_density)
