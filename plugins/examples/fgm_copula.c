/* The copula of Farlie, Gumbel and Morgenstern: c(u, v) = 1 + theta (1 - 2u) (1 - 2v). */
#include <variate/plugin.h>

static const struct variate_parameter parameters[] = {
    {.name = "theta", .help = "three times the rank correlation", .range = VARIATE_FROM_TO(-1, 1)},
};

/* Keeps u, and inverts the cdf of v given u, which is v + tilt v (1 - v). */
static void from_uniforms(const struct variate_tile *tile, const double *p, double *x)
{
    size_t n = tile->n;
    for (size_t i = 0; i < n; i++) {
        double tilt = tile->columns[0][i] * (1 - 2 * p[i]);
        double root = sqrt((1 - tilt) * (1 - tilt) + 4 * tilt * (1 - p[n + i]));
        x[i] = p[i];
        x[n + i] = fmin(2 * p[n + i] / (1 + tilt + root), 1);
    }
}

static void draw(const struct variate_tile *tile, double *x)
{
    double p[2 * VARIATE_TILE];
    tile->host->uniform(tile, 2 * tile->n, p);
    from_uniforms(tile, p, x);
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = tile->columns[0][i] * (1 - 2 * x[i]) * (1 - 2 * x[tile->n + i]);
    tile->host->log1p(tile->n, out, out);
}

VARIATE_PLUGIN(.name = "fgm_copula", .help = "a weak dependence of two variables",
               .flags = VARIATE_COPULA | VARIATE_NORMALISED, VARIATE_PARAMETERS(parameters),
               .dimension = 2, .support = VARIATE_FROM_TO(0, 1), .draw = draw,
               .log_density = log_density, .from_uniforms = from_uniforms,
               .formula = "log1p(theta * prod(1 - 2 * x))")
