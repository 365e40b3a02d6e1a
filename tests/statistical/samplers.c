/* Whole experiments with known answers. Each check is at five standard errors, so the program
 * raises a false alarm about once in 10,000 runs. Truths are closed forms, or by mpmath. */
#include "support/experiment.h"
#include "support/suite.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define WIGGLE "pdf(exp(-x^2/2) * (sin(6*x)^2 + 3*cos(x)^2*sin(4*x)^2 + 1))"
#define TWO_MODES "pdf(exp(-x^2/2) + exp(-(x - 20)^2/2))"

struct row {
    const char *x; /* the keys of its map; beside it, y is uniform(0, 1) */
    const char *estimate;
    double truth;
    double cap; /* on the error */
};

static void run(struct outcome *outcome, const struct row *row, const char *heading)
{
    char yaml[1024];
    snprintf(yaml, sizeof yaml,
             "%s\nsamples: 262144\nvariables:\n  y: uniform(0, 1)\n  x:\n    %s\n"
             "estimates:\n  e: %s\n",
             heading, row->x, row->estimate);
    outcome_run(outcome, yaml, 1, 1);
    ck_assert_msg(outcome->succeeded, "%s: %s", row->x, outcome->error.message);
}

static const struct result_variable *variable_x(const struct outcome *outcome)
{
    const struct result_variable *variables = outcome->result.variables;
    return strcmp(variables[0].name, "x") == 0 ? &variables[0] : &variables[1];
}

#define AND "\n    "
#define TARGET(law) "target: " law
#define REJECT(law, proposal) TARGET(law) AND "sampler: rejection" AND "proposal: " proposal
#define ENVELOPE(law) TARGET(law) AND "sampler: rejection"
#define WEIGH(law, proposal) TARGET(law) AND "sampler: importance" AND "proposal: " proposal
#define SIZE(n) AND "size: " #n
#define K(k) AND "k: " #k
#define FOURFOLD(law) "truncated(truncated(truncated(truncated(" law ", 1), -1, 50), 0), 0.5, 40)"

