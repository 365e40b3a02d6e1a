/* A law on the integers: P(k) is in proportion to p^k / k, for k from 1. */
#include <variate/plugin.h>

static const struct variate_parameter parameters[] = {
    {.name = "p", .help = "how slowly the mass falls", .range = VARIATE_BETWEEN(0, 1)},
};

static double log_mass(double k, const double *p)
{
    return k * log(p[0]) - log(k);
}

VARIATE_PLUGIN(.name = "log_series", .help = "how many of one species are in a catch",
               VARIATE_PARAMETERS(parameters), .constraint = VARIATE_INTEGER,
               .support = VARIATE_FROM(1), .log_density_at = log_mass)
