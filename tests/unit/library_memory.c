/* Jobs whose constants, functions and draws are in the program's memory. */
#include "support/scratch.h"
#include "support/suite.h"
#include "variate/variate.h"

#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static variate_job *job_of(const char *yaml)
{
    variate_job *job = variate_job_from_text(yaml, NULL);
    variate_job_set_seed(job, 7);
    return job;
}

static variate_results *run(variate_job *job)
{
    variate_error error;
    variate_results *results = variate_job_run(job, &error);
    ASSERT_OK(results, error);
    return results;
}

static void assert_fails(variate_job *job, int kind, const char *words)
{
    variate_error error;
    ck_assert_ptr_null(variate_job_run(job, &error));
    ASSERT_CONTAINS(error.message, words);
    ck_assert_int_eq(error.kind, kind);
}

static const variate_draws *draws_of(const variate_results *results, size_t point, const char *name)
{
    const variate_draws *draws = variate_find_draws(variate_results_at(results, point), name);
    ck_assert_ptr_nonnull(draws);
    return draws;
}

static void assert_same_draws(const variate_draws *one, const variate_draws *other)
{
    ck_assert(one->count == other->count && one->rows == 2 && other->rows == 2);
    ck_assert(memcmp(one->values, other->values, 2 * one->count * sizeof(double)) == 0);
}

START_TEST(constants_are_copied_and_may_be_replaced)
{
    variate_job *job = job_of("{constants: {a: 1}, variables: {x: a * M}, samples: 10}");
    double values[] = {1, 2, 3, 4, 5, 6};
    variate_job_set_vector(job, "M", values, 2);
    variate_job_set_matrix(job, "M", values, 2, 3);
    variate_job_set_number(job, "a", 10);
    variate_job_keep(job, "x");
    values[4] = NAN;
    variate_results *results = run(job);
    const variate_draws *x = draws_of(results, 0, "x");
    ck_assert(x->count == 10 && x->rows == 2 && x->columns == 3);
    ck_assert_double_eq(x->values[9 * 6 + 4], 50);

    variate_job_set_matrix(job, "M", values, 2, 3);
    assert_fails(job, VARIATE_BAD_INPUT, "M[2][2] is NaN");
    variate_job_set_matrix(job, "M", values, SIZE_MAX / 2 + 1, 2);
    assert_fails(job, VARIATE_BAD_INPUT, "too large");
    variate_results_free(results);
    variate_job_free(job);
}
END_TEST

struct model {
    double factor;
    size_t most;
    atomic_size_t cases;
};

/* The two values x + v[2] and factor * x. */
static bool pair(const variate_batch *batch, void *data, variate_error *error)
{
    struct model *model = data;
    size_t n = batch->n;
    if (atomic_fetch_add(&model->cases, n) + n > model->most) {
        snprintf(error->message, sizeof error->message, "the licence ran out");
        return false;
    }
    for (size_t i = 0; i < n; i++) {
        double x = batch->arguments[0].values[i];
        batch->values[i] = x + batch->arguments[1].values[n + i];
        batch->values[n + i] = model->factor * x;
    }
    return true;
}

static variate_job *job_with(struct model *model, bool thread_safe)
{
    variate_job *job = job_of("{sweep: {m: [0, 1]}, where: x > -1, samples: 100001, variables: "
                              "{x: normal(m, 1), v: normal([1, 2], 1), y: pair(x, v)}}");
    variate_job_set_function(
        job, &(variate_function){"pair", pair, model, .rows = 2, .thread_safe = thread_safe});
    variate_job_keep(job, "y");
    return job;
}

START_TEST(a_function_gives_the_same_bytes_on_any_threads)
{
    struct model model = {3, SIZE_MAX, 0};
    variate_job *alone = job_with(&model, false);
    variate_job *shared = job_with(&model, true);
    variate_job_set_threads(shared, 4);
    variate_job_keep(shared, "x");
    ck_assert(variate_job_check(alone, NULL));
    variate_results *one = run(alone);
    variate_results *many = run(shared);
    ck_assert_uint_eq(model.cases, 400004 + 12); /* each of the four points repeats three */
    assert_same_draws(draws_of(one, 1, "y"), draws_of(many, 1, "y"));
    const variate_draws *x = draws_of(many, 1, "x");
    for (size_t i = 0; i < x->count; i += 997)
        ck_assert(x->values[i] > -1 &&
                  draws_of(one, 1, "y")->values[2 * i + 1] == 3 * x->values[i]);
    variate_results_free(one);
    variate_results_free(many);
    variate_job_free(alone);
    variate_job_free(shared);
}
END_TEST

START_TEST(a_run_resumes_after_a_failure_unless_its_function_has_changed)
{
    struct model model = {3, SIZE_MAX, 0};
    variate_job *job = job_with(&model, _i);
    variate_results *whole = run(job);
    variate_job_set_checkpoint(job, "saved");
    model = (struct model){3, 170000, 0};
    assert_fails(job, VARIATE_RUN_FAILED, "pair failed: the licence ran out");
    model = (struct model){4, SIZE_MAX, 0};
    assert_fails(job, VARIATE_BAD_INPUT, "pair gave other values");

    model = (struct model){3, 100000, 0};
    variate_results *resumed = run(job);
    for (size_t point = 0; point < 2; point++)
        assert_same_draws(draws_of(whole, point, "y"), draws_of(resumed, point, "y"));
    variate_results_free(whole);
    variate_results_free(resumed);
    variate_job_free(job);
}
END_TEST

static bool forget(const variate_batch *batch, void *data, variate_error *error)
{
    (void)batch, (void)data, (void)error;
    return true;
}

START_TEST(a_value_that_is_not_written_is_nan)
{
    variate_job *job = job_of("variables: {x: normal(0, 1), y: forget(x)}");
    variate_job_set_function(job, &(variate_function){"forget", .call = forget});
    assert_fails(job, VARIATE_RUN_FAILED, "NaN");
    variate_job_free(job);
}
END_TEST

START_TEST(an_abandoned_run_writes_nothing)
{
    variate_job *job = job_of("{variables: {x: normal(0, 1)}, output: x.csv, samples: 10}");
    variate_job_set_checkpoint(job, "saved");
    variate_job_abandon(job);
    assert_fails(job, VARIATE_RUN_FAILED, "abandoned");
    ck_assert_uint_eq(scratch_entries(), 0);
    variate_results_free(run(job));
    ck_assert(access("x.csv", F_OK) == 0);
    variate_job_free(job);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, scratch_enter, scratch_leave);
    tcase_add_test(tests, constants_are_copied_and_may_be_replaced);
    tcase_add_test(tests, a_function_gives_the_same_bytes_on_any_threads);
    tcase_add_loop_test(tests, a_run_resumes_after_a_failure_unless_its_function_has_changed, 0, 2);
    tcase_add_test(tests, a_value_that_is_not_written_is_nan);
    tcase_add_test(tests, an_abandoned_run_writes_nothing);
}
