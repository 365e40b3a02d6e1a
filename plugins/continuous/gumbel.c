/* P(X <= x) = exp(-exp(-z)), with z = (x - loc) / scale. So exp(-z) is a standard exponential. */
#include <variate/plugin.h>

enum { LOC, SCALE, LOG_SCALE };

static const struct variate_parameter parameters[] = {
    {.name = "loc",
     .help = "the mode",
     .flags = VARIATE_UNPREPARED | VARIATE_LOCATION,
     VARIATE_DEFAULT(0)},
    {.name = "scale",
     .help = "the standard deviation times sqrt(6) / pi",
     .flags = VARIATE_SPREAD | VARIATE_SCALE,
     .range = VARIATE_FROM(0),
     VARIATE_DEFAULT(1)},
};

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    tile->host->log(tile->n, tile->columns[SCALE], derived[LOG_SCALE]);
}

static void to_exponential(const struct variate_tile *tile, const double *x, double *logs,
                           double *e)
{
    for (size_t i = 0; i < tile->n; i++)
        logs[i] = (tile->columns[LOC][i] - x[i]) / tile->columns[SCALE][i];
    tile->host->exp(tile->n, logs, e);
}

static void from_exponential(const struct variate_tile *tile, double *x)
{
    tile->host->log(tile->n, x, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = tile->columns[LOC][i] - tile->columns[SCALE][i] * x[i];
}

static void draw(const struct variate_tile *tile, double *x)
{
    tile->host->exponential(tile, tile->n, x);
    from_exponential(tile, x);
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    double logs[VARIATE_TILE];
    to_exponential(tile, x, logs, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = (out[i] < INFINITY ? logs[i] : 0) - out[i] - tile->columns[LOG_SCALE][i];
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    double logs[VARIATE_TILE];
    to_exponential(tile, x, logs, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -out[i];
    if (tail == VARIATE_LOWER)
        return;
    tile->host->log_complement(tile->n, out, out);
    /* Below exp(-40) the tail is exp(-z) to the last bit, and -z cannot underflow. */
    for (size_t i = 0; i < tile->n; i++)
        out[i] = logs[i] < -40 ? logs[i] : out[i];
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    struct variate_call exponential = {.law = "exponential", .n = tile->n};
    tile->host->quantile(tile, &exponential, tail == VARIATE_LOWER ? VARIATE_UPPER : VARIATE_LOWER,
                         p, x);
    from_exponential(tile, x);
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (tile->constant)
        instance->mode = tile->columns[LOC][0];
}

VARIATE_PLUGIN(.name = "gumbel", .help = "the largest of many values with light tails",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED,
               VARIATE_PARAMETERS(parameters), .uses = {"exponential"},
               .prepare_density = {1, prepare_density}, .setup = setup, .draw = draw,
               .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .formula = "-log(scale) + (loc - x) / scale - exp((loc - x) / scale)")
