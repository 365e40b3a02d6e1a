/* p(x) = exp(kappa cos(x - mean)) / (2 pi I0(kappa)), with draws within pi of the mean. The cosine
 * is written as 1 - 2 sin((x - mean) / 2)^2, which keeps its digits when kappa is huge. */
#include "../numerics/bessel.h"

enum { MEAN, KAPPA, FLOOR, NARROWING, LOG_NORMALISER, VARIANCE };

static const struct variate_parameter parameters[] = {
    {.name = "mean",
     .help = "the mean direction, in radians",
     .flags = VARIATE_BOUNDS | VARIATE_UNPREPARED},
    {.name = "kappa",
     .help = "the concentration: about 1 / variance when large",
     .range = VARIATE_FROM(0)},
};

static void prepare_draw(const struct variate_tile *tile, double *const *derived)
{
    for (size_t i = 0; i < tile->n; i++) {
        double kappa = tile->columns[KAPPA][i];
        double half_floor = 0.25 + 0.25 / (sqrt(1 + 4 * kappa * kappa) + 2 * kappa);
        derived[FLOOR][i] = 2 * half_floor;
        derived[NARROWING][i] = sqrt(half_floor / (half_floor + kappa));
    }
}

/* The circular variance is 1 - I1(kappa) / I0(kappa). */
static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    bessel_i0(tile->host, tile->n, tile->columns[KAPPA], derived[LOG_NORMALISER],
              derived[VARIANCE]);
}

static void bounds(const struct variate_tile *tile, double *lower, double *upper)
{
    for (size_t i = 0; i < tile->n; i++) {
        lower[i] = tile->columns[MEAN][i] - VARIATE_PI;
        upper[i] = tile->columns[MEAN][i] + VARIATE_PI;
    }
}

/* Best and Fisher (1979): rejection from a wrapped Cauchy, in the tangent of the half angle. A
 * candidate is kept with probability c exp(1 - c). One uniform gives that test and the sign. */
static void attempt(const struct variate_tile *tile, double *x)
{
    double u[VARIATE_TILE];
    double c[VARIATE_TILE];
    double decay[VARIATE_TILE];
    tile->host->uniform(tile, tile->n, x);
    tile->host->uniform(tile, tile->n, u);
    for (size_t i = 0; i < tile->n; i++)
        x[i] *= VARIATE_PI / 2;
    tile->host->tan(tile->n, x, x);
    for (size_t i = 0; i < tile->n; i++) {
        x[i] *= tile->columns[NARROWING][i];
        double square = x[i] * x[i];
        c[i] = tile->columns[FLOOR][i] + 2 * (tile->columns[KAPPA][i] * (square / (1 + square)));
        decay[i] = 1 - c[i];
    }
    tile->host->exp(tile->n, decay, decay);
    tile->host->atan(tile->n, x, x);
    for (size_t i = 0; i < tile->n; i++) {
        double angle = tile->columns[MEAN][i] + (u[i] < 0.5 ? -2 : 2) * x[i];
        double test = 2 * (u[i] < 0.5 ? u[i] : 1 - u[i]);
        x[i] = test < c[i] * decay[i] ? angle : NAN;
    }
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = 0.5 * (x[i] - tile->columns[MEAN][i]);
    tile->host->sin(tile->n, out, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] =
            -2 * (tile->columns[KAPPA][i] * out[i] * out[i]) - tile->columns[LOG_NORMALISER][i];
}

static void gradient(const struct variate_tile *tile, const double *x, double *by_x,
                     double *const *by_parameter)
{
    double sine[VARIATE_TILE];
    double cosine[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++)
        sine[i] = 0.5 * (x[i] - tile->columns[MEAN][i]);
    tile->host->cos(tile->n, sine, cosine);
    tile->host->sin(tile->n, sine, sine);
    for (size_t i = 0; by_x && i < tile->n; i++)
        by_x[i] = -2 * tile->columns[KAPPA][i] * sine[i] * cosine[i];
    for (size_t i = 0; by_parameter[MEAN] && i < tile->n; i++)
        by_parameter[MEAN][i] = 2 * tile->columns[KAPPA][i] * sine[i] * cosine[i];
    for (size_t i = 0; by_parameter[KAPPA] && i < tile->n; i++)
        by_parameter[KAPPA][i] = tile->columns[VARIANCE][i] - 2 * sine[i] * sine[i];
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (tile->constant)
        instance->mode = tile->columns[MEAN][0];
}

VARIATE_PLUGIN(.name = "von_mises", .help = "a bell on the circle",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED | VARIATE_ANGLE,
               VARIATE_PARAMETERS(parameters), .prepare_draw = {2, prepare_draw},
               .prepare_density = {2, prepare_density}, .setup = setup, .bounds = bounds,
               .attempt = attempt, .log_density = log_density, .lower_formula = "mean - pi",
               .upper_formula = "mean + pi", .gradient = gradient)
