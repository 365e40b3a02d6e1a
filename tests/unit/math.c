/* The elementary functions against the C library's long double ones. */
#include "simd/math.h"
#include "base/arena.h"
#include "simd/math_kernels.h"
#include "support/builds.h"
#include "support/streams.h"

#include <float.h>
#include <math.h>
#include <stddef.h>

enum { POINTS = 20001 };

static const double special[] = {
    0,
    DBL_TRUE_MIN,
    1e-310,
    DBL_MIN,
    1e-200,
    1e-17,
    0x1p-53,
    0x1.fffffffffffffp-2,
    0.5,
    M_SQRT1_2,
    1,
    M_SQRT2,
    M_PI_2,
    2,
    2.5,
    3,
    M_PI,
    26.6,
    27.2,
    40,
    708,
    709.7,
    710.4,
    711,
    745.1,
    746,
    1e6,
    0x1p52,
    0x1.0000000000001p52,
    1e22,
    1e200,
    1e308,
    DBL_MAX,
    INFINITY,
    NAN,
};
enum { SPECIALS = 2 * COUNT_OF(special) };

static double x[POINTS], y[POINTS], got[POINTS], again[POINTS];

static long double floored_mod(long double a, long double b)
{
    long double rest = fmodl(a, b);
    return copysignl(rest != 0 && (rest < 0) != (b < 0) ? (double)rest + (double)b : rest, b);
}

#define ROW(name, ulps, array, scalar, oracle)                                                     \
    {                                                                                              \
#name, ulps, offsetof(struct math_kernels, name), array, scalar, oracle                    \
    }

static const struct unary {
    const char *name;
    double ulps;
    size_t offset;
    unary_kernel *array;
    double (*scalar)(double);
    long double (*oracle)(long double);
} unaries[] = {
    ROW(abs, 0, array_abs, fabs, fabsl),
    ROW(sqrt, 0.501, array_sqrt, sqrt, sqrtl),
    ROW(floor, 0, array_floor, floor, floorl),
    ROW(ceil, 0, array_ceil, ceil, ceill),
    ROW(round, 0, array_round, round, roundl),
    ROW(exp, 1.25, array_exp, math_exp, expl),
    ROW(expm1, 1.5, array_expm1, math_expm1, expm1l),
    ROW(log, 1.25, array_log, math_log, logl),
    ROW(log1p, 1.25, array_log1p, math_log1p, log1pl),
    ROW(log2, 1.25, array_log2, math_log2, log2l),
    ROW(log10, 1.25, array_log10, math_log10, log10l),
    ROW(sin, 1.25, array_sin, math_sin, sinl),
    ROW(cos, 1.25, array_cos, math_cos, cosl),
    ROW(tan, 3, array_tan, math_tan, tanl),
    ROW(asin, 1, array_asin, math_asin, asinl),
    ROW(acos, 1, array_acos, math_acos, acosl),
    ROW(atan, 3.5, array_atan, math_atan, atanl),
    ROW(sinh, 3, array_sinh, math_sinh, sinhl),
    ROW(cosh, 3, array_cosh, math_cosh, coshl),
    ROW(tanh, 3, array_tanh, math_tanh, tanhl),
    ROW(erf, 2, array_erf, math_erf, erfl),
    ROW(erfc, 5, array_erfc, math_erfc, erfcl),
};

static const struct binary {
    const char *name;
    double ulps;
    size_t offset;
    binary_kernel *array;
    double (*scalar)(double, double);
    long double (*oracle)(long double, long double);
} binaries[] = {
    ROW(pow, 1.25, array_pow, math_pow, powl),
    ROW(atan2, 3.5, array_atan2, math_atan2, atan2l),
    ROW(hypot, 1.25, array_hypot, math_hypot, hypotl),
    ROW(mod, 0, array_mod, math_mod, floored_mod),
};

static double special_value(size_t i)
{
    return i % 2 ? -special[i / 2 % COUNT_OF(special)] : special[i / 2 % COUNT_OF(special)];
}

/* Runs of like values take the quick paths, and their meeting places the slow ones. */
static void spread(uint64_t variable, size_t run, double *out)
{
    struct arena arena = {0};
    struct rng_stream *stream = open_stream(rng_defaults(), 2, &arena);
    rng_stream_key(stream, variable, 0);
    rng_uniform(stream, POINTS, out);
    for (size_t i = 0; i < POINTS; i++) {
        double u = 2 * out[i] - 1;
        int scale = (int)(fmod(out[i] * 0x1p30, 1) * 2100);
        double choices[] = {u,
                            4 * u,
                            30 * u,
                            750 * u,
                            2e6 * u,
                            ldexp(u, scale - 1076),
                            1 + ldexp(u, -scale / 40),
                            ldexp(u, -scale / 40),
                            round(1000 * u) * M_PI_2 + ldexp(u, -scale / 40),
                            round(40 * u)};
        out[i] = choices[i / run % COUNT_OF(choices)];
    }
    arena_free(&arena);
}

