/* P(k) = C(n + k - 1, k) p^n (1 - p)^k: a Poisson count whose mean is a gamma of shape n.
 * By its mean and shape, n = shape and p = shape / (shape + mean). That p is never formed, since it
 * rounds to 1 as the law nears a Poisson. */
#include <variate/plugin.h>

enum { N, P, MEAN, SHAPE };
enum { GIVEN_LOG_P = P, GIVEN_LOG_MEAN = MEAN, GIVEN_LOG_Q = SHAPE + 1 };

static const struct variate_parameter parameters[] = {
    {.name = "n",
     .help = "the successes to wait for; it need not be whole",
     .range = VARIATE_ABOVE(0)},
    {.name = "p",
     .help = "the chance of success in a trial",
     .flags = VARIATE_LOG | VARIATE_LOG_COMPLEMENT,
     .range = VARIATE_ABOVE_TO(0, 1)},
    {.name = "mean",
     .help = "the expected count",
     .flags = VARIATE_NAMED | VARIATE_LOG,
     .range = VARIATE_FROM(0),
     .instead_of = "p"},
    {.name = "shape",
     .help = "the variance is mean + mean^2 / shape",
     .flags = VARIATE_NAMED,
     .range = VARIATE_ABOVE(0),
     .instead_of = "n"},
};

static const double *shape_of(const struct variate_tile *tile)
{
    return tile->columns[N] ? tile->columns[N] : tile->columns[SHAPE];
}

static double odds_against(const struct variate_tile *tile, size_t i)
{
    if (tile->columns[MEAN])
        return tile->columns[MEAN][i] / tile->columns[SHAPE][i];
    return (1 - tile->columns[P][i]) / tile->columns[P][i];
}

/* Less than one gamma in ten million passes n + 5.3 sqrt(n) + 12. */
static void prepare_draw(const struct variate_tile *tile, double *const *derived)
{
    const double *n = shape_of(tile);
    (void)derived;
    VARIATE_REQUIRE(tile, i, (n[i] + 5.3 * sqrt(n[i]) + 12) * odds_against(tile, i) <= 9e15,
                    "the mean is too large: draws would pass 2^53, where counts stop being exact");
}

static void draw(const struct variate_tile *tile, double *x)
{
    tile->host->draw(tile, &(struct variate_call){"gamma", tile->n, {shape_of(tile)}}, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] *= odds_against(tile, i);
    tile->host->draw(tile, &(struct variate_call){"poisson", tile->n, {x}}, x);
}

/* A mean beyond this is kept as a logarithm, and can be added to any shape. */
static const double HUGE_MEAN = 1e290;
static const double LOG_HUGE_MEAN = 667.74967696827324843;

/* With r = (n + k) / (n + mean), and Stirling's formula with its error s for two of the factorials:
 *   log P(k) = log_poisson(k, r mean) + n (log r - r + 1) + s(n + k) - s(n) - log(1 + k / n) / 2.
 * All but the first term vanish as n grows, so nothing large cancels. */
static void log_density_by_mean(const struct variate_tile *tile, const double *x,
                                const double *mean, const double *log_mean, double *out)
{
    const double *n = tile->columns[SHAPE];
    double trials[VARIATE_TILE];
    double log_r[VARIATE_TILE];
    double r_less_1[VARIATE_TILE];
    double part[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        double capped = mean[i] < HUGE_MEAN ? mean[i] : HUGE_MEAN;
        trials[i] = n[i] + x[i];
        part[i] = n[i] + capped;
        r_less_1[i] = (x[i] - capped) / part[i];
        out[i] = (x[i] - capped) * (n[i] / part[i]);
    }
    tile->host->log_ratio(tile->n, trials, part, log_r);
    tile->host->log1p(tile->n, r_less_1, part);
    for (size_t i = 0; i < tile->n; i++) {
        bool near = fabs(r_less_1[i]) < 0.5;
        double excess = log_mean[i] > LOG_HUGE_MEAN ? log_mean[i] - LOG_HUGE_MEAN : 0;
        log_r[i] = (near ? part[i] : log_r[i]) - excess;
        out[i] = n[i] * log_r[i] - out[i];
        part[i] = log_mean[i] + log_r[i];
    }
    tile->host->log_poisson_in_logs(tile->n, x, part, part);
    double log_growth[VARIATE_TILE];
    double error_at_n[VARIATE_TILE];
    tile->host->log_ratio(tile->n, trials, n, log_growth);
    tile->host->stirling_error(tile->n, n, error_at_n);
    tile->host->stirling_error(tile->n, trials, trials);
    for (size_t i = 0; i < tile->n; i++)
        out[i] += part[i] + (trials[i] - error_at_n[i] - log_growth[i] / 2);
}

