/* P(k) = C(n, k) B(a + k, b + n - k) / B(a, b): a binomial count whose chance is a beta. */
#include "../numerics/quadrature.h"

#include <float.h>

enum { N, A, B };

/* So many masses are added up at each end of a tail. Those between vary slowly enough to be
 * integrated, or are too small to matter. */
enum { RUN = 256, MOST_ADDED = 2 * RUN + 2 };

static const struct variate_parameter parameters[] = {
    {.name = "n",
     .help = "the number of trials",
     .type = VARIATE_WHOLE,
     .flags = VARIATE_BOUNDS,
     .range = VARIATE_FROM(0)},
    {.name = "a", .help = "the mean is n a / (a + b)", .range = VARIATE_ABOVE(0)},
    {.name = "b",
     .help = "the larger a + b, the nearer the law is to a binomial",
     .range = VARIATE_ABOVE(0)},
};

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    (void)derived;
    VARIATE_REQUIRE(tile, i, tile->columns[A][i] + tile->columns[B][i] < INFINITY,
                    "a + b is too large for a double");
}

static void bounds(const struct variate_tile *tile, double *lower, double *upper)
{
    for (size_t i = 0; i < tile->n; i++) {
        lower[i] = 0;
        upper[i] = tile->columns[N][i];
    }
}

/* Counts the rarer outcome, whose chance keeps its digits. */
static void draw(const struct variate_tile *tile, double *x)
{
    const double *a = tile->columns[A];
    const double *b = tile->columns[B];
    double rarer[VARIATE_TILE];
    double other[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        rarer[i] = a[i] < b[i] ? a[i] : b[i];
        other[i] = a[i] < b[i] ? b[i] : a[i];
    }
    tile->host->draw(tile, &(struct variate_call){"beta", tile->n, {rarer, other}}, x);
    tile->host->draw(tile, &(struct variate_call){"binomial", tile->n, {tile->columns[N], x}}, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = a[i] < b[i] ? x[i] : tile->columns[N][i] - x[i];
}

/* A two-by-two table. Its cells need not be whole. */
struct table {
    double a, b;
    double k, rest; /* they add up to n */
};

/* The mass is that of four Poisson cells given their margins, as a hypergeometric's is, times
 * a b (a + b + n) / ((a + b) (a + k) (b + n - k)). Written so, nothing large cancels. */
__attribute__((noinline)) static void log_masses(const struct variate_host *host, size_t n,
                                                 const struct table *tables, double *out)
{
    enum { CELLS = 4, TOTAL = CELLS, PARTS = 9 };
    double counts[PARTS][VARIATE_TILE];
    double means[PARTS][VARIATE_TILE];
    for (size_t j = 0; j < n; j++) {
        struct table t = tables[j];
        double trials = t.k + t.rest;
        double prior = t.a + t.b;
        double total = prior + trials;
        double excess = t.k * (t.b / total) - t.rest * (t.a / total);
        double own[] = {t.k, t.rest, t.a, t.b, total, t.a + t.k, t.b + t.rest, prior, trials};
        for (size_t part = 0; part < PARTS; part++)
            counts[part][j] = means[part][j] = own[part];
        means[0][j] = own[5] * (trials / total);
        means[1][j] = own[6] * (trials / total);
        means[2][j] = excess > -t.a / 2 ? t.a + excess : own[5] * (prior / total) + DBL_TRUE_MIN;
        means[3][j] = excess < t.b / 2 ? t.b - excess : own[6] * (prior / total) + DBL_TRUE_MIN;
        out[j] = 0;
    }
    for (size_t part = 0; part < PARTS; part++)
        host->log_poisson(n, counts[part], means[part], means[part]);
    for (size_t part = 2; part <= TOTAL; part++)
        host->log_ratio(n, counts[part], counts[part + 3], counts[part]);
    for (size_t part = 0; part < PARTS; part++)
        for (size_t j = 0; j < n; j++)
            out[j] += part <= TOTAL ? means[part][j] : -means[part][j];
    for (size_t j = 0; j < n; j++)
        out[j] += counts[2][j] + counts[3][j] + counts[TOTAL][j];
}

static struct table table_at(const struct variate_tile *tile, size_t i, double k)
{
    return (struct table){tile->columns[A][i], tile->columns[B][i], k, tile->columns[N][i] - k};
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    struct table tables[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++)
        tables[i] = table_at(tile, i, x[i]);
    log_masses(tile->host, tile->n, tables, out);
}

/* The sum of `count` masses from k downwards. If an integral takes over before the last, the two
 * last carry its end correction (Euler-Maclaurin). */
static double log_run(const struct variate_host *host, struct table t, size_t count, bool handed_on)
{
    double logs[MOST_ADDED];
    double divisors[MOST_ADDED];
    for (int j = 1; j < (int)count; j++) {
        logs[j] = (t.b + (t.rest + (j - 1))) / (t.rest + j);
        divisors[j] = (t.a + (t.k - j)) / (t.k - (j - 1));
    }
    host->log_ratio(count - 1, logs + 1, divisors + 1, logs + 1);
    logs[0] = 0;
    for (size_t j = 1; j < count; j++)
        logs[j] += logs[j - 1];
    if (handed_on) {
        logs[count - 2] += variate_at(host->log, 23.0 / 24);
        logs[count - 1] += variate_at(host->log, 1.0 / 24);
    }
    double log_first;
    log_masses(host, 1, &t, &log_first);
    return log_first + log_sum(host, count, logs);
}

/* The counts between the two runs, in the log odds of their place. */
struct middle {
    const struct variate_host *host;
    struct table top;
    double span;
};

static void log_middle(const void *context, size_t n, const double *t, double *out)
{
    const struct middle *middle = context;
    struct table tables[BUMP_BATCH] = {0};
    double stretch[BUMP_BATCH];
    middle->host->exp(n, t, stretch);
    for (size_t j = 0; j < n; j++) {
        double above = middle->span / (1 + stretch[j]);
        double below = above * stretch[j];
        tables[j] = middle->top;
        tables[j].k = above < below ? middle->top.k - above : RUN - 0.5 + below;
        tables[j].rest += above;
        stretch[j] = above * below / middle->span;
    }
    log_masses(middle->host, n, tables, out);
    middle->host->log(n, stretch, stretch);
    for (size_t j = 0; j < n; j++)
        out[j] += stretch[j];
}

/* P(X <= k), for a k that is not far above the peak. */
__attribute__((noinline)) static double log_up_to(const struct variate_host *host, struct table t)
{
    if (t.k < MOST_ADDED)
        return log_run(host, t, (size_t)t.k + 1, false);
    double n = t.k + t.rest;
    double spread = sqrt(t.k * (t.rest / n) * (1 + n / (t.a + t.b + 1))) + RUN;
    struct middle middle = {
        host, {t.a, t.b, t.k - (RUN - 0.5), t.rest + (RUN - 0.5)}, t.k - (2 * RUN - 1)};
    struct bump bump = {log_middle,
                        &middle,
                        .centre = variate_at(host->log, 1 + middle.span / spread),
                        .width = 2,
                        .reach = 2 * variate_at(host->log, middle.span) + 36,
                        .noise = 4 * DBL_EPSILON * sqrt(n)};
    double parts[] = {log_run(host, t, RUN + 1, true), bump_log_integral(host, &bump),
                      log_run(host, (struct table){t.b, t.a, n, 0}, RUN + 1, true)};
    return log_sum(host, VARIATE_COUNT_OF(parts), parts);
}

/* The tail that lies away from the mean gives the other, unless it leaves that too few digits. */
static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    for (size_t i = 0; i < tile->n; i++) {
        struct table t = table_at(tile, i, x[i]);
        struct table sides[] = {t, {t.b, t.a, fmax(t.rest - 1, 0), t.k + 1}};
        bool below = t.k + 0.5 < tile->columns[N][i] * (t.a / (t.a + t.b));
        enum variate_tail outer = below ? VARIATE_LOWER : VARIATE_UPPER;
        out[i] = log_up_to(tile->host, sides[outer]);
        if (tail != outer)
            out[i] = out[i] < -0.01 ? variate_at(tile->host->log_complement, out[i])
                                    : log_up_to(tile->host, sides[tail]);
        out[i] = fmin(out[i], 0);
    }
}

