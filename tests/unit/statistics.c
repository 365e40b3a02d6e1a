/* Each check of a value allows five errors: a false alarm about once in a million. */
#include "support/feed.h"
#include "support/suite.h"

#include <math.h>

static double gaussian(gsl_rng *rng)
{
    return gsl_ran_gaussian_ziggurat(rng, 1);
}

/* x and y have a correlation of 0.6. */
static void normal(gsl_rng *rng, struct feed_draw *draw)
{
    draw->x = gaussian(rng);
    draw->y = 0.6 * draw->x + 0.8 * gaussian(rng);
    for (size_t i = 0; i < FEED_WIDTH; i++)
        draw->v[i] = (double)i + draw->x;
}

/* Two words, so that tails are not cut at 2^-32. */
static void uniform(gsl_rng *rng, struct feed_draw *draw)
{
    draw->x = gsl_rng_uniform(rng) + gsl_rng_uniform_pos(rng) * 0x1p-32;
    draw->y = gsl_rng_uniform_pos(rng);
}

static void counting(gsl_rng *rng, struct feed_draw *draw)
{
    (void)rng;
    draw->x = (double)draw->position + 1;
}

/* A standard normal, from one twice as wide. */
static void wide(gsl_rng *rng, struct feed_draw *draw)
{
    draw->x = 2 * gaussian(rng);
    draw->log_weight = log(2) - 3 * draw->x * draw->x / 8;
}

static void wide_and_faint(gsl_rng *rng, struct feed_draw *draw)
{
    wide(rng, draw);
    draw->log_weight -= 1000;
}

static void shifted(gsl_rng *rng, struct feed_draw *draw)
{
    draw->x = 5 + gaussian(rng);
    draw->log_weight = 12.5 - 5 * draw->x;
}

/* Nearly all the weight is in a few draws near 0, and the far tail's is lost in their sum. */
static void farther(gsl_rng *rng, struct feed_draw *draw)
{
    double z = gaussian(rng);
    draw->x = 7 + 1.5 * z;
    draw->log_weight = log(1.5) + (z * z - draw->x * draw->x) / 2;
}

/* Half of the draws miss the target, a uniform, and hold NaN. */
static void half_outside(gsl_rng *rng, struct feed_draw *draw)
{
    draw->x = 2 * gsl_rng_uniform(rng);
    draw->log_weight = draw->x < 1 ? log(2) : -INFINITY;
    draw->x = draw->x < 1 ? draw->x : NAN;
}

#define NORMALISED                                                                                 \
    {                                                                                              \
        .weights = ESTIMATE_NORMALISED                                                             \
    }
#define SELF_NORMALISED                                                                            \
    {                                                                                              \
        .weights = ESTIMATE_SELF_NORMALISED                                                        \
    }
#define RUN(text, generator, count) .estimate = (text), .draw = (generator), .draws = (count)

