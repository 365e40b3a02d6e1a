/* P(k) = p (1 - p)^(k - 1): one more than an exponential of rate -log(1 - p), rounded down. */
#include <variate/plugin.h>

enum { P, RATE, LOG_P };
enum { GIVEN_LOG_P, GIVEN_LOG_Q };

static const struct variate_parameter parameters[] = {
    {.name = "p",
     .help = "the chance of success in a trial",
     .flags = VARIATE_LOG | VARIATE_LOG_COMPLEMENT,
     .range = VARIATE_ABOVE_TO(0, 1)},
};

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    double *rate = derived[RATE];
    for (size_t i = 0; i < tile->n; i++)
        rate[i] = -tile->columns[P][i];
    tile->host->log1p(tile->n, rate, rate);
    for (size_t i = 0; i < tile->n; i++)
        rate[i] = -rate[i];
}

/* Less than one draw in ten million may pass the largest count. */
static void prepare_draw(const struct variate_tile *tile, double *const *derived)
{
    (void)derived;
    VARIATE_REQUIRE(tile, i, tile->columns[RATE][i] * VARIATE_LARGEST_COUNT > 16.2,
                    "p is too small: draws would pass 2^53, where counts stop being exact");
}

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    tile->host->log(tile->n, tile->columns[P], derived[LOG_P]);
}

/* One exponential has too few bits for a huge count. The law has no memory, so the count's
 * remainder on division by PERIOD is independent of the rest, and can be drawn by itself. */
static void redraw_low_bits(const struct variate_tile *tile, double *x)
{
    static const double PERIOD = 0x1p24;
    const double *rate = tile->columns[RATE];
    double u[VARIATE_TILE];
    double low[VARIATE_TILE];
    tile->host->uniform(tile, tile->n, u);
    for (size_t i = 0; i < tile->n; i++)
        low[i] = -rate[i] * PERIOD;
    tile->host->expm1(tile->n, low, low);
    for (size_t i = 0; i < tile->n; i++)
        low[i] *= u[i];
    tile->host->log1p(tile->n, low, low);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = floor((x[i] - 1) / PERIOD) * PERIOD + floor(-low[i] / rate[i]) + 1;
}

static void draw(const struct variate_tile *tile, double *x)
{
    const double *rate = tile->columns[RATE];
    size_t huge = 0;
    tile->host->exponential(tile, tile->n, x);
    for (size_t i = 0; i < tile->n; i++) {
        x[i] = floor(x[i] / rate[i]) + 1;
        huge += rate[i] < 0x1p-24;
    }
    if (huge > 0)
        redraw_low_bits(tile, x);
}

static double draw_one(struct variate_random *random, const double *p)
{
    double rate = -variate_at(random->tile->host->log1p, -p[P]);
    return rate >= 0x1p-24 ? floor(variate_exponential(random) / rate) + 1 : NAN;
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    for (size_t i = 0; i < tile->n; i++) {
        double failures = (x[i] - 1) * tile->columns[RATE][i];
        out[i] = tile->columns[LOG_P][i] - (x[i] > 1 ? failures : 0);
    }
}

/* A tiny p has huge counts, which need more digits of log(1 - p) than are given. */
static void log_density_in_logs(const struct variate_tile *tile, const double *x, double *out)
{
    static const double LOG_TINY = -10;
    const double *log_p = tile->columns[GIVEN_LOG_P];
    size_t tiny = 0;
    for (size_t i = 0; i < tile->n; i++) {
        out[i] = log_p[i] < LOG_TINY ? log_p[i] : LOG_TINY;
        tiny += log_p[i] < LOG_TINY;
    }
    if (tiny > 0)
        tile->host->log_complement(tile->n, out, out);
    for (size_t i = 0; i < tile->n; i++) {
        double given = tile->columns[GIVEN_LOG_Q][i];
        double failures = (x[i] - 1) * (log_p[i] < LOG_TINY ? out[i] : given);
        out[i] = log_p[i] + (x[i] > 1 ? failures : 0);
    }
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -x[i] * tile->columns[RATE][i];
    if (tail == VARIATE_LOWER)
        tile->host->log_complement(tile->n, out, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    for (size_t i = 0; i < tile->n; i++)
        x[i] = tail == VARIATE_LOWER ? -p[i] : p[i];
    (tail == VARIATE_LOWER ? tile->host->log1p : tile->host->log)(tile->n, x, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = ceil(-x[i] / tile->columns[RATE][i]);
}

VARIATE_PLUGIN(.name = "geometric", .help = "the trials up to and including the first success",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED,
               VARIATE_PARAMETERS(parameters), .constraint = VARIATE_INTEGER,
               .support = VARIATE_FROM(1), .prepare = {1, prepare},
               .prepare_draw = {0, prepare_draw}, .prepare_density = {1, prepare_density},
               .draw = draw, .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .log_density_in_logs = log_density_in_logs,
               .formula = "log(p) + (x - 1) * log(1 - p)", .draw_one = draw_one)
