/* Laws with parameters, and their functions on arrays, through variate.h. GSL is the oracle. Each
 * statistical test has a false-alarm rate of one in a million. */
#include "base/arena.h"
#include "support/suite.h"
#include "variate/variate.h"

#include <fenv.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <pthread.h>
#include <stdlib.h>

enum { DRAWS = 200000, POINTS = 1500 };

static const variate_name A_AND_B[] = {{.name = "a"}, {.name = "b"}};

static variate_sampler *sampler_of(const char *law, size_t parameters)
{
    variate_error error;
    variate_sampler *sampler = variate_sampler_with_names(law, A_AND_B, parameters, NULL, &error);
    ASSERT_OK(sampler != NULL, error);
    return sampler;
}

static double normal_cdf(double x, double a, double b)
{
    return gsl_cdf_gaussian_P(x - a, b);
}

static double normal_of_formulas_cdf(double x, double a, double b)
{
    return gsl_cdf_gaussian_P(x - a * b, sqrt(b));
}

static double swapped_cdf(double x, double a, double b)
{
    return gsl_cdf_logistic_P(x - b, a);
}

static double gamma_by_rate_cdf(double x, double a, double b)
{
    return gsl_cdf_gamma_P(x, a, 1 / b);
}

static double exponential_cdf(double x, double a, double b)
{
    return gsl_cdf_exponential_P(x, 1 / (a + b));
}

static double chi_squared_cdf(double x, double a, double b)
{
    return gsl_cdf_chisq_P(x, a + b);
}

static double weibull_cdf(double x, double a, double b)
{
    return gsl_cdf_weibull_P(x, b, a);
}

static double t_cdf(double x, double a, double b)
{
    return gsl_cdf_tdist_P(x - b, a);
}

static double poisson_cdf(double x, double a, double b)
{
    return x < 0 ? 0 : gsl_cdf_poisson_P((unsigned)x, a * b);
}

static double binomial_cdf(double x, double a, double b)
{
    return x < 0 ? 0 : gsl_cdf_binomial_P((unsigned)x, b, (unsigned)a);
}

/* The draws alternate between the two pairs of parameters. */
static const struct family {
    const char *law;
    double (*cdf)(double x, double a, double b);
    double parameters[2][2];
} families[] = {
    {"normal(a, b)", normal_cdf, {{1, 2}, {-50, 0.1}}},
    {"normal(a * b, sqrt(b))", normal_of_formulas_cdf, {{1, 2}, {-50, 0.1}}},
    {"logistic(b, a)", swapped_cdf, {{1, 2}, {7, -3}}},
    {"uniform(a, b)", gsl_cdf_flat_P, {{1, 2}, {-50, 0.1}}},
    {"lognormal(a, b)", gsl_cdf_lognormal_P, {{1, 2}, {-5, 0.1}}},
    {"exponential(rate=a + b)", exponential_cdf, {{1, 2}, {50, 0.1}}},
    {"gamma(a, scale=b)", gsl_cdf_gamma_P, {{0.3, 2}, {1, 0.1}}},
    {"gamma(a, rate=b)", gamma_by_rate_cdf, {{0.05, 2}, {40, 7}}},
    {"beta(a, b)", gsl_cdf_beta_P, {{0.5, 2}, {30, 4}}},
    {"chi_squared(a + b)", chi_squared_cdf, {{0.5, 0.25}, {3, 4}}},
    {"weibull(a, scale=b)", weibull_cdf, {{0.5, 2}, {3, 4}}},
    {"student_t(a, loc=b)", t_cdf, {{1.5, 2}, {12, 0}}},
    {"poisson(a * b)", poisson_cdf, {{0.3, 1}, {31, 1}}},
    {"poisson(a * b)", poisson_cdf, {{32, 1}, {70, 10}}},
    {"binomial(a, b)", binomial_cdf, {{1, 0.3}, {70, 0.55}}},
    {"binomial(a, b)", binomial_cdf, {{255, 0.99}, {3000, 0.01}}},
    {"binomial(a, b)", binomial_cdf, {{80, 0.5}, {2000, 0.9}}},
};

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The empirical CDF at some of its own points, by the bound of Dvoretzky, Kiefer and Wolfowitz. */
static void assert_follows(const struct family *family, size_t pair, const double *both)
{
    enum { N = DRAWS / 2 };
    static double x[N];
    for (size_t i = 0; i < N; i++)
        x[i] = both[2 * i + pair];
    qsort(x, N, sizeof *x, by_value);
    const double *p = family->parameters[pair];
    for (size_t i = 0; i < N; i += N / 200) {
        while (i + 1 < N && x[i + 1] == x[i])
            i++;
        ck_assert_double_eq_tol((double)(i + 1) / N, family->cdf(x[i], p[0], p[1]),
                                sqrt(log(2e6) / (2 * N)));
    }
}

