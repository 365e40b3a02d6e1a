/* z = sigma N + gamma C, for a standard normal N and a standard Cauchy C.
 *
 * The density is their convolution, by the trapezoid rule over N, with the Cauchy's pole midway
 * between two nodes. All that the rule misses is then the pole's residue (Matta and Reichel 1971).
 * The sum gives the wings and the residue the core, so neither is lost beside the other. */
#include "../numerics/quadrature.h"
#include "../numerics/solve.h"

enum { SIGMA, GAMMA, COLUMNS };

static const struct variate_parameter parameters[] = {
    {.name = "sigma", .help = "the standard deviation of the normal", .range = VARIATE_FROM(0)},
    {.name = "gamma", .help = "the Cauchy's half width at half height", .range = VARIATE_FROM(0)},
    VARIATE_LOC_ROW("the centre"),
};

/* In standard deviations. The rule's error is exp(-2 pi^2 / STEP^2), or 6e-16. */
enum { SIDE_NODES = 12, NODES = 2 * SIDE_NODES + 1 };
static const double STEP = 0.75;
static const double POLE_REACH = 2 * VARIATE_PI / 0.75; /* a farther pole leaves no residue */

static void draw(const struct variate_tile *tile, double *z)
{
    double cauchy[VARIATE_TILE];
    tile->host->draw(tile, &(struct variate_call){"cauchy", tile->n, {NULL}}, cauchy);
    tile->host->normal(tile, tile->n, z);
    for (size_t i = 0; i < tile->n; i++)
        z[i] = tile->columns[SIGMA][i] * z[i] + tile->columns[GAMMA][i] * cauchy[i];
}

/* Points z + i gamma, as x + i y in units of sigma. moments[k] is the convolution with N^k as a
 * weight, over exp(log_unit). */
struct profile {
    double sigma[VARIATE_TILE], x[VARIATE_TILE], y[VARIATE_TILE], log_y[VARIATE_TILE];
    double moments[3][VARIATE_TILE];
    double log_unit[VARIATE_TILE];
};

/* Over y, which may have underflowed. Each node's weight follows from the last. */
static void sum_wings(const struct variate_host *host, size_t n, struct profile *at)
{
    double t[VARIATE_TILE];
    double weight[VARIATE_TILE];
    double growth[VARIATE_TILE];
    if (n == 0)
        return;
    for (size_t i = 0; i < n; i++) {
        t[i] = at->x[i] - STEP * (floor(at->x[i] / STEP) + 0.5) - STEP * SIDE_NODES;
        weight[i] = -t[i] * t[i] / 2 - VARIATE_LOG_SQRT_2PI - VARIATE_LOG_PI;
        growth[i] = -STEP * (t[i] + STEP / 2);
        at->moments[0][i] = at->moments[1][i] = at->moments[2][i] = 0;
    }
    host->exp(n, weight, weight);
    host->exp(n, growth, growth);
    double slowing = variate_at(host->exp, -STEP * STEP);
    for (int k = 0; k < NODES; k++)
        for (size_t i = 0; i < n; i++) {
            double node = t[i] + k * STEP;
            double gap = at->x[i] - node;
            double term = STEP * weight[i] / (gap * gap + at->y[i] * at->y[i]);
            at->moments[0][i] += term;
            at->moments[1][i] += term * node;
            at->moments[2][i] += term * node * node;
            weight[i] *= growth[i];
            growth[i] *= slowing;
        }
}

