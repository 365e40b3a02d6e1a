/* An angle is the same a turn later. The truths are by quadrature, and each answer is held to five
 * errors, a false alarm about once in a million. */
#include "support/experiment.h"
#include "support/suite.h"

#include <math.h>

#define METROPOLIS "method: metropolis\nsamples: 1e5\nvariables:\n"
#define DIRECT "samples: 1e5\nvariables:\n"
#define SOBOL "method: sobol\n" DIRECT
#define MEAN "  m: uniform(0, 2 * pi)\n"
#define SHARE "  p: uniform(0, 1)\n"
#define PROPOSED(law, keys) "  x:\n    target: " law "\n    " keys "\n"
#define SEEN(law, data) "  y:\n    target: " law "\n    observed: " data "\n"
#define WEIGHTED "sampler: importance\n    proposal: "
#define NORTH "[0.3, 6.1, 0.1, 5.9, 0.5]"
#define NORTH_AND_SOUTH "[0.3, 6.1, 0.1, 5.9, 0.5, 3]"

/* I1(2) / I0(2): the mean cosine about the mean, for kappa = 2. */
#define RESULTANT 0.6977746580

static const struct known_answer knowns[] = {
    /* Data in any turn, alone and in mixtures. */
    {METROPOLIS MEAN SEEN("von_mises(m, 4)", NORTH) ASK("mean(cos(m))"), 0.9711201055, 0.001},
    {METROPOLIS MEAN SEEN("von_mises(m, 4)", NORTH " + 2 * pi * [-3, 0, 1, 100, -1]")
         ASK("mean(cos(m))"),
     0.9711201055, 0.001},
    {METROPOLIS MEAN SEEN("truncated(von_mises(m, 4), 0, 2 * pi)", NORTH) ASK("mean(cos(m))"),
     0.9711201055, 0.001},
    {METROPOLIS "  m: von_mises(3, 1)\n" SEEN("von_mises(m, 4)", NORTH) ASK("mean(cos(m))"),
     0.9688400137, 0.001},
    {METROPOLIS MEAN SEEN("mixture([8, 2], von_mises(m, 4), uniform(0, 2 * pi))", NORTH_AND_SOUTH)
         ASK("mean(cos(m))"),
     0.9668749298, 0.002},
    {METROPOLIS MEAN SEEN("mixture([7, 3], von_mises(m, 4), von_mises(m + pi, 4))", NORTH_AND_SOUTH)
         ASK("mean(cos(m))"),
     0.9131856935, 0.01},
    {METROPOLIS SHARE SEEN("mixture([p, 1 - p], von_mises(0, 4), uniform(-pi, pi))", "4")
         ASK("mean(p)"),
     0.33547833, 0.002},
    {METROPOLIS SHARE SEEN(
         "mixture([p, 1 - p], truncated(von_mises(0, 4), -pi, pi), pdf(1, -pi, pi))",
         "[4, 6.1, -7]") ASK("mean(p)"),
     0.46235502, 0.002},
    {METROPOLIS SHARE SEEN("mixture([p, 1 - p], von_mises(0, 4), uniform(-3, -2))", "[4, 6.1, -7]")
         ASK("mean(p)"),
     0.60061657, 0.002},

    /* A latent angle keeps to the turn around its mean, as a draw does. */
    {METROPOLIS "  m: normal(0, 3)\n  x: von_mises(m, 2)\n" ASK("mean(cos(x - m))"), RESULTANT,
     0.005},
    {METROPOLIS "  m: normal(0, 3)\n  x: von_mises(m, 0)\n" ASK("variance(x - m)"), M_PI *M_PI / 3,
     0.04},
    {METROPOLIS MEAN "  x: {target: 'von_mises(m, 2)', size: 5}\n" SEEN("von_mises(x, 10)", NORTH)
         ASK("mean(sin(m))"),
     0.0625783699, 0.02},

    /* A range with two ends is an arc, which may cross the far side of the circle. */
    {DIRECT "  x: truncated(von_mises(0, 2), 2, 5)\n" ASK("mean(x)"), 4.054866694, 0.004},
    {SOBOL "  x: truncated(von_mises(0, 2), 2, 5)\n" ASK("mean(x)"), 4.054866694, 1e-4},
    {METROPOLIS "  x: truncated(von_mises(0, 2), 2, 5)\n" ASK("mean(x)"), 4.054866694, 0.01},
    {DIRECT "  k: integers(-2, 2)\n  x: truncated(von_mises(2 * pi * k, 2), 2, 5)\n" ASK("mean(x)"),
     4.054866694, 0.004},
    {DIRECT "  x: truncated(von_mises(0, 2), 0, 2 * pi)\n" ASK("mean(x)"), M_PI, 0.01},
    {SOBOL "  x: truncated(von_mises(-1, 1e8), 0, 6.2832)\n" ASK("mean(x)"), 2 * M_PI - 1, 1e-7},
    {METROPOLIS "  m: normal(0, 1)\n  x: truncated(von_mises(m, 2), 0, 2 * pi)\n" ASK(
         "mean(cos(x - m) * (x >= 0) * (x <= 2 * pi))"),
     RESULTANT, 0.006},
    /* One end, or a wide range, leaves the turn where it is. */
    {DIRECT "  x: truncated(von_mises(0, 0), lower=0)\n" ASK("mean(x)"), M_PI / 2, 0.004},
    {DIRECT "  x: truncated(von_mises(3, 2), -10, 10)\n" ASK("mean(x)"), 3, 0.004},

    /* As a proposal, it has the density of its draws. */
    {METROPOLIS "  x: {target: 'normal(0, 3)', proposal: 'von_mises(x, 0.5)'}\n" ASK("sd(x)"), 3,
     0.05},
    {DIRECT "  x: {target: 'von_mises(1, 2)', sampler: importance, proposal: 'normal(1, 4)'}\n" ASK(
         "mean(cos(x - 1))"),
     RESULTANT, 0.006},

    /* It takes its target's turn. */
    {DIRECT PROPOSED("von_mises(7, 2)", "proposal: von_mises(0.5, 1)") ASK("mean(x)"), 7, 0.004},
    {SOBOL PROPOSED("von_mises(7, 2)", WEIGHTED "von_mises(0.5, 1)") ASK("mean(cos(x - 7))"),
     RESULTANT, 0.002},
    {METROPOLIS PROPOSED("von_mises(0.1, 2)", "proposal: von_mises(0.5, 1)")
         ASK("mean(cos(x - 0.1))"),
     RESULTANT, 0.005},
    {DIRECT PROPOSED("pdf(exp(2 * cos(x)), 0, 2 * pi)", "proposal: von_mises(0, 1)")
         ASK("mean(cos(x))"),
     RESULTANT, 0.002},
    {DIRECT PROPOSED("von_mises([0, 7], 2)",
                     "proposal: mixture([1, 1], von_mises(0, 1), von_mises(1, 1))")
         ASK("mean(x[2])"),
     7, 0.004},
    {DIRECT "  m: normal(0, 3)\n" PROPOSED("von_mises(m, 2)", WEIGHTED "von_mises(m + 0.3, 1)")
         ASK("mean(cos(x - m))"),
     RESULTANT, 0.006},
    {METROPOLIS "  m: normal(0, 1)\n" PROPOSED("von_mises(m, 2)", "proposal: von_mises(0, 0.5)")
         ASK("mean(cos(x - m))"),
     RESULTANT, 0.006},
};

START_TEST(known_answers)
{
    assert_answer(knowns[_i].text, knowns[_i].truth, knowns[_i].cap);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, known_answers, 0, COUNT_OF(knowns));
}
