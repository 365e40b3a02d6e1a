/* Chains at poles on bounds other than 0, to which much of the mass rounds. Each answer is held to
 * five errors, a false alarm about once in a million. */
#include "support/experiment.h"
#include "support/suite.h"

#define METROPOLIS "method: metropolis\nsamples: 2e5\nvariables:\n"
#define SEEN(law, data) "  y:\n    target: " law "\n    observed: " data "\n"

static const struct known_answer knowns[] = {
    {METROPOLIS "  x: beta(2, 0.25)\n" ASK("mean(x)"), 2 / 2.25, 0.002},
    {METROPOLIS "  x: beta(1, 0.04)\n" ASK("mean(x)"), 1 / 1.04, 0.002},
    /* The mass within g of 1 is g^0.04. */
    {METROPOLIS "  x: beta(1, 0.04)\n" ASK("probability(x > 1 - 1e-9)"), 0.43651583, 0.006},
    {METROPOLIS "  x: beta(0.1, 0.1)\n" ASK("mean(x)"), 0.5, 0.006},
    {METROPOLIS "  x: pdf((1 - x)^-0.9, 0, 1)\n" ASK("mean(x)"), 1 / 1.1, 0.002},
    {METROPOLIS "  x: pdf((1 - x / 3)^-0.9, 0, 3)\n" ASK("mean(x)"), 3 / 1.1, 0.006},
    {METROPOLIS "  x: pdf((x - 100)^-0.9 * exp(100 - x), lower=100)\n" ASK("mean(x)"), 100.1,
     0.003},
    {METROPOLIS "  x: pdf((-2 - x)^-0.8 * exp(x), upper=-2)\n" ASK("mean(x)"), -2.2, 0.004},
    {METROPOLIS "  x: arcsine(1e6, 1e6 + 2)\n" ASK("variance(x)"), 0.5, 0.004},
    {METROPOLIS "  p: dirichlet([1.1, 0.1, 0.1])\n" ASK("mean(p[1])"), 1.1 / 1.3, 0.003},
    {METROPOLIS "  x: truncated(beta(1, 0.1), lower=0.5)\n" ASK("mean(x)"), 1 - 0.05 / 1.1, 0.002},
    {METROPOLIS "  p: beta(1, 0.1)\n" SEEN("binomial(9, p)", "9") ASK("mean(p)"), 10 / 10.1, 4e-4},
    {METROPOLIS "  p: {target: 'beta(0.5, 0.1)', size: 3}\n" SEEN("bernoulli(p)", "[1, 0, 1]")
         ASK("mean(sum(p))"),
     3.5 / 1.6, 0.005},
    /* A parent keeps its own law only if the bound has its right mass for each power. */
    {METROPOLIS "  b: uniform(0.03, 0.2)\n  x: {target: 'beta(1, b)', size: 2}\n" ASK("mean(b)"),
     0.115, 0.001},
    {"method: gibbs\nsamples: 1e5\nvariables:\n"
     "  x: {target: 'pdf(prod((1 - x)^-0.5), 0, 1)', size: 2}\n" ASK("mean(x[1])"),
     2.0 / 3, 0.004},
};

START_TEST(known_answers)
{
    assert_answer(knowns[_i].text, knowns[_i].truth, knowns[_i].cap);
}
END_TEST

/* What rounds to the bound matters, or cannot be weighed. */
static const char *const doubtful[] = {
    METROPOLIS "  x: beta(1, 0.1)\n" ASK("mean(log(1 - x))"),
    METROPOLIS "  x: pdf(1 / (1 - x), 0, 1)\n" ASK("mean(x)"),
    METROPOLIS "  x: beta(1, 0.05)\n" SEEN("pdf((1 - x)^0.02, 0, 1, normalize=false)", "0.5")
        ASK("mean(x)"),
    METROPOLIS "  x: uniform(0, 1)\n" SEEN("pdf((1 - x)^-0.95, 0, 1, normalize=false)", "0.5")
        ASK("mean(x)"),
};

START_TEST(lost_mass_is_flagged)
{
    struct outcome outcome;
    outcome_run(&outcome, doubtful[_i], 1, 1);
    ck_assert_ptr_nonnull(outcome_estimate(&outcome, "it")->reason);
    arena_free(&outcome.arena);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, known_answers, 0, COUNT_OF(knowns));
    tcase_add_loop_test(tests, lost_mass_is_flagged, 0, COUNT_OF(doubtful));
}
