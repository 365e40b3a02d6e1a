/* Chains on problems with known answers, on those that they must flag, and on those that they must
 * refuse. Each answer is held to five errors, a false alarm about once in a million, and each error
 * to a cap, so that a move which stops working shows too. */
#include "support/experiment.h"
#include "support/suite.h"

#include <string.h>

#define METROPOLIS "method: metropolis\nsamples: 1e5\nvariables:\n"
#define GIBBS "method: gibbs\nsamples: 1e5\nvariables:\n"
#define SEEN(law, data) "  y:\n    target: " law "\n    observed: " data "\n"
#define WITH(name, law, key) "  " name ":\n    target: " law "\n    " key "\n"

static const struct known_answer knowns[] = {
    /* Each kind of link needs its Jacobian. */
    {METROPOLIS "  x: gamma(0.5)\n" ASK("mean(x)"), 0.5, 0.006},
    {METROPOLIS "  x: pdf(exp(x), upper=2)\n" ASK("mean(x)"), 1, 0.01},
    {METROPOLIS "  p: beta(1, 1)\n" SEEN("binomial(8, p)", "1") ASK("mean(p)"), 0.2, 0.001},
    {METROPOLIS "  p: dirichlet([0.5, 0.5, 2, 1])\n" SEEN("multinomial(17, p)", "[0, 5, 2, 10]")
         ASK("mean(p[1])"),
     0.5 / 21, 0.0003},

    /* Bounds that move, and a truncation that must keep its mass. */
    {METROPOLIS "  a: uniform(0, 1)\n  b: uniform(0, a)\n" ASK("mean(b)"), 0.25, 0.002},
    {METROPOLIS "  m: normal(0, 1)\n  t: truncated(normal(m, 1), lower=1)\n" ASK("mean(m)"), 0,
     0.01},

    /* Power laws with no draw of their own. Given a, (a - 1) log(x / l) is exponential. */
    {METROPOLIS "  a: uniform(1.2, 3)\n  l: lognormal(0, 1)\n"
                "  x: pdf((a - 1) / l * (x / l)^-a, lower=l, normalize=false)\n" ASK(
                    "mean((a - 1) * log(x / l))"),
     1, 0.01},
    {METROPOLIS "  a: uniform(1.2, 3)\n  l: lognormal(0, 1)\n"
                "  x: pdf((a - 1) / l * (-x / l)^-a, upper=-l, normalize=false)\n" ASK("mean(a)"),
     2.1, 0.006},
    {METROPOLIS
     "  a: uniform(1.2, 3)\n"
     "  x: pdf((a - 1) * (1 + abs(x))^-a, normalize=false)\n" ASK("mean((a - 1) * log1p(abs(x)))"),
     1, 0.01},

    /* A law that is five doubles wide loses no digits. */
    {METROPOLIS "  f: normal(4.29e14, 0.3)\n" ASK("mean(f - 4.29e14)"), 0, 0.003},

    /* True edges that the chains press against, which must raise no doubt: of a support, reached
     * through a smooth formula or in coarse steps; of an indicator where the density is subnormal;
     * and of a comparison of something that saturates. By quadrature, but for the last. */
    {METROPOLIS "  t: normal()\n" SEEN("uniform(0, exp(t))", "[0.3, 1, 0.7]") ASK("mean(t)"),
     0.2830986549, 0.003},
    {METROPOLIS "  t: normal(0, 1e-4)\n" SEEN("uniform(0, 1e9 + t)", "1e9") ASK("mean(t)"),
     7.975e-5, 6e-7},
    {METROPOLIS "  x: pdf(exp(-x^2 / 2) * (x > 38))\n" ASK("mean(x)"), 38.02627947, 0.0003},
    {METROPOLIS "  x: normal()\n" SEEN("bernoulli(tanh(50 * x) > 0)", "1") ASK("mean(x)"),
     0.7978845608, 0.006},

    /* Weights that are as many as the data, and of which each datum reads all. */
    {METROPOLIS WITH("w", "gamma(2)", "size: 3") SEEN("categorical(w)", "[2, 3, 3]")
         ASK("mean(w[3] / sum(w))"),
     4.0 / 9, 0.002},
    {"method: metropolis\nvariables:\n" WITH("w", "gamma(2)", "size: 3")
         SEEN("pmf(exp(-w[y]), 1, 3, normalize=false)", "[2, 3, 3]") ASK("mean(w[2])"),
     1, 0.0015},

    /* Scales 1e7 apart, far from the starts, with a correlation of 0.9999. */
    {METROPOLIS
     "  a: log_pdf(0)\n  b: normal(0.9999e-7 * (a - 1e9), 1e-4 * sqrt(1 - 0.9999^2))\n" SEEN(
         "normal(a, 1e3)", "1e9") ASK("correlation(a, b)"),
     0.9999, 2e-6},

    /* Hierarchies: the funnel, centred eight schools, and groups picked by an index. */
    {METROPOLIS "  v: normal(0, 3)\n" WITH("x", "normal(0, exp(v / 2))", "size: 9")
         ASK("probability(v < -5)"),
     0.04779035227, 0.003},
    {METROPOLIS "  mu: normal(0, 5)\n  tau: truncated(cauchy(0, 5), lower=0)\n" WITH(
         "theta", "normal(mu, tau)", "size: 8")
         SEEN("normal(theta, [15, 10, 16, 11, 9, 11, 10, 18])", "[28, 8, -3, 7, -1, 1, 18, 12]")
             ASK("mean(tau)"),
     3.597705484, 0.04},
    {METROPOLIS WITH("rate", "gamma(2)", "size: 3")
         SEEN("poisson(rate[[1, 3, 3, 1, 3]])", "[0, 4, 6, 1, 8]") ASK("mean(rate[3])"),
     5, 0.01},

    /* The pumps, where leaps reach means that poisson refuses. By quadrature. */
    {METROPOLIS "  a: exponential()\n  b: gamma(0.1)\n" WITH("rate", "gamma(a, rate=b)", "size: 10")
         SEEN("poisson(rate * [94.3, 15.7, 62.9, 126, 5.24, 31.4, 1.05, 1.05, 2.1, 10.5])",
              "[5, 1, 5, 14, 3, 19, 1, 1, 4, 22]") ASK("mean(a)"),
     0.697168642, 0.004},

    /* A prior so vague that half its draws underflow, and a prediction. */
    {METROPOLIS "  rate: gamma(0.001, rate=0.001)\n  next: poisson(rate)\n" SEEN(
         "poisson(rate)", "[3, 5]") ASK("variance(next)"),
     8.001 / 2.001 * (1 + 1 / 2.001), 0.06},

    /* Integers: a needle in a wide range, and indicators. */
    {METROPOLIS "  k: integers(1, 1e9)\n" SEEN("normal(k, 3)", "12345678") ASK("sd(k)"), 3, 0.03},
    {METROPOLIS WITH("on", "bernoulli(0.25)", "size: 6")
         SEEN("normal(2 * on, 1)", "[1, 1, 1, 1, 1, 1]") ASK("mean(sum(on))"),
     1.5, 0.01},

    /* A matrix of rows, and data under a law with no likelihood of its own. */
    {METROPOLIS WITH("m", "log_pdf(0)", "size: 2")
         SEEN("multivariate_normal(m, [[3, 1], [1, 1]])", "[[0, 1], [2, 2], [7, 0]]")
             ASK("mean(m[1]) + variance(m[1])"),
     4, 0.015},
    {METROPOLIS "  rate: gamma(1)\n" SEEN("truncated(exponential(rate=rate), lower=1)", "[2, 3]")
         ASK("mean(rate)"),
     0.75, 0.004},

    /* Modes 50 standard deviations apart; and a spread that is refused only where no mass is. */
    {METROPOLIS
     "  x: pdf(0.7 * exp(-x^2 / 2) + 0.3 * exp(-(x - 50)^2 / 2))\n" ASK("probability(x > 25)"),
     0.3, 0.004},
    {METROPOLIS "  rate: log_pdf(0)\n" SEEN("exponential(rate=rate)", "[1, 1]") ASK("mean(rate)"),
     1.5, 0.008},

    /* The user's proposals, alone and beside the default. */
    {METROPOLIS WITH("x", "gamma(3)", "proposal: log_walk(1)") "  z: normal(x, 1)\n" ASK("mean(z)"),
     3, 0.04},
    {METROPOLIS WITH("x", "gamma(3)", "proposal: exponential(rate=0.5)") ASK("mean(x)"), 3, 0.015},
    {METROPOLIS WITH("x", "normal(2, 1)", "proposal: normal(x / 2, 2)") ASK("mean(x)"), 2, 0.015},
    {METROPOLIS WITH("k", "poisson(2)",
                     "proposal: random_walk(2)") "  z: poisson(k)\n" ASK("mean(k)"),
     2, 0.04},

    /* Densities under gibbs: on integers, on a joint vector, and as plain children. */
    {GIBBS "  k: pmf(exp(-lgamma(k + 1) - lgamma(17 - k)) * (p / (1 - p))^k, upper=16)\n  p: "
           "pdf(p^(k + 1) * (1 - p)^(19 - k), lower=0, upper=1)\n" ASK("mean(k)"),
     16.0 / 3, 0.05},
    {GIBBS WITH("x", "log_pdf(-(x[1]^2 - x[1] * x[2] + x[2]^2) / 1.5)", "size: 2")
         ASK("covariance(x[1], x[2])"),
     0.5, 0.008},
    {GIBBS "  m: normal(0, 10)\n" WITH("x", "pdf(exp(-(x - m)^2 / 2))", "size: 2")
         ASK("variance(x[2] - m)"),
     1, 0.008},
    {GIBBS "  a: uniform(0, 1)\n  b: pdf(b, lower=0, upper=a)\n" ASK("mean(b)"), 1.0 / 3, 0.0015},

    /* Laws that name their own last value; the last has period 2. */
    {GIBBS WITH("x", "normal(0.9 * x, 1)", "init: 1e30") ASK("variance(x)"), 1 / 0.19, 0.12},
    {GIBBS "  gap: exponential(rate=0.5)\n  service: exponential()\n  wait: empirical([max(wait + "
           "service - gap, 0)])\n" ASK("mean(wait)"),
     1, 0.03},
    {GIBBS WITH("s", "categorical([[0, 1], [1, 0]][s])", "init: 1") ASK("probability(s == 1)"), 0.5,
     0.001},
};

