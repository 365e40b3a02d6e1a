/* p(x) = exp(-x / scale) / scale for x >= 0, with scale = 1 / rate. */
#include <variate/plugin.h>

enum { RATE, SCALE, MEAN, LOG_MEAN };

static const struct variate_parameter parameters[] = {
    {.name = "rate",
     .help = "events in a unit of time",
     .flags = VARIATE_NAMED | VARIATE_LOG,
     .range = VARIATE_ABOVE(0),
     VARIATE_DEFAULT(1)},
    {.name = "scale",
     .help = "the mean, 1 / rate",
     .flags = VARIATE_NAMED | VARIATE_SPREAD | VARIATE_LOG | VARIATE_SCALE,
     .range = VARIATE_FROM(0),
     .instead_of = "rate"},
};

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    double *mean = derived[MEAN];
    const double *rate = tile->columns[RATE];
    const double *scale = tile->columns[SCALE];
    for (size_t i = 0; i < tile->n; i++)
        mean[i] = scale ? scale[i] : 1 / rate[i];
    VARIATE_REQUIRE(tile, i, mean[i] < INFINITY, "1 / rate is too large for a double");
}

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    tile->host->log(tile->n, tile->columns[MEAN], derived[LOG_MEAN]);
}

static void draw(const struct variate_tile *tile, double *x)
{
    tile->host->exponential(tile, tile->n, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] *= tile->columns[MEAN][i];
}

static double draw_one(struct variate_random *random, const double *p)
{
    double mean = isnan(p[RATE]) ? p[SCALE] : 1 / p[RATE];
    return mean < INFINITY ? mean * variate_exponential(random) : NAN;
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -x[i] / tile->columns[MEAN][i] - tile->columns[LOG_MEAN][i];
}

static void log_density_in_logs(const struct variate_tile *tile, const double *x, double *out)
{
    const double *log_scale = tile->columns[SCALE];
    double events[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++)
        out[i] = log_scale ? -log_scale[i] : tile->columns[RATE][i];
    tile->host->scaled_exp(tile->n, x, out, events);
    for (size_t i = 0; i < tile->n; i++) {
        double expected = events[i];
        out[i] -= x[i] > 0 ? expected : 0;
    }
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -x[i] / tile->columns[MEAN][i];
    if (tail == VARIATE_LOWER)
        tile->host->log_complement(tile->n, out, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    tile->host->exponential_quantile(tile->n, tail, p, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] *= tile->columns[MEAN][i];
}

VARIATE_PLUGIN(.name = "exponential", .help = "the wait for an event that comes at a steady rate",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_SURE_DRAW,
               VARIATE_PARAMETERS(parameters), .support = VARIATE_FROM(0), .prepare = {1, prepare},
               .prepare_density = {1, prepare_density}, .draw = draw, .log_density = log_density,
               .log_tail = log_tail, .quantile = quantile,
               .log_density_in_logs = log_density_in_logs, .formula = "log(rate) - rate * x",
               .second_formula = "-log(scale) - x / scale", .draw_one = draw_one)
