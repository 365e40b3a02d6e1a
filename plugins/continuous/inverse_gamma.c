/* 1 / x follows gamma(shape, rate=scale). */
#include <variate/plugin.h>

enum { SHAPE, SCALE };

static const struct variate_parameter parameters[] = {
    {.name = "shape", .help = "the upper tail falls as x^-shape", .range = VARIATE_ABOVE(0)},
    {.name = "scale",
     .help = "the mode is scale / (shape + 1)",
     .flags = VARIATE_SCALE,
     .range = VARIATE_ABOVE(0),
     VARIATE_DEFAULT(1)},
};

static struct variate_call law_of_inverse(const struct variate_tile *tile)
{
    return (struct variate_call){"gamma", tile->n, {tile->columns[SHAPE], tile->columns[SCALE]}};
}

static void invert(const struct variate_tile *tile, const double *x, double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = 1 / fabs(x[i]);
}

static void draw(const struct variate_tile *tile, double *x)
{
    struct variate_call law = law_of_inverse(tile);
    tile->host->draw(tile, &law, x);
    invert(tile, x, x);
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    struct variate_call law = law_of_inverse(tile);
    double work[VARIATE_TILE];
    invert(tile, x, work);
    tile->host->log_density(tile, &law, work, out);
    tile->host->log(tile->n, x, work);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = x[i] > 0 ? out[i] - 2 * work[i] : -INFINITY;
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    struct variate_call law = law_of_inverse(tile);
    double inverse[VARIATE_TILE];
    invert(tile, x, inverse);
    tile->host->log_tail(tile, &law, variate_other_tail(tail), inverse, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    struct variate_call law = law_of_inverse(tile);
    tile->host->quantile(tile, &law, variate_other_tail(tail), p, x);
    invert(tile, x, x);
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (tile->constant)
        instance->mode = tile->columns[SCALE][0] / (tile->columns[SHAPE][0] + 1);
}

VARIATE_PLUGIN(.name = "inverse_gamma", .help = "the reciprocal of a gamma",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED |
                        VARIATE_SLOW_QUANTILE,
               VARIATE_PARAMETERS(parameters), .uses = {"gamma"}, .support = VARIATE_FROM(0),
               .draw = draw, .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .setup = setup,
               .formula = "shape * log(scale) - lgamma(shape) - (shape + 1) * log(x) - scale / x")