/* `error` is the true one, where it is known; a negative one is a cap. */
static const struct known {
    struct feed_settings settings;
    double truth;
    double error;
} knowns[] = {
    {{RUN("mean(x)", normal, 40000)}, 0, 0.005},
    {{RUN("Mean(f=x + 1e9)", normal, 40000)}, 1e9, 0.005},
    {{RUN("variance(x + 1e9)", normal, 40000)}, 1, 0.00707},
    {{RUN("sd(1e200 * x)", normal, 40000)}, 1e200, 3.54e197},
    {{RUN("sd(1e-200 * x)", normal, 40000)}, 1e-200, 3.54e-203},
    {{RUN("covariance(x, y + 1e6)", normal, 40000)}, 0.6, 0.00583},
    {{RUN("correlation(1e200 * x, 1e-200 * y)", normal, 40000)}, 0.6, 0.0032},
    {{RUN("correlation(v, y)[3]", normal, 40000)}, 0.6, 0.0032},
    {{RUN("probability(x > 1)", normal, 40000)}, 0.158655, 0.001827},
    {{RUN("mean(-log(y) * x^1000)", uniform, 1000000)}, 1.0 / 1001, 3.16e-5},
    {{RUN("variance(x > 0)", normal, 40000)}, 0.25, -1e-4},
    {{RUN("c * (mean(x) - mean(y))", normal, 40000)}, 0, 0.0447},
    {{RUN("sum(mean(v))", normal, 40000)}, 3, 0.015},
    {{RUN("mean(x * (x > 1)) / probability(x > 1)", normal, 40000)}, 1.525135, 0.0056},
    {{RUN("mean(x) - median(x)", normal, 40000)}, 0, 0.00378},
    {{RUN("abs(mean(x))", normal, 40000)}, 0, -0.008},
    {{RUN("integral(x, over=y)", uniform, 40000)}, 1, 0.00408},
    {{RUN("median(x)", normal, 10000)}, 0, 0.01253},
    {{RUN("median(1e5 + 0.05 * x) - 1e5", normal, 250000)}, 0, 0.0001253},
    {{RUN("quantile(1e-200 * x, 0.975)", normal, 250000)}, 1.959964e-200, 5.34e-203},
    {{RUN("interval(v, 0.95)[3][2]", normal, 100000)}, 3.959964, 0.00845},
    {{RUN("quantile(x, 0.75) - quantile(x, 0.25)", normal, 40000)}, 1.34898, 0.00787},
    {{RUN("quantile(log(x), 1e-5)", uniform, 4000000)}, -11.512925, -0.25},
    {{RUN("quantile(x^10, 1e-4)", uniform, 2000000)}, 1e-40, -3e-40},
    {{RUN("quantile(1 / x, 0.9999)", uniform, 2000000)}, 1e4, -1000},
    {{RUN("quantile(x^1000, 0.6)", uniform, 1000000)}, 1.4166e-222, -1e-221},
    {{RUN("quantile(1e6 * (y < 0.5) + 1e-3 * x, 0.75)", uniform, 250000)}, 1e6 + 5e-4, -3e-6},
    {{RUN("quantile(max(x - 3.5, 0), 0.99995)", normal, 2000000)}, 0.390592, -0.04},
    {{RUN("quantile((y < 2e-5) * exp(15 + 3 * x), 0.99999)", uniform, 4000000)}, 14650719, -4e6},
    {{RUN("quantile((y < 2e-5) * -1e-90 * x, 0.00001)", uniform, 4000000)}, -5e-91, -1e-91},
    {{RUN("quantile(x + 1e9 * (y < 2e-5), 0.99999)", uniform, 4000000)}, 1e9 + 0.5, -0.11},
    {{RUN("quantile(x + 1e9 * (x > 4.5), 1 - 1e-6)", wide, 40000), .design = NORMALISED},
     1e9 + 4.753424,
     -0.02},
    {{RUN("median(if(y < 0.3, inf, x))", uniform, 40000)}, 0.714286, 0.00357},
    {{RUN("shortest_interval(x, 0.95)", normal, 250000)}, -1.959964, -0.04},
    {{RUN("shortest_interval(-log(x), 0.9)", uniform, 250000)}, 0, -1e-4},
    {{RUN("shortest_interval(-log(x), 0.9)[2]", uniform, 250000)}, 2.302585, 0.006},
    {{RUN("shortest_interval(x, 0.95)[2] - shortest_interval(x, 0.95)[1]", normal, 250000)},
     3.919928,
     -0.012},
    {{RUN("shortest_interval(log(x), 0.9)[2]", uniform, 1000000)}, 0, -6e-6},
    {{RUN("mean(1e10 + 1e-3 * x) - 1e10", normal, 40000)}, 0, 5.4e-6},
    {{RUN("mean(1e15 + 0.06 + x) - 1e15", normal, 40000)}, 0, -0.2},
    {{RUN("mean(1e-305 * x)", normal, 40000)}, 0, 5e-308},
    {{RUN("mean(x + 1e6 * (y > 3.7))", normal, 300000)}, 107.7997, 19},
    {{RUN("mean(x^10000)", uniform, 500000)}, 1.0 / 10001, 1e-5},
    {{RUN("log(probability(x > 5))", shifted, 40000), .design = NORMALISED}, -15.064998, 0.0119},
    {{RUN("mean(x * (x > 5)) / probability(x > 5)", shifted, 40000), .design = NORMALISED},
     5.186504,
     -0.003},
    {{RUN("mean(x^2)", wide, 40000), .design = NORMALISED}, 1, -0.005},
    {{RUN("sd(x)", wide_and_faint, 40000), .design = SELF_NORMALISED}, 1, -0.004},
    {{RUN("quantile(x, 0.9)", wide_and_faint, 40000), .design = SELF_NORMALISED}, 1.281552, -0.01},
    {{RUN("probability(x > 5)", shifted, 40000), .design = NORMALISED}, 2.866516e-7, 3.42e-9},
    {{RUN("quantile(x, 1 - 1e-7)", shifted, 40000), .design = NORMALISED}, 5.199338, -0.004},
    {{RUN("quantile(x, 1 - 2^-50)", farther, 40000), .design = NORMALISED}, 7.956038, -0.01},
    {{RUN("median(x)", half_outside, 40000), .design = NORMALISED}, 0.5, 0.00354},
};

