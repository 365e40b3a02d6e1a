/* From an experiment to its estimates: names, order, integrals, stopping. */
#include "method/chunks.h"
#include "support/experiment.h"
#include "support/suite.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const struct known {
    const char *variables;
    const char *estimate;
    double truth;
    double cap;
} known[] = {
    /* Definitions come in any order, and hide the language's names. */
    {"{z: y + e, y: 'normal(e, 1)', e: 'uniform(1, 3)'}", "mean(z)", 4, 0.005},
    {"{gamma: gamma(2), beta: 'beta(1, gamma)'}", "mean(beta * (1 + gamma))", 1, 0.005},
    {"{x: 'uniform(0, 1)', c: 7}", "mean(c + x)", 7.5, 0.002},

    {"{x: 'uniform(1, 3)', y: 'uniform(0, 5)'}", "integral(x, over=x)", 4, 0.005},
    {"{x: 'uniform(1, 3)', y: 'uniform(0, 5)'}", "integral(x, over=[x, y])", 20, 0.03},
    {"{x: 'uniform(1, 3)', y: 'uniform(0, 5)'}", "integral(x * y, over=y)", 25, 0.1},
    {"{x: 'uniform(0, 1)', y: 'uniform(0, x)'}", "integral(x * y)", 0.125, 0.001},
    {"{n: 'integers(1, 10)'}", "integral(n)", 55, 0.1},
    {"{m: 'uniform(-1, 1)', x: 'normal(m, 2)'}", "integral(exp(-x^2))", 1.772453850905516, 0.01},
    {"{x: 'pdf(7 * exp(-abs(x)))'}", "integral(exp(-x^2))", 1.772453850905516, 0.01},
    {"{x: {target: 'pdf(9 * exp(-x^4))', sampler: rejection, proposal: 'normal(0, 1)', k: 30}}",
     "integral(exp(-2 * x^4))", 1.5243811874660758, 0.005},
    {"{x: {target: 'pdf(9 * exp(-x^4))', sampler: importance, proposal: 'normal(0, 1)'}}",
     "integral(exp(-2 * x^4))", 1.5243811874660758, 0.005},

    /* The proposal misses nearly all of the mass, and none of the event. */
    {"{x: {target: 'normal(0, 1)', sampler: importance, proposal: 'normal(6, 1)'}}",
     "probability(x > 6)", 9.865876450376946e-10, 1e-11},
};

START_TEST(known_answers)
{
    char yaml[512];
    snprintf(yaml, sizeof yaml, "variables: %s\nsamples: 200000\nestimates:\n  it: %s\n",
             known[_i].variables, known[_i].estimate);
    struct outcome outcome;
    outcome_run(&outcome, yaml, 1, 2);
    assert_estimate(&outcome, "it", known[_i].truth, known[_i].cap);
    arena_free(&outcome.arena);
}
END_TEST

static const struct refusal {
    const char *yaml;
    const char *message;
} refusals[] = {
    {"variables: {a: 'normal(b, 1)', b: a + 1}", "a uses b uses a"},
    {"variables: {a: 'normal(a, 1)'}", "gibbs"},
    {"{method: gibbs, variables: {a: b, b: a}}", "circle"},
    {"{constants: {a: b, b: a}, variables: {x: a}}", "circle"},
    {"{constants: {a: 2 * x}, variables: {x: uniform()}}", "x is a variable"},
    {"{constants: {a: sqrt(-1)}, variables: {x: uniform()}}", "NaN"},
    {"variables: {x: normal}", "write normal(...)"},
    {"variables: {x: 2 / uniform()}", "whole value"},
    {"variables: {x: uniform(), y: x - mean(x)}", "statistic"},
    {"variables: {length: uniform(), y: lenght}", "did you mean 'length'"},
    {"variables: {x: 'turncated(uniform(), 0, 1)'}", "did you mean 'truncated'"},
    {"variables: {x: uniform(), y: {target: 2 * x, size: 3}}", "must be a law"},
    {"variables: {x: {target: uniform(), size: 2.5}}", "whole number"},
    {"variables: {x: {target: uniform(), size: 6e5}, y: {target: uniform(), size: 6e5}}", "limit"},
    {"variables: {x: normal(), y: sqrt(x)}", "sqrt(x)"},
    {"variables: {x: normal(), y: 'normal(log(x), 1)'}", "log(x)"},
    {"{variables: {x: uniform()}, estimates: {i: integral(1)}}", "over=[x]"},
    {"{variables: {x: uniform(), y: 'uniform(0, x)'}, estimates: {i: integral(y)}}",
     "depends on x"},
    {"{variables: {x: uniform(), y: 2 * x}, estimates: {i: 'integral(y, over=[y])'}}",
     "have a law"},
    {"{constants: {b: a}, sweep: {a: [1], c: [b]}, variables: {x: uniform()}}",
     "changes with the sweep"},
    {"{variables: {x: {target: 'mixture([1, 1], normal(0, 1), normal(30, 1))', sampler: importance,"
     " proposal: 'normal(0, 2)'}}}",
     "proposal"},
};

START_TEST(mistakes_are_refused)
{
    assert_refused(refusals[_i].yaml, refusals[_i].message);
}
END_TEST

