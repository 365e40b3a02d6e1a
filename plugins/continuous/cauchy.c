/* p(x) = scale / (pi (scale^2 + (x - loc)^2)). */
#include <variate/plugin.h>

enum { LOC, SCALE, LOG_NUMERATOR };

static const struct variate_parameter parameters[] = {
    VARIATE_LOC_ROW("the centre"),
    VARIATE_SCALE_ROW("the half width at half height"),
};

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    tile->host->log(tile->n, tile->columns[SCALE], derived[LOG_NUMERATOR]);
    for (size_t i = 0; i < tile->n; i++)
        derived[LOG_NUMERATOR][i] -= VARIATE_LOG_PI;
}

/* The larger of the two squares is taken out of the sum, so that neither overflows. */
static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    double larger[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        double distance = fabs(x[i] - tile->columns[LOC][i]);
        double scale = tile->columns[SCALE][i];
        larger[i] = distance > scale ? distance : scale;
        double ratio = (distance > scale ? scale : distance) / larger[i];
        out[i] = 1 + ratio * ratio;
    }
    tile->host->log(tile->n, larger, larger);
    tile->host->log(tile->n, out, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = tile->columns[LOG_NUMERATOR][i] - 2 * larger[i] - out[i];
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] =
            tail == VARIATE_LOWER ? tile->columns[LOC][i] - x[i] : x[i] - tile->columns[LOC][i];
    tile->host->atan2(tile->n, tile->columns[SCALE], out, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] /= VARIATE_PI;
    tile->host->log(tile->n, out, out);
}

/* tan(pi (p - 1/2)), as a cotangent in the tails, where that angle would lose its digits. */
static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    double sign = tail == VARIATE_LOWER ? 1 : -1;
    for (size_t i = 0; i < tile->n; i++)
        x[i] = VARIATE_PI * (p[i] - (p[i] < 0.25 ? 0 : p[i] > 0.75 ? 1 : 0.5));
    tile->host->tan(tile->n, x, x);
    for (size_t i = 0; i < tile->n; i++) {
        double z = ((p[i] < 0.25) | (p[i] > 0.75)) ? -1 / x[i] : x[i];
        x[i] = tile->columns[LOC][i] + sign * tile->columns[SCALE][i] * z;
    }
}

static void draw(const struct variate_tile *tile, double *x)
{
    double u[VARIATE_TILE];
    tile->host->uniform(tile, tile->n, u);
    quantile(tile, VARIATE_LOWER, u, x);
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (tile->constant)
        instance->mode = tile->columns[LOC][0];
}

VARIATE_PLUGIN(.name = "cauchy", .help = "the Lorentzian line shape, which has no mean",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED,
               VARIATE_PARAMETERS(parameters), .prepare_density = {1, prepare_density},
               .setup = setup, .draw = draw, .log_density = log_density, .log_tail = log_tail,
               .quantile = quantile,
               .formula = "-log(pi) - log(scale) - log1p((x - loc)^2 / scale^2)")
