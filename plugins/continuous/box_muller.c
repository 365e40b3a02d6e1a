/* The normal law, drawn by the transform of Box and Muller (1958): for uniform u and v,
 * sqrt(-2 log u) times the cosine and the sine of 2 pi v are independent standard normals. */
#include <variate/plugin.h>

static const struct variate_parameter parameters[] = {
    {.name = "mean", .help = "the centre", .flags = VARIATE_LOCATION, VARIATE_DEFAULT(0)},
    {.name = "sd",
     .help = "the standard deviation",
     .flags = VARIATE_SPREAD | VARIATE_SCALE,
     .range = VARIATE_FROM(0),
     VARIATE_DEFAULT(1)},
};

static void draw(const struct variate_tile *tile, double *z)
{
    const struct variate_host *host = tile->host;
    size_t pairs = (tile->n + 1) / 2;
    double radius[VARIATE_TILE / 2];
    double angle[VARIATE_TILE / 2];
    host->uniform(tile, pairs, radius);
    host->uniform(tile, pairs, angle);
    host->log(pairs, radius, radius);
    for (size_t i = 0; i < pairs; i++) {
        radius[i] = sqrt(-2 * radius[i]);
        angle[i] *= 2 * VARIATE_PI;
    }
    host->cos(pairs, angle, z);
    host->sin(tile->n - pairs, angle, z + pairs);
    for (size_t i = 0; i < pairs; i++)
        z[i] *= radius[i];
    for (size_t i = pairs; i < tile->n; i++)
        z[i] *= radius[i - pairs];
}

static void log_density(const struct variate_tile *tile, const double *z, double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -0.5 * z[i] * z[i] - VARIATE_LOG_SQRT_2PI;
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *z,
                     double *out)
{
    tile->host->log_tail(tile, &(struct variate_call){.law = "normal", .n = tile->n}, tail, z, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *z)
{
    tile->host->quantile(tile, &(struct variate_call){.law = "normal", .n = tile->n}, tail, p, z);
}

VARIATE_PLUGIN(.name = "box_muller", .help = "the normal law, by the Box-Muller transform",
               .flags = VARIATE_STANDARD | VARIATE_NORMALISED | VARIATE_UNIMODAL,
               VARIATE_PARAMETERS(parameters), .uses = {"normal"}, .draw = draw,
               .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .formula = "-log(2 * pi) / 2 - z^2 / 2")