static const struct row rows[] = {
    {REJECT(WIGGLE, "normal(0, 1)") K(11), "probability(0 < x < 0.5)", 0.2503705466, 1e-3},
    {REJECT(WIGGLE, "normal(0, 1)") K(11), "integral(x^2 * exp(-x^2), over=x)", 0.886226925453,
     4e-3},
    {REJECT(WIGGLE, "cauchy(0, 1)") SIZE(3), "mean(x[1]^2 + x[2] * x[3])", 0.8273419551, 4e-3},
    {REJECT("pdf(exp(-x^2))", "laplace()") SIZE(2), "integral(exp(-2 * sum(x^2)), over=x)", M_PI_2,
     6e-3},
    {REJECT("pdf(x^3 / (exp(x) - 1), 0)", "fisher_f(2, 2)"), "mean(x)", 3.832229496, 5e-3},
    {REJECT("normal([0, 1], [1, 0.5])", "cauchy()"), "mean(x[1]^2 + x[2])", 2, 4e-3},
    {REJECT("beta(0.04, 0.04)", "beta(0.02, 0.02)"), "probability(x > 0.5)", 0.5, 1.1e-3},
    {REJECT("gamma(0.002)", "gamma(0.001, scale=2)"), "probability(x < 1e-100)", 0.6316844, 1.1e-3},
    {REJECT("binomial(10, 0.3)", "integers(0, 10)"), "variance(x)", 2.1, 7e-3},
    {REJECT(TWO_MODES, "mixture([1, 2], normal(0, 2), pdf(exp(-abs(x - 20))))"), "mean(x)", 10,
     0.03},
    {REJECT("normal(0, 1)", "multivariate_normal([0, 0], [[2, 1], [1, 2]])") SIZE(2),
     "mean(x[1] * x[2])", 0, 3e-3},
    {REJECT("dirichlet([2, 3, 4])", "dirichlet([1, 1, 1])"), "mean(x[1])", 2.0 / 9, 4e-4},
    {REJECT("pdf(exp(-sum(x^2)/2) * (1 + sin(x[1] * x[2])))", "normal(0, 1)") SIZE(2),
     "mean(x[1] * x[2])", 0.353553390593, 3e-3},
    {REJECT("pdf(1 + y * x, -1, 1)", "uniform(-1, 1)") K(4), "mean(x * y)", 1.0 / 9, 1e-3},
    {REJECT("pdf(x / y^2, 0, y)", "uniform(0, y)") K(1) SIZE(2), "mean(x[2] / y)", 2.0 / 3, 6e-4},

    {ENVELOPE("pdf(x[1] * x[2]^2, 0, [1, 2])") SIZE(2), "mean(x[1] * x[2])", 1, 1e-3},
    {ENVELOPE("pdf(sum(x^2) < 1, -1, 1)") SIZE(3), "integral(1 + 0 * x[1], over=x)", 4 * M_PI / 3,
     6e-3},
    {ENVELOPE("pdf(exp(-50 * sum((x - 1)^2)), -10, 10)") SIZE(3), "sd(x[3])", 0.1, 2e-4},
    {TARGET("pdf(x * (1 + sin(1e7 * x)), 0, 1)"), "mean(x)", 2.0 / 3, 6e-4},
    {REJECT("pdf(x * (1 + sin(1e7 * x)), 0, 1)", "uniform()") K(2), "mean(x)", 2.0 / 3, 6e-4},
    {ENVELOPE("pmf(x[1] + x[2], 0, 3)") SIZE(2), "mean(x[1])", 23.0 / 12, 3e-3},

    {WEIGH("normal(0, 1)", "normal(5, 1)"), "probability(x > 5)", 2.866515719e-7, 2e-9},
    {WEIGH("normal(0, 1)", "truncated(exponential(rate=5), lower=5)"), "probability(x > 5)",
     2.866515719e-7, 2e-10},
    {WEIGH("normal(0, 1)", "normal(2.5, 1)") SIZE(4), "probability(sum(x) > 10)", 2.866515719e-7,
     2e-9},
    {WEIGH("log_pdf(-1000 - (x - 1)^2/2)", "normal(0, 2)"), "mean(x)", 1, 3e-3},
    {WEIGH("exponential()", "student_t(3)"), "mean(sqrt(x))", 0.886226925453, 3e-3},
    {WEIGH("pdf(exp(-norm(x)))", "student_t(3, 0, 2)") SIZE(2), "mean(norm(x))", 2, 5e-3},
    {WEIGH("pdf(sum(x^2) < 0.001)", "uniform(-1, 1)") SIZE(2), "mean(sum(x^2))", 5e-4, 3e-5},
    {WEIGH("normal(y, 1)", "normal(y, 2)"), "mean(x)", 0.5, 3e-3},

    {TARGET("mixture([1, 3], multivariate_normal([0, 0], [[1, 0], [0, 1]]), normal([4, 4], 1))"),
     "covariance(x[1], x[2])", 3, 0.015},
    {TARGET("mixture([1, 1], normal(), normal(4, 1))") SIZE(2), "covariance(x[1], x[2])", 0, 0.015},
    {TARGET("mixture([y, 1 - y], integers(0, 0), exponential())"), "mean(y * (x == 0))", 1.0 / 3,
     1e-3},
    {TARGET("truncated(normal(), lower=[0, 3])"), "mean(x[2] - x[1])", 2.485214094, 2e-3},
    {TARGET("truncated(zipf(1.01), upper=3)"), "probability(x == 1)", 0.5475738806, 1.1e-3},
    {TARGET("pdf(x * sqrt(x^2 - 1) * exp(-1000 * x), 1)"), "mean(x)", 1.001501873, 3e-6},
    {TARGET("pdf((1 + abs(x - 1) / (x - 1)) * exp(-x))"), "mean(x)", 2, 2.2e-3},
    {TARGET(FOURFOLD(FOURFOLD(FOURFOLD(FOURFOLD(FOURFOLD(FOURFOLD("normal()"))))))), "mean(x)",
     1.525135276, 1e-3},
    {TARGET("normal(1e6, 1e-3)") AND "sampler: inversion", "sd(x)", 1e-3, 2e-6},
};

