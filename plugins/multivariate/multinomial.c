/* P(x) = n! prod p_j^x_j / x_j!, where the x_j sum to n.
 *
 * That is the law of Poisson counts with means n p_j, given that they add up to n. Written so, its
 * log has no cancellation at any n. */
#include <variate/plugin.h>

enum { N, P, TOTAL, LOG_NORMALISER };
enum { LOG_P = P, LOG_SCALE }; /* in logs: log(n / total), and the normaliser as above */

static const struct variate_parameter parameters[] = {
    {.name = "n",
     .help = "the number of trials",
     .type = VARIATE_WHOLE,
     .flags = VARIATE_BOUNDS,
     .range = VARIATE_FROM(0)},
    {.name = "p",
     .help = "the chance of each outcome; they sum to 1",
     .type = VARIATE_VECTOR,
     .flags = VARIATE_LOG,
     .range = VARIATE_FROM(0)},
};

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    instance->dimension = tile->shapes[P].rows;
}

static void require_one(const struct variate_tile *tile, const double *total)
{
    VARIATE_REQUIRE(tile, i, fabs(total[i] - 1) < 1e-5,
                    "p must sum to 1; for weights, write w / sum(w)");
}

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    double *total = derived[TOTAL];
    for (size_t i = 0; i < tile->n; i++)
        total[i] = 0;
    for (size_t j = 0; j < tile->shapes[P].rows; j++)
        for (size_t i = 0; i < tile->n; i++)
            total[i] += variate_element(tile, P, j, i);
    require_one(tile, total);
}

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    tile->host->log_poisson(tile->n, tile->columns[N], tile->columns[N], derived[LOG_NORMALISER]);
}

static void prepare_in_logs(const struct variate_tile *tile, double *const *derived)
{
    double *total = derived[LOG_SCALE];
    double *terms = derived[LOG_NORMALISER];
    for (size_t i = 0; i < tile->n; i++)
        total[i] = 0;
    for (size_t j = 0; j < tile->shapes[LOG_P].rows; j++) {
        for (size_t i = 0; i < tile->n; i++)
            terms[i] = variate_element(tile, LOG_P, j, i);
        tile->host->exp(tile->n, terms, terms);
        for (size_t i = 0; i < tile->n; i++)
            total[i] += terms[i];
    }
    require_one(tile, total);
    tile->host->log_ratio(tile->n, tile->columns[N], total, derived[LOG_SCALE]);
    prepare_density(tile, derived);
}

static void bounds(const struct variate_tile *tile, double *lower, double *upper)
{
    for (size_t j = 0; j < tile->dimension; j++)
        for (size_t i = 0; i < tile->n; i++) {
            lower[j * tile->n + i] = 0;
            upper[j * tile->n + i] = tile->columns[N][i];
        }
}

/* The quantile at signed tails. */
static void invert(const struct variate_tile *tile, const struct variate_call *binomial,
                   const double *u, double *count)
{
    double p[VARIATE_TILE];
    double upper[VARIATE_TILE];
    size_t uppers = 0;
    for (size_t i = 0; i < tile->n; i++) {
        p[i] = fabs(u[i]);
        uppers += u[i] < 0;
    }
    tile->host->quantile(tile, binomial, VARIATE_LOWER, uppers > 0 ? p : u, count);
    if (uppers == 0)
        return;
    tile->host->quantile(tile, binomial, VARIATE_UPPER, p, upper);
    for (size_t i = 0; i < tile->n; i++)
        count[i] = u[i] < 0 ? upper[i] : count[i];
}

/* Splits the trials that are left between outcome j and the later ones, whose chance arrives in
 * `count`. The binomial counts the rarer side, since a chance near 1 would be rounded. */
static void split(const struct variate_tile *tile, size_t j, const double *u, double *count,
                  double *left)
{
    double chance[VARIATE_TILE];
    double rarer[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        double p = variate_element(tile, P, j, i);
        double less = p > count[i] ? count[i] : p;
        chance[i] = less > 0 ? less / (p + count[i]) : 0;
    }
    struct variate_call binomial = {"binomial", tile->n, {left, chance}};
    if (u)
        invert(tile, &binomial, u + j * tile->n, rarer);
    else
        tile->host->draw(tile, &binomial, rarer);
    for (size_t i = 0; i < tile->n; i++) {
        count[i] = variate_element(tile, P, j, i) > count[i] ? left[i] - rarer[i] : rarer[i];
        left[i] -= count[i];
    }
}

/* With u NULL, the binomials are drawn. */
static void from_uniforms(const struct variate_tile *tile, const double *u, double *x)
{
    size_t n = tile->n;
    size_t last = tile->dimension - 1;
    for (size_t j = last; j-- > 0;)
        for (size_t i = 0; i < n; i++)
            x[j * n + i] =
                variate_element(tile, P, j + 1, i) + (j + 1 < last ? x[(j + 1) * n + i] : 0);
    for (size_t i = 0; i < n; i++)
        x[last * n + i] = tile->columns[N][i];
    for (size_t j = 0; j < last; j++)
        split(tile, j, u, x + j * n, x + last * n);
}

static void draw(const struct variate_tile *tile, double *x)
{
    from_uniforms(tile, NULL, x);
}

/* The log of the Poisson mass of outcome j's count. */
typedef void log_mass(const struct variate_tile *tile, size_t j, const double *count, double *out);

static void log_mass_plainly(const struct variate_tile *tile, size_t j, const double *count,
                             double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = tile->columns[N][i] * (variate_element(tile, P, j, i) / tile->columns[TOTAL][i]);
    tile->host->log_poisson(tile->n, count, out, out);
}

static void log_mass_in_logs(const struct variate_tile *tile, size_t j, const double *count,
                             double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = tile->columns[LOG_SCALE][i] + variate_element(tile, LOG_P, j, i);
    tile->host->log_poisson_in_logs(tile->n, count, out, out);
}

static void add_masses(const struct variate_tile *tile, log_mass *of_outcome, const double *x,
                       double *out)
{
    double left[VARIATE_TILE];
    double terms[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        out[i] = -tile->columns[LOG_NORMALISER][i];
        left[i] = tile->columns[N][i];
    }
    for (size_t j = 0; j < tile->dimension; j++) {
        const double *count = x + j * tile->n;
        of_outcome(tile, j, count, terms);
        for (size_t i = 0; i < tile->n; i++) {
            out[i] += terms[i];
            left[i] -= count[i];
        }
    }
    for (size_t i = 0; i < tile->n; i++)
        out[i] = left[i] == 0 ? out[i] : -INFINITY;
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    add_masses(tile, log_mass_plainly, x, out);
}

static void log_density_in_logs(const struct variate_tile *tile, const double *x, double *out)
{
    add_masses(tile, log_mass_in_logs, x, out);
}

VARIATE_PLUGIN(.name = "multinomial", .help = "how often each outcome comes up in n trials",
               .flags = VARIATE_NORMALISED | VARIATE_JOINT | VARIATE_SIGNED_TAILS,
               VARIATE_PARAMETERS(parameters), .uses = {"binomial"}, .constraint = VARIATE_INTEGER,
               .support = VARIATE_FROM(0), .prepare = {1, prepare},
               .prepare_density = {1, prepare_density}, .setup = setup, .bounds = bounds,
               .draw = draw, .log_density = log_density, .from_uniforms = from_uniforms,
               .prepare_in_logs = {2, prepare_in_logs}, .log_density_in_logs = log_density_in_logs,
               .formula = "lgamma(n + 1) - sum(lgamma(x + 1)) + sum(x * log(p)) - n * log(sum(p))")
