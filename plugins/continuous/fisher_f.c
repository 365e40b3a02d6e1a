/* x = (G_a / a) / (G_b / b), for independent gammas of shapes a = df1 / 2 and b = df2 / 2.
 * So x a / b is the odds of a beta(a, b). */
#include <variate/plugin.h>

#include <float.h>

enum { DF1, DF2, A, B, LOG_RATIO, LOG_AT_ONE };

/* Below this shape a gamma underflows more often than once in 2^100 draws. */
static const double SMALL_SHAPE = 0.1;

static const struct variate_parameter parameters[] = {
    {.name = "df1", .help = "the numerator's degrees of freedom", .range = VARIATE_ABOVE(0)},
    {.name = "df2", .help = "the denominator's degrees of freedom", .range = VARIATE_ABOVE(0)},
};

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    for (size_t i = 0; i < tile->n; i++) {
        derived[A][i] = tile->columns[DF1][i] / 2;
        derived[B][i] = tile->columns[DF2][i] / 2;
    }
}

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    double log_b[VARIATE_TILE];
    tile->host->log(tile->n, tile->columns[A], derived[LOG_RATIO]);
    tile->host->log(tile->n, tile->columns[B], log_b);
    for (size_t i = 0; i < tile->n; i++)
        derived[LOG_RATIO][i] -= log_b[i];
    tile->host->log_beta_peak(tile->n, tile->columns[A], tile->columns[B], derived[LOG_AT_ONE]);
}

/* log(G / shape) = the result - exponentials / shape, since G_shape = G_(shape + 1) U^(1 / shape).
 */
static void draw_in_logs(const struct variate_tile *tile, const double *shape, double *logs,
                         double *exponentials)
{
    double work[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++)
        work[i] = shape[i] + 1;
    tile->host->draw(tile, &(struct variate_call){"gamma", tile->n, {work}}, logs);
    tile->host->exponential(tile, tile->n, exponentials);
    tile->host->log(tile->n, logs, logs);
    tile->host->log(tile->n, shape, work);
    for (size_t i = 0; i < tile->n; i++)
        logs[i] -= work[i];
}

static void draw_small_shapes(const struct variate_tile *tile, double *x)
{
    double denominator[VARIATE_TILE];
    double exponentials[2][VARIATE_TILE];
    draw_in_logs(tile, tile->columns[A], x, exponentials[0]);
    draw_in_logs(tile, tile->columns[B], denominator, exponentials[1]);
    for (size_t i = 0; i < tile->n; i++) {
        double a = tile->columns[A][i];
        double b = tile->columns[B][i];
        double least = a < b ? a : b; /* keeps both quotients from overflowing */
        double gap = exponentials[1][i] * (least / b) - exponentials[0][i] * (least / a);
        x[i] += gap / least - denominator[i];
    }
    tile->host->exp(tile->n, x, x);
}

static void draw(const struct variate_tile *tile, double *x)
{
    size_t small = 0;
    for (size_t i = 0; i < tile->n; i++)
        small += (tile->columns[A][i] < SMALL_SHAPE) | (tile->columns[B][i] < SMALL_SHAPE);
    if (small > 0) {
        draw_small_shapes(tile, x);
        return;
    }
    double denominator[VARIATE_TILE];
    tile->host->draw(
        tile, &(struct variate_call){"gamma", tile->n, {tile->columns[A], tile->columns[A]}}, x);
    tile->host->draw(tile,
                     &(struct variate_call){"gamma", tile->n, {tile->columns[B], tile->columns[B]}},
                     denominator);
    for (size_t i = 0; i < tile->n; i++)
        x[i] /= denominator[i];
}

/* x p(x) = p(1) s^least / (1 + (s - 1) least / (a + b))^(a + b), where least is the smaller
 * shape, and s is x if that is a and 1 / x otherwise. No large terms cancel in this form. */
static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    double log_x[VARIATE_TILE];
    size_t tiny = 0;
    for (size_t i = 0; i < tile->n; i++) {
        double a = tile->columns[A][i];
        double b = tile->columns[B][i];
        double s_less_1 = a <= b ? x[i] - 1 : (1 - x[i]) / (x[i] > DBL_MIN ? x[i] : DBL_MIN);
        out[i] = s_less_1 * ((a <= b ? a : b) / (a + b));
        log_x[i] = x[i] > DBL_MIN ? x[i] : DBL_MIN;
        tiny += x[i] < DBL_MIN;
    }
    tile->host->log1p(tile->n, out, out);
    tile->host->log(tile->n, log_x, log_x);
    for (size_t i = 0; i < tile->n; i++) {
        double a = tile->columns[A][i];
        double b = tile->columns[B][i];
        out[i] = tile->columns[LOG_AT_ONE][i] + ((a <= b ? a : -b) * log_x[i] - (a + b) * out[i]) -
                 log_x[i];
    }
    /* Below the normal doubles the density goes on as x^(a - 1). */
    for (size_t i = 0; tiny > 0 && i < tile->n; i++)
        if (x[i] < DBL_MIN && tile->columns[A][i] != 1)
            out[i] += (tile->columns[A][i] - 1) * variate_at(tile->host->log, x[i] / DBL_MIN);
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    tile->host->log(tile->n, x, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] += tile->columns[LOG_RATIO][i];
    tile->host->beta_log_tail(tile->n, tail, tile->columns[A], tile->columns[B], out, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    tile->host->beta_quantile(tile->n, tail, tile->columns[A], tile->columns[B], p, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] -= tile->columns[LOG_RATIO][i];
    tile->host->exp(tile->n, x, x);
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (tile->constant)
        instance->mode = fmax(1 - 1 / tile->columns[A][0], 0) / (1 + 1 / tile->columns[B][0]);
}

VARIATE_PLUGIN(.name = "fisher_f", .help = "a ratio of two sample variances",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED |
                        VARIATE_SLOW_QUANTILE,
               VARIATE_PARAMETERS(parameters), .uses = {"gamma"}, .support = VARIATE_FROM(0),
               .prepare = {2, prepare}, .prepare_density = {2, prepare_density}, .draw = draw,
               .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .setup = setup,
               .formula = "lgamma((df1 + df2) / 2) - lgamma(df1 / 2) - lgamma(df2 / 2) + "
                          "df1 / 2 * log(df1 / df2) + (df1 / 2 - 1) * log(x) - "
                          "(df1 + df2) / 2 * log1p(df1 / df2 * x)")
