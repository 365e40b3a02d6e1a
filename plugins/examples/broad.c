/* A proposal is any law with a draw and a normalised density. This one, (2 + z^2)^(-3/2) with
 * z = x / scale, has tails heavy enough to cover most targets. It is drawn by inverting its CDF. */
#include <variate/plugin.h>

static const struct variate_parameter parameters[] = {
    {.name = "scale", .help = "the width", .range = VARIATE_ABOVE(0), VARIATE_DEFAULT(1)},
};

static void draw(const struct variate_tile *tile, double *x)
{
    const double *scale = tile->columns[0];
    tile->host->uniform(tile, tile->n, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = scale[i] * (2 * x[i] - 1) / sqrt(2 * x[i] * (1 - x[i]));
}

/* The host's log works on a whole tile, and gives the same bits on every machine. */
static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    const double *scale = tile->columns[0];
    for (size_t i = 0; i < tile->n; i++) {
        double z = x[i] / scale[i];
        out[i] = 1 / (scale[i] * (2 + z * z) * sqrt(2 + z * z));
    }
    tile->host->log(tile->n, out, out);
}

VARIATE_PLUGIN(.name = "broad", .help = "a bell with heavy tails",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL, VARIATE_PARAMETERS(parameters),
               .draw = draw, .log_density = log_density)
