/* Nolan's S1: with u = scale t, the log of the characteristic function at t > 0 is
 *   i loc t - u^alpha (1 - i beta tan(pi alpha / 2)),  or if alpha is 1,
 *   i loc t - u (1 + i beta (2 / pi) log t).
 * In the second, `scale` moves the law too. So the host supplies only the location. */
#include "../numerics/solve.h"
#include "zolotarev.h"

enum { ALPHA, BETA, LOC, SCALE, INDEX, TANGENT, SHIFT, LOG_SCALE, LOG_SECANT };
enum { SPAN = LOG_SECANT + 1, GAP = SPAN + 2, COLUMNS = GAP + 2 }; /* above 0, and then below */

static const struct variate_parameter parameters[] = {
    {.name = "alpha",
     .help = "the tails fall as x^-alpha; 2 gives a normal",
     .flags = VARIATE_BOUNDS,
     .range = VARIATE_ABOVE_TO(0, 2)},
    {.name = "beta",
     .help = "the upper tail has the weight 1 + beta, and the lower 1 - beta",
     .flags = VARIATE_BOUNDS,
     .range = VARIATE_FROM_TO(-1, 1)},
    VARIATE_LOC_ROW("the mean, if alpha is above 1"),
    {.name = "scale",
     .help = "if alpha is 2, the standard deviation over sqrt(2)",
     .flags = VARIATE_SPREAD,
     .range = VARIATE_FROM(0),
     VARIATE_DEFAULT(1)},
};

/* An alpha nearer to 1 would lose more digits in its own formulas than it does in those of 1,
 * shifted. The INDEX is the alpha whose formulas serve. */
static const double NEAR_ONE = 0x1p-25;
static const double LEAST_INDEX = 1e-100;

static void find_tangent(const struct variate_tile *tile, double *index, double *tangent)
{
    const double *alpha = tile->columns[ALPHA];
    for (size_t i = 0; i < tile->n; i++) {
        double gap = fabs(alpha[i] - 1);
        index[i] = gap < NEAR_ONE ? 1 : alpha[i] < LEAST_INDEX ? LEAST_INDEX : alpha[i];
        tangent[i] = VARIATE_PI / 2 * lesser(gap, lesser(index[i], 2 - index[i]));
    }
    tile->host->tan(tile->n, tangent, tangent);
    for (size_t i = 0; i < tile->n; i++) {
        double size = fabs(alpha[i] - 1) < 0.5 ? 1 / tangent[i] : tangent[i];
        tangent[i] = alpha[i] == 1 ? 0 : alpha[i] < 1 ? size : -size;
    }
}

/* alpha span = pi alpha / 2 + atan(beta tangent), as one arctangent. */
static void find_side(const struct variate_tile *tile, double *const *derived, size_t side)
{
    double *span = derived[SPAN + side];
    double *gap = derived[GAP + side];
    double run[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        double beta = side == 0 ? tile->columns[BETA][i] : -tile->columns[BETA][i];
        double tangent = derived[TANGENT][i];
        run[i] = (derived[INDEX][i] < 1 ? 1 : -1) * (1 - beta * tangent * tangent);
        span[i] = fabs((1 + beta) * tangent / run[i]);
    }
    tile->host->atan(tile->n, span, span);
    for (size_t i = 0; i < tile->n; i++) {
        double acute = span[i];
        span[i] = (run[i] > 0 ? acute : VARIATE_PI - acute) / derived[INDEX][i];
        gap[i] = run[i] > 0 ? VARIATE_PI - acute : acute;
    }
}

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    find_tangent(tile, derived[INDEX], derived[TANGENT]);
    find_side(tile, derived, 0);
    find_side(tile, derived, 1);
    tile->host->log(tile->n, tile->columns[SCALE], derived[LOG_SCALE]);
    for (size_t i = 0; i < tile->n; i++) {
        double lean = tile->columns[BETA][i] * derived[TANGENT][i];
        double drift = 2 / VARIATE_PI * tile->columns[BETA][i] * derived[LOG_SCALE][i];
        derived[SHIFT][i] =
            (tile->columns[ALPHA][i] == 1) & (tile->columns[SCALE][i] > 0) ? drift : lean;
        derived[LOG_SECANT][i] = sqrt(1 + lean * lean);
    }
    tile->host->log(tile->n, derived[LOG_SECANT], derived[LOG_SECANT]);
}