START_TEST(finds_the_value_and_its_error)
{
    const struct known *known = &knowns[_i];
    const char *text = known->settings.estimate;
    struct result_estimate got = feed_estimate(known->settings);
    ck_assert_msg(!got.reason, "%s: %s", text, got.reason);
    ck_assert_msg(fabs(got.value - known->truth) < 5 * got.error, "%s = %.9g +- %g", text,
                  got.value, got.error);
    ck_assert_msg(known->error < 0 ? got.error < -known->error
                                   : fabs(got.error / known->error - 1) < 0.3,
                  "%s has error %g", text, got.error);
    ck_assert(got.interval[0] < got.value && got.value < got.interval[1]);
}
END_TEST

static const struct exact {
    struct feed_settings settings;
    double value;
} exacts[] = {
    {{RUN("mean(0.1)", normal, 100000)}, 0.1},
    {{RUN("mean(x - x + 1e300)", normal, 100000)}, 1e300},
    {{RUN("mean(x - x)", normal, 1000)}, 0},
    {{RUN("sd(x - x + 0.1)", normal, 100000)}, 0},
    {{RUN("c + 1", normal, 1000)}, 11},
    {{RUN("median(0.1 * ceil(5 * x))", uniform, 100000)}, 0.1 * 3},
    {{RUN("quantile(floor(-3 * log(x)), 0.997)", uniform, 1000000)}, 17},
    {{RUN("median(max(x - 0.1, 0))", normal, 100000)}, 0},
    {{RUN("quantile(min(x, 2.5), 0.999)", normal, 100000)}, 2.5},
    {{RUN("quantile((y < 4e-5) * 1e6 * ceil(3 * x), 0.999995)", uniform, 6000000)}, 3e6},
    {{RUN("median(if(y < 0.04, 0.5, x))", uniform, 100000)}, 0.5},
    {{RUN("shortest_interval(round(x), 0.8)", normal, 100000)}, -1},
    {{RUN("quantile(round(x), 0.9)", wide, 100000), .design = SELF_NORMALISED}, 1},
};

START_TEST(constants_and_atoms_are_exact)
{
    const char *text = exacts[_i].settings.estimate;
    struct result_estimate got = feed_estimate(exacts[_i].settings);
    ck_assert_msg(got.value == exacts[_i].value && got.error == 0, "%s = %.17g +- %g (%s)", text,
                  got.value, got.error, got.reason);
}
END_TEST

/* The ends are those of the textbooks: Student's, Clopper and Pearson's, or Garwood's. */
static const struct bounded {
    struct feed_settings settings;
    double value, low, high;
    double tolerance; /* as a share of the interval's length */
} boundeds[] = {
    {{RUN("mean(x)", counting, 10)}, 5.5, 3.334149, 7.665851, 1e-5},
    {{RUN("probability(x < 0)", counting, 1000)}, 0, 0, 0.00368208, 1e-5},
    {{RUN("mean(x > 0)", counting, 100000)}, 1, 0.99996311, 1, 1e-3},
    {{RUN("mean(4 * (x < 0))", counting, 1000)}, 0, 0, 0.0147283, 1e-5},
    {{RUN("mean(1 - 5 * y)", counting, 1000)}, 1, 0.9815896, 1, 1e-5},
    {{RUN("mean(1 / (1 + exp(1e3 * x)))", counting, 1000)}, 0, 0, 0.00368208, 1e-5},
    {{RUN("mean(tanh(50 * x))", counting, 1000)}, 1, 0.99263584, 1, 1e-5},
    {{RUN("1 - 2 * probability(x < 0)", counting, 1000)}, 1, 0.9926, 1, 0.3},
    {{RUN("probability(x < 4)", counting, 100000)}, 3e-5, 0.6187e-5, 8.767e-5, 0.01},
    {{RUN("probability(x < 4)", counting, 10)}, 0.3, 0.06674, 0.65245, 0.08},
    {{RUN("mean(10 * (x < 4))", counting, 100000)}, 3e-4, 0.6187e-4, 8.767e-4, 0.01},
    {{RUN("log10(probability(x <= 10))", counting, 100000)}, -4, -4.3192, -3.7354, 0.02},
    {{RUN("probability(x < 99) / probability(x <= 98)", counting, 100000)}, 1, 0.97, 1.03, 0.1},
    {{RUN("variance(3 * y)", counting, 1000)}, 0, 0, 0.0331387, 1e-5},
    {{RUN("sd(3 * y)", counting, 1000)}, 0, 0, 0.182040, 1e-5},
    {{RUN("max(mean(x) - 6, 0)", counting, 10)}, 0, 0, 1.665851, 1e-5},
    {{RUN("median(x / 4)", counting, 100)}, 12.625, 10.125, 15, 0.05},
};

