/* Chi-squared tests of each engine through the samplers. Each has a false-alarm rate of 1e-6, so
 * the file has one below 3e-4. */
#include "support/experiment.h"
#include "support/streams.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

enum { TILE = 509, SIDE = 32, BINS = SIDE * SIDE };

static const double ALARM = 1e-6;

static struct arena arena;

static void free_arena(void)
{
    arena_free(&arena);
}

/* The five engines, and then LCGs with a prime modulus, narrow and wide. */
static struct rng_settings settings_of(int index, uint64_t seed)
{
    struct rng_settings settings =
        index < ENGINE_COUNT    ? engine_settings(index, seed)
        : index == ENGINE_COUNT ? lcg_settings(48271, 0, 2147483647)
                                : lcg_settings(437799614237992725, 0, (UINT64_C(1) << 61) - 1);
    settings.seed = seed;
    return settings;
}

static double uniform_cdf(double x)
{
    return x;
}

static double exponential_cdf(double x)
{
    return gsl_cdf_exponential_P(x, 1);
}

static const struct law {
    void (*draw)(struct rng_stream *, size_t, double *);
    double (*cdf)(double);
    double lower, upper; /* of the bins, but for the two at the ends, which take the rest */
} laws[] = {
    {rng_uniform, uniform_cdf, 0, 1},
    {rng_normal, gsl_cdf_ugaussian_P, -6, 6},
    {rng_exponential, exponential_cdf, 0, 16},
};

/* Neighbouring bins are merged until they expect 50 draws. */
static double p_value(const double *counts, const double *expected)
{
    double statistic = 0;
    double degrees = -1;
    double count = 0;
    double mean = 0;
    for (size_t bin = 0; bin < BINS; bin++) {
        count += counts[bin];
        mean += expected[bin];
        if (mean >= 50) {
            statistic += (count - mean) * (count - mean) / mean;
            degrees++;
            count = mean = 0;
        }
    }
    return gsl_cdf_chisq_Q(statistic, degrees);
}

static double fit(const struct law *law, struct rng_stream *stream, size_t tiles, double scale)
{
    double counts[BINS] = {0};
    double width = (law->upper - law->lower) / BINS;
    for (size_t tile = 0; tile < tiles; tile++) {
        double x[TILE];
        law->draw(stream, TILE, x);
        for (size_t i = 0; i < TILE; i++) {
            int bin = (int)((scale * x[i] - law->lower) / width);
            counts[bin < 0 ? 0 : bin < BINS ? bin : BINS - 1]++;
        }
    }
    double expected[BINS];
    double below = 0;
    for (int bin = 0; bin < BINS; bin++) {
        double above = bin + 1 < BINS ? law->cdf(law->lower + (bin + 1) * width) : 1;
        expected[bin] = (above - below) * (double)(tiles * TILE);
        below = above;
    }
    return p_value(counts, expected);
}

START_TEST(every_engine_gives_the_right_laws)
{
    for (size_t k = 0; k < COUNT_OF(laws); k++)
        ck_assert_double_gt(fit(&laws[k], open_stream(settings_of(_i, 11), 1, &arena), 2000, 1),
                            ALARM);
}
END_TEST

/* Enough draws to see the wedges and the tails of the ziggurats, or a scale 0.2% out. */
START_TEST(the_ziggurats_are_right_in_detail)
{
    struct rng_stream *stream = open_stream(settings_of(0, 12), 1, &arena);
    ck_assert_double_gt(fit(&laws[_i], stream, 200000, 1), ALARM);
    ck_assert_double_lt(fit(&laws[_i], stream, 200000, 1.002), ALARM);
}
END_TEST

struct neighbour {
    uint64_t seed, variable, chunk;
    size_t lag;
};

/* Whether the points (u, v) fill the square evenly, for u from one stream and v from its
 * neighbour. Normals bring in the low bits of words. */
static double independence(int engine, struct neighbour step, const struct law *law)
{
    enum { CHUNKS = 128 };
    struct rng_stream *first = open_stream(settings_of(engine, 13), 300, &arena);
    struct rng_stream *second = open_stream(settings_of(engine, 13 + step.seed), 300, &arena);
    double counts[BINS] = {0};
    for (uint64_t chunk = 0; chunk < CHUNKS; chunk++) {
        double u[2 * TILE];
        double v[2 * TILE];
        rng_stream_key(first, 0, 2 * chunk);
        rng_stream_key(second, step.variable, 2 * chunk + step.chunk);
        law->draw(first, COUNT_OF(u), u);
        law->draw(second, COUNT_OF(v), v);
        for (size_t i = 0; i < TILE; i++)
            counts[(int)(SIDE * law->cdf(u[i])) * SIDE + (int)(SIDE * law->cdf(v[i + step.lag]))]++;
    }
    double expected[BINS];
    for (size_t bin = 0; bin < BINS; bin++)
        expected[bin] = (double)CHUNKS * TILE / BINS;
    return p_value(counts, expected);
}