START_TEST(estimates_the_truth)
{
    struct outcome outcome;
    run(&outcome, &rows[_i], "");
    assert_estimate(&outcome, "e", rows[_i].truth, rows[_i].cap);
    arena_free(&outcome.arena);
}
END_TEST

static const struct row envelopes[] = {
    {ENVELOPE(WIGGLE), "probability(0 < x < 0.5)", 0.2503705466, 1e-3},
    {ENVELOPE(TWO_MODES), "probability(x > 10)", 0.5, 1.1e-3},
    {ENVELOPE("pdf(x^-0.9 * exp(-x), 0)"), "probability(x < 5.93391104e-4)", 0.5, 1.1e-3},
    {ENVELOPE("beta(0.1, 0.1)"), "probability(x > 0.5)", 0.5, 1.1e-3},
    {ENVELOPE("pdf((1 / tanh(x) - 1 / x) * exp(-x), 0)"), "mean(x)", 1.728791911, 2.6e-3},
    {ENVELOPE("cauchy()"), "probability(x > 100)", 0.00318299276, 1.3e-4},
    {ENVELOPE("pdf((sin(x) / x)^2, -50, 50)"), "probability(x > 0)", 0.5, 1.1e-3},
    {ENVELOPE("pdf(if(x > 1, exp(-x), 0))"), "mean(x)", 2, 2.2e-3},
    {ENVELOPE("log_pmf(x * log(1e6) - lgamma(x + 1))"), "sd(x)", 1000, 1.6},
    {ENVELOPE("poisson(3)") SIZE(2), "probability(x[2] == 0)", 0.04978706837, 5e-4},
};

START_TEST(its_own_envelope_is_close)
{
    struct outcome outcome;
    run(&outcome, &envelopes[_i], "");
    assert_estimate(&outcome, "e", envelopes[_i].truth, envelopes[_i].cap);
    ck_assert_double_gt(variable_x(&outcome)->acceptance, 0.9);
    arena_free(&outcome.arena);
}
END_TEST

static const struct row mapped[] = {
    {TARGET("mixture([3, 7], normal(-3, 1), gamma(3, scale=2))"), "mean(x)", 3.3, 3e-4},
    {TARGET("mixture([y, 1 - y], normal(), normal(4, 1))"), "mean(x)", 2, 1e-3},
    {TARGET("truncated(normal(), lower=38)"), "mean(x)", 38.026279467, 2e-6},
    {WEIGH("normal(0, 1)", "normal(5, 1)"), "probability(x > 5)", 2.866515719e-7, 2e-11},
};

START_TEST(sobol_points_go_through)
{
    struct outcome outcome;
    run(&outcome, &mapped[_i], "method: sobol");
    assert_estimate(&outcome, "e", mapped[_i].truth, mapped[_i].cap);
    arena_free(&outcome.arena);
}
END_TEST

