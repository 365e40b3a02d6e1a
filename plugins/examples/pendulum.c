/* A function of numbers. The period of a pendulum is that of small swings, divided by the
 * arithmetic-geometric mean of 1 and cos(amplitude / 2): a loop, which no formula can hold. */
#include <variate/plugin.h>

enum { LENGTH, AMPLITUDE, GRAVITY };

static const struct variate_parameter parameters[] = {
    {.name = "length", .help = "in m", .range = VARIATE_ABOVE(0)},
    {.name = "amplitude", .help = "in radians", .range = VARIATE_BETWEEN(-VARIATE_PI, VARIATE_PI)},
    {.name = "gravity", .help = "in m/s^2", .range = VARIATE_ABOVE(0), VARIATE_DEFAULT(9.80665)},
};

static double period(const double *p, size_t count)
{
    (void)count;
    double arithmetic = 1;
    double geometric = cos(p[AMPLITUDE] / 2);
    while (arithmetic - geometric > 1e-15 * arithmetic) {
        double product = arithmetic * geometric;
        arithmetic = (arithmetic + geometric) / 2;
        geometric = sqrt(product);
    }
    return 2 * VARIATE_PI * sqrt(p[LENGTH] / p[GRAVITY]) / arithmetic;
}

VARIATE_PLUGIN(.name = "pendulum", .help = "the period of a pendulum, in s",
               .kind = VARIATE_FUNCTION, VARIATE_PARAMETERS(parameters), .value_at = period)