START_TEST(neighbouring_streams_and_lanes_are_independent)
{
    static const struct neighbour steps[] = {
        {.variable = 1}, {.variable = 256}, {.chunk = 1}, {.seed = 13},
        {.seed = 1},     {.lag = 1},        {.lag = 16},
    };
    for (size_t k = 0; k < COUNT_OF(steps); k++)
        ck_assert_msg(independence(_i, steps[k], &laws[k % 2]) > ALARM, "neighbour %zu", k);
    ck_assert_double_lt(independence(_i, (struct neighbour){0}, &laws[0]), ALARM);
}
END_TEST

static const char *const textbook_lcgs[] = {
    "a: 1103515245, c: 12345, m: 2^31",
    "a: 16807, c: 0, m: 2^31 - 1",
    "a: 1664525, c: 1013904223, m: 2^32",
    "a: 25214903917, c: 11, m: 2^48",
    "a: 214013, c: 2531011, m: 2^32",
    "a: 22695477, c: 1, m: 2^32",
    "a: 6364136223846793005, c: 1442695040888963407, m: 2^64",
};

#define DICE "variables: {d: {target: 'integers(1, 6)', size: 5}}\n"

/* Each way in which one draw takes several words. */
static const struct {
    const char *text;
    double truth, cap;
} several_words[] = {
    {DICE "estimates: {it: probability(max(d) == min(d))}", 1.0 / 1296, 6e-5},
    {"method: gibbs\n" DICE "estimates: {it: probability(max(d) == min(d))}", 1.0 / 1296, 7e-5},
    /* The fourth difference of these is a whole number, for a stride of 2^k. */
    {"variables: {u: {target: uniform(), size: 5}}\n"
     "estimates: {it: 'mean(cos(2 * pi * dot(u, [1, -4, 6, -4, 1])))'}",
     0, 0.002},
    {"method: {name: gibbs, chains: 16}\nvariables: {u: {target: uniform(), size: 5}}\n"
     "estimates: {it: 'mean(cos(2 * pi * dot(u, [1, -4, 6, -4, 1])))'}",
     0, 0.002},
    {"variables: {p: 'dirichlet([1, 1, 1, 1, 1])'}\nestimates: {it: probability(min(p) > 0.1)}",
     0.0625, 5e-4},
    {"variables: {a: uniform(), b: uniform(), c: uniform(), d: uniform()}\n"
     "estimates: {it: 'probability(max(a, b, c, d) < 0.2)'}",
     0.0016, 1e-4},
};

START_TEST(an_lcg_keeps_the_words_of_a_draw_independent)
{
    for (size_t k = 0; k < COUNT_OF(several_words); k++) {
        struct outcome outcome;
        const char *text =
            arena_format(&arena, &outcome.error, "samples: 3e5\nrng: {engine: lcg, %s}\n%s",
                         textbook_lcgs[_i], several_words[k].text);
        outcome_run(&outcome, text, 1, 1);
        assert_estimate(&outcome, "it", several_words[k].truth, several_words[k].cap);
        arena_free(&outcome.arena);
    }
}
END_TEST

/* Small or sparse multipliers, and moduli that give poor low digits. */
static const struct {
    uint64_t a, c, m;
} weak_lcgs[] = {
    {16807, 0, 2147483647},       {31744, 0, 2147483647},      {40692, 0, 2147483399},
    {1229, 351750, 2147483648},   {2147416063, 0, 2147483647}, {1103515245, 12345, 2147483648},
    {3141592621, 1, 10000000000},
};

static void assert_count(double count, double mean)
{
    ck_assert_msg(gsl_cdf_poisson_P((unsigned)count, mean) > ALARM / 20 &&
                      gsl_cdf_poisson_Q((unsigned)count, mean) > ALARM / 20,
                  "%g draws, where %g are expected", count, mean);
}