/* The truth is the greatest ratio. */
static const struct row ratios[] = {
    {REJECT(WIGGLE, "normal(0, 1)"), "mean(x)", 10.94031, 0},
    {REJECT("beta(2, 6)", "uniform()"), "mean(x)", 2.8131, 0},
    {REJECT("normal(0, 1)", "cauchy()"), "mean(x)", 1.520346, 0},
    {REJECT("pdf(sin(x), 0, pi)", "triangular(0, pi / 2, pi)"), "mean(x)", 2.467401, 0},
    {REJECT("cauchy(0, 2)", "cauchy()"), "median(x)", 2, 0},
    {REJECT("pdf(x / (exp(x) - 1), 0)", "exponential(rate=0.5)"), "mean(x)", 2, 0},
    {REJECT("pdf(1 + 50 * exp(-((x - 0.7) / 1e-6)^2), 0, 1)", "uniform()"), "mean(x)", 51, 0},
    {REJECT("pdf(1 + 10 * exp(-((x - 0.3) / 1e-9)^2), 0, 1)", "uniform()"), "mean(x)", 11, 0},
    {REJECT("pdf(1 + 20 * exp(-sum((x - 0.7)^2) / 1e-6), 0, 1)", "uniform()") SIZE(3), "mean(x[1])",
     21, 0},
    {REJECT("pdf(exp(-sum((x - 0.2)^2) / 2))", "normal(0, 1.2)") SIZE(6), "mean(x[1])", 972.9063,
     0},
};

START_TEST(k_is_found_within_five_percent)
{
    struct outcome outcome;
    run(&outcome, &ratios[_i], "");
    ck_assert_double_ge(variable_x(&outcome)->k, ratios[_i].truth);
    ck_assert_double_le(variable_x(&outcome)->k, 1.05 * ratios[_i].truth);
    arena_free(&outcome.arena);
}
END_TEST

static void run_plugin(struct outcome *outcome, const struct row *row, const char *name)
{
    const char *folder = getenv("BUILD_DIR");
    char heading[512];
    snprintf(heading, sizeof heading, "plugins: ['%s/tests/plugins/samplers/%s.so']",
             folder ? folder : ".", name);
    run(outcome, row, heading);
    assert_estimate(outcome, "e", row->truth, row->cap);
}

START_TEST(a_found_k_that_is_broken_restarts_the_run)
{
    static const struct row ledges[] = {
        {REJECT("ledge()", "uniform()"), "probability(0.61231 < x < 0.61234)", 2.21629e-4, 4e-5},
        {ENVELOPE("ledge()"), "probability(0.61231 < x < 0.61234)", 2.21629e-4, 4e-5},
    };
    struct outcome outcome;
    run_plugin(&outcome, &ledges[_i], "ledge");
    ck_assert_double_gt(variable_x(&outcome)->k, 1.1 * exp(2)); /* more than a search adds */
    arena_free(&outcome.arena);
}
END_TEST

START_TEST(a_smooth_plugin_is_squeezed_without_bias)
{
    static const struct row ripples[] = {
        {REJECT("ripples()", "normal()"), "mean(sin(20 * x))", 0.5 / 1.01, 1.1e-3},
        {ENVELOPE("ripples()"), "mean(sin(20 * x))", 0.5 / 1.01, 1.1e-3},
    };
    struct outcome outcome;
    run_plugin(&outcome, &ripples[_i], "ripples");
    arena_free(&outcome.arena);
}
END_TEST

START_TEST(a_slightly_wrong_target_is_caught)
{
    const struct row row = {REJECT("pdf(exp(-x^2/2) * (1 + 0.02 * sin(x)))", "cauchy()"), "mean(x)",
                            0, 0};
    struct outcome outcome;
    run(&outcome, &row, "");
    const struct result_estimate *estimate = outcome_estimate(&outcome, "e");
    ck_assert_double_gt(fabs(estimate->value), 5 * estimate->error);
    arena_free(&outcome.arena);
}
END_TEST

START_TEST(a_proposal_far_from_the_mass_is_not_reliable)
{
    static const struct row short_of[] = {
        {WEIGH("normal(0, 1)", "normal(8, 1)"), "mean(x)", 0, 0},
        {WEIGH("mixture([99, 1], uniform(), uniform(0.9, 0.9 + 5e-11))", "uniform()"), "mean(x)", 0,
         0},
    };
    struct outcome outcome;
    run(&outcome, &short_of[_i], "");
    ck_assert_ptr_nonnull(outcome_estimate(&outcome, "e")->reason);
    arena_free(&outcome.arena);
}
END_TEST

