/* A density that rises in a line from lower to mode, and falls in a line from there to upper. */
#include "interval.h"

enum { LOWER, MODE, UPPER, WIDTH, RISING, FALLING };

static const struct variate_parameter parameters[] = {
    {.name = "lower", .help = "the least value", .flags = VARIATE_BOUNDS | VARIATE_SPREAD},
    {.name = "mode", .help = "the likeliest value"},
    {.name = "upper", .help = "the greatest value", .flags = VARIATE_BOUNDS | VARIATE_SPREAD},
};

/* RISING and FALLING are the masses on the two sides of the mode. */
static void prepare(const struct variate_tile *tile, double *const *derived)
{
    const double *lower = tile->columns[LOWER];
    const double *mode = tile->columns[MODE];
    const double *upper = tile->columns[UPPER];
    double *width = derived[WIDTH];
    measure_width(tile, lower, upper, width);
    check_mode(tile, lower, mode, upper);
    for (size_t i = 0; i < tile->n; i++)
        derived[RISING][i] = (mode[i] - lower[i]) / divisor(width[i]);
    for (size_t i = 0; i < tile->n; i++)
        derived[FALLING][i] = (upper[i] - mode[i]) / divisor(width[i]);
}

static void bounds(const struct variate_tile *tile, double *lower, double *upper)
{
    copy_ends(tile, tile->columns[LOWER], tile->columns[UPPER], lower, upper);
}

static void draw(const struct variate_tile *tile, double *x)
{
    tile->host->uniform(tile, tile->n, x);
    for (size_t i = 0; i < tile->n; i++) {
        double rising = tile->columns[RISING][i];
        double falling = tile->columns[FALLING][i];
        double lower = tile->columns[LOWER][i];
        double upper = tile->columns[UPPER][i];
        double distance =
            tile->columns[WIDTH][i] * sqrt(x[i] < rising ? x[i] * rising : (1 - x[i]) * falling);
        x[i] = x[i] < rising ? lower + distance : upper - distance;
    }
}

/* The density at x over that at the mode. */
static double height(const struct variate_tile *tile, size_t i, double x)
{
    double mode = tile->columns[MODE][i];
    double lower = tile->columns[LOWER][i];
    double upper = tile->columns[UPPER][i];
    double end = x < mode ? lower : upper;
    return x == mode ? 1 : fabs((x - end) / (mode - end));
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = 2 * height(tile, i, x[i]);
    tile->host->log_ratio(tile->n, out, tile->columns[WIDTH], out);
}

/* Up to the mode the mass is a triangle; beyond it a trapezium is added. */
static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    const double *end = tile->columns[tail == VARIATE_LOWER ? LOWER : UPPER];
    const double *near_mass = tile->columns[tail == VARIATE_LOWER ? RISING : FALLING];
    double inwards = tail == VARIATE_LOWER ? 1 : -1;
    for (size_t i = 0; i < tile->n; i++) {
        double level = height(tile, i, x[i]);
        double beyond = inwards * (x[i] - tile->columns[MODE][i]) / tile->columns[WIDTH][i];
        double triangle = level * (fabs(x[i] - end[i]) / tile->columns[WIDTH][i]);
        out[i] = beyond > 0 ? near_mass[i] + beyond * (1 + level) : triangle;
    }
    tile->host->log(tile->n, out, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    const double *end = tile->columns[tail == VARIATE_LOWER ? LOWER : UPPER];
    const double *near_mass = tile->columns[tail == VARIATE_LOWER ? RISING : FALLING];
    const double *far_mass = tile->columns[tail == VARIATE_LOWER ? FALLING : RISING];
    double inwards = tail == VARIATE_LOWER ? 1 : -1;
    for (size_t i = 0; i < tile->n; i++) {
        double near = near_mass[i];
        double root = sqrt(p[i] <= near ? p[i] / near : (1 - p[i]) / far_mass[i]);
        double fraction = p[i] <= near ? near * root : near + (p[i] - near) / (1 + root);
        x[i] = end[i] + inwards * tile->columns[WIDTH][i] * fraction;
    }
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (tile->constant)
        instance->mode = tile->columns[MODE][0];
}

VARIATE_PLUGIN(.name = "triangular", .help = "a least, a likeliest and a greatest value",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL, VARIATE_PARAMETERS(parameters),
               .prepare = {3, prepare}, .setup = setup, .bounds = bounds, .draw = draw,
               .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .formula = "log(2) - log(upper - lower) + if(x < mode or mode == upper, "
                          "log(x - lower) - log(mode - lower), log(upper - x) - log(upper - mode))",
               .lower_formula = "lower", .upper_formula = "upper")
