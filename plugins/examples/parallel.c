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

static void gradient(const struct variate_tile *tile, const double *x, double *by_x,
                     double *const *by_parameter)
{
    (void)x, (void)by_x;
    size_t count = tile->shapes[0].rows;
    for (size_t i = 0; by_parameter[0] && i < tile->n; i++) {
        double conductance = 0;
        for (size_t j = 0; j < count; j++)
            conductance += 1 / variate_element(tile, 0, j, i);
        for (size_t j = 0; j < count; j++) {
            double share = 1 / (conductance * variate_element(tile, 0, j, i));
            by_parameter[0][j * tile->n + i] = share * share;
        }
    }
}

VARIATE_PLUGIN(.name = "parallel", .help = "the resistance of resistors in parallel",
               .kind = VARIATE_FUNCTION, VARIATE_PARAMETERS(parameters), .value_at = resistance,
               .gradient = gradient)
