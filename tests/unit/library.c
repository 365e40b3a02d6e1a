/* variate.h, as a program uses it. Bounds are five standard errors: one false alarm in a million.
 */
#include "support/suite.h"
#include "variate/variate.h"

#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum { COUNT = 30000, THREADS = 4 };

static double *draw(const variate_sampler *sampler, uint64_t number)
{
    double *values = calloc(COUNT, sizeof *values);
    variate_stream *stream = variate_stream_new(sampler, NULL, 42, number, NULL);
    if (!values || !stream || !variate_fill(stream, values, COUNT, NULL))
        abort();
    variate_stream_free(stream);
    return values;
}

static double mean_product(const double *x, const double *y, size_t step)
{
    double sum = 0;
    for (size_t i = 0; i < COUNT; i += step)
        sum += x[i] * y[i];
    return sum * (double)step / COUNT;
}

static void assert_same(const double *x, const double *y)
{
    size_t i = 0;
    while (i < COUNT && x[i] == y[i])
        i++;
    ck_assert_uint_eq(i, COUNT);
}

static const char *const laws[] = {"gamma(2.5)", "pdf(exp(-x^4))", "dirichlet([1, 2, 3])"};

START_TEST(values_do_not_depend_on_how_they_are_taken)
{
    variate_error error;
    variate_sampler *sampler = variate_sampler_new(laws[_i], NULL, &error);
    ASSERT_OK(sampler != NULL, error);
    double *whole = draw(sampler, 0);

    static double pieces[COUNT];
    variate_stream *stream = variate_stream_new(sampler, NULL, 42, 0, &error);
    for (size_t done = 0, piece = 0; done < COUNT; piece = 3 * piece + 1) {
        pieces[done++] = variate_next(stream);
        piece = piece < COUNT - done ? piece : COUNT - done;
        ASSERT_OK(variate_fill(stream, pieces + done, piece, &error), error);
        done += piece;
    }
    assert_same(whole, pieces);
    free(whole);
    variate_stream_free(stream);
    variate_sampler_free(sampler);
}
END_TEST

START_TEST(a_vector_comes_one_draw_after_another)
{
    variate_sampler *sampler =
        variate_sampler_new("multivariate_normal([0, 0], [[1, 0.5], [0.5, 4]])", NULL, NULL);
    ck_assert_uint_eq(variate_sampler_dimension(sampler), 2);
    double *x = draw(sampler, 0);
    ck_assert_double_eq_tol(mean_product(x, x, 2), 1, 5 * sqrt(2 / (COUNT / 2.0)));
    ck_assert_double_eq_tol(mean_product(x, x + 1, 2), 0.5, 5 * sqrt(4.25 / (COUNT / 2.0)));
    free(x);
    variate_sampler_free(sampler);
}
END_TEST

struct drawing {
    const variate_sampler *sampler;
    uint64_t number;
};

static void *draw_on_thread(void *argument)
{
    const struct drawing *drawing = argument;
    fesetround(FE_UPWARD);
    double *values = draw(drawing->sampler, drawing->number);
    if (fegetround() != FE_UPWARD)
        abort();
    return values;
}

START_TEST(threads_share_a_sampler_whatever_their_rounding_mode)
{
    variate_sampler *sampler = variate_sampler_new("logistic(0, sqrt(3) / pi)", NULL, NULL);
    pthread_t threads[THREADS];
    struct drawing drawings[THREADS];
    for (uint64_t i = 0; i < THREADS; i++) {
        drawings[i] = (struct drawing){sampler, i};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, draw_on_thread, &drawings[i]), 0);
    }
    for (uint64_t i = 0; i < THREADS; i++) {
        void *theirs = NULL;
        pthread_join(threads[i], &theirs);
        double *own = draw(sampler, i);
        double *next = draw(sampler, i + 1);
        assert_same(theirs, own);
        ck_assert_double_eq_tol(mean_product(own, next, 1), 0, 5 / sqrt(COUNT));
        free(theirs);
        free(own);
        free(next);
    }
    variate_sampler_free(sampler);
}
END_TEST

static double normal_log_density(double x, void *sd)
{
    double z = x / *(const double *)sd;
    return -z * z / 2;
}

START_TEST(a_callback_becomes_a_sampler)
{
    double sd = 3;
    variate_error error;
    variate_sampler *sampler =
        variate_sampler_from_density(normal_log_density, &sd, 0, INFINITY, NULL, 0, &error);
    ASSERT_OK(sampler != NULL, error);
    sd = NAN;
    double *x = draw(sampler, 0);
    ck_assert_double_eq_tol(mean_product(x, x, 1), 9, 5 * 9 * sqrt(2.0 / COUNT));
    free(x);
    variate_sampler_free(sampler);

    ck_assert_ptr_null(
        variate_sampler_from_density(normal_log_density, &sd, 0, 1, NULL, 0, &error));
    ck_assert_ptr_null(
        variate_sampler_from_density(normal_log_density, &sd, 1, 0, NULL, 0, &error));
    ASSERT_CONTAINS(error.message, "below upper");
}
END_TEST

START_TEST(an_experiment_gives_a_result_for_each_point)
{
    variate_error error;
    variate_results *results = variate_run_text(
        "{sweep: {m: [1, 5]}, variables: {x: 'normal(m, 1)'}, estimates: {e: mean(x)}}",
        (const char *[]){"rng.seed=9", "samples=10000", NULL}, 2, &error);
    ASSERT_OK(results != NULL, error);
    ck_assert_uint_eq(variate_results_count(results), 2);
    ck_assert_ptr_null(variate_results_at(results, 2));

    const variate_result *second = variate_results_at(results, 1);
    ck_assert(second->reliable && second->seed == 9 && second->samples == 10000);
    ck_assert(strcmp(second->settings[0].name, "m") == 0 && second->settings[0].value == 5);
    ck_assert_double_eq_tol(variate_find_estimate(second, "e")->value, 5, 0.05);
    ck_assert_ptr_null(variate_find_estimate(second, "other"));
    ASSERT_CONTAINS(second->json, "\"monte_carlo\"");
    variate_results_free(results);
}
END_TEST

START_TEST(errors_come_back_with_their_place)
{
    variate_error error;
    ck_assert_ptr_null(variate_run_text("variables:\n  x: nromal(0, 1)", NULL, 1, &error));
    ck_assert(error.kind == VARIATE_BAD_INPUT && error.line == 2 && error.column == 6);
    ck_assert_ptr_null(variate_run_text("{variables: {x: normal(), y: log(x)}}", NULL, 1, &error));
    ck_assert_int_eq(error.kind, VARIATE_RUN_FAILED);
    ck_assert_ptr_null(
        variate_run_text("{variables: {x: normal()}, output: '-'}", NULL, 1, &error));
    ASSERT_CONTAINS(error.message, "standard output");
    ck_assert_ptr_null(variate_run_file("nowhere.yaml", NULL, 1, NULL));
    ck_assert_ptr_null(variate_sampler_new("exp(1)", NULL, &error));
    ASSERT_CONTAINS(error.message, "not a law");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, values_do_not_depend_on_how_they_are_taken, 0,
                        sizeof laws / sizeof *laws);
    tcase_add_test(tests, a_vector_comes_one_draw_after_another);
    tcase_add_test(tests, threads_share_a_sampler_whatever_their_rounding_mode);
    tcase_add_test(tests, a_callback_becomes_a_sampler);
    tcase_add_test(tests, an_experiment_gives_a_result_for_each_point);
    tcase_add_test(tests, errors_come_back_with_their_place);
}
