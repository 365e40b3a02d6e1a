/* P(X > x) = exp(-(x / scale)^shape) for x >= 0. So that power is a standard exponential. */
#include "weibull_moments.h"

enum { SHAPE, SCALE, MEAN, SD, MATCHED_SHAPE, MATCHED_SCALE, LOG_SLOPE };

static const struct variate_parameter parameters[] = {
    {.name = "shape",
     .help = "above 1 things wear out, and below 1 they fail young",
     .range = VARIATE_ABOVE(0)},
    VARIATE_SCALE_ROW("the life by which 63% have failed"),
    {.name = "mean", .help = "the mean", .range = VARIATE_ABOVE(0), .instead_of = "scale"},
    {.name = "sd",
     .help = "the standard deviation",
     .flags = VARIATE_SPREAD,
     .range = VARIATE_FROM(0),
     .instead_of = "shape"},
};

static const double *shape_of(const struct variate_tile *tile)
{
    return variate_either(tile, SHAPE, MATCHED_SHAPE);
}

static const double *scale_of(const struct variate_tile *tile)
{
    return variate_either(tile, SCALE, MATCHED_SCALE);
}

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    if (tile->columns[MEAN])
        match_moments(tile, tile->columns[MEAN], tile->columns[SD], derived[MATCHED_SHAPE],
                      derived[MATCHED_SCALE]);
}

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    tile->host->log_ratio(tile->n, shape_of(tile), scale_of(tile), derived[LOG_SLOPE]);
}

static void log_exponential(const struct variate_tile *tile, const double *x, double *out)
{
    tile->host->log_ratio(tile->n, x, scale_of(tile), out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] *= shape_of(tile)[i];
}

static void from_exponential(const struct variate_tile *tile, double *x)
{
    tile->host->log(tile->n, x, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] /= shape_of(tile)[i];
    tile->host->scaled_exp(tile->n, scale_of(tile), x, x);
}

static void draw(const struct variate_tile *tile, double *x)
{
    tile->host->exponential(tile, tile->n, x);
    from_exponential(tile, x);
}

/* At a smaller shape the power may leave the doubles where the draw does not. */
static double draw_one(struct variate_random *random, const double *p)
{
    const struct variate_host *host = random->tile->host;
    if (!(p[SHAPE] >= 0.1))
        return NAN;
    double log_power = variate_at(host->log, variate_exponential(random));
    return p[SCALE] * variate_at(host->exp, log_power / p[SHAPE]);
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    double logs[VARIATE_TILE];
    tile->host->log_ratio(tile->n, x, scale_of(tile), logs);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = shape_of(tile)[i] * logs[i];
    tile->host->exp(tile->n, out, out);
    for (size_t i = 0; i < tile->n; i++) {
        double power = shape_of(tile)[i] == 1 ? 0 : (shape_of(tile)[i] - 1) * logs[i];
        out[i] = tile->columns[LOG_SLOPE][i] + (out[i] < INFINITY ? power : 0) - out[i];
    }
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    log_exponential(tile, x, out);
    tile->host->exponential_log_tail(tile->n, tail, out, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    tile->host->exponential_quantile(tile->n, tail, p, x);
    from_exponential(tile, x);
}

/* Only for a call by mean and sd, whose shape has no formula. With e the exponential, the log
 * density is log(shape / x) + log e - e, and log e = shape (log(x / mean) + lgamma(1 + 1 / shape)).
 */
static void gradient(const struct variate_tile *tile, const double *x, double *by_x,
                     double *const *by_parameter)
{
    const double *shape = shape_of(tile);
    double log_e[VARIATE_TILE];
    double e_less_1[VARIATE_TILE];
    double digamma[VARIATE_TILE];
    double elasticity[VARIATE_TILE];
    log_exponential(tile, x, log_e);
    tile->host->expm1(tile->n, log_e, e_less_1);
    for (size_t i = 0; i < tile->n; i++)
        digamma[i] = 1 + 1 / shape[i];
    tile->host->digamma(tile->n, digamma, digamma);
    find_elasticity(tile, shape, elasticity);
    for (size_t i = 0; i < tile->n; i++) {
        double by_log_mean = shape[i] * e_less_1[i];
        double by_log_ratio = (e_less_1[i] * (log_e[i] - digamma[i]) - 1) / elasticity[i];
        if (by_x)
            by_x[i] = -(1 + by_log_mean) / x[i];
        if (by_parameter[MEAN])
            by_parameter[MEAN][i] = (by_log_mean - by_log_ratio) / tile->columns[MEAN][i];
        if (by_parameter[SD])
            by_parameter[SD][i] = by_log_ratio / tile->columns[SD][i];
    }
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (!tile->constant)
        return;
    double exponential = fmax(1 - 1 / shape_of(tile)[0], 0);
    from_exponential(tile, &exponential);
    instance->mode = exponential;
}

VARIATE_PLUGIN(.name = "weibull", .help = "a lifetime, or the strength of the weakest link",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED,
               VARIATE_PARAMETERS(parameters), .support = VARIATE_FROM(0), .prepare = {2, prepare},
               .prepare_density = {1, prepare_density}, .setup = setup, .draw = draw,
               .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .gradient = gradient,
               .formula = "log(shape) - shape * log(scale) + (shape - 1) * log(x) - "
                          "exp(shape * (log(x) - log(scale)))",
               .draw_one = draw_one)
