/* Binding a call's arguments, laying them out in lanes, and what the host does for a plugin. */
#include "law/plugin_law.h"
#include "plugin/load.h"
#include "support/law.h"
#include "support/suite.h"

static struct trial trial;

static void free_trial(void)
{
    arena_free(&trial.arena);
}

static const struct {
    const char *call;
    unsigned column;
    const char *reason;
} REFUSED[] = {
    {"gamma(2, 3)", 10, "write rate= or scale="},
    {"normal(0, 1, 2)", 14, "too many arguments for normal; the call is normal(mean=0, sd=1)"},
    {"normal(maen=1)", 0, "did you mean 'mean'"},
    {"normal(0, sigma=1)", 0, "no parameter 'sigma'; the call is normal(mean=0, sd=1)"},
    {"normal(0, MEAN=1)", 0, "given mean twice"},
    {"binomial(5)", 1, "needs a value for p"},
    {"gamma(2, rate=1, scale=1)", 0, "cannot take rate together"},
    {"lognormal(mean=1)", 1, "needs a value for sd"},
    {"normal(0, -1)", 11, "sd is out of range: it must be a finite number not below 0, but is -1"},
    {"normal(inf)", 8, "mean is out of range"},
    {"binomial(2.5, 0.5)", 10, "a whole number from 0 to 2^53, but is 2.5"},
    {"categorical([1, -2])", 13, "but holds -2"},
    {"categorical([0, 0])", 1, "must not all be zero; here weights = [0, 0]"},
    {"categorical(3)", 13, "weights is a number, but must be a vector"},
    {"normal([1, 2], [1, 2, 3])", 16, "a vector of 3, but another argument is a vector of 2"},
    {"uniform([0, 5], 3)", 1, "here lower = 5, upper = 3"},
};

START_TEST(refuses_a_wrong_call)
{
    ck_assert(!trial_build(&trial, REFUSED[_i].call));
    ck_assert_int_eq(trial.error.kind, ERROR_INPUT);
    ASSERT_CONTAINS(trial.error.message, REFUSED[_i].reason);
    if (REFUSED[_i].column > 0)
        ck_assert_uint_eq(trial.error.where.column, REFUSED[_i].column);
}

START_TEST(names_parameters_that_go_wrong_in_one_draw)
{
    double x[3];
    memcpy(trial.lanes[0], (double[]){1, 7, 1}, sizeof x);
    memcpy(trial.lanes[1], (double[]){2, 3, 2}, sizeof x);
    ASSERT_OK(trial_build(&trial, _i ? "normal(0, b - a)" : "uniform(a, b)"), trial.error);
    ck_assert(!trial_draw(&trial, 3, x));
    ck_assert_int_eq(trial.error.kind, ERROR_RUN);
    ASSERT_CONTAINS(trial.error.message, _i ? "sd is out of range" : "lower = 7, upper = 3");
    ASSERT_OK(trial_draw(&trial, 1, x), trial.error);
}

START_TEST(knows_what_a_support_depends_on)
{
    static const char *const calls[] = {"normal(a, b)", "binomial(9, a)", "categorical([a, b])",
                                        "binomial(a, 0.5)", "uniform(0, a)"};
    ASSERT_OK(trial_build(&trial, calls[_i]), trial.error);
    ck_assert_int_eq(trial.law->support_varies, _i >= 3);
}

static const struct {
    const char *law;
    bool copies, determined;
} FACTS[] = {
    {"empirical([a])", true, false},
    {"empirical([a, b])", false, false},
    {"uniform(a, a)", false, true},
    {"integers(a + 1, a + 1)", false, true},
    {"uniform(a, b)", false, false},
    {"uniform(upper=a)", false, false},
    {"normal(a, 0)", false, true},
    {"normal(a, a)", false, false},
    {"truncated(normal(a, 0), 0)", false, true},
    {"mixture([1, 1], normal(a, 0), normal(a, 1))", false, false},
};

