/* p(x) = x^(a - 1) (1 - x)^(b - 1) / B(a, b) between 0 and 1. */
#include <variate/plugin.h>

#include <float.h>

enum { A, B, LOG_PEAK };

static const struct variate_parameter parameters[] = {
    {.name = "a", .help = "the weight towards 1", .range = VARIATE_ABOVE(0)},
    {.name = "b", .help = "the weight towards 0", .range = VARIATE_ABOVE(0)},
};

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    tile->host->log_beta_peak(tile->n, tile->columns[A], tile->columns[B], derived[LOG_PEAK]);
}

/* Rounds once, whichever end x is near. */
static double from_odds(double odds)
{
    double rest = 1 / (1 + odds);
    return odds > 1 ? 1 - rest : odds * rest;
}

/* Unlike x, which may have a pole at each end, the log odds t have a single peak. */
static void log_density_of_log_odds(const struct variate_tile *tile, const double *t, double *out)
{
    double a = tile->columns[A][0];
    double b = tile->columns[B][0];
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -fabs(t[i]);
    tile->host->exp(tile->n, out, out);
    tile->host->log1p(tile->n, out, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = (t[i] < 0 ? a : -b) * t[i] - (a + b) * out[i];
}

static bool draw_odds_from_table(const struct variate_tile *tile, double *odds)
{
    if (!tile->constant || (tile->columns[A][0] >= 1 && tile->columns[B][0] >= 1))
        return false;
    struct variate_peak peak = {.log_density = log_density_of_log_odds};
    tile->host->log_ratio(1, tile->columns[A], tile->columns[B], &peak.mode);
    if (!tile->host->draw_peaked(tile, &peak, odds))
        return false;
    tile->host->exp(tile->n, odds, odds);
    return true;
}

/* The odds x / (1 - x) are a / b times fisher_f(2 a, 2 b). */
static void draw_odds(const struct variate_tile *tile, double *odds)
{
    double df1[VARIATE_TILE];
    double df2[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        df1[i] = 2 * tile->columns[A][i];
        df2[i] = 2 * tile->columns[B][i];
    }
    tile->host->draw(tile, &(struct variate_call){"fisher_f", tile->n, {df1, df2}}, odds);
    for (size_t i = 0; i < tile->n; i++)
        odds[i] *= tile->columns[A][i] / tile->columns[B][i];
}

static void draw(const struct variate_tile *tile, double *x)
{
    if (!draw_odds_from_table(tile, x))
        draw_odds(tile, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = from_odds(x[i]);
}

/* Takes away the deviance of a shape from (a + b) x: the form of Loader (2000), in which large
 * shapes do not cancel. */
static void subtract_deviance(const struct variate_tile *tile, const double *shape, const double *x,
                              double *out)
{
    double work[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        double expected = (tile->columns[A][i] + tile->columns[B][i]) * x[i];
        work[i] = expected > 0 ? expected : DBL_TRUE_MIN;
    }
    tile->host->deviance(tile->n, shape, work, work);
    for (size_t i = 0; i < tile->n; i++)
        out[i] -= work[i];
}

static double log_density_at_end(const struct variate_tile *tile, double near, double far)
{
    if (near == 1)
        return variate_at(tile->host->log, far);
    return near < 1 ? INFINITY : -INFINITY;
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    double rest[VARIATE_TILE];
    size_t ends = 0;
    for (size_t i = 0; i < tile->n; i++) {
        rest[i] = 1 - x[i];
        out[i] = x[i] * rest[i];
        ends += out[i] == 0;
    }
    tile->host->log(tile->n, out, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = tile->columns[LOG_PEAK][i] - out[i];
    subtract_deviance(tile, tile->columns[A], x, out);
    subtract_deviance(tile, tile->columns[B], rest, out);
    for (size_t i = 0; ends > 0 && i < tile->n; i++) {
        if (x[i] == 0)
            out[i] = log_density_at_end(tile, tile->columns[A][i], tile->columns[B][i]);
        if (x[i] == 1)
            out[i] = log_density_at_end(tile, tile->columns[B][i], tile->columns[A][i]);
    }
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = x[i] / (1 - x[i]);
    tile->host->log(tile->n, out, out);
    tile->host->beta_log_tail(tile->n, tail, tile->columns[A], tile->columns[B], out, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    tile->host->beta_quantile(tile->n, tail, tile->columns[A], tile->columns[B], p, x);
    tile->host->exp(tile->n, x, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = from_odds(x[i]);
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (!tile->constant)
        return;
    double rise = tile->columns[A][0] - 1;
    double fall = tile->columns[B][0] - 1;
    if (rise > 0 && fall > 0)
        instance->mode = rise / (rise + fall);
    else if (rise >= 0 || fall >= 0)
        instance->mode = rise > fall ? 1 : 0;
}

VARIATE_PLUGIN(.name = "beta", .help = "a proportion, or an unknown probability",
               .flags = VARIATE_NORMALISED | VARIATE_TABLED | VARIATE_SLOW_QUANTILE,
               VARIATE_PARAMETERS(parameters), .uses = {"fisher_f"},
               .support = VARIATE_FROM_TO(0, 1), .prepare_density = {1, prepare_density},
               .setup = setup, .draw = draw, .log_density = log_density, .log_tail = log_tail,
               .quantile = quantile,
               .formula = "lgamma(a + b) - lgamma(a) - lgamma(b) + "
                          "(a - 1) * log(x) + (b - 1) * log(1 - x)")
