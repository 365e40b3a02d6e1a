/* P(X > x) = exp(-(x / scale)^shape) for x >= 0. So that power is a standard exponential. */
#include <variate/plugin.h>

enum { SHAPE, SCALE, LOG_SLOPE };

static const struct variate_parameter parameters[] = {
    {.name = "shape",
     .help = "above 1 things wear out, and below 1 they fail young",
     .range = VARIATE_ABOVE(0)},
    {.name = "scale",
     .help = "the life by which 63% have failed",
     .flags = VARIATE_SPREAD | VARIATE_SCALE,
     .range = VARIATE_FROM(0),
     VARIATE_DEFAULT(1)},
};

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    tile->host->log_ratio(tile->n, tile->columns[SHAPE], tile->columns[SCALE], derived[LOG_SLOPE]);
}

/* Writes log(x / scale), and (x / scale)^shape. */
static void to_exponential(const struct variate_tile *tile, const double *x, double *logs,
                           double *e)
{
    tile->host->log_ratio(tile->n, x, tile->columns[SCALE], logs);
    for (size_t i = 0; i < tile->n; i++)
        e[i] = tile->columns[SHAPE][i] * logs[i];
    tile->host->exp(tile->n, e, e);
}

static void from_exponential(const struct variate_tile *tile, double *x)
{
    tile->host->log(tile->n, x, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] /= tile->columns[SHAPE][i];
    tile->host->scaled_exp(tile->n, tile->columns[SCALE], x, x);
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
    for (size_t i = 0; i < tile->n; i++) {
        double power = tile->columns[SHAPE][i] == 1 ? 0 : (tile->columns[SHAPE][i] - 1) * logs[i];
        out[i] = tile->columns[LOG_SLOPE][i] + (out[i] < INFINITY ? power : 0) - out[i];
    }
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    double logs[VARIATE_TILE];
    to_exponential(tile, x, logs, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -out[i];
    if (tail == VARIATE_UPPER)
        return;
    tile->host->log_complement(tile->n, out, out);
    /* Below exp(-40) the tail is the power to the last bit, whose log cannot underflow. */
    for (size_t i = 0; i < tile->n; i++) {
        double log_power = tile->columns[SHAPE][i] * logs[i];
        out[i] = log_power < -40 ? log_power : out[i];
    }
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    tile->host->quantile(tile, &(struct variate_call){.law = "exponential", .n = tile->n}, tail, p,
                         x);
    from_exponential(tile, x);
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (!tile->constant)
        return;
    double exponential = fmax(1 - 1 / tile->columns[SHAPE][0], 0);
    from_exponential(tile, &exponential);
    instance->mode = exponential;
}

VARIATE_PLUGIN(.name = "weibull", .help = "a lifetime, or the strength of the weakest link",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED,
               VARIATE_PARAMETERS(parameters), .uses = {"exponential"}, .support = VARIATE_FROM(0),
               .prepare_density = {1, prepare_density}, .setup = setup, .draw = draw,
               .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .formula = "log(shape) - shape * log(scale) + (shape - 1) * log(x) - "
                          "exp(shape * (log(x) - log(scale)))")
