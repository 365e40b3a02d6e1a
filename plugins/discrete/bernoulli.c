/* P(1) = p and P(0) = 1 - p. */
#include <variate/plugin.h>

#include <string.h>

enum { P, LOG_P, LOG_Q };
enum { GIVEN_LOG_P, GIVEN_LOG_Q };

static const struct variate_parameter parameters[] = {
    {.name = "p",
     .help = "the chance of a 1",
     .flags = VARIATE_LOG | VARIATE_LOG_COMPLEMENT,
     .range = VARIATE_FROM_TO(0, 1)},
};

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    for (size_t i = 0; i < tile->n; i++)
        derived[LOG_Q][i] = -tile->columns[P][i];
    tile->host->log1p(tile->n, derived[LOG_Q], derived[LOG_Q]);
    tile->host->log(tile->n, tile->columns[P], derived[LOG_P]);
}

enum { WORDS = VARIATE_TILE / 64, DIGITS = 12 };

/* Compares each lane's uniform with p one binary digit at a time, until they differ (Knuth and Yao
 * 1976). A random word says for 64 lanes whether they do, so a tile takes about 100 words. */
static void compare_digits(const struct variate_tile *tile, double p, uint64_t below[WORDS])
{
    uint64_t tied[WORDS];
    memset(tied, 0xFF, sizeof tied);
    for (uint64_t any_tied = 1; any_tied && p > 0;) {
        _Alignas(64) uint64_t differ[DIGITS][WORDS];
        tile->host->words(tile, (size_t)WORDS * DIGITS, (uint64_t *)differ);
        int64_t digits = (int64_t)(p * (1 << DIGITS));
        p = p * (1 << DIGITS) - (double)digits;
        for (size_t d = 0; d < DIGITS; d++) {
            uint64_t digit = -(uint64_t)(digits >> (DIGITS - 1 - d) & 1);
#pragma GCC unroll 1 /* unrolled first, it would not vectorise */
            for (size_t w = 0; w < WORDS; w++) {
                below[w] |= tied[w] & differ[d][w] & digit;
                tied[w] &= ~differ[d][w];
            }
        }
        any_tied = 0;
        for (size_t w = 0; w < WORDS; w++)
            any_tied |= tied[w];
    }
}

/* Moved as one vector, where memcpy would take two halves. */
typedef double four_draws __attribute__((vector_size(32), aligned(8), may_alias));

static void draw_by_digits(const struct variate_tile *tile, double p, double *x)
{
    static _Alignas(32) const four_draws bits_of[16] = {
        {0, 0, 0, 0}, {1, 0, 0, 0}, {0, 1, 0, 0}, {1, 1, 0, 0}, {0, 0, 1, 0}, {1, 0, 1, 0},
        {0, 1, 1, 0}, {1, 1, 1, 0}, {0, 0, 0, 1}, {1, 0, 0, 1}, {0, 1, 0, 1}, {1, 1, 0, 1},
        {0, 0, 1, 1}, {1, 0, 1, 1}, {0, 1, 1, 1}, {1, 1, 1, 1}};
    uint64_t below[WORDS] = {0};
    compare_digits(tile, p, below);
    for (size_t w = 0, words = tile->n / 64; w < words; w++) {
        uint64_t word = below[w];
#pragma GCC unroll 16
        for (size_t nibble = 0; nibble < 16; nibble++)
            ((four_draws *)x)[16 * w + nibble] = bits_of[word >> 4 * nibble & 15];
    }
}

static void draw(const struct variate_tile *tile, double *x)
{
    double p = tile->columns[P][0];
    if (tile->constant && p < 1 && tile->n % 128 == 0) {
        draw_by_digits(tile, p, x);
        return;
    }
    tile->host->uniform(tile, tile->n, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = x[i] < tile->columns[P][i] ? 1 : 0;
}

static double draw_one(struct variate_random *random, const double *p)
{
    return variate_uniform(random) < p[P];
}

static void pick(size_t n, const double *x, const double *log_p, const double *log_q, double *out)
{
    for (size_t i = 0; i < n; i++) {
        double if_one = log_p[i];
        double if_zero = log_q[i];
        out[i] = x[i] == 1 ? if_one : if_zero;
    }
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    pick(tile->n, x, tile->columns[LOG_P], tile->columns[LOG_Q], out);
}

static void log_density_in_logs(const struct variate_tile *tile, const double *x, double *out)
{
    pick(tile->n, x, tile->columns[GIVEN_LOG_P], tile->columns[GIVEN_LOG_Q], out);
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
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_SURE_DRAW,
               VARIATE_PARAMETERS(parameters), .constraint = VARIATE_INTEGER,
               .support = VARIATE_FROM_TO(0, 1), .prepare_density = {2, prepare_density},
               .draw = draw, .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .log_density_in_logs = log_density_in_logs,
               .formula = "x * log(p) + (1 - x) * log(1 - p)", .draw_one = draw_one)