static bool is_close(double value, long double truth, double ulps)
{
    double rounded = (double)truth;
    if (isnan(rounded))
        return isnan(value);
    if (isinf(rounded) || truth == 0)
        return value == rounded && !signbit(value) == !signbit(rounded);
    int exponent = ilogbl(truth) < DBL_MIN_EXP ? DBL_MIN_EXP - 1 : ilogbl(truth);
    return fabsl(value - truth) <= ldexpl(ulps, exponent - 52);
}

static void assert_same_bits(const char *name)
{
    for (size_t i = 0; i < POINTS; i++) {
        bool same = got[i] == again[i] && !signbit(got[i]) == !signbit(again[i]);
        if (!same && !(isnan(got[i]) && isnan(again[i])))
            ck_abort_msg("%s at %a: %a or %a", name, x[i], got[i], again[i]);
    }
}

static const void *kernel_at(int isa, size_t offset)
{
    return (const char *)BUILD_FOR(math_kernels, isa) + offset;
}

START_TEST(unary_functions_are_accurate_and_the_same_everywhere)
{
    const struct unary *f = &unaries[_i];
    spread(0, 37, x);
    for (size_t i = 0; i < SPECIALS; i++)
        x[5 * i] = special_value(i);
    f->array(POINTS, x, got);
    for (size_t i = 0; i < POINTS; i++) {
        if (!is_close(got[i], f->oracle(x[i]), f->ulps))
            ck_abort_msg("%s(%.17g) = %.17g, not %.19Lg", f->name, x[i], got[i], f->oracle(x[i]));
        again[i] = f->scalar(x[i]);
    }
    assert_same_bits(f->name);
    FOR_BUILDS (isa) {
        unary_kernel *kernel = *(unary_kernel *const *)kernel_at(isa, f->offset);
        memcpy(again, x, sizeof x);
        for (size_t done = 0, n = 0; done < POINTS; done += n, n = (n + 1) % 24)
            kernel(n < POINTS - done ? n : POINTS - done, again + done, again + done);
        assert_same_bits(f->name);
    }
}
END_TEST

START_TEST(binary_functions_are_accurate_and_the_same_everywhere)
{
    const struct binary *f = &binaries[_i];
    spread(0, 37, x);
    spread(1, 370, y);
    for (size_t i = 0; i < (size_t)SPECIALS * SPECIALS; i++) {
        x[i] = special_value(i);
        y[i] = special_value(i / SPECIALS);
    }
    f->array(POINTS, x, y, got);
    for (size_t i = 0; i < POINTS; i++) {
        long double truth = f->oracle(x[i], y[i]);
        if (!is_close(got[i], truth, f->ulps))
            ck_abort_msg("%s(%.17g, %.17g) = %.17g, not %.19Lg", f->name, x[i], y[i], got[i],
                         truth);
        again[i] = f->scalar(x[i], y[i]);
    }
    assert_same_bits(f->name);
    FOR_BUILDS (isa) {
        (*(binary_kernel *const *)kernel_at(isa, f->offset))(POINTS, x, y, again);
        assert_same_bits(f->name);
    }
}
END_TEST

START_TEST(results_that_users_know_are_exact)
{
    for (int base = 2; base < 200; base++) {
        int64_t power = 1;
        for (int k = 0; power < INT64_C(1) << 53; k++, power *= base) {
            ck_assert(math_pow(base, k) == (double)power);
            ck_assert(base != 10 || math_log10((double)power) == k);
        }
        ck_assert(math_pow(base * base, 0.5) == base);
    }
    for (int k = -1074; k < 1024; k++)
        ck_assert(math_log2(ldexp(1, k)) == k && math_pow(2, k) == ldexp(1, k));
    ck_assert(math_exp(0) == 1 && math_cos(0) == 1 && math_cosh(0) == 1 && math_erfc(0) == 1);
    ck_assert(math_log(M_E) == 1 && math_sin(M_PI_2) == 1 && 4 * math_atan(1) == M_PI);
    ck_assert(math_hypot(5, 12) == 13 && math_mod(-1, 3) == 2);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, unary_functions_are_accurate_and_the_same_everywhere, 0,
                        COUNT_OF(unaries));
    tcase_add_loop_test(tests, binary_functions_are_accurate_and_the_same_everywhere, 0,
                        COUNT_OF(binaries));
    tcase_add_test(tests, results_that_users_know_are_exact);
}
