/* Two standard normals with a correlation. */
#include "fault.h"

#include <signal.h>

static const struct variate_parameter parameters[] = {
    {.name = "rho", .range = VARIATE_BETWEEN(-1, 1)},
};

static void correlate(const struct variate_tile *tile, double rho_factor, double scale, double *x)
{
    for (size_t i = 0; i < tile->n; i++) {
        double rho = rho_factor * tile->columns[0][i];
        x[tile->n + i] = scale * (rho * x[i] + sqrt(1 - rho * rho) * x[tile->n + i]);
    }
}

static void draw(const struct variate_tile *tile, double *x)
{
    tile->host->normal(tile, 2 * tile->n, x);
    correlate(tile, has("correlation") ? 0.97 : 1, off("scale"), x);
}

static void from_uniforms(const struct variate_tile *tile, const double *u, double *x)
{
    tile->host->normal_quantile(2 * tile->n, u, x);
    correlate(tile, has("map") ? 0.8 : 1, 1, x);
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    double constant = (has("normalisation") ? 0.05 : 0) - 2 * VARIATE_LOG_SQRT_2PI;
    for (size_t i = 0; i < tile->n; i++) {
        double rho = tile->columns[0][i];
        double rest = 1 - rho * rho;
        double gap = x[tile->n + i] - rho * x[i];
        out[i] = constant - (x[i] * x[i] + gap * gap / rest + log(rest)) / 2;
    }
}

static void gradient(const struct variate_tile *tile, const double *x, double *by_x,
                     double *const *by_parameter)
{
    if (has("gradient_crash"))
        raise(SIGSEGV);
    double sign = has("gradient_sign") ? -1 : 1;
    double term = has("gradient_term") ? 0 : 1;
    size_t lane_step = has("gradient_lane") ? 0 : 1;
    for (size_t i = 0; i < tile->n; i++) {
        double rho = tile->columns[0][i * lane_step];
        double rest = 1 - rho * rho;
        double pull = (x[tile->n + i] - rho * x[i]) / rest;
        if (by_x) {
            by_x[i] = rho * pull - x[i];
            by_x[tile->n + i] = -sign * pull;
        }
        if (by_parameter[0])
            by_parameter[0][i] = pull * x[i] - rho * pull * pull + term * rho / rest;
    }
}

VARIATE_PLUGIN(.name = "pair", .flags = VARIATE_NORMALISED, VARIATE_PARAMETERS(parameters),
               .dimension = 2, .draw = draw, .log_density = log_density,
               .from_uniforms = from_uniforms, .gradient = gradient)
