/* The joint laws, through margins with known laws. Each of some 300 checks of a frequency allows
 * 5.5 standard errors, so the file has a false-alarm rate below 1e-4. */
#include "support/law.h"
#include "support/stub_engine.h"
#include "support/suite.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdio.h>

enum { WIDEST = 40, TILES = 200, LANES = 501 };

enum way { CONSTANT, VARYING, MAPPED, WAYS };

static struct trial trial;
static double x[WIDEST * TILE_DRAWS];

static void clear_trial(void)
{
    arena_free(&trial.arena);
    memset(&trial, 0, sizeof trial);
}

/* The name `a` is 1, either as a constant or anew for each draw. */
static bool build(const char *text, enum way way)
{
    static const double ones[TRIAL_NAMES] = {1, 1, 1, 1};
    const struct rng_settings *rng = trial.rng;
    clear_trial();
    trial.rng = rng;
    trial.constants = way == VARYING ? NULL : ones;
    for (size_t i = 0; i < TILE_DRAWS; i++)
        trial.lanes[0][i] = 1;
    return trial_build(&trial, text);
}

static void draw(enum way way)
{
    static double u[COUNT_OF(x)];
    if (way != MAPPED) {
        ASSERT_OK(trial_draw(&trial, LANES, x), trial.error);
        return;
    }
    rng_uniform(trial.stream, shape_width(trial.law->shape) * LANES, u);
    ASSERT_OK(law_map(trial.work, law_fixed_tile(LANES), u, x, &trial.error), trial.error);
}

static double weighted(const double weights[4], size_t lane)
{
    double sum = 0;
    for (size_t j = 0; j < 4 && j < shape_width(trial.law->shape); j++)
        sum += weights[j] * x[j * LANES + lane];
    return sum;
}

static double normal_cdf(double y, double mean, double variance)
{
    return gsl_cdf_gaussian_P(y - mean, sqrt(variance));
}

static double binomial_cdf(double y, double n, double p)
{
    return gsl_cdf_binomial_P((unsigned)y, p, (unsigned)n);
}

static double poisson_cdf(double y, double mean, double unused)
{
    (void)unused;
    return gsl_cdf_poisson_P((unsigned)y, mean);
}

/* Of a beta with vanishing shapes, between its ends. */
static double two_point_cdf(double y, double a, double b)
{
    (void)y;
    return b / (a + b);
}

static double student_cdf(double y, double df, double scale)
{
    return gsl_cdf_tdist_P(y / scale, df);
}

/* Of the length of a unit vector along one direction. */
static double sphere_cdf(double y, double dimension, double unused)
{
    (void)unused;
    return gsl_cdf_beta_P((y + 1) / 2, (dimension - 1) / 2, (dimension - 1) / 2);
}

#define T_3(df)                                                                                    \
    "multivariate_t(" #df " * a, a * [1, 2, 3], a * [[4, 2, -1], [2, 9, 0], [-1, 0, 1]])"
#define NORMAL_3 "multivariate_normal(a * [1, 2, 3], a * [[4, 2, -1], [2, 9, 0], [-1, 0, 1]])"

