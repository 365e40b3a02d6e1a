/* p(x) = y^shape exp(-y) / (x Gamma(shape)) for x >= 0, with y = x / scale and scale = 1 / rate. */
#include "../numerics/lanes.h"
#include "../numerics/marsaglia_tsang.h"

#include <float.h>

enum { SHAPE, RATE, SCALE, MEAN, SD, UNIT, MATCHED_SHAPE, CENTRE, SPREAD, LOG_PEAK };

static const struct variate_parameter parameters[] = {
    {.name = "shape",
     .help = "how many waits are summed; any positive number",
     .range = VARIATE_ABOVE(0)},
    {.name = "rate",
     .help = "the mean is shape / rate",
     .flags = VARIATE_NAMED | VARIATE_LOG,
     .range = VARIATE_ABOVE(0),
     VARIATE_DEFAULT(1)},
    {.name = "scale",
     .help = "the mean is shape * scale",
     .flags = VARIATE_NAMED | VARIATE_SPREAD | VARIATE_LOG | VARIATE_SCALE,
     .range = VARIATE_FROM(0),
     .instead_of = "rate"},
    {.name = "mean",
     .help = "the mean",
     .flags = VARIATE_THIRD_WAY,
     .range = VARIATE_ABOVE(0),
     .instead_of = "shape"},
    {.name = "sd",
     .help = "the standard deviation",
     .flags = VARIATE_THIRD_WAY | VARIATE_SPREAD,
     .range = VARIATE_FROM(0),
     .instead_of = "rate"},
};

static const double *shape_of(const struct variate_tile *tile)
{
    return variate_either(tile, SHAPE, MATCHED_SHAPE);
}

/* With no sd, the shape is a power of two at which every draw rounds to the mean. */
static void match_moments(const struct variate_tile *tile, double *shape, double *unit)
{
    const double *mean = tile->columns[MEAN];
    const double *sd = tile->columns[SD];
    for (size_t i = 0; i < tile->n; i++) {
        shape[i] = sd[i] > 0 ? (mean[i] / sd[i]) * (mean[i] / sd[i]) : 0x1p128;
        unit[i] = mean[i] / shape[i];
    }
    VARIATE_REQUIRE(tile, i, (shape[i] >= DBL_MIN) & (unit[i] >= DBL_MIN) & (unit[i] < INFINITY),
                    "mean and sd give a shape or a scale that is beyond a double");
}

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    if (tile->columns[MEAN]) {
        match_moments(tile, derived[MATCHED_SHAPE], derived[UNIT]);
        return;
    }
    double *unit = derived[UNIT];
    const double *rate = tile->columns[RATE];
    const double *scale = tile->columns[SCALE];
    for (size_t i = 0; i < tile->n; i++)
        unit[i] = scale ? scale[i] : 1 / rate[i];
    VARIATE_REQUIRE(tile, i, unit[i] < INFINITY, "1 / rate is too large for a double");
}

static void prepare_draw(const struct variate_tile *tile, double *const *derived)
{
    for (size_t i = 0; i < tile->n; i++) {
        derived[CENTRE][i] = gamma_centre(shape_of(tile)[i]);
        derived[SPREAD][i] = gamma_spread(derived[CENTRE][i]);
    }
}

/* The density of log x at its peak: shape^shape exp(-shape) / Gamma(shape). */
static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    double *log_peak = derived[LOG_PEAK];
    double errors[VARIATE_TILE];
    tile->host->stirling_error(tile->n, shape_of(tile), errors);
    tile->host->log(tile->n, shape_of(tile), log_peak);
    for (size_t i = 0; i < tile->n; i++)
        log_peak[i] = 0.5 * log_peak[i] - errors[i] - VARIATE_LOG_SQRT_2PI;
}

/* Puts NaN in those of the listed lanes that fail the exact test. */
static void test_exactly(const struct variate_tile *tile, size_t count, const size_t *lanes,
                         const double *t, const double *u, double *x)
{
    double logs[2 * VARIATE_TILE];
    for (size_t k = 0; k < count; k++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.ArraySubscript): `count` are listed */
        logs[2 * k] = 1 - u[lanes[k]];
        logs[2 * k + 1] = fabs(1 + t[lanes[k]]);
    }
    tile->host->log(2 * count, logs, logs);
    for (size_t k = 0; k < count; k++) {
        size_t i = lanes[k];
        bool passes = gamma_passes(tile->columns[CENTRE][i], t[i], &logs[2 * k]);
        x[i] *= (const double[]){NAN, 1}[passes]; /* a branch would often be mispredicted */
    }
}

/* Multiplies by U^(1 / shape) where the shape was raised. It does so in two halves, since the
 * whole factor may underflow where the result does not. */