/* Adds the real part of 2 (x + i y)^k phi(x + i y) / (1 + exp(2 pi y / STEP)). */
static void add_core(const struct variate_host *host, size_t n, struct profile *at)
{
    enum { WING, CORE, DAMPING, COSINE, SINE, PARTS };
    double parts[PARTS][VARIATE_TILE];
    for (size_t i = 0; i < n; i++) {
        double x = at->x[i];
        double y = at->y[i];
        double log_core = y < POLE_REACH ? (y * y - x * x) / 2 : -INFINITY;
        at->log_unit[i] = log_core > at->log_y[i] ? log_core : at->log_y[i];
        parts[WING][i] = at->log_y[i] - at->log_unit[i];
        parts[CORE][i] = log_core - at->log_unit[i] + VARIATE_LOG_2 - VARIATE_LOG_SQRT_2PI;
        parts[DAMPING][i] = y < POLE_REACH ? POLE_REACH * y : 0;
        parts[SINE][i] = parts[CORE][i] > -100 ? -x * y : 0;
    }
    for (size_t k = WING; k <= DAMPING; k++)
        host->exp(n, parts[k], parts[k]);
    host->cos(n, parts[SINE], parts[COSINE]);
    host->sin(n, parts[SINE], parts[SINE]);
    for (size_t k = 0; k < 3; k++)
        for (size_t i = 0; i < n; i++) {
            double real = parts[COSINE][i];
            at->moments[k][i] = parts[WING][i] * at->moments[k][i] +
                                parts[CORE][i] / (1 + parts[DAMPING][i]) * real;
            parts[COSINE][i] = real * at->x[i] - parts[SINE][i] * at->y[i];
            parts[SINE][i] = real * at->y[i] + parts[SINE][i] * at->x[i];
        }
}

/* At each z[j], in lane `first + j * step`. A sigma too small to change a Cauchy's digits is raised
 * to where it still cannot. */
static void convolve(const struct variate_tile *tile, size_t first, size_t step, size_t n,
                     const double *z, struct profile *at)
{
    if (n == 0) /* or GCC takes the arrays for unset */
        return;
    for (size_t j = 0; j < n; j++) {
        double sigma = tile->columns[SIGMA][first + j * step];
        double gamma = tile->columns[GAMMA][first + j * step];
        double least = 1e-8 * (fabs(z[j]) > gamma ? fabs(z[j]) : gamma) + DBL_TRUE_MIN;
        at->sigma[j] = sigma > least ? sigma : least;
        at->x[j] = z[j] / at->sigma[j];
        at->y[j] = gamma / at->sigma[j];
        at->log_y[j] = gamma;
    }
    tile->host->log_ratio(n, at->log_y, at->sigma, at->log_y);
    sum_wings(tile->host, n, at);
    add_core(tile->host, n, at);
}

static void log_profile(const struct variate_tile *tile, size_t first, size_t step, size_t n,
                        const double *z, double *out)
{
    struct profile at;
    if (n == 0) /* or GCC takes the arrays for unset */
        return;
    convolve(tile, first, step, n, z, &at);
    tile->host->log_ratio(n, at.moments[0], at.sigma, out);
    for (size_t j = 0; j < n; j++) {
        double x = z[j] / tile->columns[SIGMA][first + j * step];
        out[j] += tile->columns[GAMMA][first + j * step] > 0 ? at.log_unit[j] : -x * x / 2;
    }
}

static bool is_point(const struct variate_tile *tile, size_t i)
{
    return tile->columns[SIGMA][i] + tile->columns[GAMMA][i] == 0;
}

static void log_density(const struct variate_tile *tile, const double *z, double *out)
{
    VARIATE_REQUIRE(tile, i, !is_point(tile, i),
                    "a density is needed, so the spread must be above 0: sigma, gamma or both");
    log_profile(tile, 0, 1, tile->n, z, out);
}

/* The Cauchy's tail beyond z >= 0, averaged over the normal's nodes. That is right where its pole
 * is far from them. It is linear in a tiny gamma. */
static double log_wing(const struct variate_host *host, double sigma, double gamma, double z)
{
    double unit = fmax(z, gamma);
    double heights[NODES];
    double gaps[NODES];
    for (int k = 0; k < NODES; k++) {
        heights[k] = fmax(gamma / unit, 1e-100);
        gaps[k] = z / unit - sigma / unit * STEP * (k - SIDE_NODES);
    }
    double log_shortfall;
    host->log_ratio(1, &gamma, &(double){unit}, &log_shortfall);
    log_shortfall -= variate_at(host->log, heights[0]);
    host->atan2(NODES, heights, gaps, gaps);
    host->log(NODES, gaps, gaps);
    for (int k = 0; k < NODES; k++)
        gaps[k] -= STEP * STEP * (k - SIDE_NODES) * (k - SIDE_NODES) / 2;
    return log_sum(host, NODES, gaps) + log_shortfall + variate_at(host->log, STEP) -
           VARIATE_LOG_SQRT_2PI - VARIATE_LOG_PI;
}

