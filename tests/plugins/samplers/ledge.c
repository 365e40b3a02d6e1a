/* A flat density with an undeclared ledge, too narrow for a search to hit but not for a run. */
#include <variate/plugin.h>

static double log_density(double x, const double *p)
{
    (void)p;
    return x > 0.61231 && x < 0.61234 ? 2 : 0;
}

VARIATE_PLUGIN(.name = "ledge", .help = "flat, with a ledge", .support = VARIATE_FROM_TO(0, 1),
               .log_density_at = log_density)
