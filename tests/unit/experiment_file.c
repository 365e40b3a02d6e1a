#include "base/limits.h"
#include "experiment/experiment.h"
#include "support/scratch.h"
#include "support/suite.h"

#include <sys/stat.h>

#define X "variables: {x: normal(a, 1)}\n"

static struct arena arena;
static struct error error;

static void free_arena(void)
{
    arena_free(&arena);
}

static const struct experiment *try_with(const char *text, const char *setting)
{
    struct experiment_overrides overrides = {.count = setting != NULL, .settings = &setting};
    return experiment_read_text(text, strlen(text), "study/test.yaml", overrides, &arena, &error);
}

static const struct experiment *read_with(const char *text, const char *setting)
{
    const struct experiment *experiment = try_with(text, setting);
    ASSERT_OK(experiment, error);
    return experiment;
}

static void assert_refusal(const char *text, const char *setting, const char *part)
{
    ck_assert_msg(!try_with(text, setting), "accepted: %.200s", text);
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    ASSERT_CONTAINS(error.message, part);
}

static void assert_written(const struct syntax *syntax, const char *text)
{
    ck_assert_str_eq(arena_format(&arena, &error, "%.*s", (int)syntax->length, syntax->text), text);
}

START_TEST(reads_every_section)
{
    const struct experiment *experiment =
        read_with("\ufeffPlugins: [own.so, /opt/b.so]\r\n"
                  "RNG: {Engine: LCG, seed: 0x10, a: 48_271, c: 0, m: 2^31-1}\r\n"
                  "constants: {on: 010, r: 5, M: [[1, -2], [r, .inf]]}\r\n"
                  "sweep: {r: [1, 2.5]}\r\n"
                  "method: {name: Gibbs, chains: \"8\", warmup: 0, thin: 2}\r\n"
                  "variables:\r\n"
                  "  y: {Target: normal(on, 1), size: 3, init: 0}\r\n"
                  "stop: {min_ess: 1e3, max_seconds: 0.5}\r\n"
                  "estimates: {the mean: mean(y[1])}\r\n"
                  "output: {file: \"r{r}.csv\", columns: [y[2], y]}\r\n---\r\n",
                  NULL);
    ck_assert_str_eq(experiment->plugins[0].text, "study/own.so");
    ck_assert_str_eq(experiment->plugins[1].text, "/opt/b.so");
    ck_assert_uint_eq(experiment->input_count, 3);
    ck_assert(experiment->has_seed && experiment->rng.seed == 16);
    ck_assert(experiment->rng.a == 48271 && experiment->rng.m == 2147483647);
    ck_assert_uint_eq(experiment->constant_count, 2);
    ck_assert_double_eq(experiment->constants[0].value->values[0], 10);
    ck_assert_double_eq(experiment->constants[1].value->children[0].values[1], -2);
    ck_assert_double_eq(experiment->sweep[0].value->values[1], 2.5);
    ck_assert(experiment->method->draws_conditionals && experiment->chains == 8);
    ck_assert(experiment->has_warmup && experiment->warmup == 0 && experiment->thin == 2);
    ck_assert_uint_eq(experiment->variables[0].target->children[1].where.column, 26);
    ck_assert(experiment_has_goal(experiment) && experiment->samples == 10000000000);
    ck_assert_str_eq(experiment->output.text, "study/r{r}.csv");
    ck_assert_str_eq(experiment->columns[0].text, "y[2]");
}
END_TEST

START_TEST(whole_numbers_are_exact)
{
    ck_assert_uint_eq(read_with(X "rng: {seed: 9223372036854775807}", NULL)->rng.seed, INT64_MAX);
    ck_assert_uint_eq(read_with(X "rng: {seed: 2**63 - 1}", NULL)->rng.seed, INT64_MAX);
    ck_assert_uint_eq(read_with(X "rng: {engine: lcg, m: 2^64}", NULL)->rng.m, 0);
    ck_assert_uint_eq(read_with(X "rng: {engine: lcg, m: 18446744073709551616}", NULL)->rng.m, 0);
    ck_assert_uint_eq(read_with(X "samples: 2.5e6", NULL)->samples, 2500000);
    ck_assert_uint_eq(read_with(X, NULL)->samples, 1000000);
    ck_assert_str_eq(read_with(X "output: -\n", NULL)->output.text, "-");
}
END_TEST