/* Beyond z >= 0. Within ten sigma, the density is integrated out to there. */
static double log_outer_tail(const struct variate_tile *tile, size_t i, double z)
{
    const struct variate_host *host = tile->host;
    double sigma = tile->columns[SIGMA][i];
    double gamma = tile->columns[GAMMA][i];
    if (gamma > 10 * sigma)
        return log_wing(host, sigma, gamma, z);
    double edge = fmax(z / sigma, 10);
    double far = variate_at(host->normal_log_cdf, -edge);
    if (edge > 10)
        return log_add(host, far, log_wing(host, sigma, gamma, z));
    struct variate_tile unit = *tile;
    unit.columns = (const double *[]){&(double){1}, &(double){gamma / sigma}};
    double x[GAUSS_NODES];
    double values[GAUSS_NODES];
    gauss_nodes(z / sigma, edge - z / sigma, x);
    log_profile(&unit, 0, 0, GAUSS_NODES, x, values);
    double near = gauss_log_mean(host, values) + variate_at(host->log, edge - z / sigma);
    return log_sum(host, 3, (double[]){near, far, log_wing(host, 1, gamma / sigma, edge)});
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *z,
                     double *out)
{
    for (size_t i = 0; i < tile->n; i++) {
        double outer = is_point(tile, i) ? -INFINITY
                       : z[i] == 0       ? -VARIATE_LOG_2
                                         : log_outer_tail(tile, i, fabs(z[i]));
        out[i] = (z[i] >= 0) == (tail == VARIATE_UPPER)
                     ? outer
                     : variate_at(tile->host->log_complement, outer);
    }
}

/* The wider of the two parts' quantiles. */
static double guess(const struct variate_tile *lane, enum variate_tail tail, double p)
{
    double z = fmax(-lane->columns[SIGMA][0] * variate_at(lane->host->normal_quantile, p),
                    lane->columns[GAMMA][0] / variate_at(lane->host->tan, VARIATE_PI * p));
    return p == 0.5 ? 0 : tail == VARIATE_LOWER ? -z : z;
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *z)
{
    static const struct solvable LAW = {COLUMNS, log_density, log_tail, guess, -INFINITY, is_point};
    solve_quantiles(tile, &LAW, tail, p, z);
}

/* The derivatives of a normal density are its products with -N and N^2 - 1. That in gamma follows,
 * since stretching z, sigma and gamma alike only thins the density. */
static void gradient(const struct variate_tile *tile, const double *z, double *by_z,
                     double *const *by_parameter)
{
    struct profile at;
    convolve(tile, 0, 1, tile->n, z, &at);
    for (size_t i = 0; i < tile->n; i++) {
        double gamma = tile->columns[GAMMA][i];
        double first = at.moments[1][i] / at.moments[0][i];
        double second = at.moments[2][i] / at.moments[0][i];
        if (by_z)
            by_z[i] = -first / at.sigma[i];
        if (by_parameter[SIGMA])
            by_parameter[SIGMA][i] = (second - 1) / at.sigma[i];
        if (by_parameter[GAMMA] && gamma > 0)
            by_parameter[GAMMA][i] = (at.x[i] * first - second) / gamma;
    }
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (tile->constant && is_point(tile, 0))
        instance->constraint = VARIATE_ATOMS;
    else if (tile->constant)
        instance->mode = 0;
}

VARIATE_PLUGIN(.name = "voigt", .help = "a normal plus a Cauchy: the shape of a spectral line",
               .flags = VARIATE_STANDARD | VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED |
                        VARIATE_SLOW_QUANTILE,
               VARIATE_PARAMETERS(parameters), .uses = {"cauchy"}, .setup = setup, .draw = draw,
               .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .gradient = gradient)
