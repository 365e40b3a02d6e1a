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

static void gradient(const struct variate_tile *tile, const double *x, double *by_x,
                     double *const *by_parameter)
{
    (void)x, (void)by_x;
    for (size_t at = 0; at < tile->shapes[0].rows * tile->n; at++)
        by_parameter[0][at] = at < tile->n ? 1 : off("gradient");
}

VARIATE_PLUGIN(.name = "total", .kind = VARIATE_FUNCTION, VARIATE_PARAMETERS(parameters),
               .value = value, .gradient = gradient)
