#include "rng/layers.h"
#include "rng/stream.h"
#include "support/builds.h"
#include "support/streams.h"
#include "support/stub_engine.h"

#include <math.h>

enum { MOST = 3000 };

static struct arena arena;

static void free_arena(void)
{
    arena_free(&arena);
}

static const struct rng_engine *engine_for(int engine, int isa)
{
    const struct rng_engine *engines[ENGINE_COUNT] = {
        BUILD_FOR(xoshiro_engine, isa), BUILD_FOR(philox_engine, isa), BUILD_FOR(pcg_engine, isa),
        BUILD_FOR(twister_engine, isa), BUILD_FOR(lcg_engine, isa),
    };
    return engines[engine];
}

/* A digest of calls of every kind and of many lengths, into an unaligned array. */
static uint64_t digest(struct rng_stream *stream)
{
    static draw_kernel *const kinds[] = {rng_uniform, rng_normal, rng_exponential};
    static double values[MOST + 2];
    uint64_t sum = 0;
    for (size_t n = 0; n < MOST; n += 1 + n / 8)
        for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
            values[n + 1] = -1;
            kinds[kind](stream, n, values + 1);
            ck_assert(values[n + 1] == -1);
            for (size_t i = 1; i <= n; i++) {
                uint64_t bits;
                memcpy(&bits, values + i, sizeof bits);
                sum = (sum ^ sum >> 29) * 1000003 + bits;
            }
        }
    return sum;
}

/* A change here changes every user's results for a given seed, and belongs in the changelog. */
START_TEST(draws_are_the_same_on_every_machine)
{
    static const uint64_t recorded[ENGINE_COUNT] = {0x28AB0734B3A31C94, 0x41C5576458F07435,
                                                    0x4DD82AA55CFA7F08, 0xFBC518688A6E472A,
                                                    0x5CF564D690CF8D9F};
    FOR_BUILDS (isa) {
        struct rng_settings settings = engine_settings(_i, 2024);
        settings.engine = engine_for(_i, isa);
        struct rng_stream *stream = open_stream(settings, 3, &arena);
        stream->kernels = BUILD_FOR(draw_kernels, isa);
        rng_stream_key(stream, 2, 5);
        ck_assert_uint_eq(digest(stream), recorded[_i]);
    }
}
END_TEST

START_TEST(keying_forgets_what_came_before)
{
    struct rng_stream *stream = open_stream(engine_settings(_i, 1), 2, &arena);
    uint64_t first = digest(stream);
    rng_stream_key(stream, 1, 0);
    ck_assert_uint_ne(digest(stream), first);
    rng_stream_key(stream, 0, 0);
    ck_assert_uint_eq(digest(stream), first);
    ck_assert(!rng_stream_exhausted(stream));
}
END_TEST

START_TEST(uniforms_hold_the_top_52_bits_of_words)
{
    enum { COUNT = 1031 };
    uint64_t words[COUNT];
    double u[COUNT];
    rng_words(open_stream(engine_settings(_i, 9), 1, &arena), COUNT, words);
    rng_uniform(open_stream(engine_settings(_i, 9), 1, &arena), COUNT, u);
    for (size_t i = 0; i < COUNT; i++)
        ck_assert(u[i] == ((double)(words[i] >> 12) + 0.5) * 0x1p-52);
}
END_TEST

START_TEST(a_stuck_engine_gives_finite_draws)
{
    enum { COUNT = 21 };
    static const uint64_t words[] = {0, UINT64_MAX, UINT64_MAX << LAYER_BITS, LAYERS - 1};
    struct rng_stream *stream = open_stream(stub_engine_settings(words[_i]), 1, &arena);
    double u[COUNT];
    double z[COUNT];
    double e[COUNT];
    rng_uniform(stream, COUNT, u);
    rng_normal(stream, COUNT, z);
    rng_exponential(stream, COUNT, e);
    for (size_t i = 0; i < COUNT; i++)
        ck_assert(u[i] > 0 && u[i] < 1 && isfinite(z[i]) && e[i] > 0 && isfinite(e[i]));
}
END_TEST

START_TEST(layers_have_equal_areas)
{
    const double *edges = _i ? exponential_edges : normal_edges;
    double area = edges[0] * exp(_i ? -edges[1] : -edges[1] * edges[1] / 2);
    long double below = 0;
    for (size_t i = 0; i < LAYERS; i++) {
        long double x = edges[i + 1];
        long double height = expl(_i ? -x : -x * x / 2);
        ck_assert_ldouble_eq_tol(edges[i] * (height - below) / area, 1, 1e-11);
        below = height;
    }
    double start = edges[1];
    double tail = _i ? exp(-start) : sqrt(M_PI_2) * erfc(start * M_SQRT1_2);
    ck_assert_double_eq_tol(tail / area, 1 - start / edges[0], 1e-13);
    ck_assert(edges[LAYERS] == 0 && edges[1] - edges[2] < 1);
}
END_TEST

START_TEST(engines_are_found_by_name)
{
    struct error error;
    ck_assert_ptr_eq(rng_engine_find("XoShiRo256++", &error), rng_defaults().engine);
    ck_assert_ptr_null(rng_engine_at(ENGINE_COUNT));
    ck_assert_ptr_null(rng_engine_find("pgc64", &error));
}
END_TEST

START_TEST(fresh_seeds_differ_and_fit_a_double)
{
    struct error error;
    uint64_t seeds[2];
    ASSERT_OK(rng_fresh_seed(&seeds[0], &error) && rng_fresh_seed(&seeds[1], &error), error);
    ck_assert(seeds[0] != seeds[1] && (seeds[0] | seeds[1]) >> 53 == 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, free_arena);
    tcase_add_loop_test(tests, draws_are_the_same_on_every_machine, 0, ENGINE_COUNT);
    tcase_add_loop_test(tests, keying_forgets_what_came_before, 0, ENGINE_COUNT);
    tcase_add_loop_test(tests, uniforms_hold_the_top_52_bits_of_words, 0, ENGINE_COUNT);
    tcase_add_loop_test(tests, a_stuck_engine_gives_finite_draws, 0, 4);
    tcase_add_loop_test(tests, layers_have_equal_areas, 0, 2);
    tcase_add_test(tests, engines_are_found_by_name);
    tcase_add_test(tests, fresh_seeds_differ_and_fit_a_double);
}
