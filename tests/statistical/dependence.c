/* Experiments with `correlations`, under every method. Each of some 80 answers allows five errors,
 * so the file has a false-alarm rate below 1e-3. */
#include "support/experiment.h"
#include "support/suite.h"

#include <math.h>
#include <stdio.h>

#define PAIR(a, b, how)                                                                            \
    "variables:\n  a: " a "\n  b: " b "\ncorrelations:\n  - {between: [a, b], " how "}\n"
#define WITH(variables, entries) "variables: {" variables "}\ncorrelations: [" entries "]\n"

#define SKEWED(how) PAIR("gamma(2)", "pdf(b^2 * exp(-b), lower=0)", how)
#define RANKS ASK("12 * mean((cdf(gamma(2), a) - 0.5) * (cdf(gamma(3), b) - 0.5))")
#define PEARSON ASK("correlation(a, b)")

static const char *const methods[] = {"monte_carlo", "sobol", "latin_hypercube", "adaptive",
                                      "metropolis"};

/* The copulas' rank correlations are 12 times the integrals of their cdfs, less 3. */
static const struct known_answer everywhere[] = {
    {SKEWED("rank: -0.6") RANKS, -0.6, 0.01},
    {SKEWED("linear: 0.6") ASK("mean((a - 2) * (b - 3)) / sqrt(6)"), 0.6, 0.02},
    {SKEWED("copula: clayton_copula(2)") RANKS, 0.6822338333, 0.01},
    {SKEWED("copula: gumbel_copula(2)") RANKS, 0.6822338333, 0.01},
    {SKEWED("copula: frank_copula(-5)") RANKS, -0.6434871081, 0.01},
    {PAIR("cauchy()", "logistic()", "copula: t_copula(0.5, 3)") ASK("probability(a > 0 and b > 0)"),
     1.0 / 3, 0.005},
    {"plugins: [plugins/examples/fgm_copula.so, plugins/examples/wiggle.so]\n" PAIR(
         "wiggle()", "uniform(-1, 1)", "copula: fgm_copula(0.8)")
         ASK("probability(a > 0 and b > 0)"),
     0.3, 0.005},
    {PAIR("bernoulli(0.3)", "poisson(2)", "linear: 0.5")
         ASK("mean((a - 0.3) * (b - 2)) / sqrt(0.42)"),
     0.5, 0.02},
};

START_TEST(dependence_holds_under_every_method)
{
    const struct known_answer *known = &everywhere[(size_t)_i / COUNT_OF(methods)];
    char text[1000];
    snprintf(text, sizeof text, "method: %s\nsamples: 65536\n%s",
             methods[(size_t)_i % COUNT_OF(methods)], known->text);
    assert_answer(text, known->truth, known->cap);
}
END_TEST

#define SOBOL "method: sobol\nsamples: 131072\n"
#define ADAPTIVE "method: adaptive\nsamples: 131072\n"
#define CHAINS "method: metropolis\nsamples: 1e5\n"
#define THREE "a: uniform(), b: exponential(), c: gumbel()"
#define TRIO WITH("a: normal(), b: normal(), c: normal()", "{between: [a, b], linear: 0.5}")
#define CHAINED "{between: [a, b], linear: 0.5}, {between: [c, b], linear: -0.3}"
#define SEEN(prior)                                                                                \
    "variables:\n  y: {target: bernoulli(a), observed: 1}\n  a: uniform()\n  b: "                  \
    "exponential()\ncorrelations:\n  - {between: [b, a], " prior "}\n" ASK("mean(1 - exp(-b))")

