/* P(Z > z) = (1 + z^c)^-k for z >= 0. So k log(1 + z^c) is a standard exponential. */
#include <variate/plugin.h>

enum { C, K, SCALE, LOG_C, LOG_K };

static const struct variate_parameter parameters[] = {
    {.name = "c", .help = "the lower tail rises as x^c", .range = VARIATE_ABOVE(0)},
    {.name = "k", .help = "the upper tail falls as x^(-c k)", .range = VARIATE_ABOVE(0)},
    VARIATE_SCALE_ROW("where the one power gives way to the other"),
};

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    tile->host->log(tile->n, tile->columns[C], derived[LOG_C]);
    tile->host->log(tile->n, tile->columns[K], derived[LOG_K]);
}

/* log(exp(y) - 1) / c with y = e / k, in which y may underflow and exp(y) overflow. */
static void from_exponential(const struct variate_tile *tile, const double *e, double *log_z)
{
    const double *k = tile->columns[K];
    double y[VARIATE_TILE];
    size_t tiny = 0;
    for (size_t i = 0; i < tile->n; i++) {
        log_z[i] = y[i] = e[i] / k[i];
        tiny += y[i] < 1e-300;
    }
    tile->host->expm1(tile->n, log_z, log_z);
    tile->host->log(tile->n, log_z, log_z);
    for (size_t i = 0; tiny > 0 && i < tile->n; i++)
        if (y[i] < 1e-300)
            tile->host->log_ratio(1, &e[i], &k[i], &log_z[i]);
    for (size_t i = 0; i < tile->n; i++)
        log_z[i] = (y[i] < 40 ? log_z[i] : y[i]) / tile->columns[C][i];
}

static void draw(const struct variate_tile *tile, double *log_z)
{
    double e[VARIATE_TILE];
    tile->host->exponential(tile, tile->n, e);
    from_exponential(tile, e, log_z);
}

/* The larger of 1 and z^c is taken out of their sum, so that nothing cancels. */
static void log_density(const struct variate_tile *tile, const double *log_z, double *out)
{
    const double *c = tile->columns[C];
    const double *k = tile->columns[K];
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -fabs(c[i] * log_z[i]);
    tile->host->log1p_exp(tile->n, out, out);
    for (size_t i = 0; i < tile->n; i++) {
        double power = log_z[i] < 0 ? c[i] - 1 : -(c[i] * k[i] + 1);
        out[i] = tile->columns[LOG_C][i] + tile->columns[LOG_K][i] - (k[i] + 1) * out[i] +
                 ((power == 0) | (log_z[i] == 0) ? 0 : power * log_z[i]);
    }
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *log_z,
                     double *out)
{
    double log_power[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++)
        log_power[i] = tile->columns[C][i] * log_z[i];
    tile->host->log1p_exp(tile->n, log_power, out);
    tile->host->log(tile->n, out, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = tile->columns[LOG_K][i] + (log_power[i] < -40 ? log_power[i] : out[i]);
    tile->host->exponential_log_tail(tile->n, tail, out, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *log_z)
{
    double e[VARIATE_TILE];
    tile->host->exponential_quantile(tile->n, tail, p, e);
    from_exponential(tile, e, log_z);
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (!tile->constant)
        return;
    double c = tile->columns[C][0];
    double power = fmax(1 - 1 / c, 0) / (tile->columns[K][0] + 1 / c);
    tile->host->pow(1, &power, &(double){1 / c}, &instance->mode);
}

VARIATE_PLUGIN(.name = "burr",
               .help = "Burr's type XII: a size or a loss, with a power in each tail",
               .flags = VARIATE_STANDARD | VARIATE_LOG_Z | VARIATE_NORMALISED | VARIATE_UNIMODAL |
                        VARIATE_TABLED,
               VARIATE_PARAMETERS(parameters), .support = VARIATE_FROM(0),
               .prepare_density = {2, prepare_density}, .setup = setup, .draw = draw,
               .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .formula = "log(c) + log(k) + (c - 1) * log(z) - (k + 1) * log(1 + exp(c * log(z)))")
