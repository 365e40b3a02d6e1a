#include "rng/lcg.h"
#include "support/builds.h"
#include "support/streams.h"

#define MINSTD UINT64_C(2147483647)
#define MERSENNE_61 ((UINT64_C(1) << 61) - 1)

static struct arena arena;

static void free_arena(void)
{
    arena_free(&arena);
}

static uint64_t period_by_walking(uint64_t a, uint64_t c, uint64_t m, uint64_t x)
{
    for (uint64_t i = 0; i < m; i++)
        x = (a * x + c) % m;
    uint64_t steps = 1;
    for (uint64_t y = (a * x + c) % m; y != x; y = (a * y + c) % m)
        steps++;
    return steps;
}

START_TEST(small_periods_match_a_walk)
{
    for (uint64_t m = 2; m <= 64; m++)
        for (uint64_t a = 1; a < m; a++)
            for (uint64_t c = 0; c < m; c += 1 + c / 4) {
                uint64_t x = (a + 7 * c) % m;
                if (modular_period((struct affine){a, c}, x, m) != period_by_walking(a, c, m, x))
                    ck_abort_msg("a = %d, c = %d, m = %d", (int)a, (int)c, (int)m);
            }
}
END_TEST

START_TEST(large_periods_are_the_known_ones)
{
    struct rng_settings mmix = rng_defaults();
    wide all = (wide)1 << 64;
    ck_assert(modular_period((struct affine){mmix.a, mmix.c}, 1, all) == all);
    ck_assert(modular_period((struct affine){48271, 0}, 1, MINSTD) == MINSTD - 1);
    ck_assert(modular_period((struct affine){65539, 0}, 1, MINSTD + 1) == 1 << 29);
    ck_assert(modular_period((struct affine){65539, 0}, 1024, MINSTD + 1) == 1 << 19);
    ck_assert(modular_period((struct affine){2, 0}, 1, MERSENNE_61) == 61);
    ck_assert(modular_period((struct affine){37, 0}, 1, MERSENNE_61) == MERSENNE_61 - 1);
    /* 2 has order 31 modulo 2^31 - 1, and order 19 modulo 2^19 - 1. */
    ck_assert(modular_period((struct affine){2, 0}, 1, (wide)MINSTD * 524287) == (wide)31 * 19);
    ck_assert(modular_period((struct affine){2, 0}, 1, (wide)MINSTD * MINSTD) == (wide)31 * MINSTD);
}
END_TEST

START_TEST(least_gaps_match_a_search)
{
    enum { CIRCLE = 90 };
    for (unsigned step = 0; step < CIRCLE; step++) {
        unsigned least = CIRCLE;
        for (unsigned count = 1; count < 2 * CIRCLE; count++) {
            if (modular_least_gap(step, count, CIRCLE) != least)
                ck_abort_msg("step %u, count %u", step, count);
            unsigned place = count * step % CIRCLE;
            unsigned distance = place < CIRCLE - place ? place : CIRCLE - place;
            least = distance < least ? distance : least;
        }
    }
}
END_TEST

START_TEST(words_hold_the_high_bits_of_successive_outputs)
{
    static const struct {
        uint64_t a, c, m;
        int bits;
    } cases[] = {
        {6364136223846793005, 1442695040888963407, 0, 32},
        {25214903917, 11, UINT64_C(1) << 48, 24},
        {48271, 0, MINSTD, 16},
        {4294967290 - 7, 4294967290, 4294967291, 16},
        {437799614237992725, 5, MERSENNE_61, 31},
        {5, 3, 16, 2},
        {21, 1, 100, 4},
    };
    FOR_BUILDS (isa)
        for (size_t k = 0; k < COUNT_OF(cases); k++) {
            struct rng_settings settings = lcg_settings(cases[k].a, cases[k].c, cases[k].m);
            settings.engine = BUILD_FOR(lcg_engine, isa);
            struct error error;
            struct rng_key key = {.family = rng_family_new(&settings, 1, &arena, &error)};
            uint64_t words[4 * RNG_BLOCK];
            rng_words(open_stream(settings, 1, &arena), COUNT_OF(words), words);
            wide m = lcg_modulus(&settings);
            wide x = lcg_stream_start(key);
            int bits = cases[k].bits;
            for (size_t i = 0; i < COUNT_OF(words); i++) {
                uint64_t word = 0;
                for (int filled = 0; filled < 64;
                     filled += bits, x = (x * settings.a + settings.c) % m)
                    word |= (uint64_t)((x << bits) / m) << (64 - bits) >> filled;
                ck_assert_uint_eq(words[i], word);
            }
        }
}
END_TEST