/* A weighted sum of the elements has cdf(y, first, second), which is checked at three points. */
static const struct margin {
    const char *law;
    double weights[4];
    double (*cdf)(double, double, double);
    double first, second;
    double points[3];
} margins[] = {
    {NORMAL_3, {1, 0, 0}, normal_cdf, 1, 4, {-4, 1, 3}},
    {NORMAL_3, {0, 1, 0}, normal_cdf, 2, 9, {-1, 2, 9}},
    {NORMAL_3, {1, -1, 2}, normal_cdf, 5, 9, {-2, 2, 8}},
    {"multivariate_normal([0, 0, 0], a * [[1, 1, 0], [1, 1, 0], [0, 0, 2]])",
     {1, 1, 1},
     normal_cdf,
     0,
     6,
     {-3, 0, 2}},
    {"multivariate_normal([0, 0], a * [[1e-200, 0.9], [0.9, 1e200]])",
     {1e100, -1e-100},
     normal_cdf,
     0,
     0.2,
     {-0.5, 0, 1}},
    {"multivariate_normal([0, 0], a * [[1, 1 - 1e-10], [1 - 1e-10, 1]])",
     {1, -1},
     normal_cdf,
     0,
     2e-10,
     {-1e-5, 0, 2e-5}},
    /* Singular, and then rounded to four digits, to three decimals, and as correlations. */
    {"multivariate_normal([0, 0, 0], a * [[3.76e12, -1.023e6, -1.362], [-1.023e6, 0.5889, "
     "-9.641e-8], [-1.362, -9.641e-8, 1.193e-12]])",
     {0, 1, 1e6},
     normal_cdf,
     0,
     1.58908,
     {-2, 0, 1}},
    {"multivariate_normal([0, 0], a * [[0.111, 0.667], [0.667, 4]])",
     {3, 1},
     normal_cdf,
     0,
     9,
     {-4, 1, 3}},
    {"multivariate_normal([0, 0, 0], a * pi * [[1, 0.71, 0.71], [0.71, 1, 0], [0.71, 0, 1]])",
     {1, 0, 0},
     normal_cdf,
     0,
     M_PI,
     {-2, 0, 1}},
    {T_3(3.5), {1, 1, -1}, student_cdf, 3.5, 2 * 2.23606797749979, {-30, 1, 8}},
    {T_3(3.5), {0, 3, -2}, student_cdf, 3.5, 9.219544457292887, {-5, 0, 60}},
    {T_3(0.3), {3, 0, -1}, student_cdf, 0.3, 6.557438524302, {-1e6, 1, 300}},
    {T_3(1e300), {1, -1, 2}, normal_cdf, 5, 9, {-2, 2, 8}},
    {"multivariate_t(0.02 * a, [0, 0], [[1, 0], [0, 0]])",
     {1, 1},
     student_cdf,
     0.02,
     1,
     {-1e60, 3, 1e20}},
    {"multivariate_t(2 * a, [0], [[1e-200]])", {1e100}, student_cdf, 2, 1, {-9, 0.5, 2}},
    {"sphere(2)", {0.6, -0.8}, sphere_cdf, 2, 0, {-0.999, 0.1, 0.7}},
    {"sphere(3)", {0, 0, 1}, sphere_cdf, 3, 0, {-0.99, 0.1, 0.7}},
    {"sphere(3)", {0.48, 0.64, 0.6}, sphere_cdf, 3, 0, {-0.99, 0.1, 0.7}},
    {"sphere(40)", {0.5, 0.5, -0.5, 0.5}, sphere_cdf, 40, 0, {-0.4, 0.02, 0.2}},
    {"sphere(1)", {1}, two_point_cdf, 1, 1, {-1, 0, 0.999}},
    {"dirichlet(a * [2, 0.5, 3])", {0, 1, 0}, gsl_cdf_beta_P, 0.5, 5, {1e-4, 0.05, 0.3}},
    {"dirichlet(a * [2, 0.5, 3, 1])", {1, 0, 0, 1}, gsl_cdf_beta_P, 3, 3.5, {0.1, 0.5, 0.8}},
    {"dirichlet(a * [0.1, 0.2, 0.05])", {1, 0, 1}, gsl_cdf_beta_P, 0.15, 0.2, {1e-9, 0.3, 0.999}},
    {"dirichlet(a * [1e-3, 2e-3, 1e-4])",
     {1, 0, 0},
     gsl_cdf_beta_P,
     1e-3,
     2.1e-3,
     {1e-300, 1e-20, 0.5}},
    {"dirichlet(a * [1e-3, 50])", {1, 0}, gsl_cdf_beta_P, 1e-3, 50, {1e-300, 1e-20, 1e-3}},
    {"dirichlet(a * [4e-300, 1e-300, 2e-300])",
     {1, 0, 0},
     two_point_cdf,
     4,
     3,
     {1e-300, 0.5, 0.999}},
    {"dirichlet(a * [1e20, 1e20])", {1, -1}, normal_cdf, 0, 5e-21, {-1e-10, 0, 5e-11}},
    {"multinomial(10 * a, [0.2, 0, 0.5, 0.3])", {1, 0, 0, 1}, binomial_cdf, 10, 0.5, {1, 5, 7}},
    {"multinomial(10, a * [0.7, 0.1, 0.2])", {1, 0, 0}, binomial_cdf, 10, 0.7, {3, 7, 9}},
    {"multinomial(1000 * a, [0.2, 0.5, 0.3, 0])",
     {0, 1, 0, 0},
     binomial_cdf,
     1000,
     0.5,
     {470, 500, 520}},
    {"multinomial(1e15 * a, [1, 1e-15, 2e-15])", {0, 1, 1}, poisson_cdf, 3, 0, {0, 3, 6}},
    {"multinomial(2^53 * a, [0.25, 0.25, 0.5])", {1, -1, 0}, normal_cdf, 0, 0x1p52, {-1e8, 0, 5e7}},
};

