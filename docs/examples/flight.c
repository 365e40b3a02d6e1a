/* A function with three outputs, which flight.f90 computes. */
#include <variate/plugin.h>

enum { SPEED, ANGLE };
enum { OUTPUTS = 3 };

static const struct variate_parameter parameters[] = {
    {.name = "speed", .help = "in m/s", .range = VARIATE_FROM(0)},
    {.name = "angle", .help = "in radians", .range = VARIATE_FROM_TO(0, VARIATE_PI / 2)},
};

void fly(double speed, double angle, double outputs[OUTPUTS]);

static void value(const struct variate_tile *tile, double *out)
{
    for (size_t i = 0; i < tile->n; i++) {
        double outputs[OUTPUTS];
        fly(tile->columns[SPEED][i], tile->columns[ANGLE][i], outputs);
        for (size_t j = 0; j < OUTPUTS; j++)
            out[j * tile->n + i] = outputs[j];
    }
}

VARIATE_PLUGIN(.name = "flight", .help = "a throw's range, height and duration",
               .kind = VARIATE_FUNCTION, VARIATE_PARAMETERS(parameters), .dimension = OUTPUTS,
               .value = value)