static void bounds(const struct variate_tile *tile, double *lower, double *upper)
{
    for (size_t i = 0; i < tile->n; i++) {
        double beta = tile->columns[ALPHA][i] < 1 ? tile->columns[BETA][i] : 0;
        lower[i] = beta == 1 ? 0 : -INFINITY;
        upper[i] = beta == -1 ? 0 : INFINITY;
    }
}

static struct side side_of(const struct variate_tile *tile, size_t i, bool below)
{
    double spans[] = {tile->columns[SPAN][i], tile->columns[SPAN + 1][i]};
    double gaps[] = {tile->columns[GAP][i], tile->columns[GAP + 1][i]};
    return (struct side){tile->columns[INDEX][i], below ? spans[1] : spans[0],
                         below ? spans[0] : spans[1], below ? gaps[1] : gaps[0]};
}

/* -- Draws: Chambers, Mallows and Stuck (1976), from a uniform u and an exponential e -----------
 */

static void draw_at_one(const struct variate_tile *tile, const double *u, const double *e,
                        double *x)
{
    double cosine[VARIATE_TILE];
    double sine[VARIATE_TILE];
    double logs[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        cosine[i] = VARIATE_PI * lesser(u[i], 1 - u[i]);
        sine[i] = VARIATE_PI * (u[i] - 0.5);
    }
    tile->host->sin(tile->n, cosine, cosine);
    tile->host->sin(tile->n, sine, sine);
    for (size_t i = 0; i < tile->n; i++) {
        double beta = tile->columns[BETA][i];
        double ratio = ((1 + beta) * u[i] + (1 - beta) * (1 - u[i])) / cosine[i];
        sine[i] *= ratio;
        logs[i] = ratio / e[i];
    }
    tile->host->log(tile->n, logs, logs);
    for (size_t i = 0; i < tile->n; i++) {
        double z = sine[i] + 2 / VARIATE_PI * tile->columns[BETA][i] * logs[i];
        double own = tile->columns[SCALE][i] * (z + tile->columns[SHIFT][i]);
        x[i] = tile->columns[INDEX][i] == 1 ? own : x[i];
    }
}