START_TEST(knows_when_the_arguments_leave_one_value)
{
    ASSERT_OK(trial_build(&trial, FACTS[_i].law), trial.error);
    ck_assert_int_eq(trial.law->copies, FACTS[_i].copies);
    ck_assert_int_eq(trial.law->determined, FACTS[_i].determined);
}

START_TEST(deals_with_points_outside_the_support)
{
    const double x[] = {-1, 0.5, 2, 3, INFINITY, -INFINITY, NAN};
    const double masses[] = {0, 0, 0.25, 0, 0, 0};
    const double below[] = {0, 0.25, 1, 1, 1, 0};
    double out[7];
    for (size_t i = 0; i < 7; i++)
        trial.lanes[0][i] = 2;
    ASSERT_OK(trial_build(&trial, _i ? "binomial(a, 0.5)" : "binomial(2, 0.5)"), trial.error);
    ASSERT_OK(trial_log_density(&trial, 7, x, out), trial.error);
    for (size_t i = 0; i < 6; i++)
        ck_assert_double_eq_tol(exp(out[i]), masses[i], 1e-14);
    ck_assert(isnan(out[6]));
    ASSERT_OK(trial_log_tail(&trial, VARIATE_LOWER, 7, x, out), trial.error);
    for (size_t i = 0; i < 6; i++)
        ck_assert_double_eq_tol(exp(out[i]), below[i], 1e-14);
    ASSERT_OK(trial_quantile(&trial, VARIATE_UPPER, 3, (double[]){0, 0.5, 1}, out), trial.error);
    ck_assert(out[0] == 2 && out[1] == 1 && out[2] == 0);
}

START_TEST(a_table_of_quantiles_agrees_with_the_search)
{
    double p[TILE_DRAWS] = {0, 1, 1e-300, 1e-30, 1 - 1e-9};
    double x[TILE_DRAWS];
    for (size_t i = 5; i < TILE_DRAWS; i++)
        p[i] = (double)i / TILE_DRAWS;
    ASSERT_OK(trial_build(&trial, "poisson(300)"), trial.error);
    ASSERT_OK(trial_quantile(&trial, (enum variate_tail)_i, TILE_DRAWS, p, x), trial.error);
    for (size_t i = 0; i < TILE_DRAWS; i++) {
        double searched;
        ASSERT_OK(trial_quantile(&trial, (enum variate_tail)_i, 1, &p[i], &searched), trial.error);
        ck_assert_double_eq(x[i], searched);
    }
}

static const struct plugin *installed(const char *name)
{
    const struct plugin *plugin = NULL;
    struct plugin_registry *registry = plugin_registry_new(&trial.arena, &trial.error);
    ASSERT_OK(registry && plugin_find(registry, name, &plugin, &trial.error) && plugin,
              trial.error);
    return plugin;
}

static const struct plugin_call *bind(const struct plugin *plugin, size_t size, size_t count,
                                      const struct plugin_argument *arguments)
{
    struct plugin_request request = {plugin, NOWHERE, count, arguments, size};
    const struct plugin_call *call = plugin_bind(&request, &trial.arena, &trial.error);
    ASSERT_OK(call, trial.error);
    return call;
}

static struct law_work *start_law(const struct plugin_call *call, size_t n)
{
    const struct law *law =
        plugin_law_of(call, (struct formula_list){0}, &trial.arena, &trial.error);
    struct law_work *work = law ? law_start(law, n, &trial.arena, &trial.error) : NULL;
    ASSERT_OK(work, trial.error);
    return work;
}

static struct rng_stream *new_stream(void)
{
    ASSERT_OK(trial_build(&trial, "uniform()"), trial.error);
    return trial.stream;
}

/* Each of two parameters is a constant or not, and a vector or not. The lanes span several blocks.
 */