/* The largest gap between a frequency and its chance, in standard errors. */
static double worst_gap(const struct margin *margin, enum way way)
{
    ASSERT_OK(build(margin->law, way), trial.error);
    size_t tiles = way == MAPPED ? TILES / 20 : TILES;
    double counts[COUNT_OF(margin->points)] = {0};
    for (size_t tile = 0; tile < tiles; tile++) {
        draw(way);
        for (size_t i = 0; i < LANES; i++)
            for (size_t k = 0; k < COUNT_OF(counts); k++)
                counts[k] += weighted(margin->weights, i) <= margin->points[k];
    }
    double worst = 0;
    double draws = (double)(tiles * LANES);
    for (size_t k = 0; k < COUNT_OF(counts); k++) {
        double p = margin->cdf(margin->points[k], margin->first, margin->second);
        ck_assert(p > 0 && p < 1);
        worst = fmax(worst, fabs(counts[k] - draws * p) / sqrt(draws * p * (1 - p)));
    }
    return worst;
}

START_TEST(margins_have_their_laws)
{
    const struct margin *margin = &margins[_i / WAYS];
    double gap = worst_gap(margin, (enum way)(_i % WAYS));
    ck_assert_msg(gap < 5.5, "%s, way %d: %g errors off", margin->law, _i % WAYS, gap);
}
END_TEST

START_TEST(a_slightly_wrong_law_is_caught)
{
    struct margin wrong = margins[0];
    wrong.second *= 1.1;
    ck_assert_double_gt(worst_gap(&wrong, CONSTANT), 5.5);
}
END_TEST

/* Weighted sums that every draw must have, also from an engine stuck at either end. */
static const struct invariant {
    const char *law;
    double weights[4];
    double sum, tolerance;
} invariants[] = {
    {"multivariate_normal([1, 2], a * [[1, -3], [-3, 9]])", {3, 1}, 5, 1e-13},
    {"multivariate_normal([1, 2], a * [[0, 0], [0, 9]])", {1, 0}, 1, 0},
    {"multivariate_normal([1, 2], a * [[0, 0], [0, 0]])", {1, 1}, 3, 0},
    {"multivariate_normal([0, 0, 0], a * [[2, -1, -1], [-1, 2, -1], [-1, -1, 2]] / 3)",
     {1, 1, 1},
     0,
     1e-14},
    {"multivariate_t(1e-300 * a, [1, 2], [[0, 0], [0, 0]])", {1, 1}, 3, 0},
    {"multivariate_t(1e9 * a, [1, 2], a * [[1, -3], [-3, 9]])", {3, 1}, 5, 1e-13},
    {"dirichlet(a * [3])", {1}, 1, 0},
    {"dirichlet(a * [1e-4, 1e-4, 1e-4])", {1, 1, 1}, 1, 1e-15},
    {"dirichlet(a * [1e-320, 1e-310])", {1, 1}, 1, 1e-15},
    {"dirichlet(a * [1e-300, 1e300, 1])", {1, 1, 1}, 1, 1e-15},
    {"multinomial(7 * a, [1])", {1}, 7, 0},
    {"multinomial(0 * a, [0.5, 0.5])", {1, 2}, 0, 0},
    {"multinomial(9 * a, [0, 0.5, 0.5, 0])", {100, 1, 1, 100}, 9, 0},
    {"multinomial(1e15, a * [0, 0.5, 0.5, 0])", {100, 1, 1, 100}, 1e15, 0},
};

