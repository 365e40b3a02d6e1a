/* P(k) = C(n, k) p^k (1 - p)^(n - k).
 *
 * That is the law of one of two Poisson counts, given that they add up to n. Written so, its log
 * has no cancellation at any n. */
#include <variate/plugin.h>

enum { N, P, LOG_NORMALISER };
enum { GIVEN_LOG_P = P, GIVEN_LOG_Q };

/* While the rarer outcome's mean is below this, counting up from 0 is quicker than rejection. */
static const double SMALL = 40;

static const struct variate_parameter parameters[] = {
    {.name = "n",
     .help = "the number of trials",
     .type = VARIATE_WHOLE,
     .flags = VARIATE_BOUNDS,
     .range = VARIATE_FROM(0)},
    {.name = "p",
     .help = "the chance of success in each",
     .flags = VARIATE_UNPREPARED | VARIATE_LOG | VARIATE_LOG_COMPLEMENT,
     .range = VARIATE_FROM_TO(0, 1)},
};

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    tile->host->log_poisson(tile->n, tile->columns[N], tile->columns[N], derived[LOG_NORMALISER]);
}

static void bounds(const struct variate_tile *tile, double *lower, double *upper)
{
    for (size_t i = 0; i < tile->n; i++) {
        lower[i] = 0;
        upper[i] = tile->columns[N][i];
    }
}

/* The log of the two Poisson masses. */
static void log_pair(const struct variate_tile *tile, const double *p, const double *k, double *out)
{
    const double *n = tile->columns[N];
    double failures[VARIATE_TILE];
    double failure_mean[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        out[i] = n[i] * p[i];
        failures[i] = n[i] - k[i];
        failure_mean[i] = n[i] * (1 - p[i]);
    }
    tile->host->log_poisson(tile->n, k, out, out);
    tile->host->log_poisson(tile->n, failures, failure_mean, failures);
    for (size_t i = 0; i < tile->n; i++)
        out[i] += failures[i];
}

static void count_up(const struct variate_tile *tile, const double *p, double *x)
{
    const double *n = tile->columns[N];
    double first[VARIATE_TILE];
    double a[VARIATE_TILE];
    double b[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++)
        first[i] = -p[i];
    tile->host->log1p(tile->n, first, first);
    for (size_t i = 0; i < tile->n; i++)
        first[i] = n[i] * p[i] < SMALL ? n[i] * first[i] : 0;
    tile->host->exp(tile->n, first, first);
    for (size_t i = 0; i < tile->n; i++) {
        first[i] = n[i] * p[i] < SMALL ? first[i] : NAN;
        a[i] = -p[i] / (1 - p[i]);
        b[i] = -(n[i] + 1) * a[i];
    }
    tile->host->uniform(tile, tile->n, x);
    tile->host->count_up(tile->n, x, first, a, b, x);
}

struct candidate {
    double count;
    double height; /* it is accepted if the pair's mass is at least this */
    bool sure;     /* the mass is known to be, from a mean of 10 on */
};

/* Transformed rejection (Hormann 1993, "BTRS"). In place of the pair's greatest mass it takes a
 * bound on it, from the normal limit. An impossible count becomes one that no mass accepts. */
static struct candidate propose(double n, double p, double along, double up)
{
    double mean = n * p;
    double b = 1.15 + 2.53 * sqrt(mean * (1 - p));
    double a = -0.0873 + 0.0248 * b + 0.01 * p;
    double u = along - 0.5;
    double reach = 1 / (0.5 - fabs(u));
    double k = floor(mean) + floor((2 * a * reach + b) * u + (mean - floor(mean) + 0.5));
    double height =
        up * (2.83 * b + 5.3) / (2 * VARIATE_PI * b * sqrt(n) * (a * reach * reach + b));
    bool possible = (k >= 0) & (k <= n);
    return (struct candidate){.count = possible ? k : mean,
                              .height = possible ? height : 1,
                              .sure = (fabs(u) <= 0.43) & ((0.91 - up) * b >= 4.3)};
}

static void reject(const struct variate_tile *tile, const double *p, double *x)
{
    const double *n = tile->columns[N];
    double height[VARIATE_TILE];
    double log_mass[VARIATE_TILE];
    tile->host->uniform(tile, tile->n, x);
    tile->host->uniform(tile, tile->n, height);
    for (size_t i = 0; i < tile->n; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): tile->n is fixed */
        struct candidate candidate = propose(n[i], p[i], x[i], height[i]);
        x[i] = candidate.count;
        height[i] = candidate.height;
    }
    tile->host->log(tile->n, height, height);
    log_pair(tile, p, x, log_mass);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = height[i] <= log_mass[i] ? x[i] : NAN;
}

