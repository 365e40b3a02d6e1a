/* A continuum exp(-x / scale) from 0 on, and a normal line with a tenth of the mass. */
#include <variate/plugin.h>

#ifndef CONSTRAINT
#define CONSTRAINT VARIATE_INTERVAL
#endif
#ifndef UPPER
#define UPPER 1000
#endif

static const struct variate_parameter parameters[] = {
    {.name = "at"}, {.name = "sd"}, {.name = "scale"}};

static double log_density(double x, const double *p)
{
    double z = (x - p[0]) / p[1];
    double continuum = exp(-x / p[2]) / (p[2] * -expm1(-UPPER / p[2]));
    return log(0.9 * continuum + 0.1 * exp(-z * z / 2 - VARIATE_LOG_SQRT_2PI) / p[1]);
}

VARIATE_PLUGIN(.name = "line", VARIATE_PARAMETERS(parameters), .constraint = CONSTRAINT,
               .support = VARIATE_FROM_TO(0, UPPER), .log_density_at = log_density)
