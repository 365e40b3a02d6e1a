/* A function of a number and a vector that has a gradient. */
#include <variate/plugin.h>

enum { AT, TERMS };

static const struct variate_parameter parameters[] = {
    {.name = "at"},
    {.name = "terms", .help = "the coefficients, from the constant up", .type = VARIATE_VECTOR},
};

static double value(const double *p, size_t count)
{
    double sum = 0;
    for (size_t j = count; j-- > TERMS;)
        sum = sum * p[AT] + p[j];
    return sum;
}

static void gradient(const struct variate_tile *tile, const double *x, double *by_x,
                     double *const *by_parameter)
{
    (void)x, (void)by_x;
    for (size_t i = 0; i < tile->n; i++) {
        double power = 1;
        double slope = 0; /* of that power */
        for (size_t j = 0; j < tile->shapes[TERMS].rows; j++) {
            if (by_parameter[AT])
                by_parameter[AT][i] += variate_element(tile, TERMS, j, i) * slope;
            if (by_parameter[TERMS])
                by_parameter[TERMS][j * tile->n + i] = power;
            slope = (double)(j + 1) * power;
            power *= tile->columns[AT][i];
        }
    }
}

VARIATE_PLUGIN(.name = "horner", .kind = VARIATE_FUNCTION, VARIATE_PARAMETERS(parameters),
               .value_at = value, .gradient = gradient)