START_TEST(gives_each_lane_its_own_parameters)
{
    enum { N = 24, WIDTH = 50, LANES = N * WIDTH };
    static double values[2][LANES];
    static double x[LANES];
    static double out[LANES];
    for (size_t i = 0; i < LANES; i++) {
        values[0][i] = sin((double)i);
        values[1][i] = 2 + cos((double)i);
    }
    struct plugin_argument arguments[2];
    const double *tiles[2];
    size_t varying = 0;
    for (int k = 0; k < 2; k++) {
        bool varies = _i >> k & 1;
        arguments[k] =
            (struct plugin_argument){.shape = _i >> k & 4 ? shape_vector(WIDTH) : SHAPE_SCALAR,
                                     .values = varies ? NULL : values[k]};
        if (varies)
            tiles[varying++] = values[k];
    }
    const double *data = values[1] + WIDTH;
    for (size_t i = 0; i < LANES; i++)
        x[i] = data[i / N];

    struct law_work *work = start_law(bind(installed("normal"), WIDTH, 2, arguments), N);
    struct tile tile = tile_of(N, tiles);
    double sums[N] = {0};
    ASSERT_OK(work->law->slots.log_density(work, tile, x, out, &trial.error), trial.error);
    ASSERT_OK(work->law->slots.log_likelihood(work, tile, data, (struct row_range){0, WIDTH}, sums,
                                              &trial.error),
              trial.error);
    ck_assert_int_eq(work->law->element != NULL, _i < 4);
    for (size_t i = 0; i < LANES; i++) {
        const size_t places[] = {0, i % N, 0, 0, i / N, i};
        double mean = values[0][places[_i & 5]];
        double sd = values[1][places[_i >> 1 & 5]];
        double z = (x[i] - mean) / sd;
        ck_assert_double_eq_tol(out[i], -z * z / 2 - log(sd * sqrt(2 * M_PI)), 1e-13);
        sums[i % N] -= out[i];
    }
    for (size_t i = 0; i < N; i++)
        ck_assert_double_eq_tol(sums[i], 0, 1e-11);
}

/* Each range is two blocks, of 21 rows and of 11, and the first block of all refuses a draw. What
 * varies by draw must be made ready again for each length. */
START_TEST(takes_a_likelihood_range_by_range)
{
    enum { N = 24, ROWS = 100, RANGE = 32, CUTS = 3, BAD_DRAW = 5 };
    static double means[ROWS * N], x[ROWS * N], terms[ROWS * N];
    double data[ROWS], cuts[CUTS * N], sums[N] = {0};
    for (size_t i = 0; i < COUNT_OF(means); i++) {
        means[i] = i == BAD_DRAW ? NAN : sin((double)i);
        x[i] = data[i / N] = (double)(1 + i / N % (CUTS + 1));
    }
    for (size_t i = 0; i < COUNT_OF(cuts); i++)
        cuts[i] = 0.5 + (double)i / N;
    struct plugin_argument arguments[] = {{.shape = shape_vector(ROWS)},
                                          {.shape = _i ? shape_vector(CUTS) : SHAPE_SCALAR}};
    const struct plugin_call *call =
        bind(installed(_i ? "ordered_logistic" : "normal"), ROWS, 2, arguments);
    struct plugin_work *work = plugin_start(call, N, &trial.arena, &trial.error);
    for (size_t first = 0; first < ROWS; first += RANGE) {
        struct row_range rows = {first, ROWS - first < RANGE ? ROWS - first : RANGE};
        struct tile tile = tile_quiet(N, (const double *[]){means + first * N, cuts});
        ASSERT_OK(plugin_log_likelihood(work, tile, data, rows, sums, &trial.error), trial.error);
    }
    struct plugin_job job = {PLUGIN_LOG_DENSITY, .in = {x}, .out = {terms}};
    ASSERT_OK(plugin_run(work, tile_quiet(N, (const double *[]){means, cuts}), &job, &trial.error),
              trial.error);
    for (size_t i = 0; i < COUNT_OF(terms); i++)
        sums[i % N] -= terms[i];
    for (size_t i = 0; i < N; i++)
        ck_assert(i == BAD_DRAW ? isnan(sums[i]) : fabs(sums[i]) < 1e-11);
}

