/* A vector of standard normals over its length (Muller 1959). The sphere has no volume, so the law
 * has no density. */
#include <variate/plugin.h>

static const struct variate_parameter parameters[] = {
    {.name = "dimension",
     .help = "the number of elements, which is 2 for a circle; a constant",
     .type = VARIATE_WHOLE,
     .range = VARIATE_FROM(1)},
};

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (tile->columns[0])
        instance->dimension = (size_t)tile->columns[0][0];
    else
        tile->host->refuse(tile, 0, "dimension must be a constant");
}

/* The origin has no direction, and is given that of the first axis. */
static void normalise(const struct variate_tile *tile, double *x)
{
    size_t n = tile->n;
    double scales[VARIATE_TILE];
    for (size_t i = 0; i < n; i++)
        scales[i] = x[i] * x[i];
    for (size_t j = 1; j < tile->dimension; j++)
        for (size_t i = 0; i < n; i++)
            scales[i] += x[j * n + i] * x[j * n + i];
    for (size_t i = 0; i < n; i++) {
        bool is_axis = (scales[i] == 0) | (tile->dimension == 1);
        scales[i] = is_axis ? 1 : 1 / sqrt(scales[i]);
        x[i] = is_axis ? copysign(1, x[i]) : x[i] * scales[i];
    }
    for (size_t j = 1; j < tile->dimension; j++)
        for (size_t i = 0; i < n; i++)
            x[j * n + i] *= scales[i];
}

static void draw(const struct variate_tile *tile, double *x)
{
    tile->host->normal(tile, tile->dimension * tile->n, x);
    normalise(tile, x);
}

static void from_uniforms(const struct variate_tile *tile, const double *u, double *x)
{
    tile->host->normal_quantile(tile->dimension * tile->n, u, x);
    normalise(tile, x);
}

VARIATE_PLUGIN(.name = "sphere", .help = "a vector of length 1 in a uniformly random direction",
               .flags = VARIATE_JOINT | VARIATE_SIGNED_TAILS | VARIATE_SURE_DRAW,
               VARIATE_PARAMETERS(parameters), .support = VARIATE_FROM_TO(-1, 1), .setup = setup,
               .draw = draw, .from_uniforms = from_uniforms)