/* n / (n + k) times a binomial mass, which is made of Poisson masses so that nothing cancels. */
static void log_density_by_chance(const struct variate_tile *tile, const double *x, double *out)
{
    const double *n = tile->columns[N];
    const double *p = tile->columns[P];
    double trials[VARIATE_TILE];
    double successes[VARIATE_TILE];
    double failures[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        trials[i] = n[i] + x[i];
        successes[i] = trials[i] * p[i];
        failures[i] = trials[i] * (1 - p[i]);
        out[i] = n[i] / trials[i];
    }
    tile->host->log(tile->n, out, out);
    tile->host->log_poisson(tile->n, n, successes, successes);
    tile->host->log_poisson(tile->n, x, failures, failures);
    tile->host->log_poisson(tile->n, trials, trials, trials);
    for (size_t i = 0; i < tile->n; i++)
        out[i] += successes[i] + failures[i] - trials[i];
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    if (!tile->columns[MEAN]) {
        log_density_by_chance(tile, x, out);
        return;
    }
    double log_mean[VARIATE_TILE];
    tile->host->log(tile->n, tile->columns[MEAN], log_mean);
    log_density_by_mean(tile, x, tile->columns[MEAN], log_mean, out);
}

static void log_density_in_logs(const struct variate_tile *tile, const double *x, double *out)
{
    if (tile->columns[GIVEN_LOG_MEAN]) {
        double mean[VARIATE_TILE];
        tile->host->exp(tile->n, tile->columns[GIVEN_LOG_MEAN], mean);
        log_density_by_mean(tile, x, mean, tile->columns[GIVEN_LOG_MEAN], out);
        return;
    }
    const double *n = tile->columns[N];
    double binomial[VARIATE_TILE];
    tile->host->log_binomial_in_logs(tile->n, n, x, tile->columns[GIVEN_LOG_P],
                                     tile->columns[GIVEN_LOG_Q], binomial);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = n[i] / (n[i] + x[i]);
    tile->host->log(tile->n, out, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] += binomial[i];
}

/* P(X <= k) = P(B <= p) for B ~ beta(n, k + 1). */
static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    const double *p = tile->columns[P];
    double b[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++)
        b[i] = x[i] + 1;
    if (p) {
        for (size_t i = 0; i < tile->n; i++)
            out[i] = p[i] / (1 - p[i]);
        tile->host->log(tile->n, out, out);
    } else {
        tile->host->log_ratio(tile->n, tile->columns[SHAPE], tile->columns[MEAN], out);
    }
    tile->host->beta_log_tail(tile->n, tail, shape_of(tile), b, out, out);
}

/* The guess is that of Cornish and Fisher (1938). */
static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    tile->host->normal_quantile(tile->n, p, x);
    for (size_t i = 0; i < tile->n; i++) {
        double z = tail == VARIATE_LOWER ? x[i] : -x[i];
        double odds = odds_against(tile, i);
        double mean = shape_of(tile)[i] * odds;
        x[i] = mean + sqrt(mean * (1 + odds)) * z + (1 + 2 * odds) * (z * z - 1) / 6 + 0.5;
    }
    tile->host->search_quantile(tile, tail, p, x);
}

VARIATE_PLUGIN(.name = "negative_binomial",
               .help = "the failures before the n-th success; a count more spread than a Poisson",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED,
               VARIATE_PARAMETERS(parameters), .uses = {"gamma", "poisson"},
               .constraint = VARIATE_INTEGER, .support = VARIATE_FROM(0),
               .prepare_draw = {0, prepare_draw}, .draw = draw, .log_density = log_density,
               .log_tail = log_tail, .quantile = quantile,
               .log_density_in_logs = log_density_in_logs,
               .formula = "n * log(p) - lgamma(n) + lgamma(x + n) - lgamma(x + 1) + x * log(1 - p)",
               .second_formula = "shape * log(shape) - lgamma(shape) + lgamma(x + shape) - "
                                 "lgamma(x + 1) + x * log(mean) - (x + shape) * log(mean + shape)")