static const struct known_answer answers[] = {
    /* The scores' correlation is log(1 + r (e - 1)). */
    {SOBOL PAIR("lognormal(0, 1)", "lognormal(0, 1)", "linear: -0.3") ASK("mean(log(a) * log(b))"),
     -0.7246059566, 2e-4},
    {SOBOL PAIR("uniform()", "normal()", "linear: 0.97") PEARSON, 0.97, 1e-4},
    {SOBOL PAIR("bernoulli(0.2)", "bernoulli(0.3)", "rank: 0.7") PEARSON, 0.7, 1e-3},
    {SOBOL PAIR("empirical([1, 2, 9])", "censored(normal(), 0)", "linear: -0.4") PEARSON, -0.4,
     1e-3},
    {SOBOL PAIR("mixture([1, 1], normal(-9), normal(9))", "truncated(student_t(3), 0, 5)",
                "linear: 0.6") PEARSON,
     0.6, 1e-3},
    {SOBOL PAIR("exponential()", "uniform()", "rank: -1")
         ASK("mean(b * (abs(exp(-a) - b) < 1e-14))"),
     0.5, 1e-5},
    {SOBOL WITH(THREE, CHAINED) ASK("correlation(b, c)"), -0.3, 1e-3},
    {SOBOL WITH(THREE, CHAINED) ASK("correlation(a, c)"), 0, 1e-3},
    {SOBOL WITH(THREE, "{between: [c, a, b], linear: [[1, 0.2, 0.4], [0.2, 1, 0], [0.4, 0, 1]]}")
         ASK("correlation(b, c)"),
     0.4, 1e-3},
    /* A law may have drawn parameters, and so may a copula. */
    {SOBOL WITH("s: uniform(1, 2), a: uniform(0, s), b: uniform()", "{between: [a, b], rank: 0.5}")
         ASK("correlation(a / s, b)"),
     0.5, 1e-3},
    {SOBOL WITH("r: uniform(), a: normal(), b: normal()",
                "{between: [a, b], copula: normal_copula(r)}") ASK("mean(r * a * b)"),
     1.0 / 3, 1e-3},
    {"samples: 1e4\n" WITH("s: uniform(1, 2), a: pdf(a^s, 0, 1), b: uniform()",
                           "{between: [a, b], rank: 0.5}") ASK("correlation(a^(s + 1), b)"),
     0.5, 0.01},
    /* The pair has the variance 3 of 4. In the last, b has 1 and a has 7/3 of 13/3. */
    {SOBOL TRIO ASK("sensitivity(a + b + c, of=[a, b])"), 0.75, 1e-3},
    {SOBOL TRIO ASK("total_sensitivity(a + c, of=[a])"), 0.5, 1e-3},
    {SOBOL WITH("a: normal(0, s), b: normal(), c: normal(), s: uniform(1, 2)",
                "{between: [a, b], rank: 0}") ASK("sensitivity(a + b + c, of=[a, b, s])"),
     10.0 / 13, 1e-3},

    /* Both beyond a tiny tail p have the chance of the tail dependence times p. */
    {ADAPTIVE PAIR("exponential()", "weibull(2)", "copula: gumbel_copula(2)")
         ASK("probability(a > 100 and b > 10) * exp(100)"),
     2 - M_SQRT2, 0.02},
    {ADAPTIVE PAIR("uniform()", "exponential()", "copula: clayton_copula(1)")
         ASK("probability(a < 1e-30 and b < 1e-30) * 1e30"),
     0.5, 0.02},
    {ADAPTIVE PAIR("exponential()", "exponential()", "copula: t_copula(0, 1)")
         ASK("probability(a > 50 and b > 50) * exp(50)"),
     1 - M_SQRT1_2, 0.02},
    {ADAPTIVE PAIR("normal()", "exponential()", "rank: 0.5") ASK("probability(b > 200) * exp(200)"),
     1, 0.02},

    /* The posterior mean of b's rank is 1/2 + rho / 6. */
    {CHAINS SEEN("rank: 0.6"), 0.6, 0.003},
    {CHAINS SEEN("copula: gumbel_copula(2)"), 0.5 + 0.6822338333 / 6, 0.003},
    /* By quadrature. Proposals for r come so near to 1 that the matrix is singular. */
    {CHAINS WITH("r: 'uniform(-1, 1)', a: normal(), b: normal(), y: {target: 'normal(a + b, 0.5)', "
                 "observed: 4}",
                 "{between: [a, b], copula: normal_copula(r)}") ASK("mean(r)"),
     0.5320278715, 0.01},
    {CHAINS "variables:\n  theta: exponential()\n  u: {target: clayton_copula(theta), observed: "
            "[[0.1, 0.2], [0.5, 0.4], [0.9, 0.7], [0.3, 0.35]]}\n" ASK("mean(theta)"),
     1.7438086325, 0.02},
    {CHAINS
     "variables:\n  v: sphere(3)\n  y: {target: bernoulli((1 + v[3]) / 2), observed: 1}\n" ASK(
         "mean(v[3])"),
     1.0 / 3, 0.005},
    /* Trajectories serve these two. The first is by quadrature; in the second, the cdf is uniform.
     */
    {"method: metropolis\nsamples: 1e4\n" WITH(
         "a: gamma(2), s: 'pdf(s * exp(-s^2), 0)', z: {target: 'normal(a, s)', size: 300}, y: "
         "{target: 'normal(z, 1)', observed: 'linspace(0, 4, 300)'}",
         "{between: [a, s], copula: clayton_copula(2)}") ASK("mean(s)"),
     0.6171646, 0.003},
    {CHAINS "variables:\n  r: uniform(0, 0.9)\n  v: multivariate_t(5 + r, [r, 0, 0], [[1, r, 0], "
            "[r, 1, 0], [0, 0, 1]])\n" ASK("mean(r * cdf(student_t(5 + r), v[1] - r)^2)"),
     0.15, 0.002},
};

START_TEST(answers_are_right)
{
    assert_answer(answers[_i].text, answers[_i].truth, answers[_i].cap);
}
END_TEST

