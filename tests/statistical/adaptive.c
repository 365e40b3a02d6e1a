/* `method: adaptive` on problems with known answers. Each row runs with its model as a formula, and
 * again behind `dawdle`, which hides the formula's bounds and margins. A row passes within five
 * errors from 16 replicates, so the whole file gives a false alarm about once in 100 sets of seeds.
 */
#include "support/experiment.h"
#include "support/suite.h"

#include <math.h>
#include <stdio.h>

#define VECTOR(law, n) "x: {target: '" law "', size: " #n "}"
#define CUBE(n) VECTOR("uniform(0, 1)", n)
#define SPACE(n) VECTOR("normal(0, 1)", n)

/* The estimate is `before`, the model and `after`. */
struct problem {
    const char *variables;
    const char *before, *model, *after;
    double goal; /* a relative error */
    double truth;
};

#define INTEGRAL(f) "integral(", f, ")"
#define MEAN(f) "mean(", f, ")"
#define ABOVE(f, limit) "probability(", f, " > " #limit ")"
#define QUANTILE(f, level) "quantile(", f, ", " #level ")"

static const struct problem problems[] = {
    /* Peaks. */
    {CUBE(4), INTEGRAL("exp(-1e4 * sum((x - 0.37)^2))"), 1e-3, M_PI *M_PI * 1e-8},
    {CUBE(3),
     INTEGRAL("exp(-900 * sum((x - 0.2)^2)) + 2 * exp(-900 * sum((x - [0.8, 0.3, 0.6])^2))"), 1e-3,
     6.1870311076e-4},
    {CUBE(6), INTEGRAL("exp(-30 * sum(x))"), 1e-3, 1.3717421125e-9},
    {"x: flat(lower=0)", INTEGRAL("exp(-x) + exp(-(x - 60)^2 / 8)"), 1e-3, 6.0132565493},
    {VECTOR("flat()", 2), INTEGRAL("1 / (1 + sum(x^2))^2"), 1e-3, M_PI},
    /* Poles: on a face, inside, and at a corner. */
    {"x: uniform()", INTEGRAL("x^-0.9"), 1e-3, 10},
    {"x: uniform()", INTEGRAL("abs(x - 0.3)^-0.5"), 1e-3, 2.7687651681},
    {CUBE(3), INTEGRAL("exp(-400 * sum((x - 0.5)^2)) / sum((x - 0.5)^2)"), 1e-3, 0.55683279968},
    {CUBE(2), INTEGRAL("1 / sum(x)"), 1e-3, 2 * M_LN2},
    /* Rare events: far, two-sided, in a wedge, of many ways, on a shell, and in many dimensions. */
    {"x: normal()", ABOVE("x", 21), 0.01, 3.2792780190e-98},
    {SPACE(2), ABOVE("x[1] * x[2]", 12), 0.01, 6.748641704e-7},
    {SPACE(2), MEAN("x[2] > 2 + abs(x[1] - 2) * 8 + 3 * (x[1] - 2)"), 0.01, 1.445657735e-04},
    {SPACE(20), ABOVE("max(x)", 5), 0.01, 5.7330158256e-6},
    {SPACE(6), ABOVE("sum(x^2)", 45), 0.02, 4.6802126284e-8},
    {SPACE(200), ABOVE("abs(sum(x)) / sqrt(200)", 5), 0.01, 5.7330314376e-7},
    {"m: 'normal(0, 3)', x: 'normal(m, 4)'", ABOVE("x", 30), 0.01, 9.8658764504e-10},
    /* A rare value between two common ones. */
    {"x: 'categorical([0.5, 1e-9, 0.5])'", "probability(", "x", " == 2)", 0.01, 1e-9},
    {"x: 'mixture([0.9, 1e-7, 0.1], normal(0, 1), normal(5, 1), normal(0.1, 1))'", ABOVE("x", 5.5),
     0.01, 5.1276405e-8},
    /* Discrete variables: a tail, a vote, and a fault tree of three cut sets. */
    {"x: poisson(3)", ABOVE("x", 20), 0.01, 1.1790448194e-11},
    {VECTOR("bernoulli(1e-4)", 8), ABOVE("sum(x)", 2), 0.01, 5.5979003360e-11},
    {VECTOR("bernoulli([1e-3, 1e-3, 1e-3, 2e-5, 2e-5, 2e-9])", 6),
     ABOVE("x[1] * x[2] * x[3] + x[4] * x[5] + x[6]", 0), 0.01, 3.4e-9},
    /* Rare losses above an ordinary background. */
    {VECTOR("bernoulli(1e-9)", 6) ", d: normal()", MEAN("d + 1e11 * sum(x)"), 0.01, 600},
    {SPACE(6), MEAN("sum(x + 1e11 * (x > 6))"), 0.01, 591.95258702},
    {VECTOR("bernoulli(1e-9)", 12) ", d: 'normal(12, 1)'", "mean(", "d + 1e9 * sum(x)",
     ", given=d > 12)", 0.01, 24.797884561},
    /* Values that stand still at an end, where nothing grows. */
    {"x: 'beta(0.2, 0.2)'", MEAN("x"), 1e-4, 0.5},
    {"x: 'censored(normal(0, 1), lower=0)'", MEAN("x"), 1e-4, 0.39894228040},
    /* Far quantiles, one of them beyond an atom. */
    {SPACE(4), QUANTILE("sum(x) / 2", 1e-100), 1e-3, -21.273453561},
    {"x: bernoulli(1e-5), d: normal()", QUANTILE("d + 100 * x", 1 - 1e-6), 1e-3, 101.28155157},
};

