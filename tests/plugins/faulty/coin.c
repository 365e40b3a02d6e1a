/* One trial, with a density in logarithms and a gradient. */
#include "fault.h"

enum { LOG_P, LOG_Q };

static const struct variate_parameter parameters[] = {
    {.name = "p", .flags = VARIATE_LOG | VARIATE_LOG_COMPLEMENT, .range = VARIATE_BETWEEN(0, 1)},
};

static double log_mass(double x, const double *p)
{
    return x == 1 ? log(p[0]) : log1p(-p[0]);
}

static void log_density_in_logs(const struct variate_tile *tile, const double *x, double *out)
{
    double success = has("swapped") ? 0 : 1;
    size_t lane_step = has("lane") ? 0 : 1;
    for (size_t i = 0; i < tile->n; i++)
        out[i] = tile->columns[x[i] == success ? LOG_P : LOG_Q][i * lane_step];
    if (has("exp")) {
        tile->host->exp(tile->n, out, out);
        tile->host->log(tile->n, out, out);
    }
}

static void gradient(const struct variate_tile *tile, const double *x, double *by_x,
                     double *const *by_parameter)
{
    (void)by_x;
    const double *p = tile->columns[0];
    for (size_t i = 0; i < tile->n; i++)
        by_parameter[0][i] = x[i] == 1 ? 1 / p[i] : off("gradient") / (p[i] - 1);
}

VARIATE_PLUGIN(.name = "coin", .flags = VARIATE_NORMALISED, VARIATE_PARAMETERS(parameters),
               .constraint = VARIATE_INTEGER, .support = VARIATE_FROM_TO(0, 1),
               .log_density_at = log_mass, .log_density_in_logs = log_density_in_logs,
               .gradient = gradient)