START_TEST(each_draw_follows_its_own_parameters)
{
    static double rows[DRAWS][2];
    static double x[DRAWS];
    const struct family *family = &families[_i / 2];
    variate_error error;
    variate_sampler *sampler = sampler_of(family->law, 2);
    variate_stream *stream = variate_stream_new(sampler, NULL, 1, 0, &error);
    for (size_t i = 0; i < DRAWS; i++)
        memcpy(rows[i], family->parameters[i % 2], sizeof rows[i]);
    variate_argument arguments[] = {{&rows[0][0], 2}, {&rows[0][1], 2}};
    for (size_t i = 0; _i % 2 == 0 && i < DRAWS; i++)
        x[i] = variate_next_with(stream, rows[i], &error);
    if (_i % 2 == 1)
        ASSERT_OK(variate_fill_with(stream, arguments, x, DRAWS, &error), error);
    assert_follows(family, 0, x);
    assert_follows(family, 1, x);
    variate_stream_free(stream);
    variate_sampler_free(sampler);
}
END_TEST

static void assert_near(double value, double truth, double tolerance)
{
    ck_assert_msg(fabs(value - truth) <= tolerance * fabs(truth), "%.17g for %.17g", value, truth);
}

START_TEST(the_cdf_takes_parameters_and_the_quantile_inverts_it)
{
    const struct family *family = &families[_i];
    const double *given = family->parameters[1];
    double p[POINTS], x[POINTS], back[POINTS];
    for (size_t i = 0; i < POINTS; i++)
        p[i] = ((double)i + 0.5) / POINTS;
    const variate_name constants[] = {{"a", .values = &given[0]}, {"b", .values = &given[1]}};
    variate_argument arguments[] = {{&given[0], 0}, {&given[1], 0}};
    for (int fixed = 0; fixed < 2; fixed++) {
        variate_error error;
        variate_sampler *sampler =
            variate_sampler_with_names(family->law, fixed ? constants : A_AND_B, 2, NULL, &error);
        ASSERT_OK(variate_evaluate(sampler, VARIATE_INVERSE_CDF, arguments, p, x, POINTS, &error) &&
                      variate_evaluate(sampler, VARIATE_CDF, arguments, x, back, POINTS, &error),
                  error);
        for (size_t i = 0; i < POINTS; i++) {
            assert_near(back[i], family->cdf(x[i], given[0], given[1]), 1e-10);
            if (variate_sampler_form(sampler)->integer)
                ck_assert(back[i] >= p[i] && family->cdf(x[i] - 1, given[0], given[1]) < p[i]);
            else
                assert_near(back[i], p[i], 1e-10);
        }
        variate_sampler_free(sampler);
    }
}
END_TEST

static double at(const variate_sampler *sampler, int function, double x)
{
    variate_error error;
    ASSERT_OK(variate_evaluate(sampler, function, NULL, &x, &x, 1, &error), error);
    return x;
}

START_TEST(tails_and_ends_are_kept)
{
    variate_sampler *sampler = sampler_of("normal(0, 1)", 0);
    assert_near(at(sampler, VARIATE_SURVIVAL, 30.3), gsl_cdf_ugaussian_Q(30.3), 1e-12);
    assert_near(at(sampler, VARIATE_LOG_DENSITY, 100), -5000 - log(2 * M_PI) / 2, 1e-15);
    assert_near(at(sampler, VARIATE_DENSITY, 1), gsl_ran_ugaussian_pdf(1), 1e-15);
    for (int k = 2; k < 50; k++) {
        double tail = 1 - (1 - ldexp(1.3, -k));
        assert_near(at(sampler, VARIATE_INVERSE_CDF, 1 - tail), gsl_cdf_ugaussian_Qinv(tail),
                    1e-13);
    }
    ck_assert(at(sampler, VARIATE_INVERSE_CDF, 0.5) == 0 && at(sampler, VARIATE_CDF, 0) == 0.5);
    ck_assert(at(sampler, VARIATE_INVERSE_CDF, 1) == INFINITY);
    ck_assert(at(sampler, VARIATE_CDF, -INFINITY) == 0 && at(sampler, VARIATE_CDF, 9) == 1);
    for (int function = VARIATE_DENSITY; function <= VARIATE_INVERSE_CDF; function++)
        ck_assert(isnan(at(sampler, function, NAN)));

    variate_error error;
    double p[] = {0.5, -0.25, 0.1};
    ck_assert(!variate_evaluate(sampler, VARIATE_INVERSE_CDF, NULL, p, p, 3, &error));
    ck_assert_str_eq(error.message, "at index 1: p is -0.25, but must lie from 0 to 1");
    variate_sampler_free(sampler);
}
END_TEST

