/* Sobol's indices against closed forms. Five errors give a false alarm about once in a million. */
#include "support/experiment.h"
#include "support/suite.h"

#include <stdio.h>

enum { MOST_ROWS = 4 };

#define Z "  z: normal()\n"
#define WALK(mean) "  walk: {start: {x: 0}, step: {x: 'normal(x + " mean ", 1)'}, steps: 4}\n"
#define PAIR "  v: multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]])\n"
#define LEVELS "  mu: normal()\n  y: normal(mu, 1)\n"

/* A sum shares its variance among its terms, and a product's moments are products. */
static const struct model {
    const char *variables;
    const char *f;
    struct {
        const char *input;
        double first, total;
    } rows[MOST_ROWS];
} models[] = {
    {"  x: {target: 'uniform(-pi, pi)', size: 3}\n",
     "1e9 + sin(x[1]) + 7 * sin(x[2])^2 + 0.1 * x[3]^4 * sin(x[1])",
     {{"x[1]", 0.3139051911, 0.5575888552},
      {"x[2]", 0.4424111448, 0.4424111448},
      {"x[3]", 0, 0.2436836641}}},
    {"  x: normal(0, [0.4, 0.2, 0.05])\n  unused: cauchy()\n",
     "1e-60 * prod(exp(x))",
     {{"x[1]", 0.7730143687, 0.8065756041},
      {"x[2]", 0.1818175119, 0.2138989061},
      {"x[3]", 0.01115177161, 0.01362080461}}},
    {"  u: uniform()\n  b: bernoulli(0.3)\n",
     "u > 0.9 and b == 1",
     {{"u", 27.0 / 97, 90.0 / 97}, {"b", 7.0 / 97, 70.0 / 97}}},
    {"  x: {target: 'mixture([0.5, 0.5], normal(-1, 1), normal(1, 1))', size: 2}\n  n: "
     "poisson(6)\n",
     "sum(x) + n",
     {{"x[1]", 0.2, 0.2}, {"x[2]", 0.2, 0.2}, {"n", 0.6, 0.6}}},
    {"  x: pdf(x * exp(-x), lower=0)\n" Z,
     "x + z",
     {{"x", 2.0 / 3, 2.0 / 3}, {"z", 1.0 / 3, 1.0 / 3}}},
    {PAIR Z, "sum(v) + z", {{"v", 0.75, 0.75}, {"z", 0.25, 0.25}}},
    {LEVELS Z, "y + z", {{"y", 2.0 / 3, 2.0 / 3}, {"z", 1.0 / 3, 1.0 / 3}}},
    {LEVELS Z, "mu + y + z", {{"mu, y", 5.0 / 6, 5.0 / 6}, {"z", 1.0 / 6, 1.0 / 6}}},
    {WALK("0") Z, "walk.x + z", {{"walk", 0.8, 0.8}, {"z", 0.2, 0.2}}},
    {"  drift: normal(0, 0.5)\n" WALK("drift") Z,
     "walk.x + z",
     {{"walk", 8.0 / 9, 8.0 / 9}, {"z", 1.0 / 9, 1.0 / 9}}},
    /* A process that draws nothing: this one gives 1.75 a[1] + a[2] / 8. */
    {"  a: normal(0, [1, 14])\n  decay: {start: {x: 'a[2]'}, step: {x: 'x / 2 + a[1]'}, steps: "
     "3}\n",
     "decay.x",
     {{"a[1]", 0.5, 0.5}, {"a[2]", 0.5, 0.5}}},
    {"  a: normal()\n  twice: {start: {x: 0}, step: {x: x + a}, steps: 2}\n"
     "  y: normal(twice.x, 1)\n" Z,
     "y + z",
     {{"y", 5.0 / 6, 5.0 / 6}, {"z", 1.0 / 6, 1.0 / 6}}},
};

static const char *const methods[] = {"monte_carlo", "sobol", "latin_hypercube"};

