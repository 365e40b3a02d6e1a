/* The sum of a vector. */
#include "fault.h"

static const struct variate_parameter parameters[] = {{.name = "v", .type = VARIATE_VECTOR}};

static void value(const struct variate_tile *tile, double *out)
{
    static volatile double shared;
    double own;
    volatile double *sum = has("global") ? &shared : &own;
    size_t lane_step = has("lane") ? 0 : 1;
    for (size_t i = 0; i < tile->n; i++) {
        *sum = 0;
        for (size_t j = 0; j < tile->shapes[0].rows; j++)
            *sum += variate_element(tile, 0, j, i * lane_step);
        out[i] = *sum;
    }
}

VARIATE_PLUGIN(.name = "total", .kind = VARIATE_FUNCTION, VARIATE_PARAMETERS(parameters),
               .value = value)
