/* The bundled copulas, against their cdfs as the textbooks write them. Each of some 200 checks of a
 * frequency allows 5.5 standard errors, so the file has a false-alarm rate below 1e-5. */
#include "support/law.h"
#include "support/suite.h"

#include "law/copula.h"
#include "simd/array.h"

#include <float.h>
#include <math.h>

enum { WIDEST = 256, TILES = 60, LANES = 501 };

enum way { CONSTANT, VARYING, MAPPED, WAYS };

static struct trial trial;
static double u[WIDEST * LANES];
static double x[WIDEST * LANES];

static void clear_trial(void)
{
    arena_free(&trial.arena);
    memset(&trial, 0, sizeof trial);
}

/* The name `a` has this value, either as a constant or anew for each draw. */
static bool build(const char *text, double a, size_t size, enum way way)
{
    static double constants[TRIAL_NAMES];
    clear_trial();
    constants[0] = a;
    trial.constants = way == VARYING ? NULL : constants;
    trial.size = size;
    array_fill(TILE_DRAWS, a, trial.lanes[0]);
    return trial_build(&trial, text);
}

static void draw(enum way way)
{
    rng_uniform(trial.stream, shape_width(trial.law->shape) * LANES, u);
    ASSERT_OK(way == MAPPED ? law_map(trial.work, law_fixed_tile(LANES), u, x, &trial.error)
                            : trial_draw(&trial, LANES, x),
              trial.error);
}

/* Of two elements, where the first is below p and the second below q. */

static double clayton(double p, double q, double theta)
{
    return pow(fmax(pow(p, -theta) + pow(q, -theta) - 1, 0), -1 / theta);
}

static double gumbel(double p, double q, double theta)
{
    return exp(-pow(pow(-log(p), theta) + pow(-log(q), theta), 1 / theta));
}

static double frank(double p, double q, double theta)
{
    return -log1p(expm1(-theta * p) * expm1(-theta * q) / expm1(-theta)) / theta;
}

static double independent(double p, double q, double unused)
{
    (void)unused;
    return p * q;
}

static double together(double p, double q, double unused)
{
    (void)unused;
    return fmin(p, q);
}

static double opposed(double p, double q, double unused)
{
    (void)unused;
    return fmax(p + q - 1, 0);
}

/* Sheppard's formula holds at the medians. Elsewhere this knows only the margins. */
static double elliptical(double p, double q, double correlation)
{
    return p == 0.5 && q == 0.5 ? 0.25 + asin(correlation) / (2 * M_PI)
           : q == 1             ? p
           : p == 1             ? q
                                : NAN;
}

static const struct shaped {
    const char *law;
    double a;
    size_t size;
    double (*cdf)(double, double, double);
} shapes[] = {
    {"clayton_copula(a)", 2, 2, clayton},
    {"clayton_copula(a)", 0.3, 6, clayton},
    {"clayton_copula(a)", -0.9, 2, clayton},
    {"clayton_copula(a)", 0, 3, independent},
    {"clayton_copula(a)", 1e9, 3, together},
    {"gumbel_copula(a)", 2, 2, gumbel},
    {"gumbel_copula(a)", 1.2, 6, gumbel},
    {"gumbel_copula(a)", 1, 3, independent},
    {"gumbel_copula(a)", 1e9, 4, together},
    {"frank_copula(a)", -4, 2, frank},
    {"frank_copula(a)", 9, 6, frank},
    {"frank_copula(a)", 0, 3, independent},
    {"frank_copula(a)", 1e9, 4, together},
    {"frank_copula(a)", -1e9, 2, opposed},
    {"normal_copula(a)", -0.2, 5, elliptical},
    {"normal_copula(a)", 1, 3, together},
    {"normal_copula([[1, 0, a], [0, 1, 0.5], [a, 0.5, 1]])", 0.7, 3, elliptical},
    {"t_copula(a, 3)", 0.6, 4, elliptical},
    {"t_copula(a, 0.001)", -0.5, 2, elliptical},
    {"t_copula(a, 1e300)", 0, 2, independent},
    {"t_copula(a, 2)", -1, 2, opposed},
};

/* Between the first element and the last, in standard errors. */
static double worst_gap(const struct shaped *row, double a, enum way way)
{
    static const double corners[][2] = {{0.5, 0.5}, {0.05, 0.1}, {0.9, 0.97},
                                        {0.3, 0.8}, {1, 0.02},   {0.99, 1}};
    ASSERT_OK(build(row->law, a, row->size, way), trial.error);
    const double *last = x + (row->size - 1) * LANES;
    double counts[COUNT_OF(corners)] = {0};
    for (size_t tile = 0; tile < TILES; tile++) {
        draw(way);
        for (size_t i = 0; i < LANES; i++)
            for (size_t k = 0; k < COUNT_OF(corners); k++)
                counts[k] += x[i] <= corners[k][0] && last[i] <= corners[k][1];
    }
    double worst = 0;
    for (size_t k = 0; k < COUNT_OF(corners); k++) {
        double p = row->cdf(corners[k][0], corners[k][1], row->a);
        double gap = fabs(counts[k] - TILES * LANES * p);
        if (!isnan(p) && gap > 0)
            worst = fmax(worst, gap / sqrt(TILES * LANES * p * (1 - p)));
    }
    return worst;
}

