/* p(x) = 1 / (x log(upper / lower)) between the two. */
#include "interval.h"

enum { LOWER, UPPER, LOG_RATIO };

static const struct variate_parameter parameters[] = {
    {.name = "lower",
     .help = "the least value",
     .flags = VARIATE_SPREAD | VARIATE_ENCLOSES,
     .range = VARIATE_ABOVE(0)},
    {.name = "upper",
     .help = "the greatest value",
     .flags = VARIATE_SPREAD | VARIATE_ENCLOSES,
     .range = VARIATE_ABOVE(0)},
};

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    double width[VARIATE_TILE];
    measure_width(tile, tile->columns[LOWER], tile->columns[UPPER], width);
    tile->host->log1p_ratio(tile->n, width, tile->columns[LOWER], derived[LOG_RATIO]);
}

static void bounds(const struct variate_tile *tile, double *lower, double *upper)
{
    copy_ends(tile, tile->columns[LOWER], tile->columns[UPPER], lower, upper);
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = 1 / tile->columns[LOG_RATIO][i];
    tile->host->log_ratio(tile->n, out, x, out);
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    tile->host->log_ratio(tile->n, x, tile->columns[tail == VARIATE_LOWER ? LOWER : UPPER], out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = fabs(out[i]) / tile->columns[LOG_RATIO][i];
    tile->host->log(tile->n, out, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    for (size_t i = 0; i < tile->n; i++)
        x[i] = (tail == VARIATE_LOWER ? p[i] : -p[i]) * tile->columns[LOG_RATIO][i];
    tile->host->scaled_exp(tile->n, tile->columns[tail == VARIATE_LOWER ? LOWER : UPPER], x, x);
}

static void draw(const struct variate_tile *tile, double *x)
{
    const double *upper = tile->columns[UPPER];
    tile->host->uniform(tile, tile->n, x);
    quantile(tile, VARIATE_LOWER, x, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = x[i] < upper[i] ? x[i] : upper[i]; /* rounding may pass it */
}

VARIATE_PLUGIN(.name = "log_uniform",
               .help = "every order of magnitude in an interval equally likely",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_SURE_DRAW,
               VARIATE_PARAMETERS(parameters), .prepare = {1, prepare}, .bounds = bounds,
               .draw = draw, .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .formula = "-log(x) - log(log(upper) - log(lower))", .lower_formula = "lower",
               .upper_formula = "upper")
