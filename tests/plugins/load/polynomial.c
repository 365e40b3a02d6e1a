/* A function of a number and a vector, written for one point. */
#include <variate/plugin.h>

static const struct variate_parameter parameters[] = {
    {.name = "x", .range = VARIATE_FROM(0)},
    {.name = "coefficients", .type = VARIATE_VECTOR},
};

static double value(const double *p, size_t count)
{
    double sum = 0;
    for (size_t j = count - 1; j > 0; j--)
        sum = sum * p[0] + p[j];
    return sum;
}

VARIATE_PLUGIN(.name = "polynomial", .kind = VARIATE_FUNCTION, VARIATE_PARAMETERS(parameters),
               .value_at = value)