START_TEST(draws_have_the_cdf)
{
    const struct shaped *row = &shapes[_i / WAYS];
    double gap = worst_gap(row, row->a, (enum way)(_i % WAYS));
    ck_assert_msg(gap < 5.5, "%s at %g, way %d: %g errors off", row->law, row->a, _i % WAYS, gap);
}
END_TEST

START_TEST(a_slightly_wrong_copula_is_caught)
{
    ck_assert_double_gt(worst_gap(&shapes[0], 1.5, CONSTANT), 5.5);
}
END_TEST

/* At some scores: each one's conditional cdf as a signed tail, and the log density. For the
 * Archimedean copulas, mpmath took these as differences of the cdf in 500 digits. */
static const struct point {
    const char *law;
    size_t size;
    double z[4];
    double tails[4];
    double log_density;
} points[] = {
    {"clayton_copula(2 * a)",
     3,
     {-1, 0.5, -0.3},
     {0.158655253931457, -0.0398415042097098, -0.284529796550308},
     -4.653311853016295},
    {"clayton_copula(2 * a)",
     2,
     {-20, -20.1},
     {2.75362411860623e-89, 0.00234239441356884},
     -202.89152301262078},
    {"clayton_copula(0.5 * a)",
     3,
     {9, 12, -3},
     {-1.12858840595384e-19, -2.66472316811652e-33, 1.8222246957988e-06},
     -125.26592953245625},
    {"clayton_copula(-0.4 * a)",
     2,
     {-3, 2},
     {0.00134989803163009, -0.186837654357538},
     -6.260745956717835},
    {"clayton_copula(1e-9 * a)",
     2,
     {1, -2},
     {-0.158655253931457, 0.0227501318769798},
     -4.337877068711724},
    {"clayton_copula(300 * a)",
     3,
     {0.5, 0.51, 0.49},
     {-0.308537538725987, -0.18003371275787, 0.0430145044932619},
     4.41628187974872},
    {"gumbel_copula(2 * a)",
     4,
     {-1, 0.5, -0.3, 1},
     {0.158655253931457, -0.0547378990824955, -0.396052906295422, -0.0198709216590541},
     -6.628171127141216},
    {"gumbel_copula(1.5 * a)",
     3,
     {20, 19.5, 20.3},
     {-2.75362411860623e-89, 0.00708273663753177, -5.34471979004949e-11},
     -223.8229825444336},
    {"gumbel_copula(3 * a)",
     3,
     {-12, -9, -10},
     {1.77648211207768e-33, 0.00908277415807392, 0.00053265656417056},
     -82.76587103505337},
    {"gumbel_copula(1 * a)",
     4,
     {15, -2, 15, 1},
     {-3.67096619931275e-51, 0.0227501319481792, -3.67096619931275e-51, -0.158655253931457},
     -231.1757541328187},
    {"gumbel_copula(1.000001 * a)",
     3,
     {8, 9, -1},
     {-6.22096057427178e-16, -1.81398866578367e-10, 9.87097339578736e-11},
     -75.75689353727198},
    {"gumbel_copula(200 * a)",
     3,
     {0.5, 0.51, 0.49},
     {-0.308537538725987, -0.0590524698288649, 0.00404620962842243},
     2.4228039919394315},
    {"frank_copula(5 * a)",
     4,
     {-1, 0.5, -0.3, 1},
     {0.158655253931457, -0.0535265199249975, -0.365800334355437, -0.0310857390894214},
     -6.836021642726361},
    {"frank_copula(-7 * a)",
     2,
     {1.5, -2},
     {-0.0668072012688581, 0.0976887803850467},
     -3.5297305233318315},
    {"frank_copula(-3 * a)",
     2,
     {15, 15},
     {-3.67096619931275e-51, -5.77028492426551e-52},
     -228.68819559679852},
    {"frank_copula(4 * a)",
     3,
     {-15, 14, -9},
     {3.67096619931275e-51, -5.81627299776086e-46, 4.5985795461844e-19},
     -254.94725598372247},
    {"frank_copula(1e-9 * a)",
     3,
     {1, -2, 9},
     {-0.158655253931457, 0.0227501319405902, -1.12858840543275e-19},
     -45.75681560040155},
    {"frank_copula(900 * a)",
     4,
     {0.5, 0.505, 0.495, 0.5},
     {-0.308537538725987, -0.170468767440593, 0.0391704781647154, -0.366213457876815},
     10.19182599876902},
    {"frank_copula(30 * a)",
     4,
     {12, 11, 13, 10},
     {-1.77648211207768e-33, -5.73197872349656e-27, -3.6702986397301e-37, -6.85786772174479e-22},
     -258.68040251860396},
    {"t_copula(0.5 * a, 4 * a)",
     2,
     {-1, 0.7},
     {0.158655253931457, -0.0964550082200345},
     -3.2298740819003497},
    {"t_copula(-0.3 * a, 0.5 * a)",
     2,
     {25, -25.01},
     {-3.05669670638256e-138, 0.132397076526909},
     -311.2054465113305},
    {"t_copula(0.9 * a, 30 * a)",
     2,
     {10, 11},
     {-7.61985302416053e-24, -7.92035391461166e-08},
     -64.3312611780757},
};

