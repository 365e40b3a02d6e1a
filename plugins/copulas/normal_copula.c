/* The scores are normal, with the given correlations. */
#include "elliptical.h"

static const struct variate_parameter parameters[] = {CORRELATION_PARAMETER};

static void draw(const struct variate_tile *tile, double *z)
{
    struct centred normal;
    if (centre(tile, tile->dimension, &normal))
        gaussian_draw(&normal.tile, z);
}

static void from_uniforms(const struct variate_tile *tile, const double *u, double *z)
{
    struct centred normal;
    if (centre(tile, tile->dimension, &normal))
        gaussian_from_uniforms(&normal.tile, u, z);
}

static void log_density(const struct variate_tile *tile, const double *z, double *out)
{
    struct centred normal;
    if (centre(tile, tile->dimension, &normal))
        gaussian_log_density(&normal.tile, z, out);
}

static void gradient(const struct variate_tile *tile, const double *z, double *by_z,
                     double *const *by_parameter)
{
    struct centred normal;
    double *by_matrix = matrix_slopes(tile, by_parameter[CORRELATION]);
    if (centre(tile, tile->dimension, &normal))
        gaussian_gradient(&normal.tile, z, by_z, (double *[]){NULL, by_matrix});
    gather_slopes(tile, by_matrix, by_parameter[CORRELATION]);
}

VARIATE_PLUGIN(.name = "normal_copula",
               .help = "the dependence of normals, which fades in the tails", .flags = COPULA_FLAGS,
               VARIATE_PARAMETERS(parameters), .prepare = {0, check_diagonal}, .setup = setup,
               .draw = draw, .log_density = log_density, .from_uniforms = from_uniforms,
               .gradient = gradient)
