/* P(X > x) = exp(-z^2 / 2) for x >= 0, with z = x / scale. So z^2 / 2 is a standard exponential. */
#include <variate/plugin.h>

enum { SCALE, LOG_SCALE };

static const struct variate_parameter parameters[] = {
    VARIATE_SCALE_ROW("the standard deviation of each coordinate"),
};

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    tile->host->log(tile->n, tile->columns[SCALE], derived[LOG_SCALE]);
}

static double log_above(const struct variate_tile *tile, size_t i, double x)
{
    double z = x / tile->columns[SCALE][i];
    return -0.5 * z * z;
}

static void from_exponential(const struct variate_tile *tile, double *x)
{
    for (size_t i = 0; i < tile->n; i++)
        x[i] = tile->columns[SCALE][i] * sqrt(2 * x[i]);
}

static void draw(const struct variate_tile *tile, double *x)
{
    tile->host->exponential(tile, tile->n, x);
    from_exponential(tile, x);
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    tile->host->log_ratio(tile->n, x, tile->columns[SCALE], out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] += log_above(tile, i, x[i]) - tile->columns[LOG_SCALE][i];
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = log_above(tile, i, x[i]);
    if (tail == VARIATE_UPPER)
        return;
    tile->host->log_complement(tile->n, out, out);
    /* For z below exp(-20) the tail is z^2 / 2 to the last bit, whose log cannot underflow. */
    double log_z[VARIATE_TILE];
    tile->host->log_ratio(tile->n, x, tile->columns[SCALE], log_z);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = log_z[i] < -20 ? 2 * log_z[i] - VARIATE_LOG_2 : out[i];
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    tile->host->exponential_quantile(tile->n, tail, p, x);
    from_exponential(tile, x);
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (tile->constant)
        instance->mode = tile->columns[SCALE][0];
}

VARIATE_PLUGIN(.name = "rayleigh", .help = "the length of a pair of normals",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED,
               VARIATE_PARAMETERS(parameters), .support = VARIATE_FROM(0),
               .prepare_density = {1, prepare_density}, .setup = setup, .draw = draw,
               .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .formula = "-2 * log(scale) + log(x) - x^2 / (2 * scale^2)")
