/* A law whose spread is 0 is one point. Answers that are not exact are held to five errors, a false
 * alarm about once in a million. */
#include "support/experiment.h"
#include "support/law.h"
#include "support/suite.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Each has its spread in a, and takes a = 1 too. */
static const struct point {
    const char *law;
    double value;
} points[] = {
    {"normal(42, a)", 42},
    {"box_muller(42, a)", 42},
    {"laplace(-3, a)", -3},
    {"logistic(-3, a)", -3},
    {"cauchy(0.1, a)", 0.1},
    {"student_t(3, 0.1, a)", 0.1},
    {"student_t(0.002, 0.1, a)", 0.1},
    {"gumbel(7, a)", 7},
    {"skew_normal(3, 7, a)", 7},
    {"rice(7, a)", 7},
    {"voigt(a, a, 7)", 7},
    {"landau(7, a)", 7},
    {"stable(0.01, 0.5, 7, a)", 7},
    {"stable(1, 0.5, 7, a)", 7},
    {"lognormal(0, a)", 1},
    {"lognormal(mean=5, sd=a)", 5},
    {"uniform(5, 5 + a)", 5},
    {"arcsine(5 - a, 5)", 5},
    {"triangular(5 - a, 5, 5 + a)", 5},
    {"exponential(scale=a)", 0},
    {"gamma(0.5, scale=a)", 0},
    {"gamma(30, scale=a)", 0},
    {"weibull(0.5, a)", 0},
    {"rayleigh(a)", 0},
    {"gev(0.3, 7, a)", 7},
    {"generalized_pareto(500, 7, a)", 7},
    {"crystal_ball(1, 1.001, 7, a)", 7},
    {"log_logistic(0.001, a)", 0},
    {"burr(2, 3, a)", 0},
    {"log_uniform(5, 5 + a)", 5},
    {"pert(5 - a, 5, 5 + a)", 5},
    {"trapezoid(5 - a, 5, 5, 5 + a)", 5},
    {"beta(2, 3, lower=5, upper=5 + a)", 5},
    {"beta(mean=0.3, sd=a / 5)", 0.3},
    {"uniform(mean=0.3, sd=a)", 0.3},
    {"gamma(mean=0.3, sd=a)", 0.3},
    {"weibull(mean=0.3, sd=a)", 0.3},
    {"gumbel(mean=0.3, sd=a)", 0.3},
    {"student_t(3, mean=0.3, sd=a)", 0.3},
    {"truncated(normal(2, a), lower=2)", 2},
    {"truncated(laplace(2, a), upper=2)", 2},
};

/* With a varying spread, only every second draw has none. */
static void assert_points(const double *x, bool varies, double value)
{
    size_t others = 0;
    for (size_t i = 0; i < TILE_DRAWS; i++)
        if (varies && i % 2)
            others += x[i] != value;
        else
            ck_assert_double_eq(x[i], value);
    ck_assert(!varies || others > TILE_DRAWS / 4);
}

START_TEST(each_law_is_its_point)
{
    const struct point *point = &points[_i / 2];
    bool varies = _i % 2;
    static struct trial trial;
    trial = (struct trial){.constants = varies ? NULL : (const double[TRIAL_NAMES]){0}};
    double x[TILE_DRAWS];
    double in[TILE_DRAWS];
    for (size_t i = 0; i < TILE_DRAWS; i++) {
        trial.lanes[0][i] = (double)(i % 2);
        in[i] = ((double)i + 1) / (TILE_DRAWS + 2);
    }
    ASSERT_OK(trial_build(&trial, point->law) && trial_make_drawable(&trial), trial.error);
    ASSERT_OK(trial_draw(&trial, TILE_DRAWS, x), trial.error);
    assert_points(x, varies, point->value);
    for (enum variate_tail tail = VARIATE_LOWER; tail <= VARIATE_UPPER; tail++) {
        ASSERT_OK(trial_quantile(&trial, tail, TILE_DRAWS, in, x), trial.error);
        assert_points(x, varies, point->value);
    }

    const double places[] = {point->value - 0.25, point->value, point->value};
    ASSERT_OK(trial_log_tail(&trial, VARIATE_LOWER, 3, places, x), trial.error);
    ck_assert(x[0] == -INFINITY && x[2] == 0);
    ck_assert(varies ? !trial_log_density(&trial, 3, places, x) : !trial.law->slots.log_density);
    ck_assert(!varies || strstr(trial.error.message, "spread must be above 0"));
    arena_free(&trial.arena);
}
END_TEST

