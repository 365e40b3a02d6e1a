/* p(x) = exp(-(x - mean)' cov^-1 (x - mean) / 2) / sqrt(det(2 pi cov)). */
#define MATRIX "cov"
#include "gaussian.h"

static const struct variate_parameter parameters[] = {
    {.name = "mean",
     .help = "one for each element",
     .type = VARIATE_VECTOR,
     .flags = VARIATE_LOCATION},
    {.name = "cov",
     .help = "the covariance matrix; it may be singular",
     .type = VARIATE_MATRIX,
     .flags = VARIATE_SCALE},
};

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    instance->dimension = tile->shapes[MEAN].rows;
    if (tile->shapes[COV].rows != instance->dimension ||
        tile->shapes[COV].columns != instance->dimension)
        tile->host->refuse(tile, 0, "cov must have a row and a column for each element of mean");
    else
        gaussian_setup(tile, instance);
}

VARIATE_PLUGIN(.name = "multivariate_normal", .help = "a vector of correlated normals",
               .flags = VARIATE_NORMALISED | VARIATE_JOINT | VARIATE_SIGNED_TAILS,
               VARIATE_PARAMETERS(parameters), .setup = setup, .draw = gaussian_draw,
               .log_density = gaussian_log_density, .from_uniforms = gaussian_from_uniforms,
               .gradient = gaussian_gradient)