static void scale_and_lower(const struct variate_tile *tile, double *x)
{
    double half[VARIATE_TILE];
    tile->host->exponential(tile, tile->n, half);
    for (size_t i = 0; i < tile->n; i++)
        half[i] = shape_of(tile)[i] < 1 ? -0.5 * half[i] / shape_of(tile)[i] : 0;
    tile->host->exp(tile->n, half, half);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = (x[i] * half[i]) * (tile->columns[UNIT][i] * half[i]);
}

/* At a huge shape, 1 + t would round the candidate to a coarse grid. */
static double candidate(double centre, double t)
{
    double root = 1 + t;
    double unrounded = centre + centre * (t * (3 + t * (3 + t)));
    return root > 0.9 ? unrounded : centre * (root * root * root);
}

static void attempt(const struct variate_tile *tile, double *x)
{
    double t[VARIATE_TILE];
    double u[VARIATE_TILE];
    size_t doubtful[VARIATE_TILE];
    size_t raised = 0;
    tile->host->normal(tile, tile->n, t);
    tile->host->uniform(tile, tile->n, u);
    for (size_t i = 0; i < tile->n; i++) {
        t[i] *= tile->columns[SPREAD][i];
        x[i] = candidate(tile->columns[CENTRE][i], t[i]);
        doubtful[i] = gamma_is_doubtful(tile->columns[CENTRE][i], t[i], u[i]);
        raised += shape_of(tile)[i] < 1;
    }
    size_t count = list_flagged(tile->n, doubtful);
    if (count > 0)
        test_exactly(tile, count, doubtful, t, u, x);
    if (raised > 0) {
        scale_and_lower(tile, x);
        return;
    }
    for (size_t i = 0; i < tile->n; i++)
        x[i] *= tile->columns[UNIT][i];
}

static double draw_one(struct variate_random *random, const double *p)
{
    double unit = isnan(p[RATE]) ? p[SCALE] : 1 / p[RATE];
    bool is_plain = gamma_can_draw_one(p[SHAPE]) && unit < INFINITY;
    return is_plain ? unit * gamma_draw_one(random, p[SHAPE]) : NAN;
}

/* Where x / scale underflows, the power of it is taken in logs. */
static double log_density_near_zero(const struct variate_tile *tile, size_t i, double log_x)
{
    double shape = shape_of(tile)[i];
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
    tile->host->deviance(tile->n, shape_of(tile), out, out);
    tile->host->log(tile->n, x, log_x);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = tile->columns[LOG_PEAK][i] - out[i] - log_x[i];
    for (size_t i = 0; underflows > 0 && i < tile->n; i++)
        if (x[i] / tile->columns[UNIT][i] < DBL_MIN)
            out[i] = log_density_near_zero(tile, i, log_x[i]);
}

static double log_rate(const struct variate_tile *tile, size_t i)
{
    return tile->columns[SCALE] ? -tile->columns[SCALE][i] : tile->columns[RATE][i];
}

/* The density is shape / x times the Poisson mass of `shape` events, where rate x are expected. */
static void log_density_in_logs(const struct variate_tile *tile, const double *x, double *out)
{
    const double *shape = tile->columns[SHAPE];
    double log_x[VARIATE_TILE];
    double log_shape[VARIATE_TILE];
    tile->host->log(tile->n, x, log_x);
    tile->host->log(tile->n, shape, log_shape);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = log_x[i] + log_rate(tile, i);
    tile->host->log_poisson_in_logs(tile->n, shape, out, out);
    for (size_t i = 0; i < tile->n; i++) {
        double at_zero = shape[i] == 1 ? log_rate(tile, i) : (1 - shape[i]) * INFINITY;
        out[i] = x[i] > 0 ? out[i] + log_shape[i] - log_x[i] : at_zero;
    }
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    tile->host->gamma_log_tail(tile->n, tail, shape_of(tile), tile->columns[UNIT], x, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    tile->host->gamma_quantile(tile->n, tail, shape_of(tile), tile->columns[UNIT], p, x);
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (tile->constant)
        instance->mode = fmax(shape_of(tile)[0] - 1, 0) * tile->columns[UNIT][0];
}

VARIATE_PLUGIN(.name = "gamma", .help = "a sum of exponential waits",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED |
                        VARIATE_SLOW_QUANTILE,
               VARIATE_PARAMETERS(parameters), .support = VARIATE_FROM(0), .prepare = {2, prepare},
               .prepare_draw = {2, prepare_draw}, .prepare_density = {1, prepare_density},
               .attempt = attempt, .log_density = log_density, .log_tail = log_tail,
               .quantile = quantile, .setup = setup, .log_density_in_logs = log_density_in_logs,
               .formula = "shape * log(rate) - lgamma(shape) + (shape - 1) * log(x) - rate * x",
               .second_formula = "-shape * log(scale) - lgamma(shape) + "
                                 "(shape - 1) * log(x) - x / scale",
               .third_formula = "(mean / sd)^2 * (log(mean) - 2 * log(sd) + log(x) - x / mean) - "
                                "lgamma((mean / sd)^2) - log(x)",
               .draw_one = draw_one)