/* No draw comes near these, so only the bounds of a formula show them. */
static const struct problem needles[] = {
    {CUBE(4),
     INTEGRAL("exp(-1e5 * sum((x - 0.2)^2)) + exp(-1e5 * sum((x - [0.7, 0.3, 0.9, 0.5])^2)) + "
              "exp(-1e5 * sum((x - 0.61)^2))"),
     1e-3, 3e-10 * M_PI *M_PI},
    {CUBE(2), INTEGRAL("1 + 1e8 * exp(-1e8 * sum((x - [0.31, 0.77])^2))"), 1e-3, 1 + M_PI},
};

/* A way that is thin, or needs many things at once, beside a plain one. */
static const struct problem second_ways[] = {
    {SPACE(5) ", y: normal()", "probability(", "y > 5 or sum(x^2) < 0.02", ")", 0.01, 3.2742531e-6},
    {SPACE(3), "probability(", "x[1] > 4 or abs(x[2] - x[3]) < 1e-4", ")", 0.01, 8.8088e-5},
    {VECTOR("bernoulli(0.1)", 8) ", y: bernoulli(1e-8)", "probability(", "y == 1 or sum(x) == 8",
     ")", 0.01, 2e-8},
    {VECTOR("uniform()", 5), "probability(", "sum(x < 1e-3) >= 3", ")", 0.01, 9.985006e-9},
};

static const struct problem infinite[] = {
    {"x: uniform()", INTEGRAL("1 / x"), 1e-3, 0},
    {CUBE(2), INTEGRAL("1 / sum((x - 0.4)^2)"), 1e-3, 0},
    {"x: flat(lower=1)", INTEGRAL("1 / x"), 1e-3, 0},
    {"x: cauchy()", MEAN("abs(x)"), 1e-3, 0},
    /* These are finite, but doubles do not reach them. */
    {"x: gamma(0.01)", MEAN("log(x)"), 1e-4, 0},
    {"x: 'beta(0.2, 0.2)'", MEAN("log(1 - x)"), 1e-4, 0},
};

