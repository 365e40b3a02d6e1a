/* p(x) = y^shape exp(-y) / (x Gamma(shape)) for x >= 0, with y = x / scale and scale = 1 / rate.
 * Draws follow Marsaglia and Tsang (2000), "A simple method for generating gamma variables". */
#include <variate/plugin.h>

#include <float.h>

enum { SHAPE, RATE, SCALE, UNIT, CENTRE, SPREAD, LOG_PEAK };

static const struct variate_parameter parameters[] = {
    {.name = "shape",
     .help = "how many waits are summed; any positive number",
     .range = VARIATE_ABOVE(0)},
    {.name = "rate",
     .help = "the mean is shape / rate",
     .flags = VARIATE_NAMED,
     .range = VARIATE_ABOVE(0),
     VARIATE_DEFAULT(1)},
    {.name = "scale",
     .help = "the mean is shape * scale",
     .flags = VARIATE_NAMED,
     .range = VARIATE_ABOVE(0),
     .instead_of = "rate"},
};

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    double *unit = derived[UNIT];
    const double *rate = tile->columns[RATE];
    const double *scale = tile->columns[SCALE];
    for (size_t i = 0; i < tile->n; i++)
        unit[i] = scale ? scale[i] : 1 / rate[i];
    VARIATE_REQUIRE(tile, i, unit[i] < INFINITY, "1 / rate is too large for a double");
}

/* The method needs a shape of at least 1, so a smaller one is drawn with 1 added. */
static void prepare_draw(const struct variate_tile *tile, double *const *derived)
{
    for (size_t i = 0; i < tile->n; i++) {
        double shape = tile->columns[SHAPE][i];
        derived[CENTRE][i] = shape + (shape < 1 ? 2.0 / 3 : -1.0 / 3);
        derived[SPREAD][i] = 1.0 / 3 / sqrt(derived[CENTRE][i]);
    }
}

/* The density of log x at its peak: shape^shape exp(-shape) / Gamma(shape). */
static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    double *log_peak = derived[LOG_PEAK];
    double errors[VARIATE_TILE];
    tile->host->stirling_error(tile->n, tile->columns[SHAPE], errors);
    tile->host->log(tile->n, tile->columns[SHAPE], log_peak);
    for (size_t i = 0; i < tile->n; i++)
        log_peak[i] = 0.5 * log_peak[i] - errors[i] - VARIATE_LOG_SQRT_2PI;
}

/* t - t^2 / 2 + t^3 / 3 - log(1 + t), which cancels for the small t of a large shape. */
static double log_remainder(double t, double log_1p)
{
    double square = t * t;
    double series = square * square * (0.25 - 0.2 * t + square * (1.0 / 6 - t * (1.0 / 7)));
    return square < 1e-4 ? series : t + square * (t * (1.0 / 3) - 0.5) - log_1p;
}

/* Multiplies by U^(1 / shape) where the shape was raised. It does so in two halves, since the
 * whole factor may underflow where the result does not. */
static void scale_and_lower(const struct variate_tile *tile, double *exponentials, double *x)
{
    double *half = exponentials;
    for (size_t i = 0; i < tile->n; i++)
        half[i] =
            tile->columns[SHAPE][i] < 1 ? -0.5 * exponentials[i] / tile->columns[SHAPE][i] : 0;
    tile->host->exp(tile->n, half, half);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = (x[i] * half[i]) * (tile->columns[UNIT][i] * half[i]);
}

/* Keeps centre (1 + t)^3, for a normal t, if an exponential passes a threshold. What it passes
 * by is a fresh exponential. */
static void attempt(const struct variate_tile *tile, double *x)
{
    double logs[VARIATE_TILE];
    double excess[VARIATE_TILE];
    tile->host->normal(tile, tile->n, x);
    tile->host->exponential(tile, tile->n, excess);
    for (size_t i = 0; i < tile->n; i++) {
        x[i] *= tile->columns[SPREAD][i];
        logs[i] = x[i] > -1 ? 1 + x[i] : 1;
    }
    tile->host->log(tile->n, logs, logs);
    size_t raised = 0;
    for (size_t i = 0; i < tile->n; i++) {
        double t = x[i];
        double centre = tile->columns[CENTRE][i];
        double cube = centre * ((1 + t) * (1 + t) * (1 + t));
        double unrounded = centre + centre * (t * (3 + t * (3 + t)));
        excess[i] -= centre * (3 * log_remainder(t, logs[i]));
        x[i] = t > -0.1 ? unrounded : cube;
        x[i] = (t > -1) & (excess[i] > 0) ? x[i] : NAN;
        raised += tile->columns[SHAPE][i] < 1;
    }
    if (raised > 0) {
        scale_and_lower(tile, excess, x);
        return;
    }
    for (size_t i = 0; i < tile->n; i++)
        x[i] *= tile->columns[UNIT][i];
}

/* Where x / scale underflows, the power of it is taken in logs. */
static double log_density_near_zero(const struct variate_tile *tile, size_t i, double log_x)
{
    double shape = tile->columns[SHAPE][i];
    double power = shape == 1 ? 0 : (shape - 1) * log_x;
    return power - shape * variate_at(tile->host->log, tile->columns[UNIT][i]) -
           variate_at(tile->host->lgamma, shape);
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    double log_x[VARIATE_TILE];
    size_t underflows = 0;
    for (size_t i = 0; i < tile->n; i++) {
        out[i] = x[i] / tile->columns[UNIT][i];
        underflows += out[i] < DBL_MIN;
    }
    tile->host->deviance(tile->n, tile->columns[SHAPE], out, out);
    tile->host->log(tile->n, x, log_x);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = tile->columns[LOG_PEAK][i] - out[i] - log_x[i];
    for (size_t i = 0; underflows > 0 && i < tile->n; i++)
        if (x[i] / tile->columns[UNIT][i] < DBL_MIN)
            out[i] = log_density_near_zero(tile, i, log_x[i]);
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    tile->host->gamma_log_tail(tile->n, tail, tile->columns[SHAPE], tile->columns[UNIT], x, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    tile->host->gamma_quantile(tile->n, tail, tile->columns[SHAPE], tile->columns[UNIT], p, x);
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (tile->constant)
        instance->mode = fmax(tile->columns[SHAPE][0] - 1, 0) * tile->columns[UNIT][0];
}

VARIATE_PLUGIN(.name = "gamma", .help = "a sum of exponential waits",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED,
               VARIATE_PARAMETERS(parameters), .support = VARIATE_FROM(0), .prepare = {1, prepare},
               .prepare_draw = {2, prepare_draw}, .prepare_density = {1, prepare_density},
               .attempt = attempt, .log_density = log_density, .log_tail = log_tail,
               .quantile = quantile, .setup = setup)