static const char *const unquoted[] = {
    "normal(0, 1)",
    "v[2:5]",
    "v[2: 5]",
    "[1, 2] * x",
    "2 * [1, 2]",
    "x - [1, 2]",
    "[a, b][i]",
    "M[1][2] + 1",
    "uniform(0,100)",
    "normal(5,100)",
    "f(x1,100, 0.5,100, 1e-3,100)",
    "f(1,2,100, 200)",
    "mixture([1,250], f(0, 1), f(0,100))",
    "2 * [001,002]",
    "-[a, b]",
    "[[1, r], [r, 1]] / 2",
    "mixture([1, 2], normal(0, 1), normal(v[1], 2))",
};

START_TEST(formulas_need_no_quotes)
{
    static const char *const forms[][2] = {
        {"variables:\n  y: ", " # it's (odd, [\n  z: 1"},
        {"variables: {y: ", ", z: [1, 2]}"},
        {"variables:\n  y: {target: ", "}\n  z: 1"},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const struct experiment *experiment = read_with(
            arena_format(&arena, &error, "%s%s%s", forms[i][0], unquoted[_i], forms[i][1]), NULL);
        ck_assert_uint_eq(experiment->variable_count, 2);
        assert_written(experiment->variables[0].target, unquoted[_i]);
    }
    const char *list = arena_format(&arena, &error, "variables:\n  y: [%s, 1]", unquoted[_i]);
    assert_written(&read_with(list, NULL)->variables[0].target->children[0], unquoted[_i]);
}
END_TEST

START_TEST(block_lists_stay_lists)
{
    const struct syntax *matrix =
        read_with("variables:\n  M:\n    - [1, 2]\n    - [3, 4]\n", NULL)->variables[0].target;
    ck_assert_uint_eq(matrix->count, 2);
    ck_assert_double_eq(matrix->children[1].values[0], 3);
}
END_TEST

START_TEST(commas_and_dashes_keep_their_plain_meaning)
{
    const struct experiment_formula *constants =
        read_with(X "constants:\n  a: [1,250]\n  b: [100,200,\n      300,400]\n"
                    "  c: - a\n  d: -a\n     - b\n  f: - 1\n---\n",
                  NULL)
            ->constants;
    ck_assert_double_eq(constants[0].value->values[1], 250);
    ck_assert_uint_eq(constants[1].value->shape.rows, 4);
    assert_written(constants[2].value, "- a");
    assert_written(constants[3].value, "-a - b");
    ck_assert_double_eq(constants[4].value->values[0], -1);
}
END_TEST

START_TEST(pasted_spaces_and_bare_headings_are_harmless)
{
    const struct experiment *experiment = read_with(
        "constants:\n# a: 1\nvariables:\n\u00a0\u00a0x:\u00a01\n \u00a0y: 2\nestimates:\n", NULL);
    ck_assert_uint_eq(experiment->constant_count + experiment->estimate_count, 0);
    ck_assert_uint_eq(experiment->variable_count, 2);
    assert_written(experiment->variables[0].target, "1");
}
END_TEST

START_TEST(own_keys_beat_merged_ones_in_any_case)
{
    const char *text = "variables:\n"
                       "  a: &a {Target: first(), size: 2}\n"
                       "  b: &b {<<: *a, target: second()}\n"
                       "  c: {<<: [*b, {TARGET: third(), sampler: direct}]}\n"
                       "  d: *a\n";
    const struct experiment_variable *variables = read_with(text, "variables.d.SIZE=7")->variables;
    assert_written(variables[1].target, "second()");
    assert_written(variables[2].target, "second()");
    ck_assert_int_eq(variables[2].sampler, SAMPLER_DIRECT);
    assert_written(variables[0].size, "2");
    assert_written(variables[3].size, "7");
}
END_TEST