START_TEST(every_draw_keeps_its_invariant)
{
    const struct invariant *invariant = &invariants[_i / WAYS];
    const struct rng_settings engines[] = {rng_defaults(), stub_engine_settings(0),
                                           stub_engine_settings(UINT64_MAX)};
    for (size_t e = 0; e < COUNT_OF(engines); e++) {
        trial.rng = &engines[e];
        ASSERT_OK(build(invariant->law, (enum way)(_i % WAYS)), trial.error);
        draw((enum way)(_i % WAYS));
        for (size_t i = 0; i < LANES; i++)
            if (!(fabs(weighted(invariant->weights, i) - invariant->sum) <= invariant->tolerance))
                ck_abort_msg("%s, engine %zu: %.17g", invariant->law, e,
                             weighted(invariant->weights, i));
    }
    trial.rng = NULL;
}
END_TEST

START_TEST(a_direction_has_length_one)
{
    const struct rng_settings engines[] = {rng_defaults(), stub_engine_settings(0),
                                           stub_engine_settings(UINT64_MAX)};
    trial.rng = &engines[_i / 2];
    ASSERT_OK(build(_i % 2 ? "sphere(3)" : "sphere(7)", CONSTANT), trial.error);
    draw(CONSTANT);
    for (size_t i = 0; i < LANES; i++) {
        double length = 0;
        for (size_t j = 0; j < shape_width(trial.law->shape); j++)
            length = hypot(length, x[j * LANES + i]);
        ck_assert_double_eq_tol(length, 1, 1e-15);
    }
    trial.rng = NULL;
}
END_TEST

/* A squared-exponential kernel is positive definite, but far from it after rounding. */
START_TEST(a_smooth_process_can_be_drawn)
{
    static char text[WIDEST * WIDEST * 30];
    char *end = stpcpy(text, "multivariate_normal([0");
    for (int j = 1; j < WIDEST; j++)
        end = stpcpy(end, ", 0");
    end = stpcpy(end, "], exp(-[");
    for (int j = 0; j < WIDEST; j++)
        for (int k = 0; k < WIDEST; k++)
            end += sprintf(end, "%s%d%s",
                           k   ? ", "
                           : j ? ", ["
                               : "[",
                           j - k, k + 1 < WIDEST ? "" : "]");
    stpcpy(end, "]^2 / 200))");
    ASSERT_OK(build(text, CONSTANT), trial.error);
    double squares = 0;
    for (size_t tile = 0; tile < TILES; tile++) {
        draw(CONSTANT);
        for (size_t i = 0; i < LANES; i++)
            squares +=
                pow(x[(size_t)20 * LANES + i] - x[(size_t)21 * LANES + i], 2) / (TILES * LANES);
    }
    ck_assert_double_eq_tol(squares / (-2 * expm1(-1.0 / 200)), 1,
                            5.5 * sqrt(2.0 / (TILES * LANES)));
}
END_TEST