static const struct known_answer knowns[] = {
    {"  a: normal(42, 0)\n  b: normal(42, 1)\n" ASK("sd(a - b)"), 1, 0.005},
    {"  v: laplace([1, 2], [0, 1])\n" ASK("variance(v[2] + 100 * v[1])"), 2, 0.03},
    {"  m: normal(0, 1)\n  x: normal(m, 0)\n" ASK("mean(m * x)"), 1, 0.01},
    /* A sum of k normals, where k may be 0. */
    {"  k: poisson(1)\n  x: normal(k, sqrt(k))\n" ASK("probability(x == 0)"), 0.3678794412, 0.003},
    {"  x: mixture([3, 7], uniform(5, 5), normal())\n" ASK("probability(x == 5)"), 0.3, 0.003},
    /* The point lies on the bound, and half of the other law below it. */
    {"  x: truncated(mixture([1, 1], normal(0, 0), normal()), lower=0)\n" ASK(
         "probability(x == 0)"),
     2.0 / 3, 0.003},
    {"  s: bernoulli(0.5)\n  x: truncated(mixture([1, 1], normal(0, s), normal()), lower=0)\n" ASK(
         "probability(x == 0)"),
     1.0 / 3, 0.003},
    {"  v: multivariate_normal([1, 2, 3], [[1, 0, 1], [0, 0, 0], [1, 0, 4]])\n" ASK(
         "mean((v[2] == 2) * v[1] * v[3])"),
     4, 0.03},
};

static const char *const methods[] = {"monte_carlo", "sobol", "gibbs"};

START_TEST(each_method_takes_it)
{
    const struct known_answer *known = &knowns[(size_t)_i / COUNT_OF(methods)];
    struct outcome outcome;
    struct arena arena = {0};
    const char *text =
        arena_format(&arena, &outcome.error, "method: %s\nsamples: 5e4\nvariables:\n%s",
                     methods[(size_t)_i % COUNT_OF(methods)], known->text);
    outcome_run(&outcome, text, 1, 1);
    assert_estimate(&outcome, "it", known->truth, known->cap);
    arena_free(&outcome.arena);
    arena_free(&arena);
}
END_TEST

/* No rare draw can take the other branch, as one could if there were any spread. */
START_TEST(a_branch_on_it_is_exact)
{
    struct outcome outcome;
    char text[256];
    snprintf(text, sizeof text,
             "method: %s\nsamples: 5e4\nvariables: {a: 'normal(3, 0)', b: 'normal(3, 0.01)'}\n"
             "estimates:\n  it: mean(max(a - 5, 0))\n  other: mean(max(a + b - 8, 0))\n",
             methods[_i]);
    outcome_run(&outcome, text, 1, 1);
    const struct result_estimate *it = outcome_estimate(&outcome, "it");
    ck_assert(!it->reason && it->value == 0 && it->error == 0);
    ck_assert_ptr_nonnull(outcome_estimate(&outcome, "other")->reason);
    arena_free(&outcome.arena);
}
END_TEST

#define METROPOLIS "method: metropolis\nsamples: 1e5\nvariables:\n"
#define SEEN(law) "  y:\n    target: " law "\n    observed: 7\n"

START_TEST(under_metropolis_it_is_a_constant)
{
    struct outcome outcome;
    outcome_run(&outcome,
                METROPOLIS
                "  offset: normal(5, 0)\n  m: normal(0, 1)\n" SEEN("normal(m + offset, 1)")
                    ASK("mean(m)"),
                1, 1);
    assert_estimate(&outcome, "it", 1, 0.005);
    arena_free(&outcome.arena);
}
END_TEST

START_TEST(chains_give_it_no_error)
{
    struct outcome outcome;
    outcome_run(
        &outcome,
        _i ? METROPOLIS
            "  x: {target: 'truncated(normal([1, 2], 0), lower=1)', init: 3}\n" ASK("mean(sum(x))")
           : "method: gibbs\nsamples: 1e4\nvariables:\n  a: normal(b / 2 + x, 1)\n"
             "  b: normal(a / 2, 1)\n  x: uniform(3, 3)\n" ASK("mean(x)"),
        1, 1);
    const struct result_estimate *estimate = outcome_estimate(&outcome, "it");
    ck_assert(!estimate->reason && estimate->value == 3 && estimate->error == 0);
    arena_free(&outcome.arena);
}
END_TEST

static const char *const refusals[][2] = {
    {METROPOLIS "  m: normal()\n" SEEN("normal(m, 0)"), "where its spread is 0"},
    {METROPOLIS "  m: mixture([1, 1], normal(0, 0), normal())\n" SEEN("normal(m, 1)"),
     "where its spread is 0"},
    {METROPOLIS "  s: bernoulli(0.5)\n" SEEN("normal(7, s)"), "spread must be above 0"},
    {"variables:\n  x: uniform(5, 5)\n" ASK("integral(x)"), "density"},
    {"variables:\n  x: triangular(5, 6, 5)\n", "mode must lie between"},
    {"variables:\n  x: truncated(normal(5, 0), upper=1)\n", "no mass"},
};

START_TEST(a_density_is_refused)
{
    assert_refused(refusals[_i][0], refusals[_i][1]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_law_is_its_point, 0, 2 * COUNT_OF(points));
    tcase_add_loop_test(tests, each_method_takes_it, 0, COUNT_OF(methods) * COUNT_OF(knowns));
    tcase_add_loop_test(tests, a_branch_on_it_is_exact, 0, COUNT_OF(methods));
    tcase_add_test(tests, under_metropolis_it_is_a_constant);
    tcase_add_loop_test(tests, chains_give_it_no_error, 0, 2);
    tcase_add_loop_test(tests, a_density_is_refused, 0, COUNT_OF(refusals));
}
