/* Polynomials in place of a monotone function. */
#include "table/piecewise.h"
#include "support/suite.h"

#include <math.h>

struct counted {
    double (*function)(double);
    size_t calls;
};

static bool call(void *context, const double *x, double *out)
{
    struct counted *counted = context;
    counted->calls++;
    for (size_t i = 0; i < PIECEWISE_POINTS; i++)
        out[i] = counted->function(x[i]);
    return true;
}

static double kinked(double x)
{
    return x < 1.2345 ? x : 1.2345 + 1.000001 * (x - 1.2345);
}

static double narrow_step(double x)
{
    return x + 1e-9 * (1 + erf((x - 2.71) * 1e7));
}

static double stairs(double x)
{
    return floor(x) / 7;
}

static double (*const functions[])(double) = {log, atan, erfc, cbrt, kinked, narrow_step, stairs};

enum { POINTS = 20000 };

START_TEST(a_value_is_right_or_left_to_the_caller)
{
    struct arena arena = {0};
    struct error error;
    struct counted counted = {functions[_i], 0};
    struct piecewise *fitted = piecewise_new(call, &counted, false, &arena, &error);
    size_t unserved = 0;
    for (size_t i = 0; i < POINTS; i++) {
        double x = -4 + 10 * ((double)i + 0.37) / POINTS;
        double value = 0;
        double truth = counted.function(x);
        ASSERT_OK(piecewise_evaluate(fitted, 1, &x, &value, &error), error);
        unserved += isnan(value) && !isnan(truth);
        ck_assert_msg(isnan(value) || fabs(value - truth) <= 3 * PIECEWISE_TOLERANCE * fabs(truth),
                      "at %.17g: %.17g for %.17g", x, value, truth);
    }
    ck_assert_uint_lt(unserved, POINTS / 100);
    ck_assert_uint_lt(counted.calls, 400);
    arena_free(&arena);
}
END_TEST

START_TEST(extreme_points_are_left_to_the_caller)
{
    struct arena arena = {0};
    struct error error;
    struct counted counted = {atan, 0};
    double x[] = {0, -0.0, 1e-300, 1e300, INFINITY, -INFINITY, NAN};
    ASSERT_OK(piecewise_evaluate(piecewise_new(call, &counted, false, &arena, &error), COUNT_OF(x),
                                 x, x, &error),
              error);
    for (size_t i = 0; i < COUNT_OF(x); i++)
        ck_assert(isnan(x[i]));
    ck_assert_uint_eq(counted.calls, 0);
    arena_free(&arena);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_value_is_right_or_left_to_the_caller, 0, COUNT_OF(functions));
    tcase_add_test(tests, extreme_points_are_left_to_the_caller);
}
