/* Twice a gamma of shape df / 2 + j, where j is a Poisson count of mean noncentrality / 2. The
 * density, the tails and the gradient are sums over j. */
#include "../numerics/quadrature.h"
#include "../numerics/solve.h"

enum { DF, NONCENTRALITY, LEAST_SHAPE, ROOT };
enum { MOST_TERMS = 128 };

static const struct variate_parameter parameters[] = {
    {.name = "df", .help = "the degrees of freedom", .range = VARIATE_ABOVE(0)},
    {.name = "noncentrality",
     .help = "the sum of the normals' squared means",
     .range = VARIATE_FROM(0)},
};

/* Above one degree of freedom, a single normal carries all the noncentrality. So it does where the
 * count would be too large to draw, and df is lost in rounding. */
static bool has_normal(const struct variate_tile *tile, size_t i)
{
    return (tile->columns[DF][i] > 1) | (tile->columns[NONCENTRALITY][i] > 1e16);
}

static void prepare_draw(const struct variate_tile *tile, double *const *derived)
{
    for (size_t i = 0; i < tile->n; i++) {
        double df = tile->columns[DF][i];
        derived[LEAST_SHAPE][i] = (df > 1 ? df - 1 : df) / 2;
        derived[ROOT][i] = sqrt(tile->columns[NONCENTRALITY][i]);
    }
}

static void log_least_gamma(const struct variate_tile *tile, const double *x, double *out)
{
    struct variate_call gamma = {"gamma", tile->n, {tile->columns[LEAST_SHAPE]}};
    tile->host->log_density(tile, &gamma, x, out);
}

static void draw_gamma(const struct variate_tile *tile, double *x)
{
    const double *least = tile->columns[LEAST_SHAPE];
    struct variate_peak peak = {log_least_gamma, fmax(least[0] - 1, 0)};
    if (has_normal(tile, 0) && tile->host->draw_peaked(tile, &peak, x))
        return;
    size_t counted = 0;
    for (size_t i = 0; i < tile->n; i++) {
        x[i] = has_normal(tile, i) ? 0 : tile->columns[NONCENTRALITY][i] / 2;
        counted += x[i] > 0;
    }
    if (counted > 0)
        tile->host->draw(tile, &(struct variate_call){"poisson", tile->n, {x}}, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] += least[i];
    tile->host->draw(tile, &(struct variate_call){"gamma", tile->n, {x}}, x);
}

static void draw(const struct variate_tile *tile, double *x)
{
    double normal[VARIATE_TILE];
    draw_gamma(tile, x);
    tile->host->normal(tile, tile->n, normal);
    for (size_t i = 0; i < tile->n; i++) {
        double root = tile->columns[ROOT][i] + normal[i];
        x[i] = 2 * x[i] + (has_normal(tile, i) ? root * root : 0);
    }
}

struct terms {
    size_t n;
    double log_stride;
    double count[MOST_TERMS], shape[MOST_TERMS], scale[MOST_TERMS], x[MOST_TERMS];
    double logs[MOST_TERMS];
};

/* Where the density's terms peak: j (j + df / 2) = noncentrality x / 4. */
static double likeliest_count(const struct variate_tile *tile, size_t i, double x)
{
    double root = sqrt(tile->columns[NONCENTRALITY][i]) * sqrt(x) / 2;
    double ratio = tile->columns[DF][i] / 4 / root;
    return root / (ratio + (ratio < 1e100 ? sqrt(ratio * ratio + 1) : ratio));
}

/* The terms form a bell of variance at least peak / 2. Of a wide one, every stride-th term gives
 * the same sum to the last digit, as in the trapezoid rule. */
static void lay_terms(const struct variate_tile *tile, size_t i, double x, double peak,
                      struct terms *terms)
{
    int doublings = peak < 49 ? 0 : ilogb(sqrt(peak) / 2);
    double stride = ldexp(1, doublings);
    double reach = floor((9 * sqrt(peak) + 12) / stride);
    double centre = floor(peak / stride);
    double below = fmin(reach, centre);
    terms->n = (size_t)(below + reach) + 1;
    terms->log_stride = doublings * VARIATE_LOG_2;
    for (size_t j = 0; j < terms->n; j++) {
        terms->count[j] = stride * (centre + ((int)j - below));
        terms->shape[j] = tile->columns[DF][i] / 2 + terms->count[j];
        terms->scale[j] = 2;
        terms->x[j] = x;
    }
}

