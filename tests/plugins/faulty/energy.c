/* The sum of the squares of a matrix, which must be symmetric. */
#include "fault.h"

static const struct variate_parameter parameters[] = {
    {.name = "m", .type = VARIATE_MATRIX},
};

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    (void)derived;
    size_t d = tile->shapes[0].rows;
    VARIATE_REQUIRE(tile, i, d > 1 && d == tile->shapes[0].columns, "m must be square");
    for (size_t j = 0; j < d * d; j++)
        VARIATE_REQUIRE(tile, i,
                        variate_element(tile, 0, j, i) ==
                            variate_element(tile, 0, j % d * d + j / d, i),
                        "m must be symmetric");
}

static double value(const double *p, size_t count)
{
    double sum = 0;
    for (size_t j = 0; j < count; j++)
        sum += p[j] * p[j];
    return sum;
}

static void gradient(const struct variate_tile *tile, const double *x, double *by_x,
                     double *const *by_parameter)
{
    (void)x, (void)by_x;
    size_t d = tile->shapes[0].rows;
    for (size_t j = 0; j < d * d; j++) {
        double factor = j % d != j / d && has("off_diagonal") ? 4 : 2;
        for (size_t i = 0; i < tile->n; i++)
            by_parameter[0][j * tile->n + i] = factor * variate_element(tile, 0, j, i);
    }
}

VARIATE_PLUGIN(.name = "energy", .kind = VARIATE_FUNCTION, VARIATE_PARAMETERS(parameters),
               .prepare = {0, prepare}, .value_at = value, .gradient = gradient)
