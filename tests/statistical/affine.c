/* Shifted and scaled laws against GSL, as in support/fit.h. An estimate is held to five errors: a
 * false alarm about once in a million. */
#include "support/experiment.h"
#include "support/fit.h"
#include "support/suite.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

/* Each takes a parameter, the shift and the scale. */
static double gamma_law(double x, const double *p, bool upper)
{
    double y = fmin(fmax((x - p[1]) / p[2], 0), 1e4);
    return upper == (p[2] > 0) ? gsl_cdf_gamma_Q(y, p[0], 1) : gsl_cdf_gamma_P(y, p[0], 1);
}

static double poisson(double x, const double *p, bool upper)
{
    double y = (x - p[1]) / p[2];
    double k = fmin(p[2] > 0 ? floor(y) : ceil(y) - 1, 1e3);
    bool above = upper == (p[2] > 0);
    return k < 0 ? above : (above ? gsl_cdf_poisson_Q : gsl_cdf_poisson_P)((unsigned)k, p[0]);
}

static double laplace(double x, const double *p, bool upper)
{
    return gsl_cdf_laplace_P(upper ? -x : x, p[0]);
}

static const struct fit_row ROWS[] = {
    {"5 + 2 * gamma(a)", gamma_law, {2.5, 5, 2}},
    {"1 - gamma(a) / 4", gamma_law, {1.5, 1, -0.25}},
    {"-(gamma(a) - 3) * 2 + 1", gamma_law, {7, 7, -2}},
    {"1e3 - 2 * pdf(x^2 * exp(-x), 0)", gamma_law, {3, 1e3, -2}},
    {"truncated(-exponential(rate=a) + 3, upper=-40)", gamma_law, {1, -40, -1}},
    {"mixture([1, 1], -exponential(scale=a), 2 * exponential(scale=a / 2))", laplace, {3}},
    {"1 + poisson(a)", poisson, {4, 1, 1}},
    {"7 - 3 * poisson(a)", poisson, {4, 7, -3}},
};

START_TEST(agrees_with_its_oracle)
{
    fit_check(ROWS, COUNT_OF(ROWS), (size_t)_i);
}

/* Atoms lie where the same formula of a variable would put them. */
static const struct {
    const char *law;
    double x, lower_tail;
} ATOMS[] = {
    {"binomial(4, 0.5) / 10", 0.3, 15.0 / 16},
    {"binomial(4, 0.5) * 0.1", 0.3, 11.0 / 16},
    {"(1 - binomial(4, 0.5)) / 10", -0.3, 1.0 / 16},
    {"0.7 - empirical([0.1, 0.2, 0.4, 0.5])", 0.7 - 0.4, 0.5},
    {"-censored(uniform(), upper=0.75)", -0.75, 0.25},
    {"3 + 0 * cauchy()", 3, 1},
    {"3 + 0 * cauchy()", 2.9, 0},
};

START_TEST(a_tail_counts_the_atom_at_its_end)
{
    struct trial trial = {0};
    double log_tail = NAN;
    ASSERT_OK(trial_build(&trial, ATOMS[_i].law) &&
                  trial_log_tail(&trial, VARIATE_LOWER, 1, &ATOMS[_i].x, &log_tail),
              trial.error);
    ck_assert_double_eq_tol(exp(log_tail), ATOMS[_i].lower_tail, 1e-14);
    arena_free(&trial.arena);
}

#define X(law) "variables:\n  x: " law "\n"
#define CHAINS "method: metropolis\nsamples: 1e5\n"

static const struct known_answer ANSWERS[] = {
    {X("'[1, 2] + [3, -4] * exponential()'") ASK("mean(x[1] * x[2])"), -8, 0.05},
    {"method: sobol\n" X("'[1, 2] + [3, -4] * exponential()'") ASK("mean(x[1] * x[2])"), -8, 0.01},
    {"method: sobol\n" X("pmf(x, 1, 3) / 2") ASK("mean(x)"), 7.0 / 6, 1e-4},
    {"variables: {z: normal()}\n" ASK("mean(cdf(0.25 + pmf(x, 1, 3), 2.25 + (z > 0)))"), 0.75,
     1e-3},
    {X("censored(pmf(x, 1, 3) / 2, upper=1)") "  w: normal()\n"
                                              "correlations: [{between: [x, w], rank: 0.3}]\n" ASK(
                                                  "mean(x)"),
     11.0 / 12, 1e-3},
    {CHAINS X("pmf(x, 1, 3) / 2") ASK("mean(x)"), 7.0 / 6, 0.01},
    {X("'2 * dirichlet([1, 3])'") ASK("mean(x[1])"), 0.5, 0.002},
    {X("normal()") ASK("mean(x + inverse_cdf(-bernoulli(0.5), 0.5))"), -1, 0.01},
    {"method: adaptive\n" X("3 - 2 * normal()") ASK("probability(x < -9)"), 9.865876e-10, 1e-11},
    {CHAINS X("1 - gamma(3)") ASK("mean(x)"), -2, 0.05},
    {CHAINS X("100 * mixture([1, 3], normal(-30, 1), normal(30, 1))") ASK("mean(x)"), 1500, 100},
    {CHAINS X("1000 * poisson(3)") "  y: {target: 'poisson(1 + x / 1000)', observed: 0}\n" ASK(
         "mean(x)"),
     3000 / M_E, 20},
    {CHAINS X("gamma(2)") "  y: {target: '2 * poisson(x) - 1', observed: [3, 5]}\n" ASK("mean(x)"),
     7.0 / 3, 0.02},
    {CHAINS X("{target: normal(), proposal: 2 * logistic()}") ASK("mean(x^2)"), 1, 0.03},
};

START_TEST(serves_every_method)
{
    assert_answer(ANSWERS[_i].text, ANSWERS[_i].truth, ANSWERS[_i].cap);
}

static const char *const REFUSALS[][2] = {
    {X("normal()") "  y: x + normal()\n", "only by a constant"},
    {X("normal() / 0"), "makes it infinite"},
    {X("inf * normal()"), "makes it infinite"},
    {X("normal() + normal()"), "whole value"},
    {X("1 / normal()"), "whole value"},
    {X("normal()^2"), "whole value"},
    {X("'[1, 2] + normal([1, 2, 3])'"), "3"},
    {CHAINS X("1 + flat()"), "flat"},
    {CHAINS X("uniform()") "  y: {target: 'binomial(10, x) / 10', observed: 0.3}\n", "density"},
};

START_TEST(what_is_no_such_law_is_refused)
{
    assert_refused(REFUSALS[_i][0], REFUSALS[_i][1]);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, agrees_with_its_oracle, 0, COUNT_OF(ROWS));
    tcase_add_loop_test(tests, a_tail_counts_the_atom_at_its_end, 0, COUNT_OF(ATOMS));
    tcase_add_loop_test(tests, serves_every_method, 0, COUNT_OF(ANSWERS));
    tcase_add_loop_test(tests, what_is_no_such_law_is_refused, 0, COUNT_OF(REFUSALS));
}
