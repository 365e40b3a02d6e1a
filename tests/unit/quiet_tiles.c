/* A quiet tile gives NaN exactly where a draw is refused when it is tried alone, and the same
 * values as it gives alone everywhere else. */
#include "law/plugin_law.h"
#include "support/law.h"
#include "support/suite.h"

static struct trial trial;

static void free_trial(void)
{
    arena_free(&trial.arena);
}

enum { N = 200, WIDEST = 3 };

enum question { DENSITY, LIKELIHOOD, BELOW, ABOVE, LOW_QUANTILE, HIGH_QUANTILE, MAP, LOWER, UPPER };

static bool has(const struct law_slots *slots, enum question question)
{
    const bool present[] = {slots->log_density,
                            slots->log_likelihood,
                            slots->log_tail,
                            slots->log_tail,
                            slots->quantile,
                            slots->quantile,
                            slots->quantile || slots->from_uniforms,
                            true,
                            true};
    return present[question];
}

static size_t columns_of(enum question question)
{
    return question == LIKELIHOOD ? 1
           : question == DENSITY  ? law_factors(trial.law)
                                  : shape_width(trial.law->shape);
}

static bool ask(enum question question, size_t n, const double *x, const double *p, double *out)
{
    static const double data[WIDEST] = {1, 2, 1};
    const struct law_slots *slots = &trial.law->slots;
    struct error *error = &trial.error;
    enum variate_tail tail =
        question == BELOW || question == LOW_QUANTILE ? VARIATE_LOWER : VARIATE_UPPER;
    double other[WIDEST * N];
    struct tile tile;
    if (!trial_tile(&trial, n, &tile))
        return false;
    switch (question) {
    case DENSITY:
        return slots->log_density(trial.work, tile, x, out, error);
    case LIKELIHOOD:
        memset(out, 0, n * sizeof *out);
        return slots->log_likelihood(trial.work, tile, data,
                                     (struct row_range){0, law_factors(trial.law)}, out, error);
    case BELOW:
    case ABOVE:
        return slots->log_tail(trial.work, tile, tail, x, out, error);
    case LOW_QUANTILE:
    case HIGH_QUANTILE:
        return slots->quantile(trial.work, tile, tail, p, out, error);
    case MAP:
        return law_map(trial.work, tile, p, out, error);
    case LOWER:
        return slots->support(trial.work, tile, out, other, error);
    default:
        return slots->support(trial.work, tile, other, out, error);
    }
}

/* Every pair of these is some draw's a and b. */
static const double VALUES[] = {1, 2, -1, 3, 0, 0.5, NAN, 7, INFINITY, 4, 1e300};
static const double LEVELS[] = {0.3, 1e-300, 0.9, 1e-20, 0.5, 1 - 1e-12, 0.01};

static void set_lane(size_t lane, size_t draw, size_t n, double *x, double *p)
{
    trial.lanes[0][lane] = VALUES[draw % COUNT_OF(VALUES)];
    trial.lanes[1][lane] = VALUES[draw / COUNT_OF(VALUES) % COUNT_OF(VALUES)];
    for (size_t j = 0; j < WIDEST; j++) {
        x[j * n + lane] = (double)(1 + (draw + j) % 3) / (law_is_discrete(trial.law) ? 1 : 2);
        p[j * n + lane] = LEVELS[(draw + j) % COUNT_OF(LEVELS)];
    }
}

/* Returns how many draws were refused. A search for a quantile may take another way to it. */
static size_t compare_with_single_draws(enum question question, const char *text)
{
    double x[WIDEST * N];
    double p[WIDEST * N];
    double together[WIDEST * N];
    for (size_t i = 0; i < N; i++)
        set_lane(i, i, N, x, p);
    trial.quiet = true;
    trial.error = (struct error){0};
    ASSERT_OK(ask(question, N, x, p, together), trial.error);
    ck_assert_str_eq(trial.error.message, "");

    size_t refused = 0;
    trial.quiet = false;
    for (size_t i = 0; i < N; i++) {
        double alone[WIDEST];
        set_lane(0, i, 1, x, p);
        bool accepted = ask(question, 1, x, p, alone);
        bool any_nan = false;
        for (size_t j = 0; j < columns_of(question); j++) {
            double value = together[j * N + i];
            any_nan |= isnan(value);
            ck_assert_msg(!accepted || value == alone[j] || (isnan(value) && isnan(alone[j])) ||
                              fabs(value - alone[j]) <= 1e-13 * fabs(value),
                          "%s, question %d, draw %zu: %.17g, but %.17g alone", text, question, i,
                          value, alone[j]);
        }
        ck_assert_msg(accepted || any_nan, "%s, question %d, draw %zu: %g, but alone %s", text,
                      question, i, together[i], trial.error.message);
        refused += !accepted;
    }
    return refused;
}

