/* P(k) = mean^k exp(-mean) / k!. */
#include "../numerics/lanes.h"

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

/* The small means are gathered, since a vector of lanes takes as long as its longest count. */
static void count_up(const struct variate_tile *tile, double *x)
{
    static const double zeros[VARIATE_TILE] = {0};
    size_t lanes[VARIATE_TILE];
    double u[VARIATE_TILE];
    double mean[VARIATE_TILE];
    double first[VARIATE_TILE];
    tile->host->uniform(tile, tile->n, u);
    for (size_t i = 0; i < tile->n; i++) {
        lanes[i] = tile->columns[MEAN][i] < SMALL;
        x[i] = NAN;
    }
    size_t count = list_flagged(tile->n, lanes);
    for (size_t k = 0; k < count; k++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.ArraySubscript): `count` are listed */
        u[k] = u[lanes[k]];
        mean[k] = tile->columns[MEAN][lanes[k]];
        first[k] = -mean[k];
    }
    tile->host->exp(count, first, first);
    tile->host->count_up(count, u, first, zeros, mean, u);
    for (size_t k = 0; k < count; k++)
        x[lanes[k]] = u[k];
}

struct candidate {
    double count;
    double height; /* it is accepted if its mass is at least this */
    bool sure;     /* the mass is known to be, from a mean of 10 on */
};

/* Transformed rejection (Hormann 1993, "PTRS"), with a hat 1% higher than the published one, which
 * falls short by 0.4% in places. The mean's whole part is added last, so that a huge mean does
 * not round the offset. */
static struct candidate propose(double mean, double along, double up)
{
    double b = 0.931 + 2.53 * sqrt(mean);
    double a = -0.059 + 0.02483 * b;
    double u = along - 0.5;
    double reach = 1 / (0.5 - fabs(u));
    double whole = floor(mean);
    return (struct candidate){
        .count = whole + floor((2 * a * reach + b) * u + (mean - whole + 0.43)),
        .height = up * ((1.135 * (b - 3.4) + 1.1328) / ((b - 3.4) * (a * reach * reach + b))),
        .sure = (fabs(u) <= 0.43) & ((0.91 - up) * (b - 2) >= 3.6224)};
}

static void reject(const struct variate_tile *tile, double *x)
{
    size_t doubtful[VARIATE_TILE];
    double height[VARIATE_TILE];
    double mean[VARIATE_TILE];
    double log_mass[VARIATE_TILE];
    tile->host->uniform(tile, tile->n, x);
    tile->host->uniform(tile, tile->n, height);
    for (size_t i = 0; i < tile->n; i++) {
        struct candidate candidate = propose(tile->columns[MEAN][i], x[i], height[i]);
        x[i] = candidate.count < 0 ? NAN : candidate.count;
        height[i] = candidate.height;
        doubtful[i] = (candidate.count >= 0) & !candidate.sure;
    }
    size_t count = list_flagged(tile->n, doubtful);
    for (size_t k = 0; k < count; k++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.ArraySubscript): `count` are listed */
        height[k] = height[doubtful[k]];
        mean[k] = tile->columns[MEAN][doubtful[k]];
        log_mass[k] = x[doubtful[k]];
    }
    tile->host->log(count, height, height);
    tile->host->log_poisson(count, log_mass, mean, log_mass);
    for (size_t k = 0; k < count; k++)
        x[doubtful[k]] *= (const double[]){NAN, 1}[height[k] <= log_mass[k]];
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

static double count_arrivals(struct variate_random *random, double time_left)
{
    int count = 0;
    while ((time_left -= variate_exponential(random)) > 0)
        count++;
    return count;
}

static double draw_one(struct variate_random *random, const double *p)
{
    const struct variate_host *host = random->tile->host;
    if (p[MEAN] < SMALL)
        return count_arrivals(random, p[MEAN]);
    for (;;) {
        double along = variate_uniform(random);
        struct candidate candidate = propose(p[MEAN], along, variate_uniform(random));
        if (candidate.sure)
            return candidate.count;
        if (candidate.count < 0)
            continue;
        double log_mass;
        host->log_poisson(1, &candidate.count, &p[MEAN], &log_mass);
        if (variate_at(host->log, candidate.height) <= log_mass)
            return candidate.count;
    }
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
               .formula = "x * log(mean) - mean - lgamma(x + 1)", .draw_one = draw_one)