START_TEST(scores_keep_their_digits_in_both_tails)
{
    const struct point *point = &points[_i / 2];
    struct tile tile;
    double found;
    ASSERT_OK(build(point->law, 1, point->size, (enum way)(_i % 2)), trial.error);
    const struct law *scores = copula_scores(trial.law);
    struct law_work *work = law_start(scores, 1, &trial.arena, &trial.error);
    ASSERT_OK(work && trial_tile(&trial, 1, &tile) &&
                  law_map(work, tile, point->tails, x, &trial.error) &&
                  scores->slots.log_density(work, tile, point->z, &found, &trial.error),
              trial.error);
    for (size_t j = 0; j < point->size; j++)
        ck_assert_msg(fabs(x[j] - point->z[j]) < 1e-10, "%s: score %zu is %.15g", point->law, j,
                      x[j]);
    ck_assert_msg(fabs(found - point->log_density) < 1e-10, "%s: %.15g", point->law, found);
}
END_TEST

/* A margin of the last element would show a fault in any of those before it. */
START_TEST(the_widest_copula_is_sound)
{
    static const char *const laws[] = {"clayton_copula(2)", "gumbel_copula(2)", "frank_copula(20)"};
    double out[LANES];
    ASSERT_OK(build(laws[_i], 0, WIDEST, CONSTANT), trial.error);
    draw(CONSTANT);
    ck_assert_double_eq_tol(array_sum(LANES, x + (size_t)(WIDEST - 1) * LANES) / LANES, 0.5,
                            5.5 / sqrt(12 * LANES));
    ASSERT_OK(trial_log_density(&trial, LANES, x, out), trial.error);
    ck_assert_uint_eq(array_find_outside(LANES, out, -DBL_MAX, DBL_MAX), LANES);
}
END_TEST

START_TEST(every_corner_has_a_value_and_a_density)
{
    static const double tails[] = {DBL_MIN, 1e-100, 1e-9, 0.5, -1e-9, -1e-100, -DBL_MIN};
    const struct shaped *row = &shapes[_i];
    double out[LANES];
    ASSERT_OK(build(row->law, row->a, row->size, CONSTANT), trial.error);
    for (size_t i = 0; i < LANES; i++)
        for (size_t j = 0, digits = i * 233; j < row->size; j++, digits /= COUNT_OF(tails))
            u[j * LANES + i] = tails[digits % COUNT_OF(tails)];
    ASSERT_OK(law_map(trial.work, law_fixed_tile(LANES), u, x, &trial.error), trial.error);
    size_t count = row->size * LANES;
    ck_assert_uint_eq(array_find_outside(count, x, DBL_TRUE_MIN, 1 - DBL_EPSILON / 2), count);
    if (strstr(row->law, "t_copula(a, 2)") || (row->cdf == together && row->a == 1))
        return; /* it is singular */
    ASSERT_OK(trial_log_density(&trial, LANES, x, out), trial.error);
    ck_assert_uint_eq(array_find_outside(LANES, out, -INFINITY, DBL_MAX), LANES);
}
END_TEST

static const char *const refusals[][2] = {
    {"clayton_copula(-0.1 * a)", "negative only for two variables"},
    {"frank_copula(-a)", "negative only for two variables"},
    {"gumbel_copula(0.9 * a)", "theta is out of range"},
    {"normal_copula(1.1 * a)", "from -1 to 1"},
    {"normal_copula(-0.6 * a)", "must be positive definite"},
    {"normal_copula(a * [[1, 0], [0, 1]])", "the size is 3"},
    {"normal_copula(a * [[1, 0], [0, 1], [0, 0]])", "square"},
    {"t_copula(a * [[1, 0, 0], [0, 0.5, 0], [0, 0, 1]], 3)", "diagonal"},
    {"t_copula(a * [0.1, 0.2, 0.3], 3)", "must be a matrix"},
};

START_TEST(wrong_parameters_are_refused)
{
    ck_assert(!build(refusals[_i / 2][0], 1, 3, (enum way)(_i % 2)) ||
              !trial_draw(&trial, LANES, x));
    ASSERT_CONTAINS(trial.error.message, refusals[_i / 2][1]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, clear_trial);
    tcase_add_loop_test(tests, draws_have_the_cdf, 0, WAYS * COUNT_OF(shapes));
    tcase_add_test(tests, a_slightly_wrong_copula_is_caught);
    tcase_add_loop_test(tests, scores_keep_their_digits_in_both_tails, 0, 2 * COUNT_OF(points));
    tcase_add_loop_test(tests, the_widest_copula_is_sound, 0, 3);
    tcase_add_loop_test(tests, every_corner_has_a_value_and_a_density, 0, COUNT_OF(shapes));
    tcase_add_loop_test(tests, wrong_parameters_are_refused, 0, 2 * COUNT_OF(refusals));
}
