/* The strip sampler on densities that no bundled law has. The laws' own suite covers the rest. */
#include "table/strips.h"

#include "support/suite.h"

#include <math.h>

struct subject {
    double (*log_density)(double x);
    double lower, mode, upper;
    double cut, below; /* the mass below the cut */
};

static bool evaluate(void *context, size_t n, const double *x, double *out, struct error *error)
{
    const struct subject *subject = context;
    if (n > STRIPS_BATCH || !subject->log_density)
        return error_run(error, NOWHERE, "the density failed");
    for (size_t i = 0; i < n; i++)
        out[i] = subject->log_density(x[i]);
    return true;
}

static bool build(const struct subject *subject, struct strips **strips, struct arena *arena,
                  struct error *error)
{
    struct strips_density density = {evaluate, (void *)subject, subject->lower, subject->mode,
                                     subject->upper};
    return strips_build(&density, strips, arena, error);
}

static double faint_bell(double x)
{
    return -x * x / 2 - 5000;
}

static double needle_on_a_plain(double x)
{
    return x < 1e-100 ? log(1e100) : x < 1e100 ? log(1e-100) : -INFINITY;
}

static double pole(double x)
{
    return -0.875 * log(x);
}

static double power_tail(double x)
{
    return -1.125 * log(x);
}

static double pole_at_one(double x)
{
    return -0.5 * log1p(-x);
}

static double reciprocal(double x)
{
    return -log(x);
}

static double two_bells(double x)
{
    return log(exp(-x * x) + exp(-(x - 9) * (x - 9)));
}

static const struct subject SUITED[] = {
    {faint_bell, -INFINITY, 0, INFINITY, -3.5, 2.326290790355e-4},
    {faint_bell, -INFINITY, 0, INFINITY, 0.001, 0.5003989422},
    {needle_on_a_plain, 0, 0, INFINITY, 1, 0.5},
    {pole, 0, 0, 1, 1e-32, 1e-4},
    {power_tail, 1, 1, INFINITY, 1e32, 1 - 1e-4},
};

/* Within six standard errors: a false alarm once in 10^8. */
START_TEST(draws_have_the_right_mass)
{
    enum { ODD_LENGTH = 1237, CALLS = 800 };
    const struct subject *subject = &SUITED[_i];
    struct arena arena = {0};
    struct error error = {0};
    struct strips *strips = NULL;
    ASSERT_OK(build(subject, &strips, &arena, &error), error);
    ck_assert_ptr_nonnull(strips);
    struct rng_stream *stream = rng_stream_single(rng_defaults(), 0, &arena, &error);

    double below = 0;
    for (int call = 0; call < CALLS; call++) {
        double x[ODD_LENGTH];
        ASSERT_OK(strips_draw(strips, stream, ODD_LENGTH, x, &error), error);
        for (size_t i = 0; i < ODD_LENGTH; i++)
            below += x[i] < subject->cut;
    }
    double expected = subject->below * ODD_LENGTH * CALLS;
    ck_assert_double_eq_tol(below, expected, 6 * sqrt(expected * (1 - subject->below)));
    arena_free(&arena);
}

static const struct subject UNSUITED[] = {
    {faint_bell, -INFINITY, .mode = NAN, INFINITY},
    {faint_bell, -INFINITY, .mode = 0.5, INFINITY},
    {two_bells, -INFINITY, .mode = 0, INFINITY},
    {pole_at_one, 0, .mode = 1, 1},
    {reciprocal, 0, .mode = 0, 1},
    {reciprocal, 1, .mode = 1, INFINITY},
};

START_TEST(declines_what_it_cannot_draw_exactly)
{
    struct arena arena = {0};
    struct error error = {0};
    struct strips *strips = NULL;
    ASSERT_OK(build(&UNSUITED[_i], &strips, &arena, &error), error);
    ck_assert_ptr_null(strips);
    arena_free(&arena);
}

START_TEST(passes_on_a_failure_of_the_density)
{
    struct arena arena = {0};
    struct error error = {0};
    struct strips *strips = NULL;
    ck_assert(!build(&(struct subject){.upper = 1}, &strips, &arena, &error));
    ASSERT_CONTAINS(error.message, "the density failed");
    arena_free(&arena);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, draws_have_the_right_mass, 0, COUNT_OF(SUITED));
    tcase_add_loop_test(tests, declines_what_it_cannot_draw_exactly, 0, COUNT_OF(UNSUITED));
    tcase_add_test(tests, passes_on_a_failure_of_the_density);
}