START_TEST(intervals_are_the_proper_ones)
{
    const struct bounded *wanted = &boundeds[_i];
    struct result_estimate got = feed_estimate(wanted->settings);
    double tolerance = wanted->tolerance * (wanted->high - wanted->low);
    ck_assert_msg(fabs(got.value - wanted->value) <= 1e-12 * fabs(wanted->value) && got.error > 0 &&
                      fabs(got.interval[0] - wanted->low) < tolerance &&
                      fabs(got.interval[1] - wanted->high) < tolerance,
                  "%s = %g in [%.8g, %.8g] (%s)", wanted->settings.estimate, got.value,
                  got.interval[0], got.interval[1], got.reason);
}
END_TEST

static const struct doubtful {
    struct feed_settings settings;
    const char *reason;
} doubtfuls[] = {
    {{RUN("mean(x)", normal, 1)}, "too few"},
    {{RUN("mean(x)", normal, 0)}, "too few"},
    {{RUN("sd(x)", normal, 10)}, "too few"},
    {{RUN("quantile(x, 0.9999)", normal, 1000)}, "too few"},
    {{RUN("shortest_interval(x, 0.95)", normal, 50)}, "too few"},
    {{RUN("mean(x / y)", normal, 1000)}, "heavy"},
    {{RUN("2 * mean(-x^-0.7)", uniform, 100000)}, "heavy"},
    {{RUN("mean(exp(100 * x))", normal, 100000)}, "heavy"},
    {{RUN("mean((y < 0.002) / x)", uniform, 100000)}, "heavy"},
    {{RUN("mean(1 / sqrt(x))", uniform, 1000000)}, "heavy"},
    {{RUN("mean(y + 1e4 * (y < 0.002) * x^-0.7)", uniform, 1000000)}, "heavy"},
    {{RUN("mean(x^-4)", uniform, 100000)}, "heavy"},
    {{RUN("variance(x^-0.35)", uniform, 100000)}, "fourth moment"},
    {{RUN("correlation(x^-0.35, y)", uniform, 100000)}, "fourth moment"},
    {{RUN("mean(if(x > 4, inf, x))", normal, 200000)}, "infinite"},
    {{RUN("variance(1e200 * x)", normal, 1000)}, "not finite"},
    {{RUN("variance(1e-200 * x)", normal, 1000)}, "too small"},
    {{RUN("mean(max(x - 7, 0))", normal, 1000)}, "same value"},
    {{RUN("correlation(x, 1)", normal, 1000)}, "vary"},
    {{RUN("1 / mean(x - 500)", counting, 1000)}, "unbounded"},
    {{RUN("mean(x)", shifted, 40000), .design = SELF_NORMALISED}, "weight"},
    {{RUN("mean(x)", shifted, 40000), .design = NORMALISED}, "weight"},
    {{RUN("median(x)", shifted, 40000), .design = NORMALISED}, "weight"},
};

START_TEST(a_false_error_is_never_shown)
{
    struct result_estimate got = feed_estimate(doubtfuls[_i].settings);
    ck_assert_msg(got.reason, "%s = %g +- %g", doubtfuls[_i].settings.estimate, got.value,
                  got.error);
    ASSERT_CONTAINS(got.reason, doubtfuls[_i].reason);
    ck_assert(isnan(got.error) && isnan(got.interval[0]) && isnan(got.interval[1]));
}
END_TEST

START_TEST(doubt_reaches_only_the_elements_that_use_it)
{
    struct feed feed;
    feed_run(&feed, (struct feed_settings){RUN("[mean(x / y), median(x / y)]", normal, 10000)});
    ck_assert_str_eq(feed.result.estimates[1].name, "e[2]");
    ck_assert(feed.result.estimates[0].reason && !feed.result.estimates[1].reason);
    ck_assert(!result_is_reliable(&feed.result));
    arena_free(&feed.arena);
}
END_TEST