START_TEST(a_long_chain_of_variables_needs_no_deep_stack)
{
    char *yaml = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&yaml, &size);
    fputs("samples: 2000\nestimates: {it: mean(x0)}\nvariables:\n", text);
    for (int i = 0; i < 10000; i++)
        fprintf(text, i % 2 ? "  x%d: x%d + 1\n" : "  x%d: normal(x%d, 0.01)\n", i, i + 1);
    fputs("  x10000: 0\n", text);
    fclose(text);

    struct outcome outcome;
    outcome_run(&outcome, yaml, 1, 2);
    assert_estimate(&outcome, "it", 5000, 0.03);
    arena_free(&outcome.arena);
    free(yaml);
}
END_TEST

START_TEST(stop_ends_soon_after_its_goal)
{
    struct outcome outcome;
    outcome_run(
        &outcome,
        "{variables: {x: normal()}, stop: {absolute_error: 0.001}, estimates: {it: mean(x)}}", 1,
        2);
    assert_estimate(&outcome, "it", 0, 0.001);
    ck_assert(outcome.result.end == RESULT_COMPLETE && outcome.result.samples < 2000000);
    arena_free(&outcome.arena);
}
END_TEST

START_TEST(chunks_follow_each_other_and_are_aligned)
{
    for (size_t width = 1; width <= 1000000; width *= 10) {
        struct chunks chunks = chunks_for(width, width);
        for (uint64_t chunk = 0; chunk < 300; chunk++) {
            uint64_t start = chunks_start(&chunks, chunk);
            uint64_t size = chunks_start(&chunks, chunk + 1) - start;
            ck_assert(size >= chunks.smallest && size <= chunks.largest && start % size == 0);
            ck_assert_uint_eq(chunks_covering(&chunks, start), chunk);
            ck_assert_uint_eq(chunks_covering(&chunks, start + 1), chunk + 1);
        }
        ck_assert_uint_eq(chunks_start(&chunks, chunks_covering(&chunks, chunks.first_round)),
                          chunks.first_round);
    }
}
END_TEST

/* The gap between doubles is 2 at 1e16, and 1/16 at an optical clock's frequency. */
static const struct fine_spread {
    const char *law;
    const char *estimate;
    double truth; /* NaN if it must be flagged */
} fine_spreads[] = {
    {"normal(1e16, 0.5)", "sd(x)", NAN},
    {"normal(1e20, 1)", "variance(x)", NAN},
    {"normal(1e20, 1)", "sd(x - 1e20)", NAN},
    {"normal(429228004229873, 0.01)", "sd(x - 429228004229873)", NAN},
    {"normal(429228004229873, 0.01)", "probability(x > 429228004229873)", NAN},
    {"normal(0, 1)", "sd(1e16 + x)", NAN},
    {"normal(0, 1)", "sd(1e8 + 1e-9 * x)", NAN},
    {"normal(0, 1e-7)", "sd(9192631770 + x - 9192631770)", NAN},
    {"normal(0, 1e-17)", "sd((1 + x) / (1 - x) - 1)", NAN},
    {"normal(9192631770, 1e-5)", "probability(x - 9192631770 > 1e-5)", NAN},
    {"normal(9192631770, 1e-5)", "quantile(x - 9192631770, 0.975)", NAN},
    {"normal(429228004229873, 0.15)", "sd(x)", NAN},
    {"normal(429228004229873, 10)", "sd(x - 429228004229873)", 10},
    {"normal(1e10, 0.01)", "quantile(x - 1e10, 0.975)", 0.01959964},
    {"normal(0, 1)", "1e15 * mean(sin(x)^2 + cos(x)^2 - 1) + 100", 100},
    {"normal(0, 1)", "quantile(max(x, 0), 0.3)", 0},
    {"normal(1e16, 0.5)", "mean(x)", 1e16},
    {"normal(42, 1e-300)", "mean(x^2)", 1764},
    {"normal(42, 0)", "sd(2 * x)", 0},
    {"normal(0, 1)", "sd(42 + 0 * x)", 0},
    {"normal(0, 1)", "sd(x - x + 1)", 0},
    {"normal(0, 1)", "sd(x / abs(x))", 1},
};

START_TEST(a_spread_that_doubles_cannot_hold_has_no_error_bar)
{
    const struct fine_spread *row = &fine_spreads[_i];
    char yaml[256];
    snprintf(yaml, sizeof yaml, "variables:\n  x: %s\nestimates:\n  e: %s\n", row->law,
             row->estimate);
    struct outcome outcome;
    outcome_run(&outcome, yaml, 1, 1);
    const char *reason = outcome_estimate(&outcome, "e")->reason;
    if (isnan(row->truth))
        ASSERT_CONTAINS(reason ? reason : row->estimate, "too fine for doubles");
    else
        assert_estimate(&outcome, "e", row->truth, row->truth / 100);
    arena_free(&outcome.arena);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_spread_that_doubles_cannot_hold_has_no_error_bar, 0,
                        COUNT_OF(fine_spreads));
    tcase_add_loop_test(tests, known_answers, 0, COUNT_OF(known));
    tcase_add_loop_test(tests, mistakes_are_refused, 0, COUNT_OF(refusals));
    tcase_add_test(tests, a_long_chain_of_variables_needs_no_deep_stack);
    tcase_add_test(tests, stop_ends_soon_after_its_goal);
    tcase_add_test(tests, chunks_follow_each_other_and_are_aligned);
}