static const struct refusal {
    const char *text;
    uint32_t line;
    uint32_t column;
    const char *part;
} refusals[] = {
    {"", 1, 1, "no variables"},
    {"- a", 1, 1, "needs a map"},
    {X "sampels: 1", 2, 1, "did you mean 'samples'"},
    {X "seed: 1", 2, 1, "rng: {seed"},
    {X "samples: 1\nSamples: 2", 3, 1, "twice"},
    {"variables:\n  x: 1\n  x: 2", 3, 3, "twice, first on line 2"},
    {X "samples:\n", 2, 1, "is empty"},
    {X "stop: {}", 2, 1, "is empty"},
    {X "---\n" X, 2, 1, "second YAML document"},
    {"variables:\n\tx: 1", 2, 1, "tab"},
    {"variables:\n  x: 1\n   y: 2", 3, 5, "line it up"},
    {"variables:\n  x:normal(0, 1)", 2, 3, "space after"},
    {"variables:\n  x: 'a", 2, 6, "never closed"},
    {"variables: {x: normal(0, 1}", 1, 22, "never closed"},
    {"variables:\n  x: [1, 2\n  y: 3", 2, 6, "']'"},
    {"variables:\n  x: !y", 2, 6, "'not'"},
    {"variables:\n  x: * y", 2, 6, "alias"},
    {"variables:\n  x: *y", 2, 6, "no anchor"},
    {"variables:\n  x: > 3", 2, 6, "quotes"},
    {"variables:\n  x: \"1 +* 2\"", 2, 10, "missing"},
    {"variables:\n  x: |\n    1 +\n    * 2", 4, 5, "missing"},
    {"variables:\n  x: \"a\\0b\"", 2, 6, "\\0"},
    {"variables:\n  x: 1 # caf\xe9\n", 2, 13, "UTF-8"},
    {"variables:\n  x: &a [*a]", 2, 10, "contain itself"},
    {"variables:\n  x: {<<: 1}", 2, 7, "merges maps"},
    {"variables:\n  [x]: 1", 2, 3, "must be a name"},
    {"variables:\n  x-1: 1", 2, 3, "could not use"},
    {"variables:\n  or: 1", 2, 3, "could not use"},
    {"variables:\n  x: []", 2, 6, "empty"},
    {"variables:\n  x: {size: 2}", 2, 3, "no target"},
    {X "constants: {x: 1}", 1, 13, "already defined"},
    {X "samples: 1.5", 2, 10, "whole number"},
    {X "samples: 1,000", 2, 10, "1_000_000"},
    {X "samples: 0", 2, 10, "from 1"},
    {X "rng: {seed: 2^63}", 2, 13, "2^63-1"},
    {X "rng: {seed: -1}", 2, 13, "2^63-1"},
    {X "rng: {a: 5}", 2, 7, "lcg"},
    {X "method: sobel", 2, 9, "did you mean 'sobol'"},
    {X "method: {name: sobol, thin: 2}", 2, 23, "not of sobol"},
    {X "stop: {relative_error: 1%}", 2, 24, "positive number"},
    {"variables:\n  x: {target: f(), observed: 1}", 2, 20, "metropolis"},
    {"variables:\n  x: {target: f(), init: 1}", 2, 20, "chains"},
    {"variables:\n  x: {target: f(), k: 1}", 2, 20, "rejection"},
    {"variables:\n  x: {target: f(), sampler: importance}", 2, 20, "proposal"},
    {X "sweep: {a: [1, 2]}\noutput: d.csv", 3, 9, "{a}"},
    {X "sweep: {a: [1, 2]}\noutput: d{A}.csv", 3, 9, "did you mean 'a'"},
    {X "sweep: {a: [1], b: [1]}\noutput: d{a}{b}.csv", 3, 9, "side by side"},
    {X "sweep: {a: [1, 1.2], b: [2.5, 5]}\noutput: d{a}.{b}.csv", 3, 9, "side by side"},
    {X "output: {file: d.csv, columns: [x, x]}", 2, 36, "twice"},
    {X "constants: {a: {file: none.csv, column: a}}", 2, 23, "study/none.csv"},
    {X "sweep: {a: [1,000, 2,000]}", 2, 14, "the comma in '1,000'"},
    {X "sweep: {a: [500, 1,500]}", 2, 19, "'1,500'"},
    {X "constants:\n  a: [[1,2],[3,000]]", 3, 15, "'3,000'"},
    {X "constants: {a: 2 * 1,500}", 2, 21, "'1,500'"},
    {X "sweep:\n  a: - 10\n     - 20", 3, 6, "line of its key"},
    {X "constants:\n  a: - b # first\n\n  - c", 3, 6, "line of its key"},
    {X "constants:\n  a: 10\n    - 20", 3, 6, "line of its key"},
    {X "constants:\n  a:\n    -10\n    -20", 4, 5, "'- ' before each item"},
    {X "plugins: - a.so\n         - b.so", 2, 10, "line of its key"},
};

START_TEST(refusals_have_a_place_and_a_cause)
{
    const struct refusal *refusal = &refusals[_i];
    assert_refusal(refusal->text, NULL, refusal->part);
    ck_assert_uint_eq(error.where.line, refusal->line);
    ck_assert_uint_eq(error.where.column, refusal->column);
}
END_TEST