/* The table of a pdf ends at a tail of 1e-19, and the data lie beyond that. */
START_TEST(chains_past_the_reach_of_a_law_are_doubted)
{
    struct outcome outcome;
    outcome_run(
        &outcome,
        "method: metropolis\nsamples: 1e4\n" WITH(
            "a: pdf(exp(-a), lower=0), b: normal(), y: {target: 'normal(a, 1)', observed: 90}",
            "{between: [a, b], rank: 0.5}") ASK("mean(a)"),
        1, 1);
    const char *reason = outcome_estimate(&outcome, "it")->reason;
    ck_assert_ptr_nonnull(reason);
    ASSERT_CONTAINS(reason, "copula(a, b)");
    arena_free(&outcome.arena);
}
END_TEST

START_TEST(messages_name_the_variables_themselves)
{
    struct outcome outcome;
    outcome_run(&outcome,
                PAIR("exponential()", "exponential()", "copula: gumbel_copula(2)")
                    ASK("mean(a + 1e12 * (a > 20 and b > 20))"),
                1, 1);
    const char *reason = outcome_estimate(&outcome, "it")->reason;
    ck_assert_ptr_nonnull(reason);
    ASSERT_CONTAINS(reason, "as near a = 2");
    arena_free(&outcome.arena);
}
END_TEST

#define NORMALS(how) PAIR("normal()", "normal()", how)

static const char *const refusals[][2] = {
    {PAIR("lognormal(0, 1)", "lognormal(0, 1)", "linear: -0.6"), "give one from -0.367879 to 1"},
    {PAIR("bernoulli(0.1)", "bernoulli(0.5)", "rank: 0.5"), "from -0.333333 to 0.333333"},
    {PAIR("cauchy()", "normal()", "linear: 0.1"), "a has no finite variance"},
    {PAIR("normal()", "normal(a)", "linear: 0.1"), "b has a law with drawn parameters; use 'rank'"},
    {PAIR("normal()", "2 * a", "rank: 0.1"), "b is a formula"},
    {PAIR("normal()", "dirichlet([1, 2])", "rank: 0.1"), "gives a vector"},
    {NORMALS("rank: 1.2"), "lies from -1 to 1"},
    {NORMALS("rank: [[1, 0.5], [0.4, 1]]"), "symmetric"},
    {NORMALS("rank: [0.5, 0.5]"), "a row and a column"},
    {NORMALS("rank: 0.5, linear: 0.5"), "just one of"},
    {NORMALS("copula: normal()"), "is not a copula"},
    {NORMALS("copula: dirichlet([1, 1])"), "is not a copula"},
    {"plugins: [plugins/examples/banana.so]\n" NORMALS("copula: banana(1)"),
     "margins are not uniform"},
    {NORMALS("rank: 0.5") ASK("integral(exp(-a^2))"), "which 'correlations' names"},
    {TRIO ASK("sensitivity(a + b + c, of=[a, c])"), "must have all of [a, b]"},
    {WITH("s: uniform(), a: normal(s), b: normal()", "{between: [a, b], rank: 0.5}")
         ASK("sensitivity(a, of=[s])"),
     "must have all of [s, a]"},
    {"method: gibbs\n" NORMALS("rank: 0.5"), "gibbs takes each law as a full conditional"},
    {CHAINS NORMALS("rank: 1"), "write one variable as a formula of the others"},
    {WITH(THREE, "{between: [a, d], rank: 0.5}"), "'d' is not one"},
    {WITH(THREE, "{between: [a, a], rank: 0.5}"), "named twice"},
    {WITH(THREE, "{between: [a, b], rank: 0.5}, {between: [b, a], rank: 0.4}"),
     "another correlation"},
    {WITH(THREE, "{between: [a, b], rank: 0.5}, {between: [b, c], copula: frank_copula(1)}"),
     "cannot be joined"},
    {WITH(THREE, "{between: [a, b], rank: 0.9}, {between: [b, c], rank: 0.9}"),
     "the correlations of c with a and b cannot hold"},
    {WITH(THREE, "{between: [a, b], rank: c}"), "must be a formula of constants"},
};

START_TEST(what_cannot_hold_is_refused)
{
    assert_refused(refusals[_i][0], refusals[_i][1]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, dependence_holds_under_every_method, 0,
                        COUNT_OF(everywhere) * COUNT_OF(methods));
    tcase_add_loop_test(tests, answers_are_right, 0, COUNT_OF(answers));
    tcase_add_test(tests, chains_past_the_reach_of_a_law_are_doubted);
    tcase_add_test(tests, messages_name_the_variables_themselves);
    tcase_add_loop_test(tests, what_cannot_hold_is_refused, 0, COUNT_OF(refusals));
}
