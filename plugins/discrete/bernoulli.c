/* P(1) = p and P(0) = 1 - p. */
#include <variate/plugin.h>

enum { P, LOG_P, LOG_Q };

static const struct variate_parameter parameters[] = {
    {.name = "p", .help = "the chance of a 1", .range = VARIATE_FROM_TO(0, 1)},
};

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    for (size_t i = 0; i < tile->n; i++)
        derived[LOG_Q][i] = -tile->columns[P][i];
    tile->host->log1p(tile->n, derived[LOG_Q], derived[LOG_Q]);
    tile->host->log(tile->n, tile->columns[P], derived[LOG_P]);
}

static void draw(const struct variate_tile *tile, double *x)
{
    tile->host->uniform(tile, tile->n, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = x[i] < tile->columns[P][i] ? 1 : 0;
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    for (size_t i = 0; i < tile->n; i++) {
        double log_p = tile->columns[LOG_P][i];
        double log_q = tile->columns[LOG_Q][i];
        out[i] = x[i] == 1 ? log_p : log_q;
    }
}

/* The host knows the tails at 1, the end of the support. */
static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    (void)x;
    for (size_t i = 0; i < tile->n; i++)
        out[i] = tile->columns[tail == VARIATE_LOWER ? LOG_Q : LOG_P][i];
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    const double *chance = tile->columns[P];
    for (size_t i = 0; i < tile->n; i++)
        x[i] = (tail == VARIATE_LOWER ? p[i] > 1 - chance[i] : p[i] < chance[i]) ? 1 : 0;
}

VARIATE_PLUGIN(.name = "bernoulli", .help = "one trial: 1 for success and 0 for failure",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL, VARIATE_PARAMETERS(parameters),
               .constraint = VARIATE_INTEGER, .support = VARIATE_FROM_TO(0, 1),
               .prepare_density = {2, prepare_density}, .draw = draw, .log_density = log_density,
               .log_tail = log_tail, .quantile = quantile)
