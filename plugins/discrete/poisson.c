/* P(k) = mean^k exp(-mean) / k!. */
#include <variate/plugin.h>

enum { MEAN };

/* Below this mean, counting up from 0 is quicker than rejection. */
static const double SMALL = 32;

/* The largest mean leaves 70,000 standard deviations below 2^53. */
static const struct variate_parameter parameters[] = {
    {.name = "mean",
     .help = "the expected count",
     .flags = VARIATE_LOG,
     .range = VARIATE_FROM_TO(0, 9e15)},
};

static void count_up(const struct variate_tile *tile, double *x)
{
    static const double zeros[VARIATE_TILE] = {0};
    const double *mean = tile->columns[MEAN];
    double first[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++)
        first[i] = mean[i] < SMALL ? -mean[i] : 0;
    tile->host->exp(tile->n, first, first);
    for (size_t i = 0; i < tile->n; i++)
        first[i] = mean[i] < SMALL ? first[i] : NAN;
    tile->host->uniform(tile, tile->n, x);
    tile->host->count_up(tile->n, x, first, zeros, mean, x);
}

/* Transformed rejection (Hormann 1993, "PTRS"), with a hat 1% higher than the published one, which
 * falls short by 0.4% in places. The mean's whole part is added last, so that a huge mean does
 * not round the offset. */
static void reject(const struct variate_tile *tile, double *x)
{
    const double *mean = tile->columns[MEAN];
    double height[VARIATE_TILE];
    double log_mass[VARIATE_TILE];
    tile->host->uniform(tile, tile->n, x);
    tile->host->uniform(tile, tile->n, height);
    for (size_t i = 0; i < tile->n; i++) {
        double b = 0.931 + 2.53 * sqrt(mean[i]);
        double a = -0.059 + 0.02483 * b;
        double u = x[i] - 0.5;
        double reach = 1 / (0.5 - fabs(u));
        double whole = floor(mean[i]);
        x[i] = whole + floor((2 * a * reach + b) * u + (mean[i] - whole + 0.43));
        height[i] *= (1.135 * (b - 3.4) + 1.1328) / ((b - 3.4) * (a * reach * reach + b));
        log_mass[i] = x[i] < 0 ? mean[i] : x[i];
    }
    tile->host->log(tile->n, height, height);
    tile->host->log_poisson(tile->n, log_mass, mean, log_mass);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = ((x[i] >= 0) & (height[i] <= log_mass[i])) ? x[i] : NAN;
}

/* The small means go first, and the host comes back with the lanes that are left. */
static void attempt(const struct variate_tile *tile, double *x)
{
    size_t small = 0;
    for (size_t i = 0; i < tile->n; i++)
        small += tile->columns[MEAN][i] < SMALL;
    if (small > 0)
        count_up(tile, x);
    else
        reject(tile, x);
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    tile->host->log_poisson(tile->n, x, tile->columns[MEAN], out);
}

static void log_density_in_logs(const struct variate_tile *tile, const double *x, double *out)
{
    tile->host->log_poisson_in_logs(tile->n, x, tile->columns[MEAN], out);
}

/* There are at most k events just when event k + 1 comes late. */
static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = x[i] + 1;
    tile->host->gamma_log_tail(tile->n, tail == VARIATE_LOWER ? VARIATE_UPPER : VARIATE_LOWER, out,
                               NULL, tile->columns[MEAN], out);
}

/* The guess is that of Cornish and Fisher (1938). */
static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    const double *mean = tile->columns[MEAN];
    tile->host->normal_quantile(tile->n, p, x);
    for (size_t i = 0; i < tile->n; i++) {
        double z = tail == VARIATE_LOWER ? x[i] : -x[i];
        x[i] = mean[i] + sqrt(mean[i]) * z + (z * z - 1) / 6 + 0.5;
    }
    tile->host->search_quantile(tile, tail, p, x);
}

VARIATE_PLUGIN(.name = "poisson", .help = "the number of events that come at a steady rate",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED,
               VARIATE_PARAMETERS(parameters), .constraint = VARIATE_INTEGER,
               .support = VARIATE_FROM(0), .attempt = attempt, .log_density = log_density,
               .log_tail = log_tail, .quantile = quantile,
               .log_density_in_logs = log_density_in_logs,
               .formula = "x * log(mean) - mean - lgamma(x + 1)")