/* Returns how many chunks a run gets through before a stream is exhausted. */
static uint64_t chunks_that_fit(struct rng_settings settings, uint64_t variables, size_t words,
                                uint64_t most)
{
    static uint64_t out[1 << 14];
    struct rng_stream *stream = open_stream(settings, variables, &arena);
    for (uint64_t chunk = 0; chunk < most; chunk++)
        for (uint64_t variable = 0; variable < variables; variable++) {
            rng_stream_key(stream, variable, chunk);
            rng_words(stream, words, out);
            if (rng_stream_exhausted(stream))
                return chunk;
        }
    return most;
}

START_TEST(streams_are_disjoint_until_one_is_exhausted)
{
    enum { M = 1 << 16, VARIABLES = 3, OUTPUTS = 8 * RNG_BLOCK };
    static bool seen[M];
    struct error error;
    struct rng_settings settings = lcg_settings(25173, 13849, M);
    struct rng_key key = {.family = rng_family_new(&settings, VARIABLES, &arena, &error)};
    uint64_t chunks = chunks_that_fit(settings, VARIABLES, RNG_BLOCK, M);
    ck_assert_uint_gt(chunks * VARIABLES * OUTPUTS, M / 3);
    for (key.chunk = 0; key.chunk < chunks; key.chunk++)
        for (key.variable = 0; key.variable < VARIABLES; key.variable++)
            for (uint64_t i = 0, x = lcg_stream_start(key); i < OUTPUTS;
                 i++, x = (25173 * x + 13849) % M) {
                if (seen[x])
                    ck_abort_msg("chunk %d repeats an output", (int)key.chunk);
                seen[x] = true;
            }
}
END_TEST

START_TEST(only_short_or_degenerate_sequences_are_exhausted)
{
    ck_assert_uint_eq(chunks_that_fit(lcg_settings(48271, 0, MINSTD), 5, 1 << 14, 64), 64);
    ck_assert_uint_eq(chunks_that_fit(lcg_settings(16807, 0, MINSTD), 10000, 16, 4), 4);
    ck_assert_uint_eq(chunks_that_fit(lcg_settings(65539, 0, MINSTD + 1), 3, 1 << 14, 64), 64);
    const struct rng_settings poor[] = {
        lcg_settings(5, 3, 16),
        lcg_settings(25173, 13849, 1 << 16),
        lcg_settings(2, 0, MINSTD),
        lcg_settings(2, 1, 0),
        lcg_settings(1, 1, 0),
        lcg_settings(5, 1, 0),
        lcg_settings((UINT64_C(1) << 62) + 1, 1, 0),
        lcg_settings(1, 1, 2),
    };
    for (size_t i = 0; i < COUNT_OF(poor); i++)
        ck_assert_uint_eq(chunks_that_fit(poor[i], 1, 1 << 14, 1), 0);
}
END_TEST

START_TEST(unusable_parameters_are_refused)
{
    const struct {
        struct rng_settings settings;
        const char *part;
    } cases[] = {
        {lcg_settings(1, 0, 1), "at least 2"},
        {lcg_settings(0, 1, 8), "at least 1"},
        {lcg_settings(8, 1, 8), "a = 8 is not below"},
        {lcg_settings(5, 9, 8), "c = 9 is not below"},
        {lcg_settings(1, 0, 8), "for ever"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        ck_assert(!rng_check(&cases[i].settings, &error));
        ASSERT_CONTAINS(error.message, cases[i].part);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, free_arena);
    tcase_add_test(tests, small_periods_match_a_walk);
    tcase_add_test(tests, large_periods_are_the_known_ones);
    tcase_add_test(tests, least_gaps_match_a_search);
    tcase_add_test(tests, words_hold_the_high_bits_of_successive_outputs);
    tcase_add_test(tests, streams_are_disjoint_until_one_is_exhausted);
    tcase_add_test(tests, only_short_or_degenerate_sequences_are_exhausted);
    tcase_add_test(tests, unusable_parameters_are_refused);
}
