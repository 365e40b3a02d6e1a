/* Errors and diagnostics of chains, on autoregressions whose true errors are known. */
#include "support/feed.h"
#include "support/suite.h"

#include <math.h>

/* Each draw is worth (1 - 0.8) / (1 + 0.8) of an independent one, for the mean. */
#define MEMORY 0.8
#define WORTH (1.0 / 9)

static void step(gsl_rng *rng, struct feed_draw *draw, double memory)
{
    double noise = gsl_ran_gaussian_ziggurat(rng, 1);
    draw->y = draw->position == 0 ? noise : memory * draw->y + sqrt(1 - memory * memory) * noise;
    draw->x = draw->y;
}

static void healthy(gsl_rng *rng, struct feed_draw *draw)
{
    step(rng, draw, MEMORY);
}

static void sluggish(gsl_rng *rng, struct feed_draw *draw)
{
    step(rng, draw, 0.999);
}

static void frozen(gsl_rng *rng, struct feed_draw *draw)
{
    step(rng, draw, 1);
}

/* Stuck at the very mean, where it moves no average. */
static void one_frozen(gsl_rng *rng, struct feed_draw *draw)
{
    healthy(rng, draw);
    draw->x = draw->sequence == 0 ? 0 : draw->y;
}

static void one_apart(gsl_rng *rng, struct feed_draw *draw)
{
    healthy(rng, draw);
    draw->x += draw->sequence == 0 ? 1.5 : 0;
}

static void one_wider(gsl_rng *rng, struct feed_draw *draw)
{
    healthy(rng, draw);
    draw->x *= draw->sequence == 0 ? 2 : 1;
}

static void drifting(gsl_rng *rng, struct feed_draw *draw)
{
    healthy(rng, draw);
    draw->x += 1e-4 * (double)draw->position;
}

static void cycling(gsl_rng *rng, struct feed_draw *draw)
{
    (void)rng;
    draw->x = (double)(draw->position % 3);
}

#define CHAINS(text, generator, count, steps)                                                      \
    {                                                                                              \
        .estimate = (text), .draw = (generator), .draws = (uint64_t)(count) * (steps),             \
        .design = {ESTIMATE_CHAINS, .sequences = (count), .first_round = 4096},                    \
    }

static const struct sound {
    struct feed_settings settings;
    double truth;
    double worth; /* of a draw; 0 if it is not known */
} sounds[] = {
    {CHAINS("mean(x)", healthy, 1, 10000), 0, WORTH},
    {CHAINS("mean(x)", healthy, 3, 4000), 0, WORTH},
    {CHAINS("mean(x)", healthy, 64, 400), 0, WORTH},
    {CHAINS("mean(x)", healthy, 200, 120), 0, WORTH},
    {CHAINS("variance(x)", healthy, 4, 3000), 1, (1 - MEMORY * MEMORY) / (1 + MEMORY * MEMORY)},
    {CHAINS("quantile(x, 0.9)", healthy, 64, 400), 1.2815516, 0},
    {CHAINS("mean(x * (x > 1)) / probability(x > 1)", healthy, 16, 1000), 1.5251353, 0},
};

/* Each row has a false alarm under once in 10,000, and fails when errors ignore the memory. */
START_TEST(errors_allow_for_memory)
{
    enum { SEEDS = 100, MOST_MISSES = 17, MOST_FLAGS = 4 };
    struct feed_settings settings = sounds[_i].settings;
    int misses = 0;
    int flags = 0;
    double inverse_worth = 0;
    for (settings.seed = 0; settings.seed < SEEDS; settings.seed++) {
        struct result_estimate got = feed_estimate(settings);
        flags += got.reason != NULL;
        misses += got.interval[0] > sounds[_i].truth || got.interval[1] < sounds[_i].truth;
        inverse_worth += (double)settings.draws / got.ess / SEEDS;
        ck_assert(got.rhat > 0.99 && got.rhat < 1.1);
    }
    ck_assert_int_le(flags, MOST_FLAGS);
    ck_assert_int_le(misses, MOST_MISSES);
    if (sounds[_i].worth > 0)
        ck_assert_double_eq_tol(inverse_worth * sounds[_i].worth, 1, 0.15);
}
END_TEST