struct shared_cdf {
    const variate_sampler *sampler;
    double values[POINTS];
};

static void *evaluate_on_thread(void *argument)
{
    struct shared_cdf *cdf = argument;
    for (size_t i = 0; i < POINTS; i++) {
        double x = (double)i / 100;
        variate_evaluate(cdf->sampler, VARIATE_CDF, NULL, &x, &cdf->values[i], 1, NULL);
    }
    return NULL;
}

START_TEST(threads_share_a_function_that_none_has_built)
{
    static struct shared_cdf cdfs[4];
    pthread_t threads[COUNT_OF(cdfs)];
    variate_sampler *sampler = sampler_of("gamma(2.5)", 0);
    for (size_t i = 0; i < COUNT_OF(cdfs); i++) {
        cdfs[i].sampler = sampler;
        ck_assert_int_eq(pthread_create(&threads[i], NULL, evaluate_on_thread, &cdfs[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(cdfs); i++) {
        pthread_join(threads[i], NULL);
        ck_assert_mem_eq(cdfs[i].values, cdfs[0].values, sizeof cdfs[0].values);
    }
    assert_near(cdfs[0].values[333], gsl_cdf_gamma_P(3.33, 2.5, 1), 1e-13);
    variate_sampler_free(sampler);
}
END_TEST

START_TEST(a_refused_argument_fails_one_call_and_has_its_index)
{
    static double means[POINTS];
    static int64_t counts[POINTS];
    variate_error error;
    variate_sampler *sampler = sampler_of("poisson(a)", 1);
    variate_stream *stream = variate_stream_new(sampler, NULL, 1, 0, &error);
    means[1234] = -2;
    ck_assert(
        !variate_fill_integers(stream, &(variate_argument){means, 1}, counts, POINTS, &error));
    ASSERT_CONTAINS(error.message, "at index 1234: poisson: mean");
    ck_assert(isnan(variate_next_with(stream, &(double){NAN}, &error)));
    ASSERT_CONTAINS(error.message, "poisson: mean");
    ck_assert(!variate_fill_with(stream, NULL, means, 1, &error));
    ASSERT_CONTAINS(error.message, "the parameter a has no values");

    means[1234] = 8e15;
    ASSERT_OK(variate_fill_integers(stream, &(variate_argument){means, 1}, counts, POINTS, &error),
              error);
    ck_assert(counts[0] == 0 && fabs((double)counts[1234] - 8e15) < 5 * sqrt(8e15));
    variate_stream_free(stream);
    variate_sampler_free(sampler);
}
END_TEST

START_TEST(integers_are_the_same_draws_and_a_seed_starts_afresh)
{
    static double reals[5000];
    static int64_t integers[COUNT_OF(reals)];
    variate_error error;
    variate_sampler *sampler = sampler_of("integers(-4e15, 4e15)", 0);
    variate_stream *stream = variate_stream_new(sampler, NULL, 7, 3, &error);
    ASSERT_OK(variate_fill(stream, reals, COUNT_OF(reals), &error) &&
                  variate_stream_seed(stream, 7, 3, &error) &&
                  variate_fill_integers(stream, NULL, integers, COUNT_OF(reals), &error),
              error);
    for (size_t i = 0; i < COUNT_OF(reals); i++)
        ck_assert(integers[i] == (int64_t)reals[i]);
    variate_stream_free(stream);
    variate_sampler_free(sampler);

    sampler = sampler_of("normal()", 0);
    stream = variate_stream_new(sampler, NULL, 7, 3, &error);
    ck_assert(!variate_fill_integers(stream, NULL, integers, 1, &error));
    variate_stream_free(stream);
    variate_sampler_free(sampler);
}
END_TEST

START_TEST(one_draw_does_not_depend_on_the_rounding_mode)
{
    variate_sampler *sampler = sampler_of(families[_i].law, 2);
    variate_stream *stream = variate_stream_new(sampler, NULL, 1, 0, NULL);
    double x[2][POINTS];
    for (int upward = 0; upward < 2; upward++) {
        variate_stream_seed(stream, 5, 0, NULL);
        fesetround(upward ? FE_UPWARD : FE_TONEAREST);
        for (size_t i = 0; i < POINTS; i++)
            x[upward][i] = variate_next_with(stream, families[_i].parameters[i % 2], NULL);
    }
    fesetround(FE_TONEAREST);
    ck_assert_mem_eq(x[0], x[1], sizeof x[0]);
    variate_stream_free(stream);
    variate_sampler_free(sampler);
}
END_TEST

START_TEST(draws_may_replace_their_arguments)
{
    double x[] = {100, 200, 300};
    variate_sampler *sampler = sampler_of("normal(a, 1)", 1);
    variate_stream *stream = variate_stream_new(sampler, NULL, 1, 0, NULL);
    ck_assert(variate_fill_with(stream, &(variate_argument){x, 1}, x, 3, NULL));
    for (size_t i = 0; i < 3; i++)
        ck_assert_double_eq_tol(x[i], 100 * (double)(i + 1), 5);
    variate_stream_free(stream);
    variate_sampler_free(sampler);
}
END_TEST

START_TEST(whole_draws_begin_with_their_first_value)
{
    double x[3];
    variate_sampler *sampler = sampler_of("normal([1, 2, 3], 0)", 0);
    variate_stream *stream = variate_stream_new(sampler, NULL, 1, 0, NULL);
    ck_assert(variate_next(stream) == 1 && variate_fill_with(stream, NULL, x, 1, NULL));
    ck_assert(x[0] == 1 && x[2] == 3);
    variate_stream_free(stream);
    variate_sampler_free(sampler);
}
END_TEST

START_TEST(vectors_go_in_and_out_by_rows)
{
    const variate_name names[] = {{"mu", .rows = 2},
                                  {"S", 2, 2, (const double[]){1e-12, 0, 0, 4e-12}}};
    const double means[3][2] = {{1, 2}, {30, 40}, {500, 600}};
    variate_argument argument = {&means[0][0], 2};
    double x[3][2], logs[3];
    variate_error error;
    variate_sampler *sampler =
        variate_sampler_with_names("multivariate_normal(mu, S)", names, 2, NULL, &error);
    ASSERT_OK(sampler != NULL, error);
    variate_stream *stream = variate_stream_new(sampler, NULL, 1, 0, &error);
    ASSERT_OK(variate_fill_with(stream, &argument, &x[0][0], 3, &error) &&
                  variate_evaluate(sampler, VARIATE_LOG_DENSITY, &argument, &means[0][0], logs, 3,
                                   &error),
              error);
    for (size_t i = 0; i < 3; i++) {
        ck_assert(fabs(x[i][0] - means[i][0]) < 1e-4 && fabs(x[i][1] - means[i][1]) < 1e-4);
        assert_near(logs[i], -log(2 * M_PI * 2e-12), 1e-14);
    }
    ck_assert(!variate_evaluate(sampler, VARIATE_CDF, &argument, &x[0][0], &x[0][0], 1, &error));
    ASSERT_CONTAINS(error.message, "is a joint law");
    variate_stream_free(stream);
    variate_sampler_free(sampler);
}
END_TEST

static bool halving_masses(const variate_batch *batch, void *calls_left, variate_error *error)
{
    for (size_t i = 0; i < batch->n; i++)
        batch->values[i] = -log(2) * batch->arguments[0].values[i];
    strcpy(error->message, "out of patience"); /* NOLINT(*.strcpy) */
    return (*(int *)calls_left)-- > 0;
}

START_TEST(an_array_callback_is_a_law_and_its_failure_is_final)
{
    int calls_left = 100000;
    variate_density density = {halving_masses, &calls_left, 0.5, INFINITY, .integer = true};
    variate_error error;
    variate_sampler *sampler = variate_sampler_from_array_density(&density, &error);
    ASSERT_OK(sampler != NULL, error);
    assert_near(at(sampler, VARIATE_CDF, 2.5), 0.75, 1e-9);
    assert_near(at(sampler, VARIATE_DENSITY, 3), 0.125, 1e-9);
    ck_assert(at(sampler, VARIATE_DENSITY, 2.5) == 0 && at(sampler, VARIATE_INVERSE_CDF, 0.8) == 3);
    variate_sampler_free(sampler);

    calls_left = 0;
    ck_assert_ptr_null(variate_sampler_from_array_density(&density, &error));
    ck_assert_str_eq(error.message, "out of patience");
    ck_assert_int_eq(calls_left, -1);
}
END_TEST

static uint64_t next_from_gsl(void *rng)
{
    return gsl_rng_get(rng);
}

/* Their outputs have 32 bits, 24 bits, a range that is no power of two, and poor low bits. */
static const gsl_rng_type *const *const generators[] = {&gsl_rng_mt19937, &gsl_rng_ranlux,
                                                        &gsl_rng_mrg, &gsl_rng_rand};

START_TEST(a_stream_draws_on_the_callers_generator)
{
    static double x[DRAWS];
    variate_error error;
    gsl_rng *rng = gsl_rng_alloc(*generators[_i]);
    variate_words words = {next_from_gsl, rng, gsl_rng_min(rng), gsl_rng_max(rng)};
    variate_sampler *sampler = sampler_of("uniform(1, 2)", 0);
    variate_stream *stream = variate_stream_from_words(sampler, words, &error);
    ASSERT_OK(stream != NULL, error);
    gsl_rng_set(rng, 5);
    ASSERT_OK(variate_fill(stream, x, DRAWS, &error), error);
    assert_follows(&(struct family){.cdf = gsl_cdf_flat_P, .parameters = {{1, 2}}}, 0, x);
    gsl_rng_set(rng, 5);
    ck_assert(variate_stream_seed(stream, 0, 0, &error) && variate_next(stream) == x[0]);
    variate_stream_free(stream);

    words.max = 2 * words.max + 1;
    ck_assert_ptr_null(variate_stream_from_words(sampler, words, &error));
    ASSERT_CONTAINS(error.message, "the source gives outputs from");
    variate_sampler_free(sampler);
    gsl_rng_free(rng);
}
END_TEST

static uint64_t count_past_a_byte(void *count)
{
    uint64_t next = (*(uint64_t *)count)++;
    return next < 2000 ? next % 256 : 256;
}

START_TEST(a_generator_that_leaves_its_range_fails_the_stream)
{
    uint64_t count = 0;
    variate_error error;
    variate_sampler *sampler = sampler_of("gamma(a)", 1);
    variate_stream *stream = variate_stream_from_words(
        sampler, (variate_words){count_past_a_byte, &count, 0, 255}, &error);
    ASSERT_OK(stream != NULL, error);
    ck_assert(isnan(variate_next_with(stream, &(double){2}, &error)));
    ASSERT_CONTAINS(error.message, "the source gave 256, outside its range");
    variate_stream_free(stream);
    variate_sampler_free(sampler);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_draw_follows_its_own_parameters, 0, 2 * COUNT_OF(families));
    tcase_add_loop_test(tests, the_cdf_takes_parameters_and_the_quantile_inverts_it, 0,
                        COUNT_OF(families));
    tcase_add_test(tests, tails_and_ends_are_kept);
    tcase_add_test(tests, threads_share_a_function_that_none_has_built);
    tcase_add_test(tests, a_refused_argument_fails_one_call_and_has_its_index);
    tcase_add_test(tests, integers_are_the_same_draws_and_a_seed_starts_afresh);
    tcase_add_loop_test(tests, one_draw_does_not_depend_on_the_rounding_mode, 0,
                        COUNT_OF(families));
    tcase_add_loop_test(tests, a_stream_draws_on_the_callers_generator, 0, COUNT_OF(generators));
    tcase_add_test(tests, a_generator_that_leaves_its_range_fails_the_stream);
    tcase_add_test(tests, draws_may_replace_their_arguments);
    tcase_add_test(tests, whole_draws_begin_with_their_first_value);
    tcase_add_test(tests, vectors_go_in_and_out_by_rows);
    tcase_add_test(tests, an_array_callback_is_a_law_and_its_failure_is_final);
}