START_TEST(adds_up_a_steps_ratio_over_the_elements)
{
    enum { N = 200, WIDTH = 5, LANES = N * WIDTH };
    static const double scales[WIDTH] = {0.1, 0.2, 0.3, 0.4, 0.5};
    static double from[LANES];
    static double to[LANES];
    double log_ratio[N];
    for (size_t i = 0; i < LANES; i++)
        from[i] = 1 + (double)i;
    struct plugin_argument scale = {.shape = shape_vector(WIDTH), .values = scales};
    struct plugin_work *work =
        plugin_start(bind(installed("log_walk"), WIDTH, 1, &scale), N, &trial.arena, &trial.error);
    struct plugin_move move = {from, to, log_ratio, NULL, false};
    ASSERT_OK(plugin_step(work, tile_of(N, NULL), new_stream(), move, &trial.error), trial.error);
    double squares = 0;
    for (size_t i = 0; i < LANES; i++) {
        double step = log(to[i] / from[i]);
        log_ratio[i % N] -= step;
        squares += pow(step / scales[i / N], 2);
    }
    for (size_t i = 0; i < N; i++)
        ck_assert_double_eq_tol(log_ratio[i], 0, 1e-13);
    ck_assert_double_eq_tol(squares, LANES, 5 * sqrt(2 * LANES));
}

/* Plugins with a fault each, made here and not loaded. */

static void draw_nan(const struct variate_tile *tile, double *x)
{
    tile->host->uniform(tile, tile->n, x);
    x[tile->n - 1] = NAN;
}

static void draw_fraction(const struct variate_tile *tile, double *x)
{
    tile->host->uniform(tile, tile->n, x);
}

static void draw_too_much(const struct variate_tile *tile, double *x)
{
    for (size_t i = 0; i < tile->n; i++)
        x[i] = 0x1p60;
}

static void never_succeed(const struct variate_tile *tile, double *x)
{
    for (size_t i = 0; i < tile->n; i++)
        x[i] = NAN;
}

static void call_a_stranger(const struct variate_tile *tile, double *x)
{
    tile->host->draw(tile, &(struct variate_call){.law = "normal", .n = tile->n}, x);
}

static const struct {
    struct variate_plugin declared;
    const char *reason;
} FAULTY[] = {
    {{.name = "bad", .draw = draw_nan}, "bad: the plugin is faulty: it drew NaN"},
    {{.name = "bad", .constraint = VARIATE_INTEGER, .draw = draw_fraction}, "it drew 0."},
    {{.name = "bad", .constraint = VARIATE_INTEGER, .draw = draw_too_much}, "2^53"},
    {{.name = "bad", .attempt = never_succeed}, "times in a row"},
    {{.name = "bad", .draw = call_a_stranger}, "'normal' is not in its .uses"},
};

START_TEST(reports_a_faulty_draw)
{
    const struct variate_plugin *declared = &FAULTY[_i].declared;
    struct variate_compiled code = {.draw = declared->draw, .attempt = declared->attempt};
    struct plugin plugin = {.declared = *declared, .code = &code};
    struct law_work *work = start_law(bind(&plugin, 0, 0, NULL), 40);
    double x[40];
    ck_assert(!work->law->slots.draw(work, law_fixed_tile(40), new_stream(), x, &trial.error));
    ck_assert_int_eq(trial.error.kind, ERROR_RUN);
    ASSERT_CONTAINS(trial.error.message, FAULTY[_i].reason);
}

static void bell_at_0(const struct variate_tile *tile, const double *x, double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -x[i] * x[i];
}

static void bell_at_100(const struct variate_tile *tile, const double *x, double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -(x[i] - 100) * (x[i] - 100);
}

static void add_two_bells(const struct variate_tile *tile, double *x)
{
    double other[VARIATE_TILE];
    ck_assert(tile->host->draw_peaked(tile, &(struct variate_peak){bell_at_0, 0}, x));
    ck_assert(tile->host->draw_peaked(tile, &(struct variate_peak){bell_at_100, 100}, other));
    for (size_t i = 0; i < tile->n; i++)
        x[i] += other[i];
}

