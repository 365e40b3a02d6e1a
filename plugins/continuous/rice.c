/* p(x) = x / scale^2 exp(-(x^2 + distance^2) / (2 scale^2)) I0(x distance / scale^2) for x >= 0.
 * That is a normal bell about `distance`, times a factor that varies slowly. */
#include "../numerics/bessel.h"
#include "../numerics/quadrature.h"
#include "../numerics/solve.h"

enum { DISTANCE, SCALE, LOG_DISTANCE, LOG_SCALE, COLUMNS };

static const struct variate_parameter parameters[] = {
    {.name = "distance",
     .help = "from the origin to the normal's centre, in the units of x",
     .range = VARIATE_FROM(0)},
    {.name = "scale",
     .help = "the standard deviation of each coordinate",
     .flags = VARIATE_SPREAD,
     .range = VARIATE_FROM(0),
     VARIATE_DEFAULT(1)},
};

/* Of I0. Past this it falls as one over the root, which is carried on in logarithms. */
static const double HUGE_ARGUMENT = 1e300;
static const double LOG_HUGE_ARGUMENT = 690.77552789821370521;

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    tile->host->log(tile->n, tile->columns[DISTANCE], derived[LOG_DISTANCE]);
    tile->host->log(tile->n, tile->columns[SCALE], derived[LOG_SCALE]);
}

/* Squares are taken in a unit in which they neither overflow nor vanish. */
static void draw(const struct variate_tile *tile, double *x)
{
    double across[VARIATE_TILE];
    tile->host->normal(tile, tile->n, x);
    tile->host->normal(tile, tile->n, across);
    for (size_t i = 0; i < tile->n; i++) {
        double size = tile->columns[DISTANCE][i] + tile->columns[SCALE][i];
        double unit = size > 0x1p400 ? 0x1p600 : size < 0x1p-400 ? 0x1p-600 : 1;
        double per_unit = size > 0x1p400 ? 0x1p-600 : size < 0x1p-400 ? 0x1p600 : 1;
        double scale = tile->columns[SCALE][i] * per_unit;
        double along = tile->columns[DISTANCE][i] * per_unit + scale * x[i];
        x[i] = unit * sqrt(along * along + (scale * across[i]) * (scale * across[i]));
    }
}

static double deviation(const struct variate_tile *tile, size_t i, double x)
{
    return (x - tile->columns[DISTANCE][i]) / tile->columns[SCALE][i];
}

static double argument(const struct variate_tile *tile, size_t i, double x)
{
    double scale = tile->columns[SCALE][i];
    double product = x / scale * (tile->columns[DISTANCE][i] / scale);
    return product > HUGE_ARGUMENT ? HUGE_ARGUMENT : product > 0 ? product : 0;
}

/* The slow factor at each x[j], in lane `first + j * step`. */
static void log_factor(const struct variate_tile *tile, size_t first, size_t step, size_t n,
                       const double *x, double *out)
{
    double log_x[VARIATE_TILE];
    double deficit[VARIATE_TILE];
    if (n == 0) /* or GCC takes the arrays for unset */
        return;
    for (size_t j = 0; j < n; j++)
        log_x[j] = argument(tile, first + j * step, x[j]);
    bessel_i0(tile->host, n, log_x, out, deficit);
    tile->host->log(n, x, log_x);
    for (size_t j = 0; j < n; j++) {
        double log_front = log_x[j] - 2 * tile->columns[LOG_SCALE][first + j * step];
        double excess =
            log_front + tile->columns[LOG_DISTANCE][first + j * step] - LOG_HUGE_ARGUMENT;
        out[j] += log_front - 2 * VARIATE_LOG_SQRT_2PI - (excess > 0 ? excess / 2 : 0);
    }
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    log_factor(tile, 0, 1, tile->n, x, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] -= 0.5 * deviation(tile, i, x[i]) * deviation(tile, i, x[i]);
}

