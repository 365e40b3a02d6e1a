/* p(x) = (1 + t^2 / df)^(-(df + 1) / 2) / (scale sqrt(df) B(df / 2, 1 / 2)), with
 * t = (x - loc) / scale. So df / t^2 is the odds of a beta(df / 2, 1 / 2). */
#include "../numerics/marsaglia_tsang.h"

enum { DF, LOC, SCALE, MEAN, SD, MATCHED_SCALE, HALF_DF, HALF, LOG_WIDTH, LOG_PEAK };

static const struct variate_parameter parameters[] = {
    {.name = "df", .help = "the degrees of freedom", .range = VARIATE_ABOVE(0)},
    VARIATE_LOC_ROW("the centre"),
    VARIATE_SCALE_ROW("the width; not the standard deviation"),
    VARIATE_MEAN_AND_SD_ROWS,
};

static const double *loc_of(const struct variate_tile *tile)
{
    return variate_either(tile, LOC, MEAN);
}

static const double *scale_of(const struct variate_tile *tile)
{
    return variate_either(tile, SCALE, MATCHED_SCALE);
}

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    const double *df = tile->columns[DF];
    if (!tile->columns[SD])
        return;
    VARIATE_REQUIRE(tile, i, df[i] > 2,
                    "it has an sd only if df is above 2; give loc and scale instead");
    for (size_t i = 0; i < tile->n; i++)
        derived[MATCHED_SCALE][i] = tile->columns[SD][i] * sqrt((df[i] - 2) / df[i]);
}

/* The width is scale sqrt(df). */
static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    double log_df[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        derived[HALF_DF][i] = tile->columns[DF][i] / 2;
        derived[HALF][i] = 0.5;
    }
    tile->host->log(tile->n, tile->columns[DF], log_df);
    tile->host->log(tile->n, scale_of(tile), derived[LOG_WIDTH]);
    tile->host->log_beta(tile->n, derived[HALF_DF], derived[HALF], derived[LOG_PEAK]);
    for (size_t i = 0; i < tile->n; i++) {
        derived[LOG_WIDTH][i] += 0.5 * log_df[i];
        derived[LOG_PEAK][i] = -derived[LOG_PEAK][i] - derived[LOG_WIDTH][i];
    }
}

/* scale sqrt(df) exp(exponential / df), for where exp(2 exponential / df) overflows. */
static double huge_radius(const struct variate_tile *tile, size_t i, double exponential)
{
    double log_width = variate_at(tile->host->log, scale_of(tile)[i]) +
                       0.5 * variate_at(tile->host->log, tile->columns[DF][i]);
    return variate_at(tile->host->exp, log_width + exponential / tile->columns[DF][i]);
}

/* Bailey's (1994) polar method: t = sqrt(df (U^(-2 / df) - 1)) times the sine of a random angle. */
static void draw(const struct variate_tile *tile, double *x)
{
    double exponentials[VARIATE_TILE];
    double radius[VARIATE_TILE];
    tile->host->exponential(tile, tile->n, exponentials);
    tile->host->uniform(tile, tile->n, x);
    for (size_t i = 0; i < tile->n; i++) {
        radius[i] = 2 * exponentials[i] / tile->columns[DF][i];
        x[i] = VARIATE_PI * (x[i] - 0.5);
    }
    tile->host->expm1(tile->n, radius, radius);
    tile->host->sin(tile->n, x, x);
    size_t overflows = 0;
    for (size_t i = 0; i < tile->n; i++) {
        radius[i] = scale_of(tile)[i] * sqrt(tile->columns[DF][i] * radius[i]);
        overflows += radius[i] < INFINITY ? 0 : 1;
    }
    for (size_t i = 0; overflows > 0 && i < tile->n; i++)
        if (!(radius[i] < INFINITY))
            radius[i] = huge_radius(tile, i, exponentials[i]);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = loc_of(tile)[i] + radius[i] * x[i];
}

static double log_odds(const struct variate_tile *tile, size_t i, double log_distance)
{
    return 2 * (tile->columns[LOG_WIDTH][i] - log_distance);
}

static double draw_one(struct variate_random *random, const double *p)
{
    double shape = p[DF] / 2;
    if (isnan(p[SCALE]) || !gamma_can_draw_one(shape))
        return NAN;
    double widening = sqrt(shape / gamma_draw_one(random, shape));
    return p[LOC] + p[SCALE] * (widening * variate_normal(random));
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    size_t overflows = 0;
    for (size_t i = 0; i < tile->n; i++) {
        double t = (x[i] - loc_of(tile)[i]) / scale_of(tile)[i];
        out[i] = t * (t / tile->columns[DF][i]);
        overflows += out[i] == INFINITY;
    }
    tile->host->log1p(tile->n, out, out);
    for (size_t i = 0; overflows > 0 && i < tile->n; i++)
        if (out[i] == INFINITY)
            out[i] = -log_odds(tile, i, variate_at(tile->host->log, fabs(x[i] - loc_of(tile)[i])));
    for (size_t i = 0; i < tile->n; i++)
        out[i] = tile->columns[LOG_PEAK][i] - (tile->columns[HALF_DF][i] + 0.5) * out[i];
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    double sign = tail == VARIATE_LOWER ? -1 : 1;
    double rest[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++)
        out[i] = fabs(x[i] - loc_of(tile)[i]);
    tile->host->log(tile->n, out, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = log_odds(tile, i, out[i]);
    tile->host->beta_log_tail(tile->n, VARIATE_LOWER, tile->columns[HALF_DF], tile->columns[HALF],
                              out, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] -= VARIATE_LOG_2;
    tile->host->log_complement(tile->n, out, rest);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = sign * (x[i] - loc_of(tile)[i]) > 0 ? out[i] : rest[i];
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    double sign = tail == VARIATE_LOWER ? 1 : -1;
    for (size_t i = 0; i < tile->n; i++)
        x[i] = 2 * (p[i] < 0.5 ? p[i] : 1 - p[i]);
    tile->host->beta_quantile(tile->n, VARIATE_LOWER, tile->columns[HALF_DF], tile->columns[HALF],
                              x, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = tile->columns[LOG_WIDTH][i] - 0.5 * x[i];
    tile->host->exp(tile->n, x, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = loc_of(tile)[i] + sign * (p[i] < 0.5 ? -x[i] : x[i]);
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (tile->constant)
        instance->mode = loc_of(tile)[0];
}

VARIATE_PLUGIN(.name = "student_t", .help = "a bell with heavy tails",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED |
                        VARIATE_SLOW_QUANTILE,
               VARIATE_PARAMETERS(parameters), .prepare = {1, prepare},
               .prepare_density = {4, prepare_density}, .setup = setup, .draw = draw,
               .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .formula = "lgamma((df + 1) / 2) - lgamma(df / 2) - log(pi * df) / 2 - "
                          "log(scale) - (df + 1) / 2 * log1p((x - loc)^2 / (df * scale^2))",
               .second_formula = "lgamma((df + 1) / 2) - lgamma(df / 2) - log(pi * (df - 2)) / 2 - "
                                 "log(sd) - (df + 1) / 2 * log1p((x - mean)^2 / ((df - 2) * sd^2))",
               .draw_one = draw_one)