/* One such run in eight would draw the spike, which is worth ten of the draws' errors. */
START_TEST(a_spike_that_was_just_missed_joins_the_error)
{
    struct row row = {WEIGH("mixture([159, 1], uniform(), uniform(0.9, 0.9 + 5e-7))", "uniform()"),
                      "mean(x)", 0, 0};
    struct outcome outcome;
    run(&outcome, &row, "");
    assert_estimate(&outcome, "e", 0.5025, 0.0075);
    arena_free(&outcome.arena);
}
END_TEST

#define TWO_JOINT_MODES(width)                                                                     \
    "pdf(exp(-sum(x^2)/2) + exp(-sum((x - 9)^2) / " width ") / " width ")"

static const struct {
    const char *x;
    const char *message;
} refusals[] = {
    {REJECT("beta(2, 6)", "uniform()") K(1), "at least 2.8132"},
    {REJECT(TWO_MODES, "normal(0, 1)") K(2.6), "no finite k"},
    {REJECT(TWO_MODES, "normal(0, 2)") K(6), "k = 6 is too small"},
    {REJECT(TWO_MODES, "normal(0, 2)"), "only 1 candidate in"},
    {REJECT(TWO_JOINT_MODES("1e-4"), "normal(0, 1.5)") SIZE(2) K(20), "k = 20 is too small"},
    {REJECT("cauchy()", "normal(0, 1)"), "unbounded in the tail"},
    {REJECT("student_t(3)", "student_t(4)"), "unbounded in the tail"},
    {REJECT("gamma(1.1)", "exponential()"), "unbounded in the tail"},
    {REJECT("pdf(1 / (1 + sum(x^2))^2)", "normal(0, 3)") SIZE(2), "unbounded in the tail"},
    {REJECT("gamma(0.9)", "exponential(rate=0.5)"), "unbounded near"},
    {REJECT("pdf((1 - x)^-0.5, 0, 1)", "uniform()") K(100), "unbounded near"},
    {REJECT("uniform()", "beta(2, 2)"), "unbounded near"},
    {REJECT("pdf(1 / norm(x), -1, 1)", "uniform(-1, 1)") SIZE(2), "unbounded near"},
    {REJECT("normal(0, 1)", "uniform(-6, 6)"), "does not cover"},
    {REJECT("poisson(4)", "geometric(0.2)"), "does not cover"},
    {REJECT("uniform(0, 3)", "mixture([1, 1], uniform(0, 1), uniform(2, 3))"), "does not cover"},
    {REJECT("uniform(0, 3)", "mixture([1, 2], uniform(), uniform(1.0001, 3))"), "does not cover"},
    {REJECT("poisson(4)", "normal(4, 3)"), "discrete but the proposal is continuous"},
    {REJECT("normal(0, 1)", "cauchy()") K(1e12), "only 1 candidate in"},
    {REJECT("pdf(sin(x), 0, 4)", "uniform(0, 4)") K(4), "negative"},
    {REJECT("pdf(sum(x), -0.1, 1)", "uniform(-0.1, 1)") SIZE(2), "negative"},
    {REJECT("pdf(1 + sqrt(sum(x)), -0.1, 1)", "uniform(-0.1, 1)") SIZE(2), "NaN"},
    {REJECT("pdf(exp(-(x - y)^2/2) + exp(-(x - 20)^2/2))", "normal(y, 1)") K(2.6), "too small"},
    {REJECT("pdf(1 + 1e8 * y * exp(-(1e9 * (x - 0.3))^2), 0, 1)", "uniform()") K(2), "x = 0.3"},
    {REJECT("pdf(exp(-x^2) + 1e9 * (abs(x - 9 * y) < 1e-9))", "cauchy()") K(4), "too small"},
    {REJECT("normal(0, 1)", "random_walk(1)"), "is a step"},
    {REJECT("pdf(1 + y * x, -1, 1)", "uniform(-1, 1)") K(3), "k = 3 is too small"},
    {REJECT("pdf(1 + y * x, -1, 1)", "uniform(0, 1)") K(3), "does not cover"},
    {REJECT("pdf(x > 2 + y, 0, 1)", "uniform()") K(1), "accepted no value"},
    {REJECT("pdf(1 + y * x, -1, 1)", "uniform(-1, 1)"), "leave out 'sampler' and 'proposal'"},
    {ENVELOPE("pdf(exp(-sum(x^2)))") SIZE(2), "bounded box"},
    {TARGET("truncated(zipf(1.01), lower=5)"), "2^53"},
    {TARGET("pdf(exp(-x^2))") AND "sampler: direct", "no direct way"},
    {WEIGH(TWO_MODES, "normal(0, 2)"), "about 50% of the mass"},
    {WEIGH("mixture([999, 1], normal(), normal(1e3, 1))", "normal(0, 2)"), "under 1% of the mass"},
    {WEIGH("mixture([1, 1], normal(), normal(20, 1))", "normal(0, 2)") SIZE(2), "of the mass"},
    {WEIGH(TWO_JOINT_MODES("1e-4"), "normal(0, 1.5)") SIZE(2), "of the mass"},
    {WEIGH(TWO_JOINT_MODES("2"), "normal(0, 1.2)") SIZE(12), "of the mass"},
    {WEIGH("normal(0, 1)", "uniform(-2, 2)"), "does not cover"},
    {WEIGH("pdf(exp(-y * sum(x^2)))", "cauchy()") SIZE(2), "normaliser changes"},
};