static void run(struct outcome *outcome, const struct problem *problem, bool opaque)
{
    char text[1024];
    snprintf(text, sizeof text,
             "method: adaptive\nplugins: [tests/plugins/dawdle.so]\nsamples: 4e6\n"
             "stop: {relative_error: %g}\nvariables: {%s}\nestimates:\n  it: %s%s(%s)%s\n",
             problem->goal, problem->variables, problem->before, opaque ? "dawdle" : "",
             problem->model, problem->after);
    outcome_run(outcome, text, 1, 1);
}

static void assert_solved(const struct problem *problem, bool opaque)
{
    struct outcome outcome;
    run(&outcome, problem, opaque);
    assert_estimate(&outcome, "it", problem->truth, 1.1 * problem->goal * fabs(problem->truth));
    arena_free(&outcome.arena);
}

START_TEST(finds_the_answer)
{
    assert_solved(&problems[_i / 2], _i % 2);
}
END_TEST

START_TEST(finds_every_needle_of_a_formula)
{
    assert_solved(&needles[_i], false);
}
END_TEST

START_TEST(finds_a_second_way)
{
    assert_solved(&second_ways[_i], false);
}
END_TEST

/* No Gaussian follows this ridge, so the other way alone must not pass for the answer. */
START_TEST(a_way_that_is_lost_is_not_left_out)
{
    struct outcome outcome;
    run(&outcome,
        &(struct problem){CUBE(2) ", y: normal()", "probability(",
                          "abs(x[1] - x[2]) < 1e-6 or y > 4.5", ")", 0.01, 0},
        false);
    const struct result_estimate *estimate = outcome_estimate(&outcome, "it");
    ck_assert(estimate->reason || fabs(estimate->value - 5.39767e-6) < 5 * estimate->error);
    arena_free(&outcome.arena);
}
END_TEST

START_TEST(what_is_infinite_is_not_reliable)
{
    struct outcome outcome;
    run(&outcome, &infinite[_i / 2], _i % 2);
    ck_assert_ptr_nonnull(outcome_estimate(&outcome, "it")->reason);
    arena_free(&outcome.arena);
}
END_TEST

START_TEST(serves_several_estimates_at_once)
{
    struct outcome outcome;
    outcome_run(&outcome,
                "method: adaptive\nsamples: 2e5\nvariables: {" VECTOR(
                    "gamma(2, scale=50)", 12) ", loss: sum(x)}\n"
                                              "estimates:\n  mean: mean(loss)\n  sd: sd(loss)\n  "
                                              "reserve: quantile(loss, 1 - 1e-6)\n"
                                              "  ruin: probability(loss > 3200)\n",
                1, 1);
    assert_estimate(&outcome, "mean", 1200, 5);
    assert_estimate(&outcome, "sd", 50 * sqrt(24), 5);
    assert_estimate(&outcome, "reserve", 2741.474159, 5);
    assert_estimate(&outcome, "ruin", 3.331855e-9, 2e-10);
    ck_assert_uint_le(outcome.result.evaluations, 200000);
    arena_free(&outcome.arena);
}
END_TEST

/* However few the samples, they are not exceeded, and the answer is right or has a reason. */
START_TEST(keeps_to_a_small_budget)
{
    static const unsigned budgets[] = {10, 100, 600, 2000, 5000};
    char text[256];
    snprintf(
        text, sizeof text,
        "method: adaptive\nsamples: %u\nvariables: {" SPACE(2) "}\n" ASK("probability(max(x) > 4)"),
        budgets[_i]);
    struct outcome outcome;
    outcome_run(&outcome, text, 1, 1);
    const struct result_estimate *estimate = outcome_estimate(&outcome, "it");
    ck_assert_uint_le(outcome.result.evaluations, budgets[_i]);
    ck_assert(estimate->reason || fabs(estimate->value - 6.3341481e-5) < 5 * estimate->error);
    arena_free(&outcome.arena);
}
END_TEST

