/* A function of a vector, whose elements arrive in line. */
#include <variate/plugin.h>

static const struct variate_parameter parameters[] = {
    {.name = "resistances", .help = "of each", .type = VARIATE_VECTOR, .range = VARIATE_ABOVE(0)},
};

static double resistance(const double *p, size_t count)
{
    double conductance = 0;
    for (size_t j = 0; j < count; j++)
        conductance += 1 / p[j];
    return 1 / conductance;
}

VARIATE_PLUGIN(.name = "parallel", .help = "the resistance of resistors in parallel",
               .kind = VARIATE_FUNCTION, VARIATE_PARAMETERS(parameters), .value_at = resistance)