START_TEST(what_would_be_wrong_is_refused)
{
    char yaml[1024];
    snprintf(yaml, sizeof yaml, "variables:\n  y: uniform(0, 1)\n  x:\n    %s\n", refusals[_i].x);
    assert_refused(yaml, refusals[_i].message);
}
END_TEST

/* 100 seeds measure the spread to 7%, so 30% is over four of those errors. */
START_TEST(a_normalizer_from_draws_has_its_error)
{
    enum { SEEDS = 100 };
    char yaml[256];
    snprintf(
        yaml, sizeof yaml,
        "samples: 2000\nvariables:\n  x: {target: 'pdf(exp(-sum(x^2)))', size: 2, sampler: %s, "
        "proposal: 'normal(0, 1)'}\nestimates: {e: 'mean(x[1])'}\n",
        _i == 0 ? "rejection" : "importance");
    double squares = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct outcome outcome;
        outcome_run(&outcome, yaml, seed, 1);
        ASSERT_OK(outcome.succeeded, outcome.error);
        const struct result_variable *x = variable_x(&outcome);
        squares += pow((x->log_normalizer - log(M_PI)) / x->log_normalizer_error, 2);
        arena_free(&outcome.arena);
    }
    ck_assert_double_eq_tol(sqrt(squares / SEEDS), 1, 0.3);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_normalizer_from_draws_has_its_error, 0, 2);
    tcase_add_loop_test(tests, estimates_the_truth, 0, COUNT_OF(rows));
    tcase_add_loop_test(tests, its_own_envelope_is_close, 0, COUNT_OF(envelopes));
    tcase_add_loop_test(tests, sobol_points_go_through, 0, COUNT_OF(mapped));
    tcase_add_loop_test(tests, k_is_found_within_five_percent, 0, COUNT_OF(ratios));
    tcase_add_loop_test(tests, a_found_k_that_is_broken_restarts_the_run, 0, 2);
    tcase_add_loop_test(tests, a_smooth_plugin_is_squeezed_without_bias, 0, 2);
    tcase_add_test(tests, a_slightly_wrong_target_is_caught);
    tcase_add_loop_test(tests, a_proposal_far_from_the_mass_is_not_reliable, 0, 2);
    tcase_add_test(tests, a_spike_that_was_just_missed_joins_the_error);
    tcase_add_loop_test(tests, what_would_be_wrong_is_refused, 0, COUNT_OF(refusals));
}
