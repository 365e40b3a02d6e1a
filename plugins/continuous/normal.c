/* p(x) = exp(-z^2 / 2) / (sd sqrt(2 pi)), with z = (x - mean) / sd. */
#include <variate/plugin.h>

enum { MEAN, SD, LOG_NORMALISER };

static const struct variate_parameter parameters[] = {
    {.name = "mean",
     .help = "the centre",
     .flags = VARIATE_UNPREPARED | VARIATE_LOCATION,
     VARIATE_DEFAULT(0)},
    {.name = "sd",
     .help = "the standard deviation",
     .flags = VARIATE_SPREAD | VARIATE_SCALE,
     .range = VARIATE_FROM(0),
     VARIATE_DEFAULT(1)},
};

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    double *log_normaliser = derived[LOG_NORMALISER];
    tile->host->log(tile->n, tile->columns[SD], log_normaliser);
    for (size_t i = 0; i < tile->n; i++)
        log_normaliser[i] += VARIATE_LOG_SQRT_2PI;
}

static double standardised(const struct variate_tile *tile, size_t i, double x)
{
    return (x - tile->columns[MEAN][i]) / tile->columns[SD][i];
}

static void shift_and_scale(const struct variate_tile *tile, double sign, double *z)
{
    double mean = tile->columns[MEAN][0];
    double sd = sign * tile->columns[SD][0];
    if (!tile->constant) {
        for (size_t i = 0; i < tile->n; i++)
            z[i] = tile->columns[MEAN][i] + sign * tile->columns[SD][i] * z[i];
    } else if (mean != 0 || sd != 1) {
        for (size_t i = 0; i < tile->n; i++)
            z[i] = mean + sd * z[i];
    }
}

static void draw(const struct variate_tile *tile, double *x)
{
    tile->host->normal(tile, tile->n, x);
    shift_and_scale(tile, 1, x);
}

/* A range that begins this many sd past the mean, or more, is hit more often by a tail's method. */
#define TAIL_FROM (-0.4)

static double depth_of(const struct variate_tile *tile, size_t i, double lower, double upper)
{
    double above = lower - tile->columns[MEAN][i];
    double below = tile->columns[MEAN][i] - upper;
    return (above > below ? above : below) / tile->columns[SD][i];
}

/* Robert (1995): the excess over a depth a is proposed from an exponential of the best mean,
 * m = 2 / (a + sqrt(a^2 + 4)), and kept with chance exp(-(excess - m)^2 / 2). */
static void attempt_tails(const struct variate_tile *tile, size_t n, const double *lower,
                          const double *upper, const double *depth, double *restrict x)
{
    _Alignas(64) double steps[VARIATE_TILE];
    _Alignas(64) double tests[VARIATE_TILE];
    const double *mean = tile->columns[MEAN];
    const double *sd = tile->columns[SD];
    tile->host->exponential(tile, n, steps);
    tile->host->exponential(tile, n, tests);
    for (size_t i = 0; i < n; i++) {
        double m = 2 / (depth[i] + sqrt(depth[i] * depth[i] + 4));
        double miss = m * (steps[i] - 1);
        double excess = sd[i] * (m * steps[i]);
        bool above = lower[i] - mean[i] > mean[i] - upper[i];
        double value = above ? lower[i] + excess : upper[i] - excess;
        bool kept = (miss * miss < 2 * tests[i]) & (m > 0) & (lower[i] < upper[i]);
        double trial = kept ? value : NAN;
        x[i] = depth[i] >= TAIL_FROM ? trial : x[i];
    }
}

static void attempt_between(const struct variate_tile *tile, const double *lower,
                            const double *upper, double *x)
{
    _Alignas(64) double depth[VARIATE_TILE];
    size_t n = tile->n;
    size_t tails = 0;
    for (size_t i = 0; i < n; i++) {
        depth[i] = depth_of(tile, i, lower[i], upper[i]);
        tails += depth[i] >= TAIL_FROM;
    }
    if (tails < n)
        draw(tile, x);
    if (tails > 0)
        attempt_tails(tile, n, lower, upper, depth, x);
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    for (size_t i = 0; i < tile->n; i++) {
        double z = standardised(tile, i, x[i]);
        out[i] = -0.5 * z * z - tile->columns[LOG_NORMALISER][i];
    }
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    double sign = tail == VARIATE_LOWER ? 1 : -1;
    for (size_t i = 0; i < tile->n; i++)
        out[i] = sign * standardised(tile, i, x[i]);
    tile->host->normal_log_cdf(tile->n, out, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    tile->host->normal_quantile(tile->n, p, x);
    shift_and_scale(tile, tail == VARIATE_LOWER ? 1 : -1, x);
}

VARIATE_PLUGIN(.name = "normal", .help = "the Gaussian bell curve",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_SURE_DRAW,
               VARIATE_PARAMETERS(parameters), .prepare_density = {1, prepare_density},
               .draw = draw, .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .attempt_between = attempt_between,
               .formula = "-log(2 * pi) / 2 - log(sd) - (x - mean)^2 / (2 * sd^2)")
