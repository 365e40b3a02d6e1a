/* p(x) = 1 / (pi sqrt((x - lower) (upper - x))) between the two. */
#include "interval.h"

enum { LOWER, UPPER, WIDTH };

static const struct variate_parameter parameters[] = {
    {.name = "lower", .help = "the least value", .flags = VARIATE_SPREAD, VARIATE_DEFAULT(0)},
    {.name = "upper", .help = "the greatest value", .flags = VARIATE_SPREAD, VARIATE_DEFAULT(1)},
};

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    measure_width(tile, tile->columns[LOWER], tile->columns[UPPER], derived[WIDTH]);
}

static void bounds(const struct variate_tile *tile, double *lower, double *upper)
{
    copy_ends(tile, tile->columns[LOWER], tile->columns[UPPER], lower, upper);
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = sqrt(x[i] - tile->columns[LOWER][i]) * sqrt(tile->columns[UPPER][i] - x[i]);
    tile->host->log(tile->n, out, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -VARIATE_LOG_PI - out[i];
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    const double *near = tile->columns[tail == VARIATE_LOWER ? LOWER : UPPER];
    const double *far = tile->columns[tail == VARIATE_LOWER ? UPPER : LOWER];
    for (size_t i = 0; i < tile->n; i++)
        out[i] = sqrt(fabs(x[i] - near[i])) / sqrt(fabs(x[i] - far[i]));
    tile->host->atan(tile->n, out, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] /= VARIATE_PI / 2;
    tile->host->log(tile->n, out, out);
}

/* width sin(pi p / 2)^2, measured from the nearer end, where much of the mass is. */
static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    const double *near = tile->columns[tail == VARIATE_LOWER ? LOWER : UPPER];
    const double *far = tile->columns[tail == VARIATE_LOWER ? UPPER : LOWER];
    for (size_t i = 0; i < tile->n; i++)
        x[i] = VARIATE_PI / 2 * (p[i] < 0.5 ? p[i] : 1 - p[i]);
    tile->host->sin(tile->n, x, x);
    for (size_t i = 0; i < tile->n; i++) {
        double inwards = (far[i] - near[i]) * x[i] * x[i];
        x[i] = p[i] < 0.5 ? near[i] + inwards : far[i] - inwards;
    }
}

static void draw(const struct variate_tile *tile, double *x)
{
    double u[VARIATE_TILE];
    tile->host->uniform(tile, tile->n, u);
    quantile(tile, VARIATE_LOWER, u, x);
}

VARIATE_PLUGIN(.name = "arcsine", .help = "a sine wave at a random time: U-shaped",
               .flags = VARIATE_NORMALISED, VARIATE_PARAMETERS(parameters), .prepare = {1, prepare},
               .bounds = bounds, .draw = draw, .log_density = log_density, .log_tail = log_tail,
               .quantile = quantile, .formula = "-log(pi) - (log(x - lower) + log(upper - x)) / 2",
               .lower_formula = "lower", .upper_formula = "upper")