/* Counts the rarer outcome. The small means go first, and the host comes back with the rest. */
static void attempt(const struct variate_tile *tile, double *x)
{
    const double *n = tile->columns[N];
    const double *p = tile->columns[P];
    double rarer[VARIATE_TILE];
    size_t small = 0;
    for (size_t i = 0; i < tile->n; i++) {
        rarer[i] = p[i] > 0.5 ? 1 - p[i] : p[i];
        small += n[i] * rarer[i] < SMALL;
    }
    if (small > 0)
        count_up(tile, rarer, x);
    else
        reject(tile, rarer, x);
    for (size_t i = 0; i < tile->n; i++) {
        double others = n[i] - x[i];
        x[i] = others < 0 ? NAN : p[i] > 0.5 ? others : x[i];
    }
}

/* By squaring, which for these few trials is quicker than a log and an exp. */
static double chance_of_none(double n, double p)
{
    double chance = 1;
    double power = 1 - p;
    for (unsigned left = (unsigned)n; left > 0; left /= 2, power *= power)
        chance *= left % 2 ? power : 1;
    return chance;
}

/* Inversion. A uniform that rounding has left beyond all the masses is drawn again. */
static double count_up_one(struct variate_random *random, double n, double p)
{
    const struct variate_host *host = random->tile->host;
    double odds = p / (1 - p);
    double first =
        n < 256 ? chance_of_none(n, p) : variate_at(host->exp, n * variate_at(host->log1p, -p));
    for (;;) {
        double left = variate_uniform(random);
        double mass = first;
        for (int k = 0; mass > 0; k++) {
            if ((left -= mass) < 0)
                return k;
            mass *= (n - k) * odds / (k + 1);
        }
    }
}

static double reject_until_accepted(struct variate_random *random, double n, double p)
{
    const struct variate_host *host = random->tile->host;
    for (;;) {
        double along = variate_uniform(random);
        struct candidate candidate = propose(n, p, along, variate_uniform(random));
        if (candidate.sure)
            return candidate.count;
        double logs[2];
        host->log_poisson(2, (double[]){candidate.count, n - candidate.count},
                          (double[]){n * p, n * (1 - p)}, logs);
        if (variate_at(host->log, candidate.height) <= logs[0] + logs[1])
            return candidate.count;
    }
}

static double draw_one(struct variate_random *random, const double *p)
{
    double rarer = p[P] > 0.5 ? 1 - p[P] : p[P];
    double count = p[N] * rarer < SMALL ? count_up_one(random, p[N], rarer)
                                        : reject_until_accepted(random, p[N], rarer);
    return p[P] > 0.5 ? p[N] - count : count;
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    log_pair(tile, tile->columns[P], x, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] -= tile->columns[LOG_NORMALISER][i];
}

static void log_density_in_logs(const struct variate_tile *tile, const double *x, double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = tile->columns[N][i] - x[i];
    tile->host->log_binomial_in_logs(tile->n, x, out, tile->columns[GIVEN_LOG_P],
                                     tile->columns[GIVEN_LOG_Q], out);
}

/* At most k of n uniforms lie below p just when the one of rank k + 1, a beta, lies above it. */
static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    const double *p = tile->columns[P];
    double a[VARIATE_TILE];
    double b[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        a[i] = x[i] + 1;
        b[i] = fmax(tile->columns[N][i] - x[i], 1);
        out[i] = p[i] / (1 - p[i]);
    }
    tile->host->log(tile->n, out, out);
    tile->host->beta_log_tail(tile->n, tail == VARIATE_LOWER ? VARIATE_UPPER : VARIATE_LOWER, a, b,
                              out, out);
}

/* The guess is that of Cornish and Fisher (1938). */
static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    tile->host->normal_quantile(tile->n, p, x);
    for (size_t i = 0; i < tile->n; i++) {
        double z = tail == VARIATE_LOWER ? x[i] : -x[i];
        double chance = tile->columns[P][i];
        double mean = tile->columns[N][i] * chance;
        x[i] = mean + sqrt(mean * (1 - chance)) * z + (1 - 2 * chance) * (z * z - 1) / 6 + 0.5;
    }
    tile->host->search_quantile(tile, tail, p, x);
}

VARIATE_PLUGIN(.name = "binomial", .help = "the number of successes in n trials",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED,
               VARIATE_PARAMETERS(parameters), .constraint = VARIATE_INTEGER,
               .support = VARIATE_FROM(0), .prepare_density = {1, prepare_density},
               .bounds = bounds, .attempt = attempt, .log_density = log_density,
               .log_tail = log_tail, .quantile = quantile,
               .log_density_in_logs = log_density_in_logs,
               .formula = "lgamma(n + 1) - lgamma(x + 1) - lgamma(n - x + 1) + "
                          "x * log(p) + (n - x) * log(1 - p)",
               .lower_formula = "0", .upper_formula = "n", .draw_one = draw_one)