static void draw_elsewhere(const struct variate_tile *tile, const double *u, const double *e,
                           double *x)
{
    double from[VARIATE_TILE];
    double to[VARIATE_TILE];
    double sum[VARIATE_TILE];
    double past[VARIATE_TILE]; /* the angle at which draws change sign */
    for (size_t i = 0; i < tile->n; i++) {
        struct side above = side_of(tile, i, false);
        double early = VARIATE_PI * u[i];
        double late = VARIATE_PI * (1 - u[i]);
        past[i] = u[i] < 0.5 ? early - above.before : above.span - late;
        struct angles angles =
            angles_at(side_of(tile, i, past[i] < 0), fabs(past[i]), past[i] < 0 ? early : late);
        from[i] = angles.from;
        to[i] = angles.to;
        sum[i] = angles.sum;
    }
    tile->host->sin(tile->n, from, from);
    tile->host->sin(tile->n, to, to);
    tile->host->sin(tile->n, sum, sum);
    for (size_t i = 0; i < tile->n; i++) {
        double inverse = 1 / (to[i] * e[i]);
        from[i] *= inverse * e[i];
        sum[i] *= inverse;
    }
    tile->host->log(tile->n, sum, sum);
    for (size_t i = 0; i < tile->n; i++) {
        double alpha = tile->columns[INDEX][i];
        sum[i] = ((1 - alpha) * sum[i] + tile->columns[LOG_SECANT][i]) / alpha +
                 tile->columns[LOG_SCALE][i];
    }
    tile->host->scaled_exp(tile->n, from, sum, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = copysign(x[i], past[i]);
}

static void draw(const struct variate_tile *tile, double *x)
{
    double u[VARIATE_TILE];
    double e[VARIATE_TILE];
    tile->host->uniform(tile, tile->n, u);
    tile->host->exponential(tile, tile->n, e);
    size_t at_one = 0;
    for (size_t i = 0; i < tile->n; i++) {
        at_one += tile->columns[INDEX][i] == 1;
        x[i] = 0;
    }
    if (at_one < tile->n)
        draw_elsewhere(tile, u, e, x);
    if (at_one > 0)
        draw_at_one(tile, u, e, x);
}

/* -- The density and tails --------------------------------------------------------------------- */

/* A point, mirrored if need be so that it lies above 0, or with an index of 1, so that beta does.
 */
struct point {
    struct zolotarev integral;
    bool mirrored;
    double log_z;
    double log_excess; /* with an index of 1, a z is brought in by this much, along its power law */
};

static struct point point_at(const struct variate_tile *tile, size_t i, double x,
                             enum integrand integrand)
{
    const double log_edge = 57.564627324851142100; /* of 1e25 */
    double beta = tile->columns[BETA][i];
    struct point point = {{tile->host, side_of(tile, i, x < 0), .integrand = integrand},
                          .mirrored = x < 0};
    tile->host->log_ratio(1, &(double){fabs(x)}, &tile->columns[SCALE][i], &point.log_z);
    point.integral.place = point.log_z - tile->columns[LOG_SECANT][i] / tile->columns[INDEX][i];
    if (tile->columns[INDEX][i] != 1)
        return point;
    point.mirrored = beta < 0;
    point.log_excess = fmax(point.log_z - log_edge, 0);
    double z = point.log_excess > 0 ? copysign(1e25, x)
                                    : x / tile->columns[SCALE][i] - tile->columns[SHIFT][i];
    point.integral.side = (struct side){.alpha = 1, .span = VARIATE_PI};
    point.integral.beta = fmax(fabs(beta), 1e-30);
    point.integral.place = point.mirrored ? -z : z;
    return point;
}

static double standard_log_density(const struct variate_tile *tile, size_t i, double x)
{
    const struct variate_host *host = tile->host;
    struct point point = point_at(tile, i, x, DENSITY);
    struct side side = point.integral.side;
    if (side.alpha == 1)
        return zolotarev_log_mean(&point.integral) - 2 * point.log_excess +
               variate_at(host->log, VARIATE_PI / 2 / point.integral.beta);
    if (x == 0)
        return variate_at(host->lgamma, 1 + 1 / side.alpha) - VARIATE_LOG_PI +
               variate_at(host->log, variate_at(host->sin, lesser(side.span, side.before))) -
               tile->columns[LOG_SECANT][i] / side.alpha;
    if (side.span == 0)
        return -INFINITY;
    return zolotarev_log_mean(&point.integral) - point.log_z +
           variate_at(host->log, tile->columns[ALPHA][i]) +
           variate_at(host->log, side.span / VARIATE_PI / fabs(side.alpha - 1));
}

__attribute__((noinline)) static void log_density(const struct variate_tile *tile, const double *x,
                                                  double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = standard_log_density(tile, i, x[i]) - tile->columns[LOG_SCALE][i];
}

/* The log of the share of the span whose draws lie beyond the point, or else short of it. */
static double log_share(struct point *point, bool beyond)
{
    struct zolotarev *integral = &point->integral;
    if (integral->side.span == 0 || (integral->side.alpha != 1 && point->log_z == -INFINITY))
        return beyond ? 0 : -INFINITY;
    double log_mean = fmin(zolotarev_log_mean(integral), 0) - point->log_excess;
    bool found_beyond = (integral->integrand == EXP_MINUS_G) == (integral->side.alpha > 1);
    return found_beyond == beyond ? log_mean : variate_at(integral->host->log_complement, log_mean);
}

__attribute__((noinline)) static void log_tail(const struct variate_tile *tile,
                                               enum variate_tail tail, const double *x, double *out)
{
    for (size_t i = 0; i < tile->n; i++) {
        struct point point = point_at(tile, i, x[i], EXP_MINUS_G);
        bool beyond = (tail == VARIATE_UPPER) != point.mirrored;
        double logs[] = {point.integral.side.span, beyond ? 0 : point.integral.side.before};
        tile->host->log(2, logs, logs);
        logs[0] += log_share(&point, beyond);
        out[i] = fmin(log_sum(tile->host, 2, logs) - VARIATE_LOG_PI, 0);
    }
}

static bool is_point(const struct variate_tile *tile, size_t i)
{
    return tile->columns[SCALE][i] == 0;
}

/* The tail's power law, and a normal for when that has no weight. */
static double guess(const struct variate_tile *lane, enum variate_tail tail, double p)
{
    const struct variate_host *host = lane->host;
    double alpha = lane->columns[INDEX][0];
    double sign = tail == VARIATE_UPPER ? 1 : -1;
    double weight = (1 + sign * lane->columns[BETA][0]) / VARIATE_PI *
                    variate_at(host->sin, VARIATE_PI / 2 * lesser(alpha, 2 - alpha)) *
                    variate_at(host->exp, variate_at(host->lgamma, alpha));
    double far = weight / p;
    host->pow(1, &far, &(double){1 / alpha}, &far);
    double near = lane->columns[SHIFT][0] - sign * variate_at(host->normal_quantile, p);
    double z = sign * far * (1 - 2 * p) + (alpha > 0.5 ? near : 0);
    return is_point(lane, 0) ? 0 : lane->columns[SCALE][0] * z;
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    static const struct solvable LAW = {COLUMNS, log_density, log_tail, guess, -INFINITY, is_point};
    solve_quantiles(tile, &LAW, tail, p, x);
}

/* -- The gradient ------------------------------------------------------------------------------ */

/* By a difference in parameter k, or in x if k is LOC. The density is smooth to about 1e-13. */
__attribute__((noinline)) static double slope(const struct variate_tile *tile, size_t i, double x,
                                              size_t k, double low, double high)
{
    double values[COLUMNS][2];
    double *columns[COLUMNS];
    for (size_t c = 0; c < COLUMNS; c++) {
        columns[c] = values[c];
        values[c][0] = values[c][1] = c == LOC ? x : tile->columns[c][i];
    }
    values[k][0] = low;
    values[k][1] = high;
    struct variate_tile pair = *tile;
    pair.n = 2;
    pair.columns = (const double *const *)columns;
    double logs[2];
    prepare(&pair, columns);
    log_density(&pair, values[LOC], logs);
    return isfinite(logs[1] - logs[0]) && low < high ? (logs[1] - logs[0]) / (high - low) : 0;
}

/* Each step is in proportion to how fast the law moves, which near an alpha of 1 is very fast. */
static void gradient(const struct variate_tile *tile, const double *x, double *by_x,
                     double *const *by_parameter)
{
    const double step = 2e-5;
    for (size_t i = 0; i < tile->n; i++) {
        double alpha = tile->columns[ALPHA][i];
        double beta = tile->columns[BETA][i];
        double scale = tile->columns[SCALE][i];
        double tangent = fabs(tile->columns[TANGENT][i]);
        double h = step * alpha / (1 + fabs(beta) * tangent * tangent);
        if (by_parameter[ALPHA])
            by_parameter[ALPHA][i] = slope(tile, i, x[i], ALPHA, alpha - h, fmin(alpha + h, 2));
        h = step / (1 + tangent);
        if (by_parameter[BETA])
            by_parameter[BETA][i] =
                slope(tile, i, x[i], BETA, fmax(beta - h, -1), fmin(beta + h, 1));
        h = step *
            (alpha < 0.5 ? fabs(x[i]) : scale + fabs(x[i] - scale * tile->columns[SHIFT][i]));
        double along =
            by_x || by_parameter[SCALE] ? slope(tile, i, x[i], LOC, x[i] - h, x[i] + h) : 0;
        if (by_x)
            by_x[i] = along;
        if (by_parameter[SCALE])
            by_parameter[SCALE][i] =
                -(1 + x[i] * along) / scale - (alpha == 1 ? 2 / VARIATE_PI * beta * along : 0);
    }
}

VARIATE_PLUGIN(.name = "stable", .help = "the limit of sums of values with power-law tails",
               .flags = VARIATE_STANDARD | VARIATE_NORMALISED | VARIATE_UNIMODAL |
                        VARIATE_SLOW_QUANTILE,
               VARIATE_PARAMETERS(parameters), .prepare = {COLUMNS - INDEX, prepare},
               .bounds = bounds, .draw = draw, .log_density = log_density, .log_tail = log_tail,
               .quantile = quantile, .gradient = gradient,
               .lower_formula = "if(alpha < 1 and beta == 1, loc, -inf)",
               .upper_formula = "if(alpha < 1 and beta == -1, loc, inf)")