/* From mpmath. */
static const struct density {
    const char *law;
    double point[3];
    double log_density;
} densities[] = {
    {NORMAL_3, {0.5, -1, 4}, -5.59086705540468},
    {NORMAL_3, {1e308, -1e308, 1e308}, -INFINITY},
    {T_3(3.5), {0.5, -1, 4}, -5.913137184009101},
    {T_3(3.5), {1e308, -1e308, 1e308}, -4613.464913198713},
    {T_3(3.5), {1, 2, 3}, -4.143783337352517},
    {T_3(1e15), {0.5, -1, 4}, -5.590867055404681},
    {T_3(1e-5), {0.5, -1, 4}, -17.005636699791303},
    {"dirichlet(a * [2, 0.5, 3])", {0.25, 0.125, 0.625}, 1.405720995362627},
    {"dirichlet(a * [1e15, 1e15, 2e15])", {0.25, 0.25, 0.5}, 35.82006164102109},
    {"dirichlet(a * [1e-300, 1e-300])", {1e-100, 1}, -461.2101657793691},
    {"dirichlet(a * [1, 1, 1])", {0, 0, 1}, M_LN2},
    {"dirichlet(a * [2, 1])", {0, 1}, -INFINITY},
    {"dirichlet(a * [2, 1])", {0.5, 0.6}, -INFINITY},
    {"multinomial(10 * a, [0.2, 0.5, 0.3])", {0, 6, 4}, -3.6276667699459475},
    {"multinomial(4e15, a * [0.25, 0.25, 0.5])", {1e15, 1e15, 2e15}, -36.03007987104006},
    {"multinomial(3 * a, [0, 1])", {0, 3}, 0},
    {"multinomial(0 * a, [0.5, 0.5])", {0, 0}, 0},
    {"multinomial(3 * a, [0, 1])", {1, 2}, -INFINITY},
    {"multinomial(3 * a, [0.5, 0.5])", {1, 1}, -INFINITY},
};

START_TEST(densities_are_right)
{
    enum { COPIES = 37 };
    const struct density *known = &densities[_i / 2];
    ASSERT_OK(build(known->law, (enum way)(_i % 2)), trial.error);
    for (size_t k = 0; k < COUNT_OF(known->point) * COPIES; k++)
        x[k] = known->point[k / COPIES];
    double out[COPIES];
    ASSERT_OK(trial_log_density(&trial, COPIES, x, out), trial.error);
    for (size_t i = 0; i < COPIES; i++)
        ck_assert_msg(out[i] == known->log_density || fabs(out[i] - known->log_density) < 1e-12,
                      "%s: %.17g", known->law, out[i]);
}
END_TEST

START_TEST(each_draw_has_its_own_parameters)
{
    ASSERT_OK(build("multivariate_normal([a, 0], [[1, b], [b, 1]])", VARYING), trial.error);
    for (size_t i = 0; i < LANES; i++) {
        trial.lanes[0][i] = (double)i;
        trial.lanes[1][i] = i % 2 ? 1 : -1;
    }
    draw(VARYING);
    for (size_t i = 0; i < LANES; i++)
        ck_assert_double_eq_tol(x[i] - trial.lanes[1][i] * x[LANES + i], (double)i, 1e-12);

    double *r = trial.lanes[1];
    double out[LANES];
    for (size_t i = 0; i < LANES; i++)
        r[i] = (double)i / LANES - 0.6;
    ASSERT_OK(trial_log_density(&trial, LANES, x, out), trial.error);
    for (size_t i = 0; i < LANES; i++) {
        double density = gsl_ran_bivariate_gaussian_pdf(x[i] - (double)i, x[LANES + i], 1, 1, r[i]);
        ck_assert_double_eq_tol(out[i], log(density), 1e-11);
    }

    ASSERT_OK(build("multinomial(a, [0.5, 0.5])", VARYING), trial.error);
    for (size_t i = 0; i < LANES; i++)
        trial.lanes[0][i] = (double)(i % 7);
    draw(VARYING);
    for (size_t i = 0; i < LANES; i++)
        ck_assert(x[i] + x[LANES + i] == trial.lanes[0][i]);
}
END_TEST