static const char *const misuses[][2] = {
    {"mean(x) + y", "mean(y)"},
    {"mean((x - mean(x))^2)", "nested"},
    {"probability(x)", "condition"},
    {"probability(x = 1)", "x == "},
    {"quantile(x, 95)", "between 0 and 1"},
    {"quantile(x, [0.5, 1])", "between 0 and 1"},
    {"quantile(x, y)", "constant"},
    {"quantile(x)", "lacks its argument 'p'"},
    {"interval(x, [0.9, 0.95])", "one constant number"},
    {"interval(x, coverage=0.9)", "no argument named 'coverage'"},
    {"mean(x, y)", "too many"},
    {"covariance(v, [x, y])", "a vector of 2"},
    {"varaince(x)", "'variance'"},
};

START_TEST(misuse_is_explained)
{
    struct feed feed;
    feed_run(&feed, (struct feed_settings){RUN(misuses[_i][0], normal, 10)});
    ck_assert(!feed.succeeded && feed.error.kind == ERROR_INPUT && feed.error.where.line == 1);
    ASSERT_CONTAINS(feed.error.message, misuses[_i][1]);
    arena_free(&feed.arena);
}
END_TEST

START_TEST(nan_is_found_in_any_round)
{
    const char *text = _i == 0 ? "mean(x) + median(sqrt(1000 - x))" : "mean(x) + sd(sqrt(1e5 - x))";
    struct feed feed;
    feed_run(&feed, (struct feed_settings){RUN(text, counting, 200000)});
    ck_assert(!feed.succeeded);
    ck_assert_uint_eq(feed.nan.source, 1);
    ck_assert_uint_eq(feed.nan.draw, (_i == 0 ? 1000 : 100000) % TILE_DRAWS);
    arena_free(&feed.arena);
}
END_TEST

START_TEST(summarises_a_variable)
{
    struct feed feed;
    feed_run(&feed, (struct feed_settings){RUN(NULL, counting, _i == 0 ? 50 : 100000)});
    const struct result_summary *summary = &feed.result.summaries[0];
    double n = (double)(_i == 0 ? 50 : 100000);
    ck_assert_double_eq_tol(summary->mean.value, (n + 1) / 2, 1e-9);
    ck_assert_double_eq_tol(summary->sd.value, sqrt(n * (n + 1) / 12), 1e-6);
    ck_assert_double_eq_tol(summary->quantiles[2].value, (n + 1) / 2, 0.6);
    double each = (summary->high - summary->low) / (double)summary->bins;
    ck_assert(each == floor(each));
    for (size_t i = 0; i + 1 < summary->bins; i++)
        ck_assert_double_eq_tol(summary->mass[i], each / n, 1e-4);
    ck_assert(result_is_reliable(&feed.result));
    arena_free(&feed.arena);
}
END_TEST

static bool meets(struct feed_settings settings, struct estimate_goal goal)
{
    struct feed feed;
    feed_run(&feed, settings);
    struct estimate_verdict verdict;
    ASSERT_OK(estimate_meets(feed.totals, NULL, goal, &verdict, &feed.error), feed.error);
    arena_free(&feed.arena);
    return verdict.met;
}

static bool answer_with(const void *excess, const struct unseen_request *request,
                        struct error *error)
{
    (void)error;
    ck_assert_uint_eq(request->count, 1);
    request->terms[0].excess[0] = *(const double *)excess;
    request->terms[0].where = "x = 9";
    return true;
}

static struct result_estimate read_with_excess(struct feed *feed, double excess)
{
    struct unseen_search search = {answer_with, .context = &excess, .most_draws = INFINITY};
    ASSERT_OK(estimate_read(feed->totals, &search, &feed->result, &feed->arena, &feed->error),
              feed->error);
    return feed->result.estimates[0];
}

START_TEST(unseen_mass_widens_an_error_or_takes_it_away)
{
    struct feed feed;
    feed_run(&feed, (struct feed_settings){RUN("2 * mean(x)", normal, 10000)});
    double error = feed.result.estimates[0].error;
    ck_assert_double_eq(read_with_excess(&feed, 0.9).error, error);
    ck_assert_double_eq_tol(read_with_excess(&feed, 2).error / error, sqrt(5), 0.01);
    ck_assert_ptr_nonnull(strstr(read_with_excess(&feed, 5).reason, "near x = 9"));
    arena_free(&feed.arena);
}
END_TEST

