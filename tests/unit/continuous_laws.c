/* Known values and refusals of the continuous laws. Their draws are in statistical/continuous.c. */
#include "support/law.h"
#include "support/suite.h"

#include <math.h>

/* Where the density, or a step on the way to it, overflows or cancels. By mpmath. */
static const struct {
    const char *call;
    double x, log_density;
} DENSITIES[] = {
    {"gamma(2, scale=1e300)", 1e-100, -1611.8095650958319},
    {"gamma(1e15, scale=1)", 1.00000001e15, -18.23832674032668},
    {"gamma(1e-300, scale=1)", 1e-300, -6.911983122333122e-298},
    {"inverse_gamma(3, 1e-200)", 1e200, -3224.312277372224},
    {"beta(1e15, 1e15)", 0.50000001, 16.99017043107078},
    {"beta(2, 1e300)", 1e-300, 689.7755278982137},
    {"beta(1e-300, 1e-300)", 1e-200, -230.95165647996453},
    {"fisher_f(5, 20)", 1e300, -7579.02002610777},
    {"fisher_f(20, 5)", 1e-310, -6404.701628680807},
    {"fisher_f(1e15, 3e15)", 1.00000001, 15.841285028128961},
    {"student_t(5, 0, 1e-300)", 1e300, -7594.671112732103},
    {"student_t(1e300, 0, 1)", 3, -5.418938533204673},
    {"cauchy(0, 1e-300)", 1e300, -2073.4713135804905},
    {"cauchy(0, 1e300)", 1, -691.9202577840631},
    {"logistic(0, 1)", -1e5, -100000.0},
    {"lognormal(0, 1e100)", 1e300, -921.9529757308229},
    {"weibull(3, 1e300)", 1e-300, -3452.7790272024004},
    {"weibull(1e15, 3)", 3.000000000000001, 32.39167346027871},
    {"pareto(1e10, 1e-300)", 1e300, -13815510558632.023},
    {"rayleigh(1e300)", 1e-300, -2072.326583694641},
    {"arcsine(0, 1e300)", 1e299, -690.7162849797372},
    {"inverse_gaussian(1e200, 1e-100)", 1e200, -806.8237210811207},
    {"von_mises(0, 19.9)", 1, -8.578010998254717},
    {"von_mises(0, 20)", 1, -8.621441377290825},
    {"von_mises(0, 1e16)", 1e-8, 17.001742210747693},
    {"gamma(1, scale=1)", 0, 0},
    {"gamma(0.5)", 0, INFINITY},
    {"gamma(2)", 0, -INFINITY},
    {"beta(1, 2)", 0, M_LN2},
    {"beta(2, 1)", 1, M_LN2},
    {"beta(2, 0.5)", 1, INFINITY},
    {"fisher_f(2, 7)", 0, 0},
    {"weibull(1)", 0, 0},
    {"lognormal()", 0, -INFINITY},
    {"inverse_gamma(2)", 0, -INFINITY},
    {"inverse_gaussian(1, 1)", 0, -INFINITY},
    {"gumbel()", -1e300, -INFINITY},
    {"triangular(0, 0, 1)", 0, M_LN2},
    {"gev(-1)", 1, 0},
    {"gev(0.5)", -2, -INFINITY},
    {"generalized_pareto(-1, 0, 0.5)", 0.5, M_LN2},
    {"generalized_pareto(-2)", 0.5, INFINITY},
    {"generalized_pareto(1, 0, 1e-300)", 1e300, -2072.326583694641},
    {"log_logistic(1, 0.5)", 0, M_LN2},
    {"burr(1, 2)", 0, M_LN2},
    {"burr(1e15, 1e-15)", 2, -2 * M_LN2},
    {"trapezoid(0, 0, 0, 1)", 0, M_LN2},
    {"pert(0, 0, 2.5)", 0, M_LN2},
    {"binned([0, 1, 1.25], [1, 1])", 1, M_LN2},
    {"binned([0, 1, 1.25], [1, 1])", 1.25, M_LN2},
    {"tabulated([0, 0, 1], [9, 2, 0])", 0.5, 0},
};

START_TEST(log_densities_at_the_extremes)
{
    struct trial trial = {0};
    double got = 0;
    ASSERT_OK(trial_build(&trial, DENSITIES[_i].call) &&
                  trial_log_density(&trial, 1, &DENSITIES[_i].x, &got),
              trial.error);
    double wanted = DENSITIES[_i].log_density;
    bool close = isinf(wanted) ? got == wanted : fabs(got - wanted) < 1e-9 * fmax(fabs(wanted), 1);
    ck_assert_msg(close, "%s gives %.17g, not %.17g", DENSITIES[_i].call, got, wanted);
    arena_free(&trial.arena);
}

