#include "rng/latin.h"
#include "base/shape.h"
#include "rng/latin_kernels.h"
#include "support/builds.h"
#include "support/experiment.h"
#include "support/suite.h"

#include <math.h>

enum { MOST_POINTS = 4 * TILE_DRAWS };

static void fill(const struct latin *latin, uint64_t replicate, size_t dimension, size_t count,
                 double *u)
{
    size_t n = count <= 64 ? 64 : TILE_DRAWS;
    for (size_t first = 0; first < count; first += n)
        latin_fill(latin, (struct point_block){replicate, first, n}, dimension, u + first);
}

static void assert_stratified(size_t count, const double *u)
{
    bool taken[MOST_POINTS] = {0};
    size_t strata = 0;
    for (size_t i = 0; i < count; i++) {
        size_t stratum = (size_t)(u[i] * (double)count);
        strata += u[i] > 0 && u[i] < 1 && !taken[stratum];
        taken[stratum] = true;
    }
    ck_assert_uint_eq(strata, count);
}

START_TEST(each_stratum_has_one_point)
{
    static const size_t units[] = {1, 2, 3, 7, 64, 65, 313, 1025};
    double u[MOST_POINTS];
    for (size_t dimension = 0; dimension < 20000; dimension += 4999) {
        for (size_t i = 0; i < COUNT_OF(units); i++) {
            struct latin latin = latin_of(units[i], 1);
            fill(&latin, 3, dimension, MOST_POINTS, u);
            for (size_t count = units[i]; count <= MOST_POINTS; count *= 2)
                assert_stratified(count, u);
        }
    }
}
END_TEST

START_TEST(points_depend_on_neither_block_nor_instruction_set)
{
    struct latin_batch batch = {
        .cells = _i ? 1 : 75, .before = _i ? 1024 : 8, .each = _i ? 1024 : 8};
    for (size_t i = 0; i < LATIN_SHUFFLING_WORDS; i++)
        batch.shuffling[i] = batch.placing[i % LATIN_PLACING_WORDS] = latin_of(1, i).key;
    double whole[TILE_DRAWS];
    latin_kernels_baseline.fill(&batch, 0, TILE_DRAWS, whole);
    FOR_BUILDS (isa)
        for (size_t n = 1; n <= TILE_DRAWS; n *= 2) {
            double parts[TILE_DRAWS];
            for (size_t i = 0; i < TILE_DRAWS; i += n)
                BUILD_FOR(latin_kernels, isa)->fill(&batch, i, n, parts + i);
            ck_assert_mem_eq(parts, whole, sizeof whole);
        }
}
END_TEST

/* Over n points, the mean of u has the variance 1 / (12 n^3). That of a pure interaction is as for
 * plain draws, but for about 1 / n more for each batch (Owen 1997). Permutations that were related
 * would raise it, or its kurtosis. Each bound is over five standard errors wide. */
START_TEST(errors_are_those_of_independent_permutations)
{
    enum { REPLICATES = 20000 };
    static const size_t lengths[][2] = {{50, 50}, {64, 64}, {1, 64}, {5, 320}, {1, 512}};
    struct latin latin = latin_of(lengths[_i][0], 1);
    size_t count = lengths[_i][1];
    double n = (double)count;
    double additive = 0;
    double squares = 0;
    double fourths = 0;
    for (uint64_t replicate = 0; replicate < REPLICATES; replicate++) {
        double u[2][TILE_DRAWS];
        fill(&latin, replicate, 0, count, u[0]);
        fill(&latin, replicate, 1, count, u[1]);
        double sum = 0;
        double product = 0;
        for (size_t i = 0; i < count; i++) {
            sum += u[0][i] - 0.5;
            product += 12 * (u[0][i] - 0.5) * (u[1][i] - 0.5) / sqrt(n);
        }
        additive += 12 * n * sum * sum / REPLICATES;
        squares += product * product / REPLICATES;
        fourths += product * product * product * product / REPLICATES;
    }
    ck_assert_double_eq_tol(additive, 1, 0.06);
    ck_assert_double_eq_tol(squares, 1 + (1 + log2(n / (double)latin.unit)) / n, 0.06);
    ck_assert_double_eq_tol(fourths / (squares * squares), 3, 0.3);
}
END_TEST

#define LATIN "method: latin_hypercube\nvariables:\n"

static const struct known_answer answers[] = {
    /* Plain draws leave an error of 0.009. */
    {LATIN "  x: {target: uniform(), size: 10}\nsamples: 1e4\n" ASK("mean(sum(x) + x[1] * x[2])"),
     5.25, 0.0012},
    /* Far past the middle of the last of 10 strata. */
    {"method: {name: latin_hypercube, replicates: 10000}\nvariables: {z: normal()}\n"
     "samples: 1e5\n" ASK("probability(z > 3)"),
     1.3498980316e-3, 2e-4},
    {LATIN "  x: {target: normal(), size: 5000}\nsamples: 640\n" ASK("mean(sum(x))"), 0, 1},
    {LATIN "  x: gamma(3)\n  n: poisson(x)\nstop: {absolute_error: 0.01}\n" ASK("mean(n)"), 3,
     0.01},
    {LATIN
     "  w: {start: {x: 0}, step: {x: 'normal(x, 1)'}, steps: 9}\nsamples: 1e4\n" ASK("sd(w.x)"),
     3, 0.03},
};

START_TEST(runs_give_known_answers)
{
    assert_answer(answers[_i].text, answers[_i].truth, answers[_i].cap);
}
END_TEST

START_TEST(samples_are_rounded_up_unless_the_replicates_are_given)
{
    struct outcome outcome;
    outcome_run(&outcome, LATIN "  x: uniform()\nsamples: 1e4\n", 1, 1);
    ck_assert_uint_eq(outcome.result.samples, 10240);
    arena_free(&outcome.arena);
    outcome_run(&outcome,
                "method: {name: latin_hypercube, replicates: 10}\nvariables: {x: "
                "uniform()}\nsamples: 1230\n",
                1, 1);
    ck_assert_uint_eq(outcome.result.samples, 1230);
    arena_free(&outcome.arena);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_stratum_has_one_point);
    tcase_add_loop_test(tests, points_depend_on_neither_block_nor_instruction_set, 0, 2);
    tcase_add_loop_test(tests, errors_are_those_of_independent_permutations, 0, 5);
    tcase_add_loop_test(tests, runs_give_known_answers, 0, COUNT_OF(answers));
    tcase_add_test(tests, samples_are_rounded_up_unless_the_replicates_are_given);
}
