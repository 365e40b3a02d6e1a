/* p(x) = sqrt(shape / (2 pi x^3)) exp(-d^2 / 2) for x > 0, with
 * d = sqrt(shape / x) (x - mean) / mean. */
#include <variate/plugin.h>

enum { MEAN, SHAPE, ROOT_SHAPE, LOG_FACTOR };

static const struct variate_parameter parameters[] = {
    {.name = "mean", .help = "the mean", .range = VARIATE_ABOVE(0)},
    {.name = "shape", .help = "the variance is mean^3 / shape", .range = VARIATE_ABOVE(0)},
};

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    for (size_t i = 0; i < tile->n; i++)
        derived[ROOT_SHAPE][i] = sqrt(tile->columns[SHAPE][i]);
}

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    tile->host->log(tile->n, tile->columns[ROOT_SHAPE], derived[LOG_FACTOR]);
    for (size_t i = 0; i < tile->n; i++)
        derived[LOG_FACTOR][i] -= VARIATE_LOG_SQRT_2PI;
}

/* sqrt(1 + s^2), for s >= 0. */
static double hypotenuse(double s)
{
    return s < 1e100 ? sqrt(1 + s * s) : s;
}

/* Michael, Schucany and Haas (1976): d is a normal, which leaves two roots x to choose between.
 * They are mean / g^2 and mean g^2, and written so they do not cancel. */
static void draw(const struct variate_tile *tile, double *x)
{
    double u[VARIATE_TILE];
    tile->host->normal(tile, tile->n, x);
    tile->host->uniform(tile, tile->n, u);
    for (size_t i = 0; i < tile->n; i++) {
        double root_mean = sqrt(tile->columns[MEAN][i]);
        double s = 0.5 * fabs(x[i]) * (root_mean / tile->columns[ROOT_SHAPE][i]);
        double g = s + hypotenuse(s);
        double factor = u[i] * (1 + g * g) < 1 ? g : 1 / g;
        x[i] = tile->columns[MEAN][i] * factor * factor;
    }
}

static double deviation(const struct variate_tile *tile, size_t i, double x)
{
    return tile->columns[ROOT_SHAPE][i] / sqrt(x) *
           ((x - tile->columns[MEAN][i]) / tile->columns[MEAN][i]);
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    tile->host->log(tile->n, x, out);
    for (size_t i = 0; i < tile->n; i++) {
        double d = deviation(tile, i, x[i]);
        out[i] = tile->columns[LOG_FACTOR][i] - (x[i] > 0 ? 1.5 * out[i] : 0) - 0.5 * d * d;
    }
}

/* With Mills' ratio R and h = sqrt(shape / x), the lower tail is phi(d) (R(-d) + R(d + 2 h)) and
 * the upper is phi(d) (R(d) - R(d + 2 h)). The smaller of them is worked out. A tiny h would cancel
 * in that difference, which is then -2 h R'(m) = 2 h (1 - m R(m)) at the midpoint m = d + h. */
static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    double near[VARIATE_TILE];
    double far[VARIATE_TILE];
    bool upper[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        double h = tile->columns[ROOT_SHAPE][i] / sqrt(x[i]);
        double d = deviation(tile, i, x[i]);
        near[i] = h < 1e-5 ? d + h : fabs(d);
        far[i] = h * (x[i] / tile->columns[MEAN][i] + 1);
    }
    tile->host->mills_ratio(tile->n, near, out);
    tile->host->mills_ratio(tile->n, far, far);
    for (size_t i = 0; i < tile->n; i++) {
        double h = tile->columns[ROOT_SHAPE][i] / sqrt(x[i]);
        double m = near[i];
        double slope = m < 1e4 ? 1 - m * out[i] : 1 / (m * m + 3);
        upper[i] = h < 1e-5 || x[i] > tile->columns[MEAN][i];
        out[i] = h < 1e-5 ? 2 * h * slope : fmax(out[i] + (upper[i] ? -far[i] : far[i]), 0);
    }
    tile->host->log(tile->n, out, out);
    for (size_t i = 0; i < tile->n; i++) {
        double d = deviation(tile, i, x[i]);
        out[i] -= 0.5 * d * d + VARIATE_LOG_SQRT_2PI;
    }
    tile->host->log_complement(tile->n, out, far);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = upper[i] == (tail == VARIATE_UPPER) ? out[i] : far[i];
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (!tile->constant)
        return;
    double s = 1.5 * tile->columns[MEAN][0] / tile->columns[SHAPE][0];
    instance->mode =
        s < INFINITY ? tile->columns[MEAN][0] / (s + hypotenuse(s)) : tile->columns[SHAPE][0] / 3;
}

VARIATE_PLUGIN(.name = "inverse_gaussian",
               .help = "when a drifting random walk first crosses a level",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED,
               VARIATE_PARAMETERS(parameters), .support = VARIATE_FROM(0), .prepare = {1, prepare},
               .prepare_density = {1, prepare_density}, .setup = setup, .draw = draw,
               .log_density = log_density, .log_tail = log_tail,
               .formula = "(log(shape) - log(2 * pi) - 3 * log(x)) / 2 - "
                          "shape / (2 * mean^2) * (x - mean)^2 / x")
