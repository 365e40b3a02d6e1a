/* p(x) = exp(-|x - loc| / scale) / (2 scale). */
#include <variate/plugin.h>

enum { LOC, SCALE, LOG_SCALE };

static const struct variate_parameter parameters[] = {
    {.name = "loc",
     .help = "the centre",
     .flags = VARIATE_UNPREPARED | VARIATE_LOCATION,
     VARIATE_DEFAULT(0)},
    {.name = "scale",
     .help = "the mean distance from the centre",
     .flags = VARIATE_SPREAD | VARIATE_SCALE,
     .range = VARIATE_FROM(0),
     VARIATE_DEFAULT(1)},
};

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    tile->host->log(tile->n, tile->columns[SCALE], derived[LOG_SCALE]);
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -fabs(x[i] - tile->columns[LOC][i]) / tile->columns[SCALE][i] -
                 tile->columns[LOG_SCALE][i] - VARIATE_LOG_2;
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    double sign = tail == VARIATE_LOWER ? -1 : 1;
    double rest[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -fabs(x[i] - tile->columns[LOC][i]) / tile->columns[SCALE][i] - VARIATE_LOG_2;
    tile->host->log_complement(tile->n, out, rest);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = sign * (x[i] - tile->columns[LOC][i]) > 0 ? out[i] : rest[i];
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    double sign = tail == VARIATE_LOWER ? 1 : -1;
    for (size_t i = 0; i < tile->n; i++)
        x[i] = 2 * (p[i] < 0.5 ? p[i] : 1 - p[i]);
    tile->host->log(tile->n, x, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = tile->columns[LOC][i] + sign * tile->columns[SCALE][i] * (p[i] < 0.5 ? x[i] : -x[i]);
}

static void draw(const struct variate_tile *tile, double *x)
{
    double u[VARIATE_TILE];
    tile->host->uniform(tile, tile->n, u);
    quantile(tile, VARIATE_LOWER, u, x);
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (tile->constant)
        instance->mode = tile->columns[LOC][0];
}

VARIATE_PLUGIN(.name = "laplace", .help = "two exponential tails, back to back",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED,
               VARIATE_PARAMETERS(parameters), .prepare_density = {1, prepare_density},
               .setup = setup, .draw = draw, .log_density = log_density, .log_tail = log_tail,
               .quantile = quantile, .formula = "-log(2) - log(scale) - abs(x - loc) / scale")