/* The guess is a beta with the same two moments. */
static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    double a[VARIATE_TILE];
    double b[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        struct table t = table_at(tile, i, 0);
        double shrinkage = (t.rest + 1) / (t.a + t.b + t.rest + 1);
        a[i] = t.a * shrinkage + DBL_MIN;
        b[i] = t.b * shrinkage + DBL_MIN;
    }
    tile->host->beta_quantile(tile->n, tail, a, b, p, x);
    tile->host->exp(tile->n, x, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = (tile->columns[N][i] + 1) / (1 + 1 / x[i]);
    tile->host->search_quantile(tile, tail, p, x);
}

VARIATE_PLUGIN(.name = "beta_binomial",
               .help = "the successes in n trials that share a random chance",
               .flags = VARIATE_NORMALISED | VARIATE_TABLED, VARIATE_PARAMETERS(parameters),
               .uses = {"beta", "binomial"}, .constraint = VARIATE_INTEGER,
               .support = VARIATE_FROM(0), .prepare = {0, prepare}, .bounds = bounds, .draw = draw,
               .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .formula = "lgamma(n + 1) - lgamma(x + 1) - lgamma(n - x + 1) + "
                          "lgamma(x + a) + lgamma(n - x + b) - lgamma(n + a + b) + "
                          "lgamma(a + b) - lgamma(a) - lgamma(b)",
               .lower_formula = "0", .upper_formula = "n")
