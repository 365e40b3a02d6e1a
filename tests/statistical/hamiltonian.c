/* Trajectories on problems with known answers. Each is held to five errors, a false alarm about
 * once in a million. Each error has a cap, and each trajectory a most steps, which a metric or a
 * map that has stopped working would pass. */
#include "support/experiment.h"
#include "support/suite.h"

#include <math.h>
#include <string.h>

#define CHAINS "method: metropolis\nsamples: 20000\nvariables:\n"
#define SEEN(law, data) "  y:\n    target: " law "\n    observed: " data "\n"
#define MANY(name, law, size) "  " name ":\n    target: " law "\n    size: " #size "\n"

static const struct problem {
    struct known_answer answer;
    double most_steps;
    const char *metric; /* or NULL for any */
} problems[] = {
    /* Normal laws, for which a step or two must do: scales 1e8 apart, neighbours that correlate at
     * 0.999, and one direction in 300 that is a hundred times wider. */
    {{CHAINS "  x: normal(1e3, 10^linspace(-4, 4, 50))\n" ASK("sd(x[1])"), 1e-4, 1e-6},
     2,
     "diagonal"},
    {{CHAINS MANY("x", "log_pdf(-(x[1]^2 + sum((x[2:60] - 0.999 * x[1:59])^2) / 0.001999) / 2)", 60)
          ASK("variance(x[30])"),
      1, 0.02},
     2,
     "dense"},
    {{CHAINS MANY("x", "log_pdf(-(sum(x^2) - 0.9999 * sum(x)^2 / 300) / 2)", 300)
          ASK("sd(sum(x) / sqrt(300))"),
      100, 1},
     8,
     "low rank"},

    /* Centred hierarchies: the funnel; groups whose data range from exact to worthless; and a
     * latent autoregression. The last two by quadrature, with a Kalman filter for the process. */
    {{CHAINS "  v: normal(0, 3)\n" MANY("x", "normal(0, exp(v / 2))", 100)
          ASK("probability(v < -5)"),
      0.04779035227, 0.0025},
     3,
     NULL},
    {{CHAINS "  mu: normal(0, 5)\n  tau: exponential()\n" MANY("x", "normal(mu, tau)", 40)
          SEEN("normal(x, exp(linspace(-5, 2, 40)))", "sin(linspace(1, 400, 40))") ASK("mean(tau)"),
      0.7115809358, 0.0015},
     4,
     NULL},
    {{CHAINS "  s: exponential()\n  series:\n    start: {level: 0}\n"
             "    step: {level: 'normal(0.9 * level, s)'}\n    steps: 200\n" SEEN(
                 "normal(history(series.level), sqrt(0.5))",
                 "sin(linspace(0, 20, 200)) + sin(linspace(0, 20, 200)^3)") ASK("mean(s)"),
      0.3033642661, 0.001},
     16,
     NULL},

    /* Each other map needs its Jacobian: logarithms, a triangle, ends that move, a simplex, and
     * every kind of fixed range in one vector. */
    {{CHAINS "  s: gamma(3, rate=3)\n" MANY("x", "lognormal(1, s)", 20) ASK("mean(s)"), 1, 0.007},
     4,
     NULL},
    {{CHAINS "  s: gamma(3, rate=3)\n  r: uniform(0, 1)\n"
             "  x: multivariate_normal([r, s, 0], s^2 * [[1, r, r], [r, 1, r], [r, r, 1]])\n" ASK(
                 "mean(x[1] * x[3] + r)"),
      7.0 / 6, 0.025},
     4,
     NULL},
    {{CHAINS "  a: gamma(2)\n" MANY("x", "uniform(-a, 2 * a)", 30)
          MANY("z", "truncated(normal(), lower=a)", 5) ASK("mean(a + x[1])"),
      3, 0.04},
     16,
     NULL},
    {{CHAINS "  p: dirichlet([0.5, 0.5, 2, 1, 3, 3])\n" SEEN(
          "multinomial(20, p)", "[0, 5, 2, 10, 3, 0]") ASK("mean(p[2])"),
      5.5 / 30, 0.0015},
     16,
     NULL},
    {{CHAINS "  x: truncated(normal(), lower=[0, -inf, 0, -inf], upper=[inf, 0, 40, inf])\n" ASK(
          "mean(x[1] - x[2] + x[3] + x[4])"),
      2.3936536824, 0.02},
     16,
     NULL},

    /* A wall, which trajectories cross and may not end beyond. */
    {{CHAINS MANY("x", "pdf(exp(-sum(x^2) / 2) * (x[1] > x[2]))", 6) ASK("mean(x[1])"),
      0.5641895835, 0.015},
     8,
     NULL},

    /* A staircase, whose jumps no shorter step would avoid. */
    {{CHAINS MANY("x", "normal()", 5) SEEN("normal(floor(4 * x[1]), 2)", "2") ASK("mean(x[1])"),
      0.4979206766, 0.008},
     16,
     NULL},

    /* Comparisons that are a variable's ends. The triangle's marginal is beta(1, 2). */
    {{CHAINS "  a: uniform(0, 1)\n  b: pdf(a + b < 1, 0, 1, normalize=false)\n" MANY(
          "x", "normal(b, 1)", 4) ASK("mean(b)"),
      1.0 / 3, 0.003},
     4,
     NULL},

    /* Starts where a rate is e^40 times too high. The mean is the digamma function at 120. */
    {{CHAINS "  a: uniform(-40, 40)\n" MANY("b", "uniform(-40, 40)", 4)
          SEEN("poisson(exp(join(a, a + b)))", "[120, 30, 700, 55, 9]") ASK("mean(a)"),
      4.7833192891, 0.001},
     4,
     NULL},

    /* An integer beside real values. Its last value is never reached, and is all but empty. */
    {{CHAINS "  k: integers(1, 5)\n" MANY("x", "normal(k, 1)", 6)
          SEEN("normal(x, 1)", "[2, 3, 1, 2.5, 4, 2]") ASK("mean(k)"),
      2.4140144493, 0.015},
     4,
     NULL},

    /* Half of the starts climb a hill that holds e^-60 of the mass, too far off for any proposal.
     */
    {{CHAINS MANY("x", "log_pdf(max(-sum((x - 20)^2) / 2, -60 - sum((x + 20)^2) / 2), -50, 50)", 12)
          ASK("mean(x[1])"),
      20, 0.01},
     2,
     NULL},
};