/* Each is sound with a = 1, and not with a = -1. */
static const struct {
    const char *call;
    const char *message;
} REFUSALS[] = {
    {"uniform(0, a)", "lower must not be above upper"},
    {"uniform(a * 1e308, 1.5e308)", "too large"},
    {"arcsine(0, a)", "lower must not be above upper"},
    {"triangular(0, a, 2)", "mode must lie between"},
    {"gamma(a)", "shape"},
    {"gamma(2, rate=a + 1 + 1e-320)", "1 / rate"},
    {"exponential(scale=a)", "scale"},
    {"lognormal(mean=a, sd=1)", "mean"},
    {"beta(1, a + 1)", "b"},
    {"student_t(a)", "df"},
    {"von_mises(0, a)", "kappa"},
    {"pert(0, a, 2)", "mode must lie between"},
    {"trapezoid(-2, 0, a, 2)", "in order"},
    {"log_uniform(2, 2 + a)", "lower must not be above upper"},
    {"crystal_ball(1, 2 + a)", "n is out of range"},
    {"binned([0, a, 2], [1, 1])", "above the one before"},
    {"binned([0, 1], [a + 1])", "sum of the counts"},
    {"beta(2, 3, upper=a)", "lower must not be above upper"},
    {"beta(mean=a / 2, sd=0.1)", "mean must lie between"},
    {"beta(mean=0.5, sd=0.4 - a / 10)", "sd must be below"},
    {"gamma(mean=1, sd=a + 1 + 1e-200)", "beyond a double"},
    {"weibull(mean=1, sd=a + 1 + 1e-200)", "sd / mean must be"},
    {"student_t(3 + a, mean=0, sd=1)", "only if df is above 2"},
    {"tabulated([0, a, 2], [1, 1, 1])", "in order"},
    {"tabulated([0, 1], [0, a + 1])", "no area"},
    {"tabulated([-1, a], [1, 1])", "no area"},
    {"tabulated([0, 1], [1, a])", "y"},
};

START_TEST(constant_parameters_are_refused)
{
    struct trial trial = {.constants = (double[TRIAL_NAMES]){-1}};
    ck_assert(!trial_build(&trial, REFUSALS[_i].call));
    ck_assert_int_eq(trial.error.kind, ERROR_INPUT);
    ASSERT_CONTAINS(trial.error.message, REFUSALS[_i].message);
    arena_free(&trial.arena);
}

START_TEST(parameters_of_one_draw_are_refused)
{
    struct trial trial = {.lanes = {{1, 1, 1, 1, -1}}};
    double x[5];
    ASSERT_OK(trial_build(&trial, REFUSALS[_i].call) && trial_draw(&trial, 4, x), trial.error);
    ck_assert(!trial_draw(&trial, 5, x));
    ck_assert_int_eq(trial.error.kind, ERROR_RUN);
    ASSERT_CONTAINS(trial.error.message, REFUSALS[_i].message);
    arena_free(&trial.arena);
}

START_TEST(a_table_needs_matching_lengths)
{
    struct trial trial = {0};
    ck_assert(!trial_build(&trial, "tabulated([0, 1, 2], [1, 1])"));
    ASSERT_CONTAINS(trial.error.message, "same length");
    ck_assert(!trial_build(&trial, "binned([0, 1], [1, 1])"));
    ASSERT_CONTAINS(trial.error.message, "one more edge");
    arena_free(&trial.arena);
}

/* In its binade, the last bit of a draw is as often 1 as 0: a false alarm once in 10^8. */
static const char *const FINE_GRAINED[] = {"gamma(2.5)", "gamma(1e15)", "beta(2, 5)",
                                           "student_t(5)"};

START_TEST(draws_use_every_bit)
{
    struct trial trial = {0};
    double x[TILE_DRAWS];
    ASSERT_OK(trial_build(&trial, FINE_GRAINED[_i]) && trial_draw(&trial, TILE_DRAWS, x),
              trial.error);
    double odd = 0;
    for (size_t i = 0; i < TILE_DRAWS; i++)
        odd += fmod(scalbn(fabs(x[i]), 52 - ilogb(x[i])), 2);
    ck_assert_double_eq_tol(odd, TILE_DRAWS / 2.0, 3 * sqrt(TILE_DRAWS));
    arena_free(&trial.arena);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, log_densities_at_the_extremes, 0, COUNT_OF(DENSITIES));
    tcase_add_loop_test(tests, constant_parameters_are_refused, 0, COUNT_OF(REFUSALS));
    tcase_add_loop_test(tests, parameters_of_one_draw_are_refused, 0, COUNT_OF(REFUSALS));
    tcase_add_test(tests, a_table_needs_matching_lengths);
    tcase_add_loop_test(tests, draws_use_every_bit, 0, COUNT_OF(FINE_GRAINED));
}