/* Integrates the density from x on, downwards if `sign` is -1. */
static double log_outer_tail(const struct variate_tile *tile, size_t i, double x, double sign)
{
    double scale = tile->columns[SCALE][i];
    double slope = sign * deviation(tile, i, x);
    double reach = bell_reach(slope);
    bool reaches_zero = sign < 0 && x / scale < reach;
    double u[GAUSS_NODES];
    double places[GAUSS_NODES];
    double values[GAUSS_NODES];
    gauss_nodes(0, reaches_zero ? x / scale : reach, u);
    gauss_nodes(x, reaches_zero ? -x : sign * fmin(scale * reach, DBL_MAX - x), places);
    log_factor(tile, i, 0, GAUSS_NODES, places, values);
    for (size_t j = 0; j < GAUSS_NODES; j++)
        values[j] -= u[j] * (slope + u[j] / 2);
    double log_length = reaches_zero
                            ? variate_at(tile->host->log, x)
                            : variate_at(tile->host->log, reach) + tile->columns[LOG_SCALE][i];
    return gauss_log_mean(tile->host, values) + log_length - 0.5 * slope * slope;
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    for (size_t i = 0; i < tile->n; i++) {
        bool above = x[i] > tile->columns[DISTANCE][i] && x[i] > tile->columns[SCALE][i];
        bool empty = fabs(deviation(tile, i, x[i])) > 1e200;
        double outer = empty ? -INFINITY : log_outer_tail(tile, i, x[i], above ? 1 : -1);
        out[i] = above == (tail == VARIATE_UPPER) ? outer
                                                  : variate_at(tile->host->log_complement, outer);
    }
}

/* Near 0 the lower tail is (x / scale)^2 exp(-(distance / scale)^2 / 2) / 2. Elsewhere the law is
 * near a normal. */
static double guess(const struct variate_tile *lane, enum variate_tail tail, double p)
{
    double distance = lane->columns[DISTANCE][0];
    double scale = lane->columns[SCALE][0];
    double score = variate_at(lane->host->normal_quantile, p);
    if (tail == VARIATE_UPPER)
        return fmax(distance, scale) - scale * score;
    double ratio = distance / scale;
    double near_zero = sqrt(2 * p) * variate_at(lane->host->exp, ratio * ratio / 4);
    return near_zero * ratio < 2 ? scale * near_zero
                                 : fmax(distance + scale * score, scale / ratio);
}

static bool is_point(const struct variate_tile *tile, size_t i)
{
    return tile->columns[SCALE][i] == 0;
}

static const struct solvable LAW = {COLUMNS, log_density, log_tail, guess, 0, is_point};

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    solve_quantiles(tile, &LAW, tail, p, x);
}

static void gradient(const struct variate_tile *tile, const double *x, double *by_x,
                     double *const *by_parameter)
{
    double t[VARIATE_TILE];
    double unused[VARIATE_TILE];
    double deficit[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++)
        t[i] = argument(tile, i, x[i]);
    bessel_i0(tile->host, tile->n, t, unused, deficit);
    for (size_t i = 0; i < tile->n; i++) {
        double scale = tile->columns[SCALE][i];
        double d = deviation(tile, i, x[i]);
        if (by_x)
            by_x[i] = 1 / x[i] - (d + tile->columns[DISTANCE][i] / scale * deficit[i]) / scale;
        if (by_parameter[DISTANCE])
            by_parameter[DISTANCE][i] = (d - x[i] / scale * deficit[i]) / scale;
        if (by_parameter[SCALE])
            by_parameter[SCALE][i] = (d * d - 2 + 2 * t[i] * deficit[i]) / scale;
    }
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (!tile->constant || is_point(tile, 0))
        return;
    double distance = tile->columns[DISTANCE][0];
    instance->mode =
        solve_mode(tile, &LAW, distance, fmin(distance + tile->columns[SCALE][0], DBL_MAX));
}

VARIATE_PLUGIN(.name = "rice", .help = "how far a normal point in the plane lies from the origin",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED |
                        VARIATE_SLOW_QUANTILE,
               VARIATE_PARAMETERS(parameters), .support = VARIATE_FROM(0),
               .prepare_density = {2, prepare_density}, .setup = setup, .draw = draw,
               .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .gradient = gradient)
