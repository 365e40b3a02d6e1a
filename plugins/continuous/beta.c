/* p(z) = z^(a - 1) (1 - z)^(b - 1) / B(a, b), with z = (x - lower) / (upper - lower). */
#include "../numerics/marsaglia_tsang.h"
#include "interval.h"

enum { A, B, LOWER, UPPER, MEAN, SD, WIDTH, MATCHED_A, MATCHED_B, LOG_PEAK };

static const struct variate_parameter parameters[] = {
    {.name = "a", .help = "the weight towards upper", .range = VARIATE_ABOVE(0)},
    {.name = "b", .help = "the weight towards lower", .range = VARIATE_ABOVE(0)},
    {.name = "lower",
     .help = "the least value",
     .flags = VARIATE_NAMED | VARIATE_BOUNDS | VARIATE_SPREAD,
     VARIATE_DEFAULT(0)},
    {.name = "upper",
     .help = "the greatest value",
     .flags = VARIATE_NAMED | VARIATE_BOUNDS | VARIATE_SPREAD,
     VARIATE_DEFAULT(1)},
    {.name = "mean", .help = "the mean", .instead_of = "a"},
    {.name = "sd",
     .help = "the standard deviation",
     .flags = VARIATE_SPREAD,
     .range = VARIATE_FROM(0),
     .instead_of = "b"},
};

static const double *a_of(const struct variate_tile *tile)
{
    return variate_either(tile, A, MATCHED_A);
}

static const double *b_of(const struct variate_tile *tile)
{
    return variate_either(tile, B, MATCHED_B);
}

/* With no sd the shapes are stand-ins, and `place` gives the mean. */
static void prepare(const struct variate_tile *tile, double *const *derived)
{
    const double *lower = tile->columns[LOWER];
    const double *upper = tile->columns[UPPER];
    const double *mean = tile->columns[MEAN];
    const double *sd = tile->columns[SD];
    measure_width(tile, lower, upper, derived[WIDTH]);
    if (!mean)
        return;
    VARIATE_REQUIRE(tile, i, (lower[i] <= mean[i]) & (mean[i] <= upper[i]),
                    "mean must lie between lower and upper");
    double *a = derived[MATCHED_A];
    double *b = derived[MATCHED_B];
    for (size_t i = 0; i < tile->n; i++) {
        double sum = (mean[i] - lower[i]) / sd[i] * ((upper[i] - mean[i]) / sd[i]) - 1;
        a[i] = sd[i] > 0 ? sum * ((mean[i] - lower[i]) / derived[WIDTH][i]) : 1;
        b[i] = sd[i] > 0 ? sum * ((upper[i] - mean[i]) / derived[WIDTH][i]) : 1;
    }
    VARIATE_REQUIRE(tile, i, (a[i] > 0) & (b[i] > 0),
                    "sd must be below sqrt((mean - lower) * (upper - mean))");
    VARIATE_REQUIRE(tile, i, a[i] + b[i] < DBL_MAX / 2, "sd is too small for a double");
}

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    tile->host->log_beta_peak(tile->n, a_of(tile), b_of(tile), derived[LOG_PEAK]);
}

static void bounds(const struct variate_tile *tile, double *lower, double *upper)
{
    copy_ends(tile, tile->columns[LOWER], tile->columns[UPPER], lower, upper);
}

/* From the odds of z to x, in place. It is measured from the nearer end, and so rounds least. */
static void place(const struct variate_tile *tile, double *restrict odds)
{
    for (size_t i = 0; i < tile->n; i++) {
        double rest = 1 / (1 + odds[i]);
        double width = tile->columns[WIDTH][i];
        double high = tile->columns[UPPER][i] - width * rest;
        double low = tile->columns[LOWER][i] + width * (odds[i] * rest);
        odds[i] = odds[i] > 1 ? high : low;
    }
    for (size_t i = 0; tile->columns[SD] && i < tile->n; i++)
        odds[i] = tile->columns[SD][i] > 0 ? odds[i] : tile->columns[MEAN][i];
}

