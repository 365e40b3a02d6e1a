/* A joint law: a standard normal a, and b = bend a^2 plus another. */
#include <variate/plugin.h>

static const struct variate_parameter parameters[] = {
    {.name = "bend", .help = "the curvature of the ridge", VARIATE_DEFAULT(1)},
};

/* Element j of lane i is at x[j * n + i]. */
static void draw(const struct variate_tile *tile, double *x)
{
    const double *bend = tile->columns[0];
    const double *a = x;
    double *b = x + tile->n;
    tile->host->normal(tile, 2 * tile->n, x);
    for (size_t i = 0; i < tile->n; i++)
        b[i] += bend[i] * a[i] * a[i];
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    const double *bend = tile->columns[0];
    const double *a = x;
    const double *b = x + tile->n;
    for (size_t i = 0; i < tile->n; i++) {
        double off_ridge = b[i] - bend[i] * a[i] * a[i];
        out[i] = -(a[i] * a[i] + off_ridge * off_ridge) / 2 - 2 * VARIATE_LOG_SQRT_2PI;
    }
}

static void gradient(const struct variate_tile *tile, const double *x, double *by_x,
                     double *const *by_parameter)
{
    const double *bend = tile->columns[0];
    const double *a = x;
    const double *b = x + tile->n;
    for (size_t i = 0; i < tile->n; i++) {
        double off_ridge = b[i] - bend[i] * a[i] * a[i];
        if (by_x) {
            by_x[i] = 2 * bend[i] * a[i] * off_ridge - a[i];
            by_x[tile->n + i] = -off_ridge;
        }
        if (by_parameter[0])
            by_parameter[0][i] = a[i] * a[i] * off_ridge;
    }
}

VARIATE_PLUGIN(.name = "banana", .help = "a pair along a curved ridge", .flags = VARIATE_NORMALISED,
               VARIATE_PARAMETERS(parameters), .dimension = 2, .draw = draw,
               .log_density = log_density, .gradient = gradient)
