/* Chains that are stuck must flag all that depends on it, and chains that are certain nothing.
 * Answers are held to five errors, a false alarm about once in a million. */
#include "support/experiment.h"
#include "support/suite.h"

#define METROPOLIS "method: metropolis\nsamples: 3e4\nvariables:\n"
#define SEEN(law, data) "  y:\n    target: " law "\n    observed: " data "\n"
#define WITH(name, law, key) "  " name ":\n    target: " law "\n    " key "\n"

/* Six effects that are in the model or not. Once z is 0, b spreads out and never lets it back. The
 * odds of z = 1 are exp(6 (datum^2 / 0.005 - 6)). */
#define EFFECTS(z, datum)                                                                          \
    WITH("b", "normal(0, 20)", "size: 6")                                                          \
    SEEN("normal(" z " * b, 0.05)", "[" datum "," datum "," datum "," datum "," datum "," datum "]")
#define CHOICE_FROM_0(datum) METROPOLIS WITH("z", "bernoulli(0.5)", "init: 0") EFFECTS("z", datum)

#define CHANGE_POINT                                                                               \
    "constants: {year: [1, 2, 3, 4, 5, 6, 7, 8]}\n" METROPOLIS "  k: integers(1, 7)\n"             \
    "  early: gamma(2, rate=0.1)\n  late: gamma(2, rate=0.1)\n" SEEN(                              \
        "poisson(if(year <= k, early, late))", "[50, 61, 55, 2, 1, 3, 0, 2]")

#define TWO_GROUPS "[-5.1, -4.9, -5.2, -4.8, 5.1, 4.9, 5.2, 4.8]"

static const struct stuck {
    const char *text;
    const char *reason;
} stucks[] = {
    /* An indicator that no chain changes, under each kind of statistic and of dependence. */
    {CHOICE_FROM_0("0.19") ASK("mean(b[1])"), "z = 1"},
    {CHOICE_FROM_0("0.19") ASK("median(b[1])"), "z = 1"},
    {CHOICE_FROM_0("0.19") ASK("probability(b[1] > 1)"), "z = 1"},
    {CHOICE_FROM_0("0.19") ASK("mean(z)"), "z = 1"},
    {CHOICE_FROM_0("0.19") "  next: normal(b[1], 1)\n" ASK("2 * sd(next)"), "z = 1"},
    {CHOICE_FROM_0("0.19") ASK("mean(b[1])") "stop: {min_ess: 500}\n", "z = 1"},
    {METROPOLIS WITH("z", "bernoulli(0.5)", "size: 12\n    init: 0") EFFECTS("z[7]", "0.19")
         ASK("mean(b[1])"),
     "z[7] = 1"},
    {METROPOLIS WITH("m", "integers(1, 5)", "init: 1") EFFECTS("(m == 4)", "0.19")
         ASK("mean(b[1])"),
     "m = 4"},
    /* An atom of little mass and a vast effect. */
    {METROPOLIS "  z: bernoulli(1e-9)\n  x: normal()\n" SEEN("normal(x + z, 1)", "1")
         ASK("mean(x + 1e9 * z)"),
     "z = 1"},

    /* Chains that keep apart in modes of unequal mass, which b hardly shows. */
    {METROPOLIS WITH(
         "t", "normal(2, 3)",
         "proposal: random_walk(0.02)") "  b: normal(0.002 * t, 1)\n" SEEN("normal(t^2, 0.1)", "9")
         ASK("mean(b)"),
     "t is stuck"},
    {"method: gibbs\nsamples: 3e4\nvariables:\n  s: categorical([[1, 0], [0, 1]][s])\n"
     "  b: normal(0.01 * s, 1)\n" ASK("mean(b)"),
     "s is stuck"},

    /* Components and modes that the data favour, far off or narrow. */
    {METROPOLIS "  x: mixture([1, 1e-9], normal(0, 1), normal(3000, 1))\n" SEEN(
         "student_t(4, x, 1)", "3000") ASK("median(x)"),
     "near x"},
    {METROPOLIS "  s: uniform(1, 2)\n  x: mixture([1, 1e-9], normal(0, s), normal(3000, s))\n" SEEN(
         "student_t(4, x, 1)", "3000") ASK("median(x)"),
     "near x"},
    {METROPOLIS "  x: pdf(exp(-x^2) + 1e-9 * exp(-(x - 3000)^2))\n" SEEN("student_t(4, x, 1)",
                                                                         "3000") ASK("median(x)"),
     "near x"},
    {METROPOLIS "  x: mixture([1, 1e-8], normal(0, 1e8), normal(0, 1e-6))\n" SEEN(
         "normal(x, 1)", "0") ASK("mean(x^2)"),
     "near x"},
    {METROPOLIS "  x: mixture([1, 1e-7], normal(0, 1), normal(1e7, 1))\n" SEEN("normal(x, 1e8)",
                                                                               "0") ASK("mean(x)"),
     "near x"},
    {METROPOLIS "  v: mixture([1, 1e-6], multivariate_normal([0, 0], [[1, 0], [0, 1]]),\n"
                "    multivariate_normal([900, 900], [[1, 0], [0, 1]]))\n" SEEN(
                    "student_t(4, v[1], 1)", "900") ASK("mean(v[2])"),
     "near v"},
};