START_TEST(known_answers)
{
    assert_answer(knowns[_i].text, knowns[_i].truth, knowns[_i].cap);
}
END_TEST

static const char *const doubtful[] = {
    METROPOLIS "  x: log_pdf(0)\n" ASK("probability(x > 0)"),
    METROPOLIS "  x: pdf(1 / x, lower=0)\n" ASK("median(log(x))"),
    METROPOLIS "  a: log_pdf(0)\n  b: log_pdf(0)\n" SEEN("normal(a + b, 1)", "1") ASK("mean(a)"),
    METROPOLIS "  x: beta(0.001, 1)\n" ASK("mean(x)"),
    METROPOLIS WITH("x", "normal(0, 1)", "proposal: random_walk(1e-6)") ASK("mean(x)"),
    METROPOLIS WITH("x", "mixture([1, 2], normal(-20, 1), normal(20, 1))",
                    "proposal: random_walk(1)\n    init: 20") ASK("mean(x)"),
    GIBBS "  s: categorical([[1, 1, 0], [1, 1, 0], [0, 0, 1]][s])\n" ASK("probability(s == 1)"),
    GIBBS WITH("x", "normal(x, 1)", "init: 0") ASK("mean(x)"),
};

START_TEST(doubtful_chains_are_flagged)
{
    struct outcome outcome;
    outcome_run(&outcome, doubtful[_i], 1, 1);
    ck_assert_ptr_nonnull(outcome_estimate(&outcome, "it")->reason);
    arena_free(&outcome.arena);
}
END_TEST