START_TEST(each_input_has_its_share)
{
    const struct model *model = &models[(size_t)_i / COUNT_OF(methods)];
    char text[1024];
    snprintf(text, sizeof text,
             "method: %s\nsamples: 2^17\nvariables:\n%s  f: %s\n"
             "estimates:\n  first: sensitivity(f)\n  total: total_sensitivity(f)\n",
             methods[(size_t)_i % COUNT_OF(methods)], model->variables, model->f);
    struct outcome outcome;
    outcome_run(&outcome, text, 1, 2);
    size_t count = 0;
    for (; model->rows[count].input; count++) {
        snprintf(text, sizeof text, "first[%s]", model->rows[count].input);
        assert_estimate(&outcome, text, model->rows[count].first, 0.015);
        snprintf(text, sizeof text, "total[%s]", model->rows[count].input);
        assert_estimate(&outcome, text, model->rows[count].total, 0.015);
    }
    ck_assert_uint_eq(outcome.result.estimate_count, 2 * count);
    arena_free(&outcome.arena);
}
END_TEST

#define WITH(variables) "samples: 1e5\nvariables:\n" variables
#define FOUR WITH("  x: normal(0, [1, 2, 3, 4])\n")

static const struct known_answer answers[] = {
    {FOUR ASK("sensitivity(sum(x), of=[x[1], x[3]])"), 1.0 / 3, 0.005},
    {FOUR ASK("total_sensitivity(sum(x), of=x[2:3])"), 13.0 / 30, 0.005},
    {FOUR ASK("sensitivity(x[1] * x[2] + x[3], of=x[[1, 2]])"), 4.0 / 13, 0.005},
    {FOUR ASK("sensitivity(sum(x), of=x)"), 1, 0},
    {FOUR Z ASK("total_sensitivity(sum(x), of=z)"), 0, 0},
    {FOUR ASK("total_sensitivity(x[1] + x[2])[4]"), 0, 0},
    {FOUR ASK("1 - sum(sensitivity(x[1] * x[2] + x[3]))"), 4.0 / 13, 0.01},
    {WITH("  x: {target: normal(), size: 400}\n") ASK("sensitivity(sum(x), of=x[1:200])"), 0.5,
     0.005},
    {WITH(PAIR Z) ASK("sensitivity(v[1] + z, of=v[1])"), 0.5, 0.005},
    {WITH(LEVELS Z) ASK("sensitivity(y + z, of=[mu, y])"), 2.0 / 3, 0.005},
    {WITH(WALK("0") Z) ASK("sensitivity(walk.x + z, of=walk)"), 0.8, 0.005},
    {WITH("  x: {target: 'pdf(x^2, 0, 1)', sampler: rejection, proposal: 'uniform(0, 1)'}\n" Z)
         ASK("sensitivity(x + 0.1 * z, of=x)"),
     15.0 / 19, 0.005},
    {"rng: {engine: lcg}\n" FOUR ASK("sensitivity(sum(x), of=x[4])"), 8.0 / 15, 0.005},
    {"method: sobol\nstop: {absolute_error: 1e-4}\nvariables:\n  u: uniform(0, [1, 2])\n" ASK(
         "sensitivity(sum(u), of=u[1])"),
     0.2, 1e-4},
};

START_TEST(groups_and_formulas_give_known_answers)
{
    assert_answer(answers[_i].text, answers[_i].truth, answers[_i].cap);
}
END_TEST

START_TEST(a_formula_keeps_the_names_only_while_it_keeps_the_order)
{
    struct outcome outcome;
    outcome_run(&outcome,
                FOUR "estimates:\n  first: sensitivity(x[1] * x[2] + x[3])\n"
                     "  joint: 100 * (total_sensitivity(x[1] * x[2] + x[3]) - first)\n"
                     "  sorted: sort(first)\n",
                1, 1);
    assert_estimate(&outcome, "joint[x[2]]", 400.0 / 13, 1);
    assert_estimate(&outcome, "sorted[4]", 9.0 / 13, 0.01);
    arena_free(&outcome.arena);
}
END_TEST

static const struct {
    const char *text;
    const char *part;
} doubts[] = {
    {WITH("  t: student_t(3)\n" Z) ASK("sensitivity(t + z, of=z)"), "fourth moment"},
    {WITH("  n: poisson(3)\n" Z) ASK("sensitivity(1 / n + z, of=z)"), "infinite"},
    {WITH(Z "  w: normal()\n") ASK("sensitivity(z + w > 20, of=z)"), "no variance"},
    {WITH(Z "  w: normal()\n") ASK("sensitivity(1e16 + z + w, of=z)"), "too fine"},
    {WITH(Z "  b: bernoulli(1e-9)\n") ASK("sensitivity(z + 1e5 * b, of=z)"), "near b = 1"},
    {WITH(Z "  w: normal()\n") ASK("sensitivity(1e-200 * (z + w), of=z)"), "change the units"},
    /* It would double this index, though it is lost in the error of the variance. */
    {WITH(Z "  w: normal()\n") ASK("total_sensitivity(z + w / 100 + 30 * (w > 5.2), of=w)"),
     "w = 5."},
    {"samples: 10\nvariables:\n  x: normal(0, [1, 2])\n" ASK("sensitivity(sum(x), of=x[1])"),
     "too few"},
};

