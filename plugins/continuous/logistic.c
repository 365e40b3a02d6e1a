/* P(X <= x) = 1 / (1 + exp(-z)), with z = (x - loc) / scale. */
#include <variate/plugin.h>

enum { LOC, SCALE, LOG_SCALE };

static const struct variate_parameter parameters[] = {
    {.name = "loc",
     .help = "the centre",
     .flags = VARIATE_UNPREPARED | VARIATE_LOCATION,
     VARIATE_DEFAULT(0)},
    {.name = "scale",
     .help = "the standard deviation times sqrt(3) / pi",
     .flags = VARIATE_SPREAD | VARIATE_SCALE,
     .range = VARIATE_FROM(0),
     VARIATE_DEFAULT(1)},
};

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    tile->host->log(tile->n, tile->columns[SCALE], derived[LOG_SCALE]);
}

/* Writes z, and log(1 + exp(-|z|)), which cannot overflow. */
static void standardise(const struct variate_tile *tile, const double *x, double *z,
                        double *log_sum)
{
    for (size_t i = 0; i < tile->n; i++) {
        z[i] = (x[i] - tile->columns[LOC][i]) / tile->columns[SCALE][i];
        log_sum[i] = -fabs(z[i]);
    }
    tile->host->exp(tile->n, log_sum, log_sum);
    tile->host->log1p(tile->n, log_sum, log_sum);
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    double z[VARIATE_TILE];
    standardise(tile, x, z, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -fabs(z[i]) - 2 * out[i] - tile->columns[LOG_SCALE][i];
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    double sign = tail == VARIATE_LOWER ? 1 : -1;
    double z[VARIATE_TILE];
    standardise(tile, x, z, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = (sign * z[i] < 0 ? sign * z[i] : 0) - out[i];
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    double sign = tail == VARIATE_LOWER ? 1 : -1;
    for (size_t i = 0; i < tile->n; i++)
        x[i] = p[i] / (1 - p[i]);
    tile->host->log(tile->n, x, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = tile->columns[LOC][i] + sign * tile->columns[SCALE][i] * x[i];
}

static void draw(const struct variate_tile *tile, double *x)
{
    double u[VARIATE_TILE];
    tile->host->uniform(tile, tile->n, u);
    quantile(tile, VARIATE_LOWER, u, x);
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (tile->constant)
        instance->mode = tile->columns[LOC][0];
}

VARIATE_PLUGIN(.name = "logistic", .help = "a bell whose CDF is the logistic curve",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED,
               VARIATE_PARAMETERS(parameters), .prepare_density = {1, prepare_density},
               .setup = setup, .draw = draw, .log_density = log_density, .log_tail = log_tail,
               .quantile = quantile,
               .formula = "-log(scale) + (loc - x) / scale - 2 * log(1 + exp((loc - x) / scale))")