/* 1 - cos(t) rounds to 0 below t = 1e-8, and no rewriting in logarithms knows better. */
#define WALL(t) "1 - cos(exp(" t " - 25))"

static const char *const walled[] = {
    METROPOLIS "  mu: normal()\n" SEEN("bernoulli(" WALL("mu") ")", "1") ASK("mean(mu)"),
    METROPOLIS "  mu: log_pdf(-mu^2 / 2 + log(" WALL("mu") "))\n" ASK("mean(mu)"),
    METROPOLIS "  k: integers(1, 3)\n  t: uniform(0, 9)\n" WITH(
        "w", "uniform(0, t)",
        "observed: [1, 2, 3]") "  mu: normal()\n" SEEN("bernoulli(" WALL("mu") ")", "1")
        ASK("mean(mu)"),
    METROPOLIS "  b: normal(700, 5)\n" SEEN("normal(atan(exp(b) - exp(b - 1)), 100)", "0")
        ASK("mean(b)"),
    GIBBS WITH("v", "log_pdf(-sum(v^2) / 2 + log(" WALL("v[1]") "))", "size: 2") ASK("mean(v[1])"),
};

START_TEST(an_edge_that_rounding_made_is_flagged)
{
    struct outcome outcome;
    outcome_run(&outcome, walled[_i], 1, 1);
    const char *reason = outcome_estimate(&outcome, "it")->reason;
    ck_assert_msg(reason && strstr(reason, "rounding decides"), "%s", reason);
    arena_free(&outcome.arena);
}
END_TEST