static const char *const refusals[][2] = {
    {"multivariate_normal([0, 0, 0], [[0.33, -0.17, -0.17], [-0.17, 0.33, -0.17], [-0.17, -0.17, "
     "0.33]])",
     "give more digits"},
    {"multivariate_normal([0, 0], a * [[1, 2], [2, 1]])", "but has an eigenvalue of -1,"},
    {"multivariate_normal([0, 0], a * [[1, 1.001], [1.001, 1]])", "eigenvalue of -0.001,"},
    {"multivariate_normal([0, 0], a * [[4, 6.1], [6.1, 9]])", "eigenvalue of -0.0924,"},
    {"multivariate_normal([0, 0, 0], a * [[1, 0.9, 0.7], [0.9, 1, 0.3], [0.7, 0.3, 1]])",
     "eigenvalue of -0.00735,"},
    {"multivariate_normal([0, 0], a * [[1e20, 1.5], [1.5, 1e-20]])",
     "its correlations have an eigenvalue of -0.5,"},
    {"multivariate_normal([0, 0], a * [[0, 1e-9], [1e-9, 1]])", "positive definite"},
    {"multivariate_normal([0], a * [[-1]])", "positive definite"},
    {"multivariate_normal([0, 0, 0], a * [[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]])",
     "positive definite"},
    {"multivariate_normal([0, 0], a * [[1, 0.5], [0, 1]])", "symmetric"},
    {"multivariate_normal([0, 0, 0], a * [[1, 0], [0, 1]])", "a row and a column"},
    {"multivariate_t(3, [0, 0], a * [[1, 2], [2, 1]])", "scale must be positive definite"},
    {"multivariate_t(3, [0, 0, 0], a * [[1, 0], [0, 1]])", "a row and a column"},
    {"multivariate_t(0 * a, [0], [[1]])", "df is out of range"},
    {"sphere(0 * a)", "dimension"},
    {"dirichlet(a * [1, 0])", "alpha"},
    {"dirichlet(a * [1e308, 1e308])", "too large"},
    {"multinomial(5, a * [0.5, 0.4])", "sum to 1"},
    {"multinomial(5, a * [1.5, -0.5])", "p"},
    {"multinomial(2.5 * a, [0.5, 0.5])", "whole"},
};

START_TEST(wrong_parameters_are_refused)
{
    ck_assert(!build(refusals[_i / 2][0], (enum way)(_i % 2)) || !trial_draw(&trial, LANES, x));
    ASSERT_CONTAINS(trial.error.message, refusals[_i / 2][1]);
}
END_TEST

START_TEST(a_singular_normal_has_no_density)
{
    double out;
    ASSERT_OK(build("multivariate_normal([0, 0], [[1, 1], [1, 1]])", CONSTANT), trial.error);
    ck_assert(!trial_log_density(&trial, 1, (const double[]){0, 0}, &out));
    ASSERT_CONTAINS(trial.error.message, "positive definite");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, clear_trial);
    tcase_add_loop_test(tests, margins_have_their_laws, 0, WAYS * COUNT_OF(margins));
    tcase_add_test(tests, a_slightly_wrong_law_is_caught);
    tcase_add_loop_test(tests, every_draw_keeps_its_invariant, 0, WAYS * COUNT_OF(invariants));
    tcase_add_loop_test(tests, a_direction_has_length_one, 0, 6);
    tcase_add_test(tests, a_smooth_process_can_be_drawn);
    tcase_add_loop_test(tests, densities_are_right, 0, 2 * COUNT_OF(densities));
    tcase_add_test(tests, each_draw_has_its_own_parameters);
    tcase_add_loop_test(tests, wrong_parameters_are_refused, 0, 2 * COUNT_OF(refusals));
    tcase_add_test(tests, a_singular_normal_has_no_density);
}