START_TEST(an_index_in_doubt_says_why)
{
    struct outcome outcome;
    outcome_run(&outcome, doubts[_i].text, 1, 1);
    const char *reason = outcome_estimate(&outcome, "it")->reason;
    ck_assert_msg(reason && strstr(reason, doubts[_i].part), "%s", reason ? reason : "no reason");
    arena_free(&outcome.arena);
}
END_TEST

/* No draw shows the input's effect, which is too small for a doubt. */
START_TEST(an_input_that_never_mattered_still_has_an_error)
{
    assert_answer(WITH(Z "  b: bernoulli(1e-7)\n") ASK("total_sensitivity(z + b, of=b)"), 1e-7,
                  1e-3);
}
END_TEST

static const struct {
    const char *text;
    const char *part;
} refusals[] = {
    {"method: adaptive\n" FOUR ASK("sensitivity(sum(x))"), "use 'method: sobol'"},
    {"method: metropolis\n" FOUR ASK("sensitivity(sum(x))"), "use 'method: sobol'"},
    {"method: gibbs\n" FOUR ASK("total_sensitivity(sum(x))"), "use 'method: sobol'"},
    {FOUR "where: x[1] > 0\n" ASK("sensitivity(sum(x))"), "'where' makes them depend"},
    {FOUR ASK("sensitivity(sum(x), given=x[1] > 0)"), "'given' makes them depend"},
    {FOUR "  w: {target: normal(), sampler: importance, proposal: 'normal(0, 2)'}\n" ASK(
         "sensitivity(sum(x))"),
     "w is drawn by importance"},
    {FOUR ASK("sensitivity(2 * x)"), "an element at a time"},
    {FOUR Z ASK("sensitivity(x[1] + z)[z]"), "sensitivity(f, of=z)"},
    {FOUR ASK("sensitivity(3)"), "no random input"},
    {FOUR ASK("sensitivity(mean(x[1]))"), "cannot be nested"},
    {FOUR "  s: sum(x)\n" ASK("sensitivity(s, of=s)"), "'of' takes random inputs"},
    {FOUR ASK("sensitivity(sum(x), of=[1, 2])"), "'of' takes random inputs"},
    {FOUR ASK("sensitivity(sum(x), of=2 * x)"), "'of' takes random inputs"},
    {FOUR ASK("sensitivity(sum(x), of=[xx])"), "xx"},
    {FOUR ASK("sensitivity(sum(x), of=x[5])"), "5"},
    {FOUR "  k: integers(1, 4)\n" ASK("sensitivity(sum(x), of=x[k])"), "constants only"},
    {WITH(PAIR) ASK("sensitivity(sum(v), of=v[1])"), "all of [v]"},
    {WITH(LEVELS Z) ASK("sensitivity(y + z, of=mu)"), "all of [y]"},
    {WITH(LEVELS Z) ASK("sensitivity(mu + z, of=y)"), "all of [mu]"},
    {WITH(WALK("0")) ASK("sensitivity(walk.x, of=walk.x)"), "a process that draws"},
    {WITH("  x: {target: normal(), size: 1001}\n") ASK("sensitivity(sum(x))"), "limit of 1000"},
};

START_TEST(what_has_no_index_is_refused)
{
    assert_refused(refusals[_i].text, refusals[_i].part);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_input_has_its_share, 0, COUNT_OF(models) * COUNT_OF(methods));
    tcase_add_loop_test(tests, groups_and_formulas_give_known_answers, 0, COUNT_OF(answers));
    tcase_add_test(tests, a_formula_keeps_the_names_only_while_it_keeps_the_order);
    tcase_add_loop_test(tests, an_index_in_doubt_says_why, 0, COUNT_OF(doubts));
    tcase_add_test(tests, an_input_that_never_mattered_still_has_an_error);
    tcase_add_loop_test(tests, what_has_no_index_is_refused, 0, COUNT_OF(refusals));
}