/* Each tail is cut into bins of 2^-18, up to 2^-15. */
START_TEST(an_lcg_fills_the_far_tails)
{
    enum { TILES = 20000, FAR_BINS = 8 };
    static double (*const quantiles[])(double, double) = {NULL, gsl_cdf_gaussian_Pinv,
                                                          gsl_cdf_exponential_Pinv};
    struct rng_settings settings = lcg_settings(weak_lcgs[_i].a, weak_lcgs[_i].c, weak_lcgs[_i].m);
    for (size_t k = 0; k < COUNT_OF(laws); k++) {
        struct rng_stream *stream = open_stream(settings, 1, &arena);
        double far = FAR_BINS * 0x1p-18;
        double low = k > 0 ? quantiles[k](far, 1) : far;
        double high = k > 0 ? quantiles[k](1 - far, 1) : 1 - far;
        double counts[2][FAR_BINS + 1] = {{0}};
        for (size_t tile = 0; tile < TILES; tile++) {
            double x[TILE];
            laws[k].draw(stream, TILE, x);
            for (size_t i = 0; i < TILE; i++)
                if (x[i] < low || x[i] > high)
                    counts[x[i] > high][(int)(fabs((x[i] > high) - laws[k].cdf(x[i])) * 0x1p18)]++;
        }
        for (size_t bin = 0; bin < FAR_BINS; bin++) {
            assert_count(counts[0][bin], TILES * TILE * 0x1p-18);
            assert_count(counts[1][bin], TILES * TILE * 0x1p-18);
        }
    }
}
END_TEST

/* As bernoulli takes them: the same bit of four words in a row, with another bit of the first. */
START_TEST(each_bit_of_an_lcg_is_a_fair_coin)
{
    enum { WORDS = 1 << 14, RUN = 4 };
    static uint64_t words[WORDS];
    struct rng_settings settings = lcg_settings(weak_lcgs[_i].a, weak_lcgs[_i].c, weak_lcgs[_i].m);
    rng_words(open_stream(settings, 1, &arena), WORDS, words);
    for (unsigned bit = 0; bit < 64; bit++) {
        double counts[BINS] = {0};
        double expected[BINS] = {0};
        for (size_t i = 0; i < WORDS; i += RUN) {
            size_t pattern = words[i] >> (bit + 16) % 64 & 1;
            for (size_t j = 0; j < RUN; j++)
                pattern = 2 * pattern + (words[i + j] >> bit & 1);
            counts[pattern]++;
            expected[i / RUN % (2 << RUN)]++;
        }
        ck_assert_msg(p_value(counts, expected) > ALARM / 64, "bit %u", bit);
    }
}
END_TEST

/* P(x > 15) is 128.5 exp(-15). */
START_TEST(an_lcg_gives_rejection_its_tail)
{
    struct outcome outcome;
    outcome_run(&outcome,
                "samples: 2e7\nrng: {engine: lcg, a: 31744, c: 0, m: 2^31 - 1}\n"
                "variables: {x: {target: 'pdf(x^2 * exp(-x), 0)', sampler: rejection}}\n"
                "estimates: {it: probability(x > 15)}",
                1, 1);
    assert_estimate(&outcome, "it", 128.5 * exp(-15), 2e-6);
    arena_free(&outcome.arena);
}
END_TEST

START_TEST(a_poor_multiplier_is_named)
{
    struct outcome outcome;
    outcome_run(&outcome,
                "samples: 1000\nrng: {engine: lcg, a: 65539, c: 0, m: 2^31}\n" DICE
                "estimates: {it: mean(sum(d))}",
                1, 1);
    const char *reason = outcome_estimate(&outcome, "it")->reason;
    ck_assert_ptr_nonnull(reason);
    ASSERT_CONTAINS(reason, "multiplier is very poor: any 3 outputs");
    arena_free(&outcome.arena);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, free_arena);
    tcase_add_loop_test(tests, every_engine_gives_the_right_laws, 0, ENGINE_COUNT + 2);
    tcase_add_loop_test(tests, the_ziggurats_are_right_in_detail, 1, COUNT_OF(laws));
    tcase_add_loop_test(tests, neighbouring_streams_and_lanes_are_independent, 0, ENGINE_COUNT + 2);
    tcase_add_loop_test(tests, an_lcg_keeps_the_words_of_a_draw_independent, 0,
                        COUNT_OF(textbook_lcgs));
    tcase_add_loop_test(tests, an_lcg_fills_the_far_tails, 0, COUNT_OF(weak_lcgs));
    tcase_add_loop_test(tests, each_bit_of_an_lcg_is_a_fair_coin, 0, COUNT_OF(weak_lcgs));
    tcase_add_test(tests, an_lcg_gives_rejection_its_tail);
    tcase_add_test(tests, a_poor_multiplier_is_named);
}