static const struct unsound {
    struct feed_settings settings;
    const char *reason;
} unsounds[] = {
    {CHAINS("mean(x)", frozen, 64, 1000), "never changes"},
    {CHAINS("median(x)", frozen, 1, 10000), "never changes"},
    {CHAINS("mean(x)", frozen, 256, 100), "chains"},
    {CHAINS("probability(x > 9)", healthy, 64, 1000), "never changes"},
    {CHAINS("probability(x > 4.2)", healthy, 1, 200000), "excursions"},
    {CHAINS("mean(x)", one_frozen, 64, 4000), "disagree"},
    {CHAINS("mean(x)", one_apart, 64, 2000), "disagree"},
    {CHAINS("2 * sd(x)", one_apart, 2, 10000), "disagree"},
    {CHAINS("mean(x)", one_wider, 4, 10000), "disagree"},
    {CHAINS("mean(x)", drifting, 64, 2000), "drifting"},
    {CHAINS("median(x)", drifting, 1, 20000), "drifting"},
    {CHAINS("mean(x)", sluggish, 4, 20000), "chains"},
    {CHAINS("mean(x)", sluggish, 256, 500), "chains"},
    {CHAINS("mean(x)", healthy, 4, 100), "effective"},
    {CHAINS("mean(x)", healthy, 64, 1), "chains"},
};

START_TEST(bad_chains_are_never_reliable)
{
    struct result_estimate got = feed_estimate(unsounds[_i].settings);
    ck_assert_msg(got.reason, "%g +- %g, ess %g, rhat %g", got.value, got.error, got.ess, got.rhat);
    ASSERT_CONTAINS(got.reason, unsounds[_i].reason);
}
END_TEST

START_TEST(a_cycle_is_not_a_drift)
{
    struct result_estimate got =
        feed_estimate((struct feed_settings)CHAINS("mean(x)", cycling, 64, 1000));
    ck_assert_msg(!got.reason, "%s", got.reason);
    ck_assert_double_lt(fabs(got.value - 1), 5 * got.error);
}
END_TEST

/* Autoregressions on fixed noise, so that other tools can be given the same draws. */
static void step_fixed(struct feed_draw *draw, double memory)
{
    uint64_t t = draw->position;
    uint64_t noise =
        (t * t * 7919 + (draw->sequence + 1) * t * 104729 + draw->sequence * 31) % 1009;
    draw->y = (t == 0 ? 0 : memory * draw->y) + (double)noise / 1009 - 0.5;
    draw->x = draw->y * (double)(draw->sequence + 1);
}

static void fixed_healthy(gsl_rng *rng, struct feed_draw *draw)
{
    (void)rng;
    step_fixed(draw, 0.8);
}

static void fixed_antithetic(gsl_rng *rng, struct feed_draw *draw)
{
    (void)rng;
    step_fixed(draw, -0.6);
}

static void fixed_slow(gsl_rng *rng, struct feed_draw *draw)
{
    (void)rng;
    step_fixed(draw, 0.9);
}

/* From ArviZ 1.3. There are ties, chains of unequal spread, and chains of odd length. */
static const struct ranked {
    struct feed_settings settings;
    double bulk_ess, tail_ess, rhat;
} rankeds[] = {
    {CHAINS("mean(y)", fixed_healthy, 4, 250), 131.040965, 396.2443, 1.01565477},
    {CHAINS("sd(floor(2 * y))", fixed_healthy, 4, 250), 140.901912, 219.767093, 1.01225},
    {CHAINS("mean(y) + median(x)", fixed_healthy, 4, 250), 129.092297, 167.788986, 1.20528722},
    {CHAINS("mean(y)", fixed_antithetic, 3, 101), 743.136376, 320.640532, 1.00464594},
    {CHAINS("mean(x)", fixed_antithetic, 3, 101), 743.136376, 48.7360955, 1.08436893},
    {CHAINS("mean(y)", fixed_slow, 2, 40), 7.08163693, 33.0711297, 1.22808156},
};

START_TEST(kept_draws_give_the_published_figures)
{
    struct result_estimate got = feed_estimate(rankeds[_i].settings);
    ck_assert_double_eq_tol(got.ess / rankeds[_i].bulk_ess, 1, 1e-7);
    ck_assert_double_eq_tol(got.tail_ess / rankeds[_i].tail_ess, 1, 1e-7);
    ck_assert_double_eq_tol(got.rhat, rankeds[_i].rhat, 1e-7);
}
END_TEST

START_TEST(long_runs_and_cuts_give_figures_from_batches)
{
    const struct feed_settings settings[] = {
        CHAINS("mean(x)", healthy, 4, 2000),
        CHAINS("mean(x) + mean(x, given=y > 0)", healthy, 4, 1000),
    };
    struct result_estimate got = feed_estimate(settings[_i]);
    ck_assert(!result_is_ranked(&got) && got.ess > 100 && got.rhat < 1.1);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, errors_allow_for_memory, 0, COUNT_OF(sounds));
    tcase_add_loop_test(tests, bad_chains_are_never_reliable, 0, COUNT_OF(unsounds));
    tcase_add_loop_test(tests, kept_draws_give_the_published_figures, 0, COUNT_OF(rankeds));
    tcase_add_loop_test(tests, long_runs_and_cuts_give_figures_from_batches, 0, 2);
    tcase_add_test(tests, a_cycle_is_not_a_drift);
}