START_TEST(known_answers)
{
    const struct problem *problem = &problems[_i];
    struct outcome outcome;
    outcome_run(&outcome, problem->answer.text, 1, 1);
    assert_estimate(&outcome, "it", problem->answer.truth, problem->answer.cap);
    const struct result_move *move = outcome.result.moves;
    while (move < outcome.result.moves + outcome.result.move_count && !move->metric)
        move++;
    ck_assert_ptr_ne(move, outcome.result.moves + outcome.result.move_count);
    ck_assert_double_le(move->steps, problem->most_steps);
    if (problem->metric)
        ck_assert_str_eq(move->metric, problem->metric);
    arena_free(&outcome.arena);
}
END_TEST

/* Both hills hold half of the mass, though one is e^60 times lower. No move crosses between them,
 * so chains that were all taken to the higher would agree on a wrong answer. */
START_TEST(a_low_and_wide_mode_keeps_its_chains)
{
    struct outcome outcome;
    outcome_run(&outcome,
                CHAINS MANY("x",
                            "log_pdf(if(sum(x) > 0, 60 - sum((x - 20)^2) * exp(6) / 2, -sum((x + "
                            "20)^2) / 2), -50, 50)",
                            20) ASK("probability(x[1] > 0)"),
                1, 1);
    const struct result_estimate *estimate = outcome_estimate(&outcome, "it");
    ck_assert(estimate->value > 0 && estimate->value < 1);
    ck_assert(estimate->reason || fabs(estimate->value - 0.5) < 5 * estimate->error);
    arena_free(&outcome.arena);
}
END_TEST

/* As one formula, a funnel has no parents to be measured from. */
START_TEST(a_funnel_that_cannot_be_entered_is_flagged)
{
    struct outcome outcome;
    outcome_run(&outcome,
                CHAINS MANY("x",
                            "log_pdf(-x[1]^2 / 50 - sum(x[2:30]^2) * exp(-x[1]) / 2 - 14.5 * x[1])",
                            30) ASK("mean(x[1])"),
                1, 1);
    ck_assert_ptr_nonnull(outcome_estimate(&outcome, "it")->reason);
    arena_free(&outcome.arena);
}
END_TEST

/* The spike holds 56% of the mass, and no trajectory can enter it. The mean is by quadrature. */
START_TEST(a_spike_that_throws_trajectories_back_is_not_missed)
{
    struct outcome outcome;
    outcome_run(&outcome,
                CHAINS "  x: normal(0, 5)\n" MANY("z", "normal()",
                                                  4) "  w: {target: 'normal(z, 1)', observed: [0, "
                                                     "0, 0, 0]}\n" SEEN("mixture([1, 1], normal(x, "
                                                                        "0.001), normal(x, 5))",
                                                                        "3") ASK("mean(x)"),
                (uint64_t)_i, 1);
    const struct result_estimate *estimate = outcome_estimate(&outcome, "it");
    ck_assert(estimate->reason || fabs(estimate->value - 2.3457) < 5 * estimate->error);
    arena_free(&outcome.arena);
}
END_TEST

START_TEST(a_density_that_is_undefined_amid_the_mass_is_refused)
{
    assert_refused(CHAINS MANY("x", "log_pdf(sqrt(x[1] + 1) - sum(x^2))", 8), "is NaN at");
}
END_TEST

START_TEST(a_small_cheap_model_takes_no_gradients)
{
    struct outcome outcome;
    outcome_run(&outcome, CHAINS "  x: gamma(3)\n  z: normal(x, 1)\n" ASK("mean(z)"), 1, 1);
    ck_assert_uint_gt(outcome.result.move_count, 0);
    for (size_t i = 0; i < outcome.result.move_count; i++)
        ck_assert_str_ne(outcome.result.moves[i].name, "hamiltonian");
    arena_free(&outcome.arena);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, known_answers, 0, COUNT_OF(problems));
    tcase_add_test(tests, a_low_and_wide_mode_keeps_its_chains);
    tcase_add_test(tests, a_funnel_that_cannot_be_entered_is_flagged);
    tcase_add_loop_test(tests, a_spike_that_throws_trajectories_back_is_not_missed, 1, 4);
    tcase_add_test(tests, a_density_that_is_undefined_amid_the_mass_is_refused);
    tcase_add_test(tests, a_small_cheap_model_takes_no_gradients);
}
