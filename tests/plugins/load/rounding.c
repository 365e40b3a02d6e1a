/* Changes the floating-point environment as it loads, as a library built with -Ofast does. It also
 * takes the name of a bundled law. */
#include <variate/plugin.h>

#include <fenv.h>

__attribute__((constructor)) static void round_upwards(void)
{
    fesetround(FE_UPWARD);
}

static const struct variate_parameter parameters[] = {{.name = "slope"}};

static double log_density(double x, const double *p)
{
    return p[0] * x;
}

VARIATE_PLUGIN(.name = "Gamma", VARIATE_PARAMETERS(parameters), .support = VARIATE_FROM_TO(0, 1),
               .log_density_at = log_density)
