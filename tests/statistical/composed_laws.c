/* Truncations and mixtures against GSL's CDFs. fit.h states the false-alarm rate. */
#include "support/fit.h"
#include "support/suite.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sf_erf.h>
#include <math.h>

/* From the base law's upper tails: at x, and at the two ends of the range. */
static double restricted(double at_x, double at_lower, double at_upper, bool upper)
{
    double inside = fmin(fmax(at_x, at_upper), at_lower);
    return (upper ? inside - at_upper : at_lower - inside) / (at_lower - at_upper);
}

/* The normal's upper tail at x, as a share of the one at `from`. */
static double normal_share(double x, double from)
{
    if (x > 1e4)
        return 0;
    return exp(gsl_sf_log_erfc(fmax(x, from) / M_SQRT2) - gsl_sf_log_erfc(from / M_SQRT2));
}

/* The mean, lower and upper. */
static double normal(double x, const double *p, bool upper)
{
    if (p[2] < p[0])
        return normal(-x, (const double[]){-p[0], -p[2], -p[1]}, !upper);
    double from = fmax(p[1] - p[0], -20);
    return restricted(normal_share(x - p[0], from), 1, normal_share(p[2] - p[0], from), upper);
}

static double gamma_above(double x, const double *p, bool upper)
{
    return restricted(x > 1e4 ? 0 : gsl_cdf_gamma_Q(x, p[0], 1), gsl_cdf_gamma_Q(p[1], p[0], 1), 0,
                      upper);
}

static double poisson_tail(double x, double mean)
{
    return x < 0 ? 1 : x > 1e4 ? 0 : gsl_cdf_poisson_Q((unsigned)x, mean);
}

static double poisson(double x, const double *p, bool upper)
{
    return restricted(poisson_tail(x, p[0]), poisson_tail(ceil(p[1]) - 1, p[0]),
                      poisson_tail(p[2], p[0]), upper);
}

static double standard(double z, bool upper)
{
    return upper ? gsl_cdf_ugaussian_Q(z) : gsl_cdf_ugaussian_P(z);
}

/* The share of the first, and the second's mean. */
static double two_normals(double x, const double *p, bool upper)
{
    return p[0] * standard(x, upper) + (1 - p[0]) * standard((x - p[1]) / 2, upper);
}

static double two_normals_above(double x, const double *p, bool upper)
{
    return restricted(two_normals(x, p, true), two_normals(p[2], p, true), 0, upper);
}

static double two_poissons(double x, const double *p, bool upper)
{
    double tail = p[0] * poisson_tail(x, 2) + (1 - p[0]) * poisson_tail(x, p[1]);
    return upper ? tail : 1 - tail;
}

static double two_sides(double x, const double *p, bool upper)
{
    return 0.3 * normal(x, (const double[]){0, -1e300, -p[0]}, upper) +
           0.7 * normal(x, (const double[]){0, p[0], 1e300}, upper);
}

/* Both modes are 10 from the range, so all that is left is a small difference of tails. */
static double valley(double x, const double *p, bool upper)
{
    (void)p;
    return 0.5 * normal(x, (const double[]){-11, -1, 1}, upper) +
           0.5 * normal(x, (const double[]){11, -1, 1}, upper);
}

#define TRUNCATED_NORMAL "truncated(normal(a, 1), b, c)"
#define TRUNCATED_POISSON "truncated(poisson(a), b, c)"
#define TWO_NORMALS "mixture([3 * a, 3 - 3 * a], normal(0, 1), normal(b, 2))"

static const struct fit_row rows[] = {
    {TRUNCATED_NORMAL, normal, {0, -2, 3}},
    {TRUNCATED_NORMAL, normal, {1, 1, 1e300}},
    {TRUNCATED_NORMAL, normal, {0, 3, 1e300}},
    {TRUNCATED_NORMAL, normal, {5, 5.5, 5.501}},
    {TRUNCATED_NORMAL, normal, {2, 1.7, 3}},
    {TRUNCATED_NORMAL, normal, {2, -1e300, 2.3}},
    {TRUNCATED_NORMAL, normal, {-3, -5, -4}},
    {"truncated(normal(a), lower=b, upper=c)", normal, {0, 38, 1e300}},
    {"truncated(normal(a), lower=b, upper=c)", normal, {0, -101, -100}},
    {"truncated(truncated(normal(a, 1), lower=b), upper=c)", normal, {0, 1, 2}},
    {"truncated(pdf(exp(-x^2 / 2)), b, c)", normal, {0, 0.5, 3}},
    {"truncated(gamma(a), lower=b)", gamma_above, {0.5, 6}},
    {TRUNCATED_POISSON, poisson, {0.01, 1, 1e300}},
    {TRUNCATED_POISSON, poisson, {4, 1, 8}},
    {TRUNCATED_POISSON, poisson, {4, 29.5, 33}},
    {TWO_NORMALS, two_normals, {0.3, 6}},
    {TWO_NORMALS, two_normals, {0, -4}},
    {TWO_NORMALS, two_normals, {1, 50}},
    {"mixture([a, 1 - a], pdf(7 * exp(-x^2 / 2)), normal(b, 2))", two_normals, {0.999, 30}},
    {"mixture([a, 1 - a], poisson(2), poisson(b))", two_poissons, {0.6, 25}},
    {"truncated(" TWO_NORMALS ", lower=c)", two_normals_above, {0.7, 5, -0.5}},
    {"mixture([3, 7], truncated(normal(), upper=-a), truncated(normal(), a))", two_sides, {1}},
    {"truncated(mixture([1, 1], normal(-11, 1), normal(11, 1)), -1, 1)", valley, {0}},
};

START_TEST(agrees_with_its_oracle)
{
    fit_check(rows, COUNT_OF(rows), (size_t)_i);
}
END_TEST

START_TEST(a_slightly_wrong_law_is_caught)
{
    static const struct fit_row wrong[] = {
        {"truncated(normal(a, 1.01), b, c)", normal, {0, 3, 1e300}},
        {"mixture([a + 0.01, 1 - a], normal(0, 1), normal(b, 2))", two_normals, {0.3, 6}},
    };
    ck_assert(!fit_draws_agree(&wrong[_i], true));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, agrees_with_its_oracle, 0, COUNT_OF(rows));
    tcase_add_loop_test(tests, a_slightly_wrong_law_is_caught, 0, 2);
}