/* The sum has a standard deviation of 1, so the check allows ten. */
START_TEST(gives_each_peaked_density_its_own_table)
{
    struct variate_compiled code = {.draw = add_two_bells};
    struct plugin plugin = {.declared = {.name = "bells", .draw = add_two_bells}, .code = &code};
    struct law_work *work = start_law(bind(&plugin, 0, 0, NULL), TILE_DRAWS);
    struct rng_stream *stream = new_stream();
    for (int tile = 0; tile < 2; tile++) {
        double x[TILE_DRAWS];
        ASSERT_OK(work->law->slots.draw(work, law_fixed_tile(TILE_DRAWS), stream, x, &trial.error),
                  trial.error);
        for (size_t i = 0; i < TILE_DRAWS; i++)
            ck_assert_double_eq_tol(x[i], 100, 10);
    }
}

static void step_by_memory(const struct variate_tile *tile, const struct variate_move *move)
{
    for (size_t i = 0; i < tile->n; i++)
        move->to[i] = move->from[i] + move->memory[1][i];
}

static void remember(const struct variate_tile *tile, const double *accepted, double *const *memory)
{
    for (size_t i = 0; i < tile->n; i++)
        memory[1][i] += accepted[i];
}

START_TEST(a_step_keeps_memory_and_owes_a_ratio_unless_symmetric)
{
    struct variate_compiled code = {.step = step_by_memory};
    struct plugin plugin = {.declared = {.name = "lazy",
                                         .kind = VARIATE_STEP,
                                         .flags = _i ? VARIATE_SYMMETRIC : 0,
                                         .memory = 2,
                                         .step = step_by_memory,
                                         .adapt = remember},
                            .code = &code};
    const struct plugin_call *call = bind(&plugin, 2, 0, NULL);
    ck_assert_uint_eq(plugin_step_memory(call), 4);
    struct plugin_work *work = plugin_start(call, 2, &trial.arena, &trial.error);
    struct tile tile = tile_of(2, NULL);
    double memory[8] = {0};
    double to[4] = {0};
    double log_ratio[2];
    ASSERT_OK(plugin_adapt(work, tile, (double[]){0.25, 0.5}, memory, &trial.error), trial.error);
    struct plugin_move move = {(double[]){1, 2, 3, 4}, to, log_ratio, memory, false};
    ck_assert_int_eq(plugin_step(work, tile, new_stream(), move, &trial.error), _i);
    ck_assert(to[0] == 1.25 && to[1] == 2.5 && to[2] == 3.25 && to[3] == 4.5);
    if (!_i)
        ASSERT_CONTAINS(trial.error.message, "no Hastings ratio");
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, free_trial);
    tcase_add_loop_test(tests, refuses_a_wrong_call, 0, COUNT_OF(REFUSED));
    tcase_add_loop_test(tests, names_parameters_that_go_wrong_in_one_draw, 0, 2);
    tcase_add_loop_test(tests, knows_what_a_support_depends_on, 0, 5);
    tcase_add_loop_test(tests, knows_when_the_arguments_leave_one_value, 0, COUNT_OF(FACTS));
    tcase_add_loop_test(tests, deals_with_points_outside_the_support, 0, 2);
    tcase_add_loop_test(tests, a_table_of_quantiles_agrees_with_the_search, VARIATE_LOWER,
                        VARIATE_UPPER + 1);
    tcase_add_loop_test(tests, gives_each_lane_its_own_parameters, 0, 16);
    tcase_add_loop_test(tests, takes_a_likelihood_range_by_range, 0, 2);
    tcase_add_test(tests, adds_up_a_steps_ratio_over_the_elements);
    tcase_add_loop_test(tests, reports_a_faulty_draw, 0, COUNT_OF(FAULTY));
    tcase_add_test(tests, gives_each_peaked_density_its_own_table);
    tcase_add_loop_test(tests, a_step_keeps_memory_and_owes_a_ratio_unless_symmetric, 0, 2);
}