/* Weighs the terms by the Poisson masses, and leaves them in proportion. */
static double add_terms(const struct variate_tile *tile, size_t i, struct terms *terms)
{
    double masses[MOST_TERMS];
    for (size_t j = 0; j < terms->n; j++)
        masses[j] = tile->columns[NONCENTRALITY][i] / 2;
    tile->host->log_poisson(terms->n, terms->count, masses, masses);
    for (size_t j = 0; j < terms->n; j++)
        terms->logs[j] += masses[j];
    return terms->log_stride + log_sum(tile->host, terms->n, terms->logs);
}

static double add_densities(const struct variate_tile *tile, size_t i, double x,
                            struct terms *terms)
{
    lay_terms(tile, i, x, likeliest_count(tile, i, x), terms);
    struct variate_call gamma = {"gamma", terms->n, {terms->shape, NULL, terms->scale}};
    tile->host->log_density(tile, &gamma, terms->x, terms->logs);
    return add_terms(tile, i, terms);
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    struct terms terms;
    for (size_t i = 0; i < tile->n; i++)
        out[i] = add_densities(tile, i, x[i], &terms);
}

/* A small tail's terms peak where the density's do, and a large one's where the masses do. */
static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    struct terms terms;
    for (size_t i = 0; i < tile->n; i++) {
        double mean = tile->columns[NONCENTRALITY][i] / 2;
        double peak = likeliest_count(tile, i, x[i]);
        lay_terms(tile, i, x[i], tail == VARIATE_LOWER ? fmin(peak, mean) : fmax(peak, mean),
                  &terms);
        tile->host->gamma_log_tail(terms.n, tail, terms.shape, terms.scale, terms.x, terms.logs);
        out[i] = fmin(add_terms(tile, i, &terms), 0);
    }
}

/* Near 0 the first term alone counts. Elsewhere, a gamma with the same two moments (Patnaik 1949).
 */
static double guess(const struct variate_tile *lane, enum variate_tail tail, double p)
{
    double df = lane->columns[DF][0];
    double noncentrality = lane->columns[NONCENTRALITY][0];
    double share = p * variate_at(lane->host->exp, noncentrality / 2);
    double x = INFINITY;
    if (tail == VARIATE_LOWER && share < 1)
        lane->host->gamma_quantile(1, tail, &(double){df / 2}, &(double){2}, &share, &x);
    if (x * noncentrality < 4 * df)
        return x;
    double scale = 2 + 2 * (noncentrality / (df + noncentrality));
    double shape = df / scale + noncentrality / scale;
    lane->host->gamma_quantile(1, tail, &shape, &scale, &p, &x);
    return x;
}

static const struct solvable LAW = {VARIATE_COUNT_OF(parameters), log_density, log_tail, guess,
                                    .lower = 0};

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    solve_quantiles(tile, &LAW, tail, p, x);
}

/* Each derivative is a mean over the terms. */
static void gradient(const struct variate_tile *tile, const double *x, double *by_x,
                     double *const *by_parameter)
{
    struct terms terms;
    for (size_t i = 0; i < tile->n; i++) {
        double digamma[MOST_TERMS];
        add_densities(tile, i, x[i], &terms);
        tile->host->digamma(terms.n, terms.shape, digamma);
        double total = 0;
        double shapes = 0;
        double inverses = 0;
        double digammas = 0;
        for (size_t j = 0; j < terms.n; j++) {
            total += terms.logs[j];
            shapes += terms.logs[j] * (terms.shape[j] - 1);
            inverses += terms.logs[j] / terms.shape[j];
            digammas += terms.logs[j] * digamma[j];
        }
        if (by_x)
            by_x[i] = shapes / total / x[i] - 0.5;
        if (by_parameter[DF])
            by_parameter[DF][i] = (variate_at(tile->host->log, x[i] / 2) - digammas / total) / 2;
        if (by_parameter[NONCENTRALITY])
            by_parameter[NONCENTRALITY][i] = x[i] / 4 * (inverses / total) - 0.5;
    }
}

VARIATE_PLUGIN(.name = "noncentral_chi_squared",
               .help = "a sum of squared normals whose means are not 0",
               .flags = VARIATE_NORMALISED | VARIATE_SLOW_QUANTILE, VARIATE_PARAMETERS(parameters),
               .uses = {"gamma", "poisson"}, .support = VARIATE_FROM(0),
               .prepare_draw = {2, prepare_draw}, .draw = draw, .log_density = log_density,
               .log_tail = log_tail, .quantile = quantile, .gradient = gradient)
