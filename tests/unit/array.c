#include "simd/array.h"
#include "simd/array_kernels.h"
#include "support/builds.h"
#include "support/suite.h"

#include <float.h>
#include <math.h>

enum { LONGEST = 70 };

static double x[LONGEST];
static double y[LONGEST];

static void fill_inputs(void)
{
    for (int i = 0; i < LONGEST; i++) {
        x[i] = (i * 37 % 101 - 50) / 7.0;
        y[i] = i * i % 7 % 3;
    }
}

START_TEST(arithmetic_stops_at_the_end)
{
    size_t n = (size_t)_i;
    double out[LONGEST + 1];
    out[n] = 99;
    array_fill(n, 3, out);
    array_add(n, out, x, out);
    array_multiply(n, out, y, out);
    array_subtract(n, out, x, out);
    array_affine(n, out, 1, 0.1, out);
    for (size_t i = 0; i < n; i++)
        ck_assert(out[i] == 1 + 0.1 * ((3 + x[i]) * y[i] - x[i]));
    ck_assert(out[n] == 99);
}
END_TEST

START_TEST(reductions_are_right_and_the_same_everywhere)
{
    for (size_t n = 0; n <= LONGEST; n++) {
        double sum = 0;
        double dot = 0;
        double least = INFINITY;
        double greatest = -INFINITY;
        for (size_t i = 0; i < n; i++) {
            sum += x[i];
            dot += x[i] * y[i];
            least = fmin(least, x[i]);
            greatest = fmax(greatest, x[i]);
        }
        ck_assert_double_eq_tol(array_sum(n, x), sum, 1e-12);
        ck_assert_double_eq_tol(array_dot(n, x, y), dot, 1e-12);
        ck_assert(array_least(n, x) == least && array_greatest(n, x) == greatest);
        FOR_BUILDS (isa) {
            const struct array_kernels *kernels = BUILD_FOR(array_kernels, isa);
            ck_assert(kernels->sum(n, x) == array_sum(n, x) && kernels->least(n, x, 1) == least);
            ck_assert(kernels->dot(n, x, y) == array_dot(n, x, y));
        }
    }
}
END_TEST

START_TEST(searches_find_the_first)
{
    ck_assert_uint_eq(array_find_nan(LONGEST, x), LONGEST);
    for (size_t place = LONGEST; place-- > 0;) {
        x[place] = NAN;
        ck_assert_uint_eq(array_find_nan(LONGEST, x), place);
        ck_assert(array_least(LONGEST, x) == array_least(place, x));
        y[place] = place % 2 ? -0.5 : 2.5;
        FOR_BUILDS (isa)
            ck_assert_uint_eq(BUILD_FOR(array_kernels, isa)->find_outside(LONGEST, y, 0, 2), place);
    }
}
END_TEST

/* The sum that vouches for finite values may itself overflow. */
START_TEST(a_search_for_infinities_is_not_misled_by_huge_values)
{
    FOR_BUILDS (isa)
        for (size_t at = 0; at < LONGEST; at++) {
            const struct array_kernels *kernels = BUILD_FOR(array_kernels, isa);
            array_fill(LONGEST, _i ? DBL_MAX : 1, x);
            ck_assert(kernels->find_outside(LONGEST, x, -DBL_MAX, DBL_MAX) == LONGEST);
            x[at] = -INFINITY;
            ck_assert(kernels->find_outside(LONGEST, x, -DBL_MAX, INFINITY) == at);
            ck_assert(kernels->find_outside(LONGEST, x, -INFINITY, DBL_MAX) == LONGEST);
        }
}
END_TEST

START_TEST(compressing_in_place_keeps_the_order)
{
    for (int pattern = 0; pattern < 256; pattern++)
        FOR_BUILDS (isa) {
            double out[LONGEST];
            size_t n = LONGEST - (size_t)pattern % 9;
            for (size_t i = 0; i < n; i++)
                y[i] = pattern >> i % 8 & 1;
            memcpy(out, x, sizeof out);
            size_t count = BUILD_FOR(array_kernels, isa)->compress(n, out, y, out);
            size_t matched = 0;
            for (size_t i = 0; i < n; i++)
                matched += y[i] != 0 && out[matched] == x[i];
            ck_assert(matched == count && array_sum(n, y) == (double)count);
        }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, fill_inputs, NULL);
    tcase_add_loop_test(tests, arithmetic_stops_at_the_end, 0, 19);
    tcase_add_test(tests, reductions_are_right_and_the_same_everywhere);
    tcase_add_test(tests, searches_find_the_first);
    tcase_add_loop_test(tests, a_search_for_infinities_is_not_misled_by_huge_values, 0, 2);
    tcase_add_test(tests, compressing_in_place_keeps_the_order);
}
