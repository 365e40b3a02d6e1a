/* P(Z <= z) = 1 / (1 + z^-shape) for z >= 0. So shape log z is a standard logistic. */
#include <variate/plugin.h>

enum { SHAPE, SCALE, LOG_SHAPE };

static const struct variate_parameter parameters[] = {
    {.name = "shape", .help = "the upper tail falls as x^-shape", .range = VARIATE_ABOVE(0)},
    VARIATE_SCALE_ROW("the median"),
};

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    tile->host->log(tile->n, tile->columns[SHAPE], derived[LOG_SHAPE]);
}

static void log_density(const struct variate_tile *tile, const double *log_z, double *out)
{
    const double *shape = tile->columns[SHAPE];
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -fabs(shape[i] * log_z[i]);
    tile->host->log1p_exp(tile->n, out, out);
    for (size_t i = 0; i < tile->n; i++) {
        double power = (log_z[i] < 0 ? shape[i] : -shape[i]) - 1;
        out[i] = tile->columns[LOG_SHAPE][i] + (power == 0 ? 0 : power * log_z[i]) - 2 * out[i];
    }
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *log_z,
                     double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = tile->columns[SHAPE][i] * log_z[i];
    tile->host->log_tail(tile, &(struct variate_call){.law = "logistic", .n = tile->n}, tail, out,
                         out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *log_z)
{
    for (size_t i = 0; i < tile->n; i++)
        log_z[i] = p[i] / (1 - p[i]);
    tile->host->log(tile->n, log_z, log_z);
    for (size_t i = 0; i < tile->n; i++)
        log_z[i] /= (tail == VARIATE_LOWER ? 1 : -1) * tile->columns[SHAPE][i];
}

static void draw(const struct variate_tile *tile, double *log_z)
{
    tile->host->uniform(tile, tile->n, log_z);
    quantile(tile, VARIATE_LOWER, log_z, log_z);
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (!tile->constant)
        return;
    double shape = tile->columns[SHAPE][0];
    tile->host->pow(1, &(double){fmax(shape - 1, 0) / (shape + 1)}, &(double){1 / shape},
                    &instance->mode);
}

VARIATE_PLUGIN(.name = "log_logistic", .help = "a positive quantity whose logarithm is logistic",
               .flags = VARIATE_STANDARD | VARIATE_LOG_Z | VARIATE_NORMALISED | VARIATE_UNIMODAL |
                        VARIATE_TABLED,
               VARIATE_PARAMETERS(parameters), .uses = {"logistic"}, .support = VARIATE_FROM(0),
               .prepare_density = {1, prepare_density}, .setup = setup, .draw = draw,
               .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .formula = "log(shape) + (shape - 1) * log(z) - 2 * log(1 + exp(shape * log(z)))")
