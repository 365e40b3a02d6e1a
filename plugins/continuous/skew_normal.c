/* p(z) = 2 phi(z) Phi(shape z) (Azzalini 1985). So z = lean |u| + rest v, for normal u and v, where
 * rest = 1 / sqrt(1 + shape^2) and lean = shape rest. */
#include "../numerics/quadrature.h"
#include "../numerics/solve.h"

enum { SHAPE, LOC, SCALE, LEAN, REST, COLUMNS };

static const struct variate_parameter parameters[] = {
    {.name = "shape", .help = "above 0, the upper tail is the longer; 0 gives a normal"},
    VARIATE_LOC_ROW("the centre of the normal that is skewed"),
    VARIATE_SCALE_ROW("the standard deviation of that normal"),
};

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    for (size_t i = 0; i < tile->n; i++) {
        double shape = tile->columns[SHAPE][i];
        derived[REST][i] = 1 / (fabs(shape) < 1e100 ? sqrt(1 + shape * shape) : fabs(shape));
        derived[LEAN][i] = shape * derived[REST][i];
    }
}

static void draw(const struct variate_tile *tile, double *z)
{
    double u[VARIATE_TILE];
    tile->host->normal(tile, tile->n, u);
    tile->host->normal(tile, tile->n, z);
    for (size_t i = 0; i < tile->n; i++)
        z[i] = tile->columns[LEAN][i] * fabs(u[i]) + tile->columns[REST][i] * z[i];
}

static void log_density(const struct variate_tile *tile, const double *z, double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = tile->columns[SHAPE][i] * z[i];
    tile->host->normal_log_cdf(tile->n, out, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] += VARIATE_LOG_2 - VARIATE_LOG_SQRT_2PI - 0.5 * z[i] * z[i];
}

/* The short tail beyond |z|. With Mills' ratio R, it is rest / pi times the integral of
 * exp(-y^2 / 2) R(|lean| y) from y = |z| / rest on. */
static double log_short_tail(const struct variate_host *host, double lean, double rest, double z)
{
    double start = fmin(fabs(z) / rest, 1e200);
    double reach = bell_reach(start);
    double u[GAUSS_NODES];
    double values[GAUSS_NODES];
    gauss_nodes(0, reach, u);
    gauss_nodes(fabs(lean) * start, fabs(lean) * reach, values);
    host->mills_ratio(GAUSS_NODES, values, values);
    host->log(GAUSS_NODES, values, values);
    for (size_t j = 0; j < GAUSS_NODES; j++)
        values[j] -= u[j] * (start + u[j] / 2);
    return variate_at(host->log, rest * reach / VARIATE_PI) - 0.5 * start * start +
           gauss_log_mean(host, values);
}

/* Folded at 0, the law is a half normal. So the other tails follow from the short one. */
static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *z,
                     double *out)
{
    const struct variate_host *host = tile->host;
    for (size_t i = 0; i < tile->n; i++) {
        double lean = tile->columns[LEAN][i];
        double along = lean < 0 ? -z[i] : z[i];
        double log_short = log_short_tail(host, lean, tile->columns[REST][i], z[i]);
        if ((tail == VARIATE_LOWER) != (lean < 0)) {
            double within = variate_at(host->erf, fmax(along, 0) * sqrt(0.5));
            out[i] = fmin(log_add(host, log_short, variate_at(host->log, within)), 0);
        } else if (along > 0) {
            double log_both = VARIATE_LOG_2 + variate_at(host->normal_log_cdf, -along);
            double log_share = fmin(log_short - log_both, -VARIATE_LOG_2);
            out[i] = log_both + variate_at(host->log_complement, log_share);
        } else {
            out[i] = variate_at(host->log_complement, log_short);
        }
    }
}

/* Each side of 0 is taken as a half normal. */
static double guess(const struct variate_tile *lane, enum variate_tail tail, double p)
{
    double sign = tail == VARIATE_LOWER ? 1 : -1;
    double shape = sign * lane->columns[SHAPE][0];
    double mass;
    lane->host->atan2(1, &(double){1}, &shape, &mass);
    mass /= VARIATE_PI;
    if (p > mass)
        return sign * (p - mass) / (1 - mass) * sqrt(VARIATE_PI / 2);
    return sign * (shape > 0 ? lane->columns[REST][0] : 1) *
           variate_at(lane->host->normal_quantile, p / (2 * mass));
}

static const struct solvable LAW = {COLUMNS, log_density, log_tail, guess, .lower = -INFINITY};

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *z)
{
    solve_quantiles(tile, &LAW, tail, p, z);
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (!tile->constant)
        return;
    double reach = fmin(40 / fabs(tile->columns[SHAPE][0]), 0.6);
    instance->mode = solve_mode(tile, &LAW, -reach, reach);
}

VARIATE_PLUGIN(.name = "skew_normal", .help = "a bell with one tail shortened",
               .flags = VARIATE_STANDARD | VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED |
                        VARIATE_SLOW_QUANTILE,
               VARIATE_PARAMETERS(parameters), .prepare = {2, prepare}, .setup = setup,
               .draw = draw, .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .formula = "log(erfc(-shape * z / sqrt(2))) - z^2 / 2 - log(2 * pi) / 2")
