/* p(x) = 1 / (upper - lower) between the two. */
#include <variate/plugin.h>

enum { LOWER, UPPER, WIDTH, LOG_DENSITY };

static const struct variate_parameter parameters[] = {
    {.name = "lower",
     .help = "the least value",
     .flags = VARIATE_SPREAD | VARIATE_ENCLOSES,
     VARIATE_DEFAULT(0)},
    {.name = "upper",
     .help = "the greatest value",
     .flags = VARIATE_SPREAD | VARIATE_ENCLOSES,
     VARIATE_DEFAULT(1)},
};

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    const double *lower = tile->columns[LOWER];
    const double *upper = tile->columns[UPPER];
    double *width = derived[WIDTH];
    size_t usable = 0;
    for (size_t i = 0; i < tile->n; i++) {
        width[i] = upper[i] - lower[i];
        usable += (width[i] >= 0) & (width[i] < INFINITY);
    }
    if (usable == tile->n)
        return;
    VARIATE_REQUIRE(tile, i, width[i] >= 0, "lower must not be above upper");
    VARIATE_REQUIRE(tile, i, width[i] < INFINITY, "upper - lower is too large for a double");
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
    for (size_t i = 0; i < tile->n; i++) {
        lower[i] = tile->columns[LOWER][i];
        upper[i] = tile->columns[UPPER][i];
    }
}

/* So cheap a draw would notice even the reading of two constant columns. */
static void draw(const struct variate_tile *tile, double *x)
{
    const double *lower = tile->columns[LOWER];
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

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    (void)x;
    for (size_t i = 0; i < tile->n; i++)
        out[i] = tile->columns[LOG_DENSITY][i];
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    const double *end = tile->columns[tail == VARIATE_LOWER ? LOWER : UPPER];
    for (size_t i = 0; i < tile->n; i++)
        out[i] = fabs(x[i] - end[i]) / tile->columns[WIDTH][i];
    tile->host->log(tile->n, out, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    const double *end = tile->columns[tail == VARIATE_LOWER ? LOWER : UPPER];
    double inwards = tail == VARIATE_LOWER ? 1 : -1;
    for (size_t i = 0; i < tile->n; i++)
        x[i] = end[i] + inwards * tile->columns[WIDTH][i] * p[i];
}

VARIATE_PLUGIN(.name = "uniform", .help = "every value in an interval equally likely",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_FLAT | VARIATE_SURE_DRAW,
               VARIATE_PARAMETERS(parameters), .prepare = {1, prepare},
               .prepare_density = {1, prepare_density}, .bounds = bounds, .draw = draw,
               .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .formula = "-log(upper - lower)", .lower_formula = "lower", .upper_formula = "upper")
