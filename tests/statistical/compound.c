/* Compound sums against the laws that they equal, as in support/fit.h. An estimate is held to five
 * errors: a false alarm about once in a million. */
#include "support/experiment.h"
#include "support/fit.h"
#include "support/suite.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

static double erlang(double x, const double *p, bool upper)
{
    return (upper ? gsl_cdf_gamma_Q : gsl_cdf_gamma_P)(fmin(fmax(x, 0), 1e4), p[0], p[1]);
}

static double geometric_waits(double x, const double *p, bool upper)
{
    return erlang(x, (const double[]){1, p[1] / p[0]}, upper);
}

static double thinned(double x, const double *p, bool upper)
{
    if (x < 0)
        return upper;
    return (upper ? gsl_cdf_poisson_Q : gsl_cdf_poisson_P)((unsigned)fmin(x, 1e3), p[0] * p[1]);
}

static const struct fit_row ROWS[] = {
    {"compound(a, exponential(scale=b))", erlang, {13, 2}},
    {"compound(geometric(a), exponential(scale=b))", geometric_waits, {0.1, 3}},
    {"compound(law=bernoulli(b), n=poisson(a))", thinned, {0.7, 0.4}},
    {"compound(poisson(a), compound(bernoulli(b), 1 + poisson(0)))", thinned, {3, 0.5}},
    {"compound(2, pdf(exp(-x), 0))", erlang, {2, 1}},
};

START_TEST(draws_agree_with_the_oracle)
{
    ck_assert(fit_draws_agree(&ROWS[_i / 2], _i % 2));
}

START_TEST(a_sum_that_lacks_a_term_is_caught)
{
    struct fit_row wrong = {"compound(a - 1, exponential(scale=b))", erlang, {13, 2}};
    ck_assert(!fit_draws_agree(&wrong, true));
}

/* Runs cross the blocks of terms, and some are empty. */
START_TEST(each_sum_has_its_own_count_and_arguments)
{
    static const char *const LAWS[] = {"compound(a * [1, 2], uniform(b, b))",
                                       "compound(a * [1, 2], uniform(b * [1, 1], b))"};
    struct trial trial = {0};
    double x[2 * TILE_DRAWS];
    for (size_t i = 0; i < TILE_DRAWS; i++) {
        trial.lanes[0][i] = i % 3 ? (double)(i * i % 701) : 0;
        trial.lanes[1][i] = (double)i;
    }
    ASSERT_OK(trial_build(&trial, LAWS[_i]) && trial_draw(&trial, TILE_DRAWS, x), trial.error);
    for (size_t i = 0; i < TILE_DRAWS; i++)
        ck_assert(x[i] == trial.lanes[0][i] * (double)i && x[TILE_DRAWS + i] == 2 * x[i]);
    arena_free(&trial.arena);
}

#define LOSS(law) "variables:\n  m: gamma(3)\n  x: " law "\n"
#define YEAR "'compound(poisson(m), exponential())'"
#define RARE "'compound(poisson(1e-8 * m), exponential(scale=1e8))'"
#define DATUM(mean) "  y: {target: poisson(" mean "), observed: 5}\n"

static const struct known_answer ANSWERS[] = {
    {LOSS(YEAR) ASK("variance(x)"), 9, 0.1},
    {LOSS("{target: " YEAR ", size: 2}") ASK("covariance(x[1], x[2])"), 3, 0.05},
    {LOSS("'compound(poisson(2), exponential(scale=[1, 3]))'") ASK("mean(x[1] * x[2])"), 12, 0.1},
    {LOSS("'truncated(compound(poisson(2), bernoulli(0.5)), upper=1)'") ASK("mean(x)"), 0.5, 0.01},
    {LOSS("'censored(5 - compound(2, bernoulli(0.5)), lower=4)'") ASK("mean(x)"), 4.25, 0.01},
    {"method: adaptive\nsamples: 1e5\n" LOSS(YEAR) ASK("mean(x)"), 3, 0.05},
    {"method: adaptive\nsamples: 1e5\n" LOSS(RARE) ASK("mean(x)"), 3, 0.1},
    {LOSS("{target: 'compound(floor(m), exponential())', size: 2}") ASK("probability(x[2] == 0)"),
     0.0803013971, 0.002},
    {"method: gibbs\nsamples: 1e5\n" LOSS(YEAR) ASK("mean(x)"), 3, 0.05},
    {"method: metropolis\nsamples: 1e5\n" LOSS(YEAR) DATUM("m") ASK("mean(x)"), 4, 0.05},
};

START_TEST(gives_known_answers)
{
    assert_answer(ANSWERS[_i].text, ANSWERS[_i].truth, ANSWERS[_i].cap);
}

static const char *const REFUSALS[][2] = {
    {LOSS("compound(poisson(3))"), "takes a count n and a law"},
    {LOSS("'compound(normal(), poisson(3))'"), "the count comes first"},
    {LOSS("'compound(3, m)'"), "a law such as"},
    {LOSS("'compound(-1, normal())'"), "n is -1"},
    {LOSS("'compound(m, normal())'"), "must be a whole number"},
    {LOSS("'compound(poisson(1e9), normal())'"), "the limit of 10000000"},
    {LOSS("'compound(3, dirichlet([1, 2]))'"), "joint law"},
    {"method: sobol\n" LOSS(YEAR), "compound has no inverse CDF"},
    {"method: metropolis\n" LOSS(YEAR) DATUM("x"), "this compound has none"},
    {LOSS("cdf(compound(2, normal()), m)"), "has no density"},
};

START_TEST(is_refused_by_name)
{
    assert_refused(REFUSALS[_i][0], REFUSALS[_i][1]);
}

START_TEST(a_count_that_no_draw_has_reached_is_noticed)
{
    struct outcome outcome;
    outcome_run(&outcome, "samples: 1e5\n" LOSS(RARE) ASK("mean(x + m)"), 1, 1);
    ck_assert_ptr_nonnull(outcome_estimate(&outcome, "it")->reason);
    arena_free(&outcome.arena);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_count_that_no_draw_has_reached_is_noticed);
    tcase_add_loop_test(tests, draws_agree_with_the_oracle, 0, 2 * COUNT_OF(ROWS));
    tcase_add_test(tests, a_sum_that_lacks_a_term_is_caught);
    tcase_add_loop_test(tests, each_sum_has_its_own_count_and_arguments, 0, 2);
    tcase_add_loop_test(tests, gives_known_answers, 0, COUNT_OF(ANSWERS));
    tcase_add_loop_test(tests, is_refused_by_name, 0, COUNT_OF(REFUSALS));
}