START_TEST(goals_are_met_on_evidence)
{
    struct feed_settings mean = {RUN("mean(x + 1)", normal, 10000)};
    ck_assert(meets(mean, (struct estimate_goal){.relative_error = 0.012}));
    ck_assert(meets(mean, (struct estimate_goal){0.008, 0.012, 10000, false}));
    ck_assert(!meets(mean, (struct estimate_goal){.absolute_error = 0.008}));
    ck_assert(!meets(mean, (struct estimate_goal){.absolute_error = 1, .min_ess = 10001}));
    ck_assert(!meets(mean, (struct estimate_goal){0}));

    struct estimate_goal loose = {.relative_error = 0.1};
    ck_assert(!meets((struct feed_settings){RUN("probability(x > 9)", normal, 10000)}, loose));
    ck_assert(!meets((struct feed_settings){RUN("mean(x - x + 1)", counting, 10000)}, loose));
    ck_assert(meets((struct feed_settings){RUN("mean(x - x + 1)", counting, 1 << 20)}, loose));

    /* These weights are worth sqrt(7) / 4 of their number. */
    struct feed_settings weighted = {RUN("mean(x)", wide, 10000), .design = SELF_NORMALISED};
    ck_assert(meets(weighted, (struct estimate_goal){.min_ess = 6400}));
    ck_assert(!meets(weighted, (struct estimate_goal){.min_ess = 6800}));
}
END_TEST

START_TEST(neither_rounds_nor_saving_change_a_bit)
{
    static const struct estimate_design designs[] = {{0},
                                                     SELF_NORMALISED,
                                                     {ESTIMATE_REPLICATES, .sequences = 8},
                                                     {ESTIMATE_CHAINS, .sequences = 70}};
    struct feed_settings settings = {RUN("sd(x) + shortest_interval(x, 0.9)[2]", wide, 70000),
                                     .design = designs[_i]};
    struct result_estimate plain = feed_estimate(settings);
    ck_assert_msg(!plain.reason, "%s", plain.reason);
    settings.through_bytes = true;
    settings.one_late_round = designs[_i].dependence == ESTIMATE_INDEPENDENT;
    struct result_estimate saved = feed_estimate(settings);
    ck_assert_mem_eq(&plain, &saved, sizeof plain);
}
END_TEST

START_TEST(a_saved_draw_that_is_nan_is_refused)
{
    struct feed feed;
    struct archive saved = {0};
    feed_run(&feed, (struct feed_settings){RUN("median(x)", normal, 100)});
    estimate_totals_archive(feed.totals, &saved);
    struct archive sound = {.loading = true, .bytes = saved.bytes, .size = saved.size};
    struct archive damaged = sound;
    estimate_totals_archive(feed.totals, &sound);
    ck_assert(!sound.failed);

    /* Until the first round ends, its draws come last. */
    memset(saved.bytes + saved.size - sizeof(double), 0xff, sizeof(double));
    estimate_totals_archive(feed.totals, &damaged);
    ck_assert(damaged.failed);
    free(saved.bytes);
    arena_free(&feed.arena);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, finds_the_value_and_its_error, 0, COUNT_OF(knowns));
    tcase_add_loop_test(tests, constants_and_atoms_are_exact, 0, COUNT_OF(exacts));
    tcase_add_loop_test(tests, intervals_are_the_proper_ones, 0, COUNT_OF(boundeds));
    tcase_add_loop_test(tests, a_false_error_is_never_shown, 0, COUNT_OF(doubtfuls));
    tcase_add_test(tests, doubt_reaches_only_the_elements_that_use_it);
    tcase_add_loop_test(tests, misuse_is_explained, 0, COUNT_OF(misuses));
    tcase_add_loop_test(tests, nan_is_found_in_any_round, 0, 2);
    tcase_add_loop_test(tests, summarises_a_variable, 0, 2);
    tcase_add_test(tests, a_saved_draw_that_is_nan_is_refused);
    tcase_add_test(tests, goals_are_met_on_evidence);
    tcase_add_test(tests, unseen_mass_widens_an_error_or_takes_it_away);
    tcase_add_loop_test(tests, neither_rounds_nor_saving_change_a_bit, 0, 4);
}
