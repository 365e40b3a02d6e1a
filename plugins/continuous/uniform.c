/* p(x) = 1 / (upper - lower) between the two. */
#include "interval.h"

enum { LOWER, UPPER, MEAN, SD, WIDTH, LOW, HIGH, LOG_DENSITY };

static const struct variate_parameter parameters[] = {
    {.name = "lower",
     .help = "the least value",
     .flags = VARIATE_SPREAD | VARIATE_ENCLOSES,
     VARIATE_DEFAULT(0)},
    {.name = "upper",
     .help = "the greatest value",
     .flags = VARIATE_SPREAD | VARIATE_ENCLOSES,
     VARIATE_DEFAULT(1)},
    {.name = "mean", .help = "the middle", .instead_of = "lower"},
    {.name = "sd",
     .help = "half the width, over sqrt(3)",
     .flags = VARIATE_SPREAD,
     .range = VARIATE_FROM(0),
     .instead_of = "upper"},
};

static const double *end_of(const struct variate_tile *tile, enum variate_tail tail)
{
    return tail == VARIATE_LOWER ? variate_either(tile, LOWER, LOW)
                                 : variate_either(tile, UPPER, HIGH);
}

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    const double *mean = tile->columns[MEAN];
    const double *sd = tile->columns[SD];
    if (!mean) {
        measure_width(tile, tile->columns[LOWER], tile->columns[UPPER], derived[WIDTH]);
        return;
    }
    for (size_t i = 0; i < tile->n; i++) {
        derived[LOW][i] = mean[i] - sqrt(3) * sd[i];
        derived[HIGH][i] = mean[i] + sqrt(3) * sd[i];
    }
    VARIATE_REQUIRE(tile, i, (derived[LOW][i] < derived[HIGH][i]) | (sd[i] == 0),
                    "sd / mean is too small for a double");
    measure_width(tile, derived[LOW], derived[HIGH], derived[WIDTH]);
}

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    double *log_density = derived[LOG_DENSITY];
    tile->host->log(tile->n, tile->columns[WIDTH], log_density);
    for (size_t i = 0; i < tile->n; i++)
        log_density[i] = -log_density[i];
}

static void bounds(const struct variate_tile *tile, double *lower, double *upper)
{
    copy_ends(tile, end_of(tile, VARIATE_LOWER), end_of(tile, VARIATE_UPPER), lower, upper);
}

/* So cheap a draw would notice even the reading of two constant columns. */
static void draw(const struct variate_tile *tile, double *x)
{
    const double *lower = end_of(tile, VARIATE_LOWER);
    const double *width = tile->columns[WIDTH];
    tile->host->uniform(tile, tile->n, x);
    if (!tile->constant) {
        for (size_t i = 0; i < tile->n; i++)
            x[i] = lower[i] + width[i] * x[i];
    } else if (*lower != 0 || *width != 1) {
        double shift = *lower;
        double scale = *width;
        for (size_t i = 0; i < tile->n; i++)
            x[i] = shift + scale * x[i];
    }
}

static double draw_one(struct variate_random *random, const double *p)
{
    double width = p[UPPER] - p[LOWER];
    return width >= 0 && width < INFINITY ? p[LOWER] + width * variate_uniform(random) : NAN;
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    (void)x;
    for (size_t i = 0; i < tile->n; i++)
        out[i] = tile->columns[LOG_DENSITY][i];
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    const double *end = end_of(tile, tail);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = fabs(x[i] - end[i]) / tile->columns[WIDTH][i];
    tile->host->log(tile->n, out, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    const double *end = end_of(tile, tail);
    double inwards = tail == VARIATE_LOWER ? 1 : -1;
    for (size_t i = 0; i < tile->n; i++)
        x[i] = end[i] + inwards * tile->columns[WIDTH][i] * p[i];
}

VARIATE_PLUGIN(.name = "uniform", .help = "every value in an interval equally likely",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_FLAT | VARIATE_SURE_DRAW,
               VARIATE_PARAMETERS(parameters), .prepare = {3, prepare},
               .prepare_density = {1, prepare_density}, .bounds = bounds, .draw = draw,
               .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .formula = "-log(upper - lower)", .second_formula = "-log(12) / 2 - log(sd)",
               .lower_formula = "lower", .upper_formula = "upper", .draw_one = draw_one)
