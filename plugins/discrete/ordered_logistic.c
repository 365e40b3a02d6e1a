/* P(X <= k) = 1 / (1 + exp(eta - cuts[k])): one more than the number of cuts that lie below eta
 * plus a standard logistic draw (McCullagh 1980). */
#include <variate/plugin.h>

enum { ETA, CUTS };

static const struct variate_parameter parameters[] = {
    {.name = "eta",
     .help = "the linear predictor; a greater one favours the higher levels",
     .flags = VARIATE_UNPREPARED},
    {.name = "cuts", .help = "the K - 1 edges between the levels, rising", .type = VARIATE_VECTOR},
};

static size_t cut_count(const struct variate_tile *tile)
{
    return tile->shapes[CUTS].rows;
}

/* The upper edge of a level, from 0 to K. */
static double edge(const struct variate_tile *tile, size_t level, size_t i)
{
    if (level == 0 || level > cut_count(tile))
        return level == 0 ? -INFINITY : INFINITY;
    return variate_element(tile, CUTS, level - 1, i);
}

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    (void)derived;
    for (size_t j = 1; j < cut_count(tile); j++)
        VARIATE_REQUIRE(tile, i,
                        variate_element(tile, CUTS, j - 1, i) <= variate_element(tile, CUTS, j, i),
                        "the cuts must not fall; build them as a first one plus positive gaps");
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    instance->upper = (double)cut_count(tile) + 1;
}

/* F(b) - F(a) = F(b) F(-a) (1 - exp(a - b)) for the logistic F, and log F(z) is
 * -log(1 + exp(-z)). */
static void log_density_without_cancellation(const struct variate_tile *tile, const double *x,
                                             double *out)
{
    double past_top[VARIATE_TILE];
    double short_of_bottom[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        double bottom = edge(tile, (size_t)x[i] - 1, i);
        double top = edge(tile, (size_t)x[i], i);
        past_top[i] = tile->columns[ETA][i] - top;
        short_of_bottom[i] = bottom - tile->columns[ETA][i];
        out[i] = bottom - top;
    }
    tile->host->log1p_exp(tile->n, past_top, past_top);
    tile->host->log1p_exp(tile->n, short_of_bottom, short_of_bottom);
    tile->host->log_complement(tile->n, out, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] += 0 - (past_top[i] + short_of_bottom[i]); /* a sure level gets 0, and not -0 */
}

/* The quick formula below would lose more than four digits on a level that is narrower than
 * NARROWEST, or further from eta than FAR. On any other, an edge past FARTHEST counts as infinite.
 */
static const double NARROWEST = 0.01, FAR = 100, FARTHEST = 150;

static bool is_easy(double a, double b)
{
    return (b - a >= NARROWEST) & (a <= FAR) & (b >= -FAR);
}

/* The same from p = exp(-|b|) and q = exp(-|a|) alone, which halves the work. It is 1 - p q if eta
 * lies in the level, and otherwise |p - q|, over (1 + p) (1 + q). */
static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    size_t n = tile->n;
    double b[VARIATE_TILE];
    double a[VARIATE_TILE];
    double *p = tile->host->allocate(tile, 2 * n, sizeof *p);
    if (!p)
        return;
    double *q = p + n;
    for (size_t i = 0; i < n; i++) {
        size_t level = (size_t)(int64_t)x[i];
        a[i] = edge(tile, level - 1, i) - tile->columns[ETA][i];
        b[i] = edge(tile, level, i) - tile->columns[ETA][i];
    }
    size_t easy = 0;
    for (size_t i = 0; i < n; i++) {
        p[i] = fabs(b[i]) < FARTHEST ? -fabs(b[i]) : -FARTHEST;
        q[i] = fabs(a[i]) < FARTHEST ? -fabs(a[i]) : -FARTHEST;
        easy += is_easy(a[i], b[i]);
    }
    tile->host->exp(2 * n, p, p);
    for (size_t i = 0; i < n; i++)
        out[i] = ((a[i] <= 0) & (b[i] >= 0) ? 1 - p[i] * q[i] : fabs(p[i] - q[i])) /
                 ((1 + p[i]) * (1 + q[i]));
    tile->host->log(n, out, out);
    if (easy == n)
        return;
    log_density_without_cancellation(tile, x, p);
    for (size_t i = 0; i < n; i++)
        out[i] = is_easy(a[i], b[i]) ? out[i] : p[i];
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    double sign = tail == VARIATE_LOWER ? 1 : -1;
    for (size_t i = 0; i < tile->n; i++)
        out[i] = sign * (tile->columns[ETA][i] - edge(tile, (size_t)x[i], i));
    tile->host->log1p_exp(tile->n, out, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = 0 - out[i];
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    double sign = tail == VARIATE_LOWER ? 1 : -1;
    double log_odds[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        log_odds[i] = p[i] / (1 - p[i]);
        x[i] = 1;
    }
    tile->host->log(tile->n, log_odds, log_odds);
    for (size_t j = 0; j < cut_count(tile); j++)
        for (size_t i = 0; i < tile->n; i++) {
            double cut = variate_element(tile, CUTS, j, i);
            x[i] += cut - tile->columns[ETA][i] < sign * log_odds[i] ? 1 : 0;
        }
}

static void draw(const struct variate_tile *tile, double *x)
{
    double u[VARIATE_TILE];
    tile->host->uniform(tile, tile->n, u);
    quantile(tile, VARIATE_LOWER, u, x);
}

VARIATE_PLUGIN(
        .name = "ordered_logistic",
        .help = "one of the ordered levels 1 to K, with P(X <= k) = inv_logit(cuts[k] - eta)",
        .flags = VARIATE_NORMALISED, VARIATE_PARAMETERS(parameters), .constraint = VARIATE_INTEGER,
        .support = VARIATE_FROM(1), .prepare = {0, prepare}, .setup = setup, .draw = draw,
        .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
        .formula = "log(-expm1(join(-inf, cuts) - join(cuts, inf)))[x] - "
                   "log(1 + exp(eta - join(cuts, inf)[x])) - "
                   "log(1 + exp(join(-inf, cuts)[x] - eta))")
