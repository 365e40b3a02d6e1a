/* A flat density with an undeclared ledge, which a run hits and a search does not: it has pinholes
 * at the points of the search's finest grid. */
#include <variate/plugin.h>

static double log_density(double x, const double *p)
{
    (void)p;
    bool on_grid = 65536 * x == floor(65536 * x);
    return x > 0.61231 && x < 0.61234 && !on_grid ? 2 : 0;
}

VARIATE_PLUGIN(.name = "ledge", .help = "flat, with a ledge", .support = VARIATE_FROM_TO(0, 1),
               .log_density_at = log_density)
