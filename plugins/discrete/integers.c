/* P(k) = 1 / (upper - lower + 1). */
#include <variate/plugin.h>

#include <string.h>

enum { LOWER, UPPER, COUNT, LEFT_OVER };

/* Up to here, half a word times the count is exact in a double. */
static const double NARROW = 0x1p20;

static const struct variate_parameter parameters[] = {
    {.name = "lower", .help = "the least value", .type = VARIATE_WHOLE, .flags = VARIATE_ENCLOSES},
    {.name = "upper",
     .help = "the greatest value",
     .type = VARIATE_WHOLE,
     .flags = VARIATE_ENCLOSES},
};

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    const double *lower = tile->columns[LOWER];
    const double *upper = tile->columns[UPPER];
    VARIATE_REQUIRE(tile, i, lower[i] <= upper[i], "lower must not be above upper");
    for (size_t i = 0; i < tile->n; i++)
        derived[COUNT][i] = upper[i] - lower[i] + 1;
}

/* 2^32 mod count, as a share of 2^32. */
static double left_over(double count)
{
    return 1 - floor(0x1p32 / count) * count * 0x1p-32;
}

static void prepare_draw(const struct variate_tile *tile, double *const *derived)
{
    for (size_t i = 0; i < tile->n; i++)
        derived[LEFT_OVER][i] = left_over(tile->columns[COUNT][i]);
}

static void bounds(const struct variate_tile *tile, double *lower, double *upper)
{
    memcpy(lower, tile->columns[LOWER], tile->n * sizeof *lower);
    memcpy(upper, tile->columns[UPPER], tile->n * sizeof *upper);
}

/* A word's top 52 bits, written into a double's fraction: AVX2 has no such conversion. */
static double top_bits(uint64_t word)
{
    double value;
    word = word >> 12 | UINT64_C(0x4330000000000000);
    memcpy(&value, &word, sizeof value);
    return value - 0x1p52;
}

/* Lemire (2019), on half a word for each lane: the whole part of u count is the offset, and those
 * whose fraction is among the few left over fail. */
static void attempt_narrow(const struct variate_tile *tile, double *restrict x)
{
    _Alignas(64) union {
        uint64_t words[VARIATE_TILE / 2];
        int32_t halves[VARIATE_TILE];
    } random;
    tile->host->words(tile, (tile->n + 1) / 2, random.words);
    for (size_t i = 0; i < tile->n; i++) {
        double scaled = (random.halves[i] * 0x1p-32 + 0.5) * tile->columns[COUNT][i];
        double offset = floor(scaled);
        double value = tile->columns[LOWER][i] + offset;
        x[i] = scaled - offset >= tile->columns[LEFT_OVER][i] ? value : NAN;
    }
}

/* Each value has an equal share of the words, and those left over fail. */
static void attempt_wide(const struct variate_tile *tile, double *x)
{
    const double *lower = tile->columns[LOWER];
    const double *upper = tile->columns[UPPER];
    _Alignas(64) uint64_t words[VARIATE_TILE];
    size_t widest = 0;
    tile->host->words(tile, tile->n, words);
    for (size_t i = 0; i < tile->n; i++) {
        double share = floor(0x1p52 / tile->columns[COUNT][i]);
        double offset = floor(top_bits(words[i]) / share);
        x[i] = offset < tile->columns[COUNT][i] ? lower[i] + offset : NAN;
        widest += share < 16;
    }
    /* Ranges that 52 bits would hardly cover take all 64. */
    for (size_t i = 0; i < tile->n && widest > 0; i++) {
        uint64_t count = (uint64_t)((int64_t)upper[i] - (int64_t)lower[i]) + 1;
        uint64_t offset = words[i] / (UINT64_MAX / count);
        x[i] = offset < count ? (double)((int64_t)lower[i] + (int64_t)offset) : NAN;
    }
}

static void attempt(const struct variate_tile *tile, double *x)
{
    size_t wide = 0;
    for (size_t i = 0; i < (tile->constant ? 1 : tile->n); i++)
        wide += tile->columns[COUNT][i] > NARROW;
    if (wide > 0)
        attempt_wide(tile, x);
    else
        attempt_narrow(tile, x);
}

/* As a narrow attempt, with the first 32 bits of a uniform. */
static double draw_one(struct variate_random *random, const double *p)
{
    double count = p[UPPER] - p[LOWER] + 1;
    if (!(count >= 1 && count <= NARROW))
        return NAN;
    for (;;) {
        double scaled = floor(variate_uniform(random) * 0x1p32) * 0x1p-32 * count;
        double fraction = scaled - floor(scaled);
        if (fraction >= count * 0x1p-32 || fraction >= left_over(count))
            return p[LOWER] + floor(scaled);
    }
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    (void)x;
    tile->host->log(tile->n, tile->columns[COUNT], out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -out[i];
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    const double *lower = tile->columns[LOWER];
    const double *upper = tile->columns[UPPER];
    for (size_t i = 0; i < tile->n; i++)
        out[i] = (tail == VARIATE_LOWER ? x[i] - lower[i] + 1 : upper[i] - x[i]) /
                 tile->columns[COUNT][i];
    tile->host->log(tile->n, out, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    const double *lower = tile->columns[LOWER];
    const double *upper = tile->columns[UPPER];
    for (size_t i = 0; i < tile->n; i++) {
        double values = p[i] * tile->columns[COUNT][i];
        x[i] = tail == VARIATE_LOWER ? lower[i] + (ceil(values) - 1) : upper[i] - floor(values);
    }
}

VARIATE_PLUGIN(.name = "integers",
               .help = "each whole number in a range, ends included, equally likely",
               .flags = VARIATE_NORMALISED | VARIATE_FLAT | VARIATE_UNIMODAL | VARIATE_SURE_DRAW,
               VARIATE_PARAMETERS(parameters), .constraint = VARIATE_INTEGER,
               .prepare = {1, prepare}, .prepare_draw = {1, prepare_draw}, .bounds = bounds,
               .attempt = attempt, .log_density = log_density, .log_tail = log_tail,
               .quantile = quantile, .formula = "-log(upper - lower + 1)", .lower_formula = "lower",
               .upper_formula = "upper", .draw_one = draw_one)