/* Learning runs out before it has followed every jump, and each estimate needs them all. */
START_TEST(an_unfinished_search_leaves_no_estimate_reliable)
{
    struct outcome outcome;
    outcome_run(&outcome,
                "method: adaptive\nsamples: 1e4\nvariables: {" VECTOR(
                    "bernoulli(1e-9)",
                    12) ", d: {target: normal(), size: 12}, loss: sum(d + 1e9 * x)}\n"
                        "estimates:\n  mean: mean(loss)\n  cut: mean(loss, given=d[1] > 0)\n",
                1, 1);
    ck_assert_ptr_nonnull(outcome_estimate(&outcome, "mean")->reason);
    ck_assert_ptr_nonnull(outcome_estimate(&outcome, "cut")->reason);
    arena_free(&outcome.arena);
}
END_TEST

/* No count lies in the second bin or the third, and learning cannot know that. */
START_TEST(an_empty_bin_leaves_a_histogram_reliable)
{
    struct outcome outcome;
    outcome_run(&outcome,
                "method: adaptive\nsamples: 4e4\nvariables: {n: poisson(2), b: bernoulli(0.5)}\n"
                "estimates:\n  bins: histogram(n + b, [0, 0.2, 0.5, 0.8, 2])\n",
                1, 1);
    assert_estimate(&outcome, "bins[1]", 0.5 * exp(-2), 1e-3);
    assert_estimate(&outcome, "bins[2]", 0, 1e-3);
    assert_estimate(&outcome, "bins[4]", 1.5 * exp(-2), 1e-3);
    arena_free(&outcome.arena);
}
END_TEST

START_TEST(a_cut_that_keeps_everything_does_no_harm)
{
    assert_answer("method: adaptive\nsamples: 4e4\nvariables: {n: poisson(2), b: bernoulli(0.5)}\n"
                  "where: n + b > -1\n" ASK("mean(n + b)"),
                  2.5, 0.01);
}
END_TEST

/* The end of a table, or rounding, leaves the sums behind each a trace off. */
static const struct known_answer exact_answers[] = {
    {"method: adaptive\nsamples: 5e4\n"
     "variables: {w: normal(), x: 'truncated(log_pmf(-x^2 / 8), lower=1)'}\n"
     "where: x > 0\n" ASK("median(x)") "  also: mean(x)\n",
     2, 0},
    {"method: adaptive\nsamples: 1e5\n"
     "variables: {n: 'truncated(log_pmf(-n^2 / 8), lower=1)', w: normal()}\n"
     "where: n > 0 and w > -1\n" ASK("correlation(n, n + 1)"),
     1, 0},
};

START_TEST(an_exact_answer_under_a_cut_is_reliable)
{
    struct outcome outcome;
    outcome_run(&outcome, exact_answers[_i].text, 1, 1);
    const struct result_estimate *estimate = outcome_estimate(&outcome, "it");
    ck_assert_pstr_eq(estimate->reason, NULL);
    ck_assert_double_eq_tol(estimate->value, exact_answers[_i].truth, 1e-12);
    arena_free(&outcome.arena);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, finds_the_answer, 0, 2 * COUNT_OF(problems));
    tcase_add_loop_test(tests, finds_every_needle_of_a_formula, 0, COUNT_OF(needles));
    tcase_add_loop_test(tests, what_is_infinite_is_not_reliable, 0, 2 * COUNT_OF(infinite));
    tcase_add_test(tests, an_unfinished_search_leaves_no_estimate_reliable);
    tcase_add_test(tests, an_empty_bin_leaves_a_histogram_reliable);
    tcase_add_test(tests, a_cut_that_keeps_everything_does_no_harm);
    tcase_add_loop_test(tests, an_exact_answer_under_a_cut_is_reliable, 0, COUNT_OF(exact_answers));
    tcase_add_loop_test(tests, finds_a_second_way, 0, COUNT_OF(second_ways));
    tcase_add_test(tests, a_way_that_is_lost_is_not_left_out);
    tcase_add_test(tests, serves_several_estimates_at_once);
    tcase_add_loop_test(tests, keeps_to_a_small_budget, 0, 5);
}