START_TEST(what_depends_on_a_stuck_variable_is_flagged)
{
    struct outcome outcome;
    outcome_run(&outcome, stucks[_i].text, 1, 1);
    const struct result_estimate *got = outcome_estimate(&outcome, "it");
    ck_assert_msg(got->reason, "%g +- %g", got->value, got->error);
    ASSERT_CONTAINS(got->reason, stucks[_i].reason);
    arena_free(&outcome.arena);
}
END_TEST

static const struct known_answer sounds[] = {
    /* The other value is a trap too, but an empty one. */
    {CHOICE_FROM_0("0.13") ASK("mean(b[1])"), 0, 0.3},
    {METROPOLIS WITH("z", "bernoulli(0.5)", "init: 1") EFFECTS("z", "30") ASK("mean(b[1])"),
     30 / (1 + 0.0025 / 400), 0.001},
    /* Nothing links w to the variable that is stuck. */
    {CHOICE_FROM_0("0.19") "  w: normal()\n  v: {target: 'normal(w, 1)', observed: 1}\n" ASK(
         "mean(w)"),
     0.5, 0.02},
    {CHANGE_POINT ASK("mean(early)"), 168 / 3.1, 0.08},
    {CHANGE_POINT ASK("mean(k)"), 3, 0.001},
    {CHANGE_POINT ASK("sd(k)"), 0, 0.05},
    {CHANGE_POINT ASK("probability(k == 3)"), 1, 1e-4},
    {METROPOLIS WITH("z", "bernoulli(0.5)", "size: 8") "  m: uniform(0, 20)\n" SEEN(
         "normal((2 * z - 1) * m, 1)", TWO_GROUPS) ASK("mean(m)"),
     5, 0.006},
    /* Chains keep apart in two labellings of one mixture. */
    {METROPOLIS WITH("m", "normal(0, 100)", "size: 2") SEEN(
         "mixture([1, 1], normal(m[1], 0.2), normal(m[2], 0.2))", TWO_GROUPS) ASK("mean(max(m))"),
     5, 0.005},
    /* Components that the data rule out, that have too little mass, or that are visited. */
    {METROPOLIS "  x: mixture([1, 1], normal(0, 1), normal(50, 1))\n" SEEN("normal(x, 1)", "1")
         ASK("mean(x)"),
     0.5, 0.02},
    {METROPOLIS "  x: mixture([1, 1e-9], normal(0, 1), normal(50, 1))\n" SEEN("normal(x, 1e4)", "0")
         ASK("mean(x)"),
     0, 0.02},
    {METROPOLIS "  x: mixture([1, 1], normal(0, 1e-3), normal(0, 1))\n" SEEN("normal(x, 1)", "0")
         ASK("mean(x^2)"),
     0.20710737, 0.01},
};

START_TEST(what_is_certain_raises_no_doubt)
{
    assert_answer(sounds[_i].text, sounds[_i].truth, sounds[_i].cap);
}
END_TEST

START_TEST(without_estimates_the_run_is_unsound)
{
    const char *const texts[] = {
        CHOICE_FROM_0("0.19"),
        CHANGE_POINT,
    };
    struct outcome outcome;
    outcome_run(&outcome, texts[_i], 1, 1);
    ck_assert_msg(outcome.succeeded, "%s", outcome.error.message);
    ck_assert_int_eq(result_is_reliable(&outcome.result), _i);
    arena_free(&outcome.arena);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, what_depends_on_a_stuck_variable_is_flagged, 0, COUNT_OF(stucks));
    tcase_add_loop_test(tests, what_is_certain_raises_no_doubt, 0, COUNT_OF(sounds));
    tcase_add_loop_test(tests, without_estimates_the_run_is_unsound, 0, 2);
}
