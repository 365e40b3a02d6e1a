/* The bundled RANLUX engines against GSL's, and as streams of the library. */
#include "support/suite.h"
#include "variate/variate.h"

#include <gsl/gsl_rng.h>
#include <math.h>

static const struct {
    const char *name;
    const gsl_rng_type *const *oracle;
    int bits;
} ENGINES[] = {{"ranlux", &gsl_rng_ranlux, 24},
               {"ranlux389", &gsl_rng_ranlux389, 24},
               {"ranlxd2", &gsl_rng_ranlxd2, 48}};

START_TEST(the_sequence_is_that_of_gsl)
{
    enum { COUNT = 5000 };
    gsl_rng *oracle = gsl_rng_alloc(*ENGINES[_i].oracle);
    for (uint64_t seed = 0; seed < INT32_MAX; seed = 7 * seed + 1) {
        variate_error error;
        variate_engine *engine = variate_engine_new(ENGINES[_i].name, seed, &error);
        ASSERT_OK(engine, error);
        uint64_t outputs[COUNT];
        variate_engine_fill(engine, outputs, COUNT);
        gsl_rng_set(oracle, seed);
        size_t wrong = 0;
        for (size_t i = 0; i < COUNT; i++)
            wrong += (double)outputs[i] != ldexp(gsl_rng_uniform(oracle), ENGINES[_i].bits);
        ck_assert_uint_eq(wrong, 0);
        variate_engine_free(engine);
    }
    gsl_rng_free(oracle);
}
END_TEST

/* Five errors make a false alarm about once in a million. */
START_TEST(two_streams_are_uncorrelated)
{
    enum { COUNT = 100000 };
    static double x[2][COUNT];
    variate_error error;
    variate_sampler *sampler = variate_sampler_new("normal()", NULL, &error);
    ASSERT_OK(sampler, error);
    for (size_t k = 0; k < 2; k++) {
        variate_stream *stream = variate_stream_new(sampler, ENGINES[_i].name, 1, k, &error);
        ASSERT_OK(stream && variate_fill(stream, x[k], COUNT, &error), error);
        variate_stream_free(stream);
    }
    double squares = 0;
    for (size_t i = 0; i < COUNT; i++)
        squares += (x[0][i] + x[1][i]) * (x[0][i] + x[1][i]) / 2;
    ck_assert_double_eq_tol(squares / COUNT, 1, 5 * sqrt(2.0 / COUNT));
    variate_sampler_free(sampler);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_sequence_is_that_of_gsl, 0, 3);
    tcase_add_loop_test(tests, two_streams_are_uncorrelated, 0, 3);
}