/* Unlike z, which may have a pole at each end, the log odds t have a single peak. */
static void log_density_of_log_odds(const struct variate_tile *tile, const double *t, double *out)
{
    double a = a_of(tile)[0];
    double b = b_of(tile)[0];
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -fabs(t[i]);
    tile->host->log1p_exp(tile->n, out, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = (t[i] < 0 ? a : -b) * t[i] - (a + b) * out[i];
}

static bool draw_odds_from_table(const struct variate_tile *tile, double *odds)
{
    if (!tile->constant || (a_of(tile)[0] >= 1 && b_of(tile)[0] >= 1))
        return false;
    struct variate_peak peak = {.log_density = log_density_of_log_odds};
    tile->host->log_ratio(1, a_of(tile), b_of(tile), &peak.mode);
    if (!tile->host->draw_peaked(tile, &peak, odds))
        return false;
    tile->host->exp(tile->n, odds, odds);
    return true;
}

/* The odds z / (1 - z) are a / b times fisher_f(2 a, 2 b). */
static void draw_odds(const struct variate_tile *tile, double *odds)
{
    double df1[VARIATE_TILE];
    double df2[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        df1[i] = 2 * a_of(tile)[i];
        df2[i] = 2 * b_of(tile)[i];
    }
    tile->host->draw(tile, &(struct variate_call){"fisher_f", tile->n, {df1, df2}}, odds);
    for (size_t i = 0; i < tile->n; i++)
        odds[i] *= a_of(tile)[i] / b_of(tile)[i];
}

static void draw(const struct variate_tile *tile, double *x)
{
    if (!draw_odds_from_table(tile, x))
        draw_odds(tile, x);
    place(tile, x);
}

static double draw_one(struct variate_random *random, const double *p)
{
    if (!(gamma_can_draw_one(p[A]) && gamma_can_draw_one(p[B]) && p[LOWER] == 0 && p[UPPER] == 1))
        return NAN;
    double share = gamma_draw_one(random, p[A]);
    return share / (share + gamma_draw_one(random, p[B]));
}

/* Takes away the deviance of a shape from (a + b) z: the form of Loader (2000), in which large
 * shapes do not cancel. */
static void subtract_deviance(const struct variate_tile *tile, const double *shape, const double *z,
                              double *out)
{
    double work[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        double expected = (a_of(tile)[i] + b_of(tile)[i]) * z[i];
        work[i] = expected > 0 ? expected : DBL_TRUE_MIN;
    }
    tile->host->deviance(tile->n, shape, work, work);
    for (size_t i = 0; i < tile->n; i++)
        out[i] -= work[i];
}

static double log_density_at_end(const struct variate_tile *tile, size_t i, double near, double far)
{
    if (near == 1)
        return variate_at(tile->host->log, far) -
               variate_at(tile->host->log, tile->columns[WIDTH][i]);
    return near < 1 ? INFINITY : -INFINITY;
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    double z[VARIATE_TILE];
    double rest[VARIATE_TILE];
    size_t ends = 0;
    for (size_t i = 0; i < tile->n; i++) {
        double above = x[i] - tile->columns[LOWER][i];
        double below = tile->columns[UPPER][i] - x[i];
        z[i] = above / tile->columns[WIDTH][i];
        rest[i] = below / tile->columns[WIDTH][i];
        out[i] = above < below ? above * rest[i] : below * z[i];
        ends += z[i] * rest[i] == 0;
    }
    tile->host->log(tile->n, out, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = tile->columns[LOG_PEAK][i] - out[i];
    subtract_deviance(tile, a_of(tile), z, out);
    subtract_deviance(tile, b_of(tile), rest, out);
    for (size_t i = 0; ends > 0 && i < tile->n; i++) {
        if (z[i] == 0)
            out[i] = log_density_at_end(tile, i, a_of(tile)[i], b_of(tile)[i]);
        if (rest[i] == 0)
            out[i] = log_density_at_end(tile, i, b_of(tile)[i], a_of(tile)[i]);
    }
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = (x[i] - tile->columns[LOWER][i]) / (tile->columns[UPPER][i] - x[i]);
    tile->host->log(tile->n, out, out);
    tile->host->beta_log_tail(tile->n, tail, a_of(tile), b_of(tile), out, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    tile->host->beta_quantile(tile->n, tail, a_of(tile), b_of(tile), p, x);
    tile->host->exp(tile->n, x, x);
    place(tile, x);
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (!tile->constant)
        return;
    double rise = a_of(tile)[0] - 1;
    double fall = b_of(tile)[0] - 1;
    if (rise > 0 && fall > 0)
        instance->mode = tile->columns[LOWER][0] + tile->columns[WIDTH][0] * (rise / (rise + fall));
    else if (rise >= 0 || fall >= 0)
        instance->mode = tile->columns[rise > fall ? UPPER : LOWER][0];
}

#define FORMULA(a, b)                                                                              \
    "lgamma(" a " + " b ") - lgamma(" a ") - lgamma(" b ") + (" a " - 1) * log(x - lower) + (" b   \
    " - 1) * log(upper - x) - (" a " + " b " - 1) * log(upper - lower)"
#define SUM_BY_WIDTH "((mean - lower) * (upper - mean) / sd^2 - 1) / (upper - lower)"

VARIATE_PLUGIN(.name = "beta", .help = "a proportion, or an unknown probability",
               .flags = VARIATE_NORMALISED | VARIATE_TABLED | VARIATE_SLOW_QUANTILE,
               VARIATE_PARAMETERS(parameters), .uses = {"fisher_f"}, .prepare = {3, prepare},
               .prepare_density = {1, prepare_density}, .setup = setup, .bounds = bounds,
               .draw = draw, .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .formula = FORMULA("a", "b"),
               .second_formula = FORMULA("(mean - lower) * " SUM_BY_WIDTH,
                                         "(upper - mean) * " SUM_BY_WIDTH),
               .lower_formula = "lower", .upper_formula = "upper", .draw_one = draw_one)
