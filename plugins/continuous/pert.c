/* The same law as beta(1 + shape m, 1 + shape (1 - m), lower=lower, upper=upper), with
 * m = (mode - lower) / (upper - lower). */
#include "interval.h"

enum { LOWER, MODE, UPPER, SHAPE, WIDTH, A, B };

static const struct variate_parameter parameters[] = {
    {.name = "lower", .help = "the least value", .flags = VARIATE_BOUNDS | VARIATE_SPREAD},
    {.name = "mode", .help = "the likeliest value"},
    {.name = "upper", .help = "the greatest value", .flags = VARIATE_BOUNDS | VARIATE_SPREAD},
    {.name = "shape",
     .help = "the mean is (lower + shape * mode + upper) / (shape + 2)",
     .range = VARIATE_FROM_TO(0, 1e6),
     VARIATE_DEFAULT(4)},
};

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    const double *lower = tile->columns[LOWER];
    const double *mode = tile->columns[MODE];
    const double *upper = tile->columns[UPPER];
    double *width = derived[WIDTH];
    measure_width(tile, lower, upper, width);
    check_mode(tile, lower, mode, upper);
    for (size_t i = 0; i < tile->n; i++)
        derived[A][i] = 1 + tile->columns[SHAPE][i] * ((mode[i] - lower[i]) / divisor(width[i]));
    for (size_t i = 0; i < tile->n; i++)
        derived[B][i] = 1 + tile->columns[SHAPE][i] * ((upper[i] - mode[i]) / divisor(width[i]));
}

static void bounds(const struct variate_tile *tile, double *lower, double *upper)
{
    copy_ends(tile, tile->columns[LOWER], tile->columns[UPPER], lower, upper);
}

#define AS_BETA(tile)                                                                              \
    &(struct variate_call)                                                                         \
    {                                                                                              \
        "beta", (tile)->n,                                                                         \
        {                                                                                          \
            (tile)->columns[A], (tile)->columns[B], (tile)->columns[LOWER], (tile)->columns[UPPER] \
        }                                                                                          \
    }

static void draw(const struct variate_tile *tile, double *x)
{
    tile->host->draw(tile, AS_BETA(tile), x);
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    tile->host->log_density(tile, AS_BETA(tile), x, out);
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    tile->host->log_tail(tile, AS_BETA(tile), tail, x, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    tile->host->quantile(tile, AS_BETA(tile), tail, p, x);
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (tile->constant)
        instance->mode = tile->columns[MODE][0];
}

#define RISE "shape * (mode - lower) / (upper - lower)"
#define FALL "shape * (upper - mode) / (upper - lower)"

VARIATE_PLUGIN(.name = "pert",
               .help = "a smooth curve from a least, a likeliest and a greatest value",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED |
                        VARIATE_SLOW_QUANTILE,
               VARIATE_PARAMETERS(parameters), .uses = {"beta"}, .prepare = {3, prepare},
               .setup = setup, .bounds = bounds, .draw = draw, .log_density = log_density,
               .log_tail = log_tail, .quantile = quantile,
               .formula = "lgamma(shape + 2) - lgamma(1 + " RISE ") - lgamma(1 + " FALL ") + " RISE
                          " * log(x - lower) + " FALL
                          " * log(upper - x) - (shape + 1) * log(upper - lower)",
               .lower_formula = "lower", .upper_formula = "upper")