static const struct refusal {
    const char *text;
    const char *part;
} refusals[] = {
    {METROPOLIS "  x: normal(0, 1)\n" ASK("integral(x)"), "integral needs"},
    {METROPOLIS WITH("x", "normal(0, 1)", "proposal: log_walk(1)"), "cannot cover"},
    {METROPOLIS WITH("x", "gamma(2)", "proposal: uniform(0, 5)"), "cannot cover"},
    {METROPOLIS WITH("x", "gamma(2)", "proposal: poisson(2)"), "same kind"},
    {METROPOLIS WITH("x", "gamma(2)", "proposal: random_walk(x)"), "cannot depend on x"},
    {METROPOLIS WITH("x", "dirichlet([1, 1])", "proposal: random_walk(1)"), "sum to 1"},
    {METROPOLIS WITH("x", "gamma(2)", "init: -1"), "outside the support"},
    {METROPOLIS WITH("x", "poisson(2)", "init: 0.5"), "whole numbers"},
    {METROPOLIS WITH("x", "normal([0, 0], 1)", "init: [1, 2, 3]"), "init is a vector of 3"},
    {METROPOLIS "  m: normal([0, 0], 1)\n" SEEN("normal(m, 1)", "1"), "the data of y"},
    {METROPOLIS "  b: uniform(0, 1)\n" SEEN("uniform(0, b)", "2"), "data of y is zero"},
    {METROPOLIS "  x: log_pdf(sqrt(-1 - x^2))\n", "is NaN"},
    {METROPOLIS "  x: log_pdf(sqrt(x) - x^2)\n", "is NaN at x = -"},
    {METROPOLIS "  x: pdf(x * exp(-x^2))\n", "is negative"},
    {METROPOLIS "  s: normal(0, 1)\n  x: normal(0, s)\n", "sd is out of range"},
    {METROPOLIS "  s: empirical([0.5, 2])\n" SEEN("normal(0, s)", "1"), "needs the density"},
    {GIBBS "  x: normal(1.1 * x, 1)\n", "diverge"},
    {GIBBS "  x: log_pdf(0 * y)\n  y: normal(0, 1)\n", "not integrable"},
    {GIBBS WITH("x", "normal(0, 1)", "proposal: random_walk(1)"), "slice step"},
};

START_TEST(faults_are_refused)
{
    assert_refused(refusals[_i].text, refusals[_i].part);
}
END_TEST

START_TEST(a_pdf_that_is_not_normalised_is_a_factor)
{
    struct outcome outcome;
    outcome_run(
        &outcome,
        METROPOLIS
        "  rate: gamma(3)\n  x: pdf(exp(-rate * x), lower=0, normalize=false)\n" ASK("mean(rate)"),
        1, 1);
    assert_estimate(&outcome, "it", 2, 0.015);
    arena_free(&outcome.arena);
}
END_TEST

START_TEST(a_run_stops_at_its_effective_size)
{
    struct outcome outcome;
    outcome_run(
        &outcome,
        "method: metropolis\nstop: {min_ess: 50000}\nvariables:\n  x: gamma(3)\n" ASK("mean(x)"), 1,
        1);
    assert_estimate(&outcome, "it", 3, 0.008);
    ck_assert_double_ge(outcome_estimate(&outcome, "it")->ess, 50000);
    ck_assert_uint_lt(outcome.result.samples, 500000);
    arena_free(&outcome.arena);
}
END_TEST

/* Past the limit of the full covariance. */
START_TEST(a_long_vector_mixes)
{
    struct outcome outcome;
    outcome_run(&outcome,
                "method: metropolis\nsamples: 20000\nvariables:\n" WITH(
                    "x", "log_pdf(-sum((x - 5)^2) / 8)", "size: 300")
                    ASK("mean(average((x - 5)^2))"),
                1, 1);
    assert_estimate(&outcome, "it", 4, 0.01);
    arena_free(&outcome.arena);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, known_answers, 0, COUNT_OF(knowns));
    tcase_add_loop_test(tests, doubtful_chains_are_flagged, 0, COUNT_OF(doubtful));
    tcase_add_loop_test(tests, an_edge_that_rounding_made_is_flagged, 0, COUNT_OF(walled));
    tcase_add_loop_test(tests, faults_are_refused, 0, COUNT_OF(refusals));
    tcase_add_test(tests, a_pdf_that_is_not_normalised_is_a_factor);
    tcase_add_test(tests, a_run_stops_at_its_effective_size);
    tcase_add_test(tests, a_long_vector_mixes);
}