static const char *const LAWS[] = {
    "normal(a, b)",
    "pdf(b * exp(-a * x), lower=0)",
    "truncated(pdf(exp(-(x - [a, 1, 2])^2)), 0, b)",
    "normal([a, 1, b], b)",
    "uniform(a, b)",
    "uniform([0, 1, 2], a)",
    "integers(a, b)",
    "binomial(a, b / 8)",
    "poisson(a)",
    "gamma(a, rate=b)",
    "student_t(a)",
    "binomial(a, b / (1 + exp(-a)))",
    "categorical([a * exp(b), 1, 0])",
    "mixture([a * exp(b), 1], normal(0, 1), normal(1, 1))",
    "categorical([a, b, 0])",
    "dirichlet([a, b, 1])",
    "truncated(normal(0, a), -0.25, 2 + b^2)",
    "truncated(gamma(a), 0.25, b)",
    "truncated(normal(a, 1), min(b, 60))",
    "truncated(normal(0, a))",
    "truncated(poisson(a), 1, b)",
    "truncated(pdf(exp(-x^4)), a, b)",
    "truncated(mixture([a - 0.25, 1], normal(0, b), normal(1, 1)), 0.25, 3)",
    "truncated(von_mises(a, b), 0, 2 * pi)",
    "censored(normal(0, a), 0, b)",
    "censored(gamma(a), [0, 1, 2], 2)",
    "censored(poisson(a), 1, 3)",
    "negative_binomial(mean=a, shape=b)",
    "ordered_logistic(a, [0, 2, b])",
    "mixture([a, b], normal(0, 1), normal(1, 1))",
    "mixture([1, 2], uniform(a, b), gamma(a))",
    "mixture([a, 1], dirichlet([1, 2, 3]), dirichlet([b, 1, 1]))",
    "pdf(exp(-x^2), a, b)",
    "pmf([3, 1, 2, 5][x + floor(min(a, 9))], 0, 3)",
};

START_TEST(is_nan_exactly_where_a_draw_alone_is_refused)
{
    trial.for_density = true;
    ASSERT_OK(trial_build(&trial, LAWS[_i]), trial.error);
    size_t refused = 0;
    for (enum question question = DENSITY; question <= UPPER; question++)
        if (has(&trial.law->slots, question))
            refused += compare_with_single_draws(question, LAWS[_i]);
    ck_assert_uint_gt(refused, 0);
}

START_TEST(a_draw_is_never_quiet)
{
    static const char *const laws[] = {"normal(0, a)", "truncated(normal(0, a), b, 9)",
                                       "mixture([a, 1], normal(0, 1), normal(1, 1))"};
    double x[2];
    trial.quiet = true;
    trial.lanes[0][0] = 1;
    trial.lanes[0][1] = -2;
    ASSERT_OK(trial_build(&trial, laws[_i]), trial.error);
    ck_assert(!trial_draw(&trial, 2, x));
    ASSERT_CONTAINS(trial.error.message, "is -2");
}

/* A plugin that refuses in each way that it can, and names the wrong lane when it does. */

enum { SIZE, RATE, DOUBLED };

static const struct variate_parameter parameters[] = {
    {.name = "size", .flags = VARIATE_UNPREPARED, .range = VARIATE_FROM(0)},
    {.name = "rate", .range = VARIATE_FROM(0)},
};

static size_t times_prepared;

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    times_prepared++;
    for (size_t i = 0; i < tile->n; i++) {
        ck_assert(tile->columns[RATE][i] >= 0);
        derived[DOUBLED][i] = 2 * tile->columns[RATE][i];
        if (tile->columns[RATE][i] == 5)
            tile->host->refuse(tile, 0, "not five");
    }
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    for (size_t i = 0; i < tile->n; i++) {
        ck_assert(tile->columns[SIZE][i] >= 0 && tile->columns[RATE][i] != 5);
        out[i] = x[i] + tile->columns[SIZE][i] * tile->columns[DOUBLED][i];
        if (x[i] == 777)
            tile->host->refuse(tile, 0, "not there");
    }
}

START_TEST(only_the_refused_elements_are_nan)
{
    enum { DRAWS = 16, WIDTH = 3200, LANES = DRAWS * WIDTH, BLOCKS = LANES / VARIATE_TILE };
    static double sizes[LANES];
    static double x[LANES];
    static double out[LANES];
    double rates[DRAWS];
    for (size_t i = 0; i < DRAWS; i++)
        rates[i] = (double)i - 1;
    for (size_t i = 0; i < LANES; i++) {
        sizes[i] = i % 1001 == 1000 ? -1 : (double)(i % 7);
        x[i] = (double)i;
    }

    struct variate_compiled code = {.prepare = prepare, .log_density = log_density};
    struct plugin plugin = {.declared = {.name = "fussy",
                                         VARIATE_PARAMETERS(parameters),
                                         .prepare = {1, prepare},
                                         .log_density = log_density},
                            .code = &code};
    struct plugin_argument arguments[] = {{.shape = shape_vector(WIDTH)}, {.shape = SHAPE_SCALAR}};
    struct plugin_request request = {&plugin, .count = 2, .arguments = arguments};
    const struct plugin_call *call = plugin_bind(&request, &trial.arena, &trial.error);
    struct plugin_work *work = call ? plugin_start(call, DRAWS, &trial.arena, &trial.error) : NULL;
    ASSERT_OK(work, trial.error);

    struct tile tile = tile_quiet(DRAWS, (const double *[]){sizes, rates});
    struct plugin_job job = {PLUGIN_LOG_DENSITY, .in = {x}, .out = {out}};
    ASSERT_OK(plugin_run(work, tile, &job, &trial.error), trial.error);
    for (size_t i = 0; i < LANES; i++) {
        double rate = rates[i % DRAWS];
        bool refused = sizes[i] < 0 || rate < 0 || rate == 5 || i == 777;
        if (refused ? !isnan(out[i]) : out[i] != x[i] + sizes[i] * 2 * rate)
            ck_abort_msg("lane %zu is %g", i, out[i]);
    }
    /* A draw that a stage refuses is looked for once, and not again in each block. */
    ck_assert_uint_lt(times_prepared, 2 * (size_t)BLOCKS);
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, free_trial);
    tcase_add_loop_test(tests, is_nan_exactly_where_a_draw_alone_is_refused, 0, COUNT_OF(LAWS));
    tcase_add_loop_test(tests, a_draw_is_never_quiet, 0, 3);
    tcase_add_test(tests, only_the_refused_elements_are_nan);
}