static char *repeated(const char *start, const char *part, size_t count, const char *end)
{
    char *text =
        ARENA_NEW(&arena, char, strlen(start) + count * strlen(part) + strlen(end) + 1, &error);
    char *at = stpcpy(text, start);
    for (size_t i = 0; i < count; i++)
        at = stpcpy(at, part);
    stpcpy(at, end);
    return text;
}

START_TEST(limits_hold_with_aliases_expanded)
{
    assert_refusal(repeated("a: ", "[", 100000, ""), NULL, "nested");
    assert_refusal(repeated("", " ", LIMIT_EXPERIMENT_BYTES + 1, ""), NULL, "too large");
    const char *deep = repeated(repeated("a: &a ", "[", 150, ""), "]", 150, "\nb: ");
    assert_refusal(repeated(deep, "[", 60, "*a"), NULL, "nested");
    const char *thousand = repeated("a: &a [", "1,", 1000, "]\nb: [");
    assert_refusal(repeated(thousand, "*a,", 1000, "]"), NULL, "too many values");
    const char *long_text = repeated("a: &a ", "x", 100000, "\nb: [");
    assert_refusal(repeated(long_text, "*a,", 200, "]"), NULL, "16 MB");
    assert_refusal(repeated(X "sweep:\n  a: &a [", "1,", 400, "]\n  b: *a"), NULL, "points");
}
END_TEST

START_TEST(settings_override_the_file)
{
    const char *text = X "Constants: {a: 1}\nMethod: sobol\noutput: d.csv\n";
    assert_written(read_with(text, "constants.a=[1, 2] * 3")->constants[0].value, "[1, 2] * 3");
    ck_assert_uint_eq(read_with(text, "rng.seed=5")->rng.seed, 5);
    ck_assert_uint_eq(read_with(text, "method.replicates=8")->replicates, 8);
    assert_written(read_with(text, "variables.x.size=4")->variables[0].target, "normal(a, 1)");
    ck_assert_str_eq(read_with(text, "output=here.csv")->output.text, "here.csv");
    ck_assert_str_eq(read_with(text, "output.columns=x")->output.text, "study/d.csv");
    ck_assert_ptr_null(read_with(text, "output=")->output.text);
    ck_assert_uint_eq(read_with(X, "constants.a=2")->constant_count, 1);

    const struct syntax *swept = read_with(X "sweep: {a: [1, 2]}", "constants.a=7")->sweep[0].value;
    ck_assert(shape_equal(swept->shape, shape_vector(1)) && swept->values[0] == 7);

    assert_refusal(text, "constants.A=2", "did you mean 'a'");
    assert_refusal(text, "sweep.a=[1,000]", "the comma in '1,000'");
    assert_refusal(text, "rng.sede=2", "command line");
    assert_refusal(text, "samples", "PATH=VALUE");
    assert_refusal(text, "rng..seed=1", "PATH=VALUE");
    assert_refusal(text, "constants.a.b=1", "has no keys");
}
END_TEST

START_TEST(data_lie_beside_the_experiment)
{
    ck_assert(mkdir("study", 0700) == 0);
    scratch_write("study/d.csv", "t,v\n1,5\n2,oops\n");
    scratch_write("study/e.yaml", X "constants: {a: {file: d.csv, column: t}}");
    const struct experiment *experiment =
        experiment_read_file("study/e.yaml", (struct experiment_overrides){0}, &arena, &error);
    ASSERT_OK(experiment, error);
    ck_assert_double_eq(experiment->constants[0].value->values[1], 2);
    ck_assert_str_eq(experiment->inputs[1], "study/d.csv");
    assert_refusal(X "constants: {a: {file: d.csv, column: v}}", NULL, "study/d.csv: row 3");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, scratch_enter, scratch_leave);
    tcase_add_checked_fixture(tests, NULL, free_arena);
    tcase_add_test(tests, reads_every_section);
    tcase_add_test(tests, whole_numbers_are_exact);
    tcase_add_loop_test(tests, formulas_need_no_quotes, 0, COUNT_OF(unquoted));
    tcase_add_test(tests, block_lists_stay_lists);
    tcase_add_test(tests, commas_and_dashes_keep_their_plain_meaning);
    tcase_add_test(tests, pasted_spaces_and_bare_headings_are_harmless);
    tcase_add_test(tests, own_keys_beat_merged_ones_in_any_case);
    tcase_add_loop_test(tests, refusals_have_a_place_and_a_cause, 0, COUNT_OF(refusals));
    tcase_add_test(tests, limits_hold_with_aliases_expanded);
    tcase_add_test(tests, settings_override_the_file);
    tcase_add_test(tests, data_lie_beside_the_experiment);
}
