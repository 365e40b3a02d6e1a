/* A standard law with a density alone. Half of its mass is in a line that only `points` reveals. */
#include <variate/plugin.h>

static const struct variate_parameter parameters[] = {
    VARIATE_LOC_ROW("the middle of the wide part"),
    VARIATE_SCALE_ROW("its standard deviation"),
};

static const double points[] = {0, 1000};

static double log_density(double z, const double *p)
{
    (void)p;
    double line = (z - 1000) * 1000;
    return fmax(-z * z / 2, log(1000) - line * line / 2);
}

VARIATE_PLUGIN(.name = "sideband", .flags = VARIATE_STANDARD, VARIATE_PARAMETERS(parameters),
               VARIATE_POINTS(points), .log_density_at = log_density)
