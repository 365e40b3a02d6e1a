#include "output/print.h"
#include "base/arena.h"
#include "support/suite.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

static struct result_estimate estimates[] = {
    {"area", 3.14159, 0.00164, {3.13838, 3.1448}, NAN, NAN, NULL, {0}, 0, 0},
    {"λ\033[2J", -1234.56, 12.3, {-1258.7, -1210.4}, NAN, NAN, NULL, {0}, 0, 0},
    {"wild", INFINITY, NAN, {NAN, NAN}, NAN, NAN, "its tails are heavy", {0}, 0, 0},
};

static struct result example(void)
{
    static const struct result_setting sweep[] = {{"r", 0.1}};
    static const struct result_variable variables[] = {
        {"x", "rejection", 11, 0.53581, NAN, NAN, NAN}};
    static const char *warnings[] = {"cut \"short\" \xc3"};
    return (struct result){.method = "monte_carlo",
                           .engine = "pcg64",
                           .seed = INT64_MAX,
                           .samples = 1000000,
                           .seconds = 0.0212,
                           .weights_ess = NAN,
                           .end = RESULT_INTERRUPTED,
                           .sweep_count = 1,
                           .sweep = sweep,
                           .variable_count = 1,
                           .variables = variables,
                           .estimate_count = COUNT_OF(estimates),
                           .estimates = estimates,
                           .warning_count = 1,
                           .warnings = warnings};
}

static char *printed(const struct result *result, bool json)
{
    char *text;
    size_t size;
    struct error error;
    FILE *stream = open_memstream(&text, &size);
    if (json)
        ASSERT_OK(output_json(stream, result, &error), error);
    else
        output_table(stream, result, false);
    fclose(stream);
    return text;
}

static const struct rounding {
    double value;
    double error;
    const char *value_text;
    const char *error_text;
} roundings[] = {
    {1.5, 0.0123, "1.500", "0.012"},
    {0.99996, 0.00996, "1.000", "0.010"},
    {-0.00001, 0.02, "0.000", "0.020"},
    {4300000012, 141, "4300000010", "140"},
    {100000.00123, 5e-5, "100000.001230", "0.000050"},
    {2.86652e-7, 1.4e-9, "2.867e-7", "0.014e-7"},
    {-6.02214e23, 3.3e20, "-6.0221e23", "0.0033e23"},
    {0, 3e-7, "0.0e-7", "3.0e-7"},
    {0, 9.9999e-7, "0.0e-6", "1.0e-6"},
    {0.1 + 0.2, 0, "0.3", "0"},
    {1.25, 1.234e-30, "1.25", "1.2e-30"},
    {123456.7, NAN, "123500", "nan"},
};

START_TEST(values_are_rounded_to_their_errors)
{
    const struct rounding *row = &roundings[_i];
    struct result_estimate estimate = {.value = row->value, .error = row->error};
    struct number_text value = output_round_like(row->value, &estimate);
    struct number_text error = output_round_like(row->error, &estimate);
    ck_assert_str_eq(value.text, row->value_text);
    ck_assert_str_eq(error.text, row->error_text);
}
END_TEST

START_TEST(the_table_is_aligned)
{
    struct result result = example();
    result.warning_count = 0;
    char *text = printed(&result, false);
    ck_assert_str_eq(text,
                     "r = 0.1\n"
                     "estimate  value       error     95% interval\n"
                     "area          3.1416  ± 0.0016  [3.1384, 3.1448]\n"
                     "λ?[2J     -1235       ± 12      [-1259, -1210]\n"
                     "wild        inf       not reliable: its tails are heavy\n"
                     "\n"
                     "x: rejection, k 11, acceptance 53.6%\n"
                     "1,000,000 draws by monte_carlo in 0.021 s; pcg64, seed 9223372036854775807\n"
                     "partial: the run was interrupted; these are its estimates so far\n");
    free(text);
}
END_TEST

START_TEST(a_long_vector_shows_its_ends)
{
    static struct result_summary summaries[100];
    static char names[COUNT_OF(summaries)][8];
    for (size_t i = 0; i < COUNT_OF(summaries); i++) {
        snprintf(names[i], sizeof names[i], "v[%zu]", i + 1);
        summaries[i] = (struct result_summary){.name = names[i],
                                               .mean = estimates[0],
                                               .sd = estimates[2],
                                               .low = -0.5,
                                               .high = 2.5,
                                               .bins = 3,
                                               .mass = {0.125, 0, 0.875}};
    }
    struct result result = example();
    result.summary_count = COUNT_OF(summaries);
    result.summaries = summaries;
    char *text = printed(&result, false);
    ASSERT_CONTAINS(text, "90 more");
    ASSERT_CONTAINS(text, "v[96]");
    ASSERT_CONTAINS(text, " 0  ▂ █        2\n");
    ASSERT_CONTAINS(text, "* not reliable");
    ck_assert_ptr_null(strstr(text, "v[6]"));
    free(text);
}
END_TEST

START_TEST(json_is_one_exact_line)
{
    struct result result = example();
    char *text = printed(&result, true);
    ck_assert_str_eq(strchr(text, '\n'), "\n");
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    json_int_t seed;
    int partial, reliable;
    double r, k, low;
    const char *reason, *warning;
    ck_assert_int_eq(
        json_unpack(
            root,
            "{s:I, s:b, s:{s:F}, s:{s:{s:F}}, s:{s:{s:[F]}, s:{s:n, s:n, s:n, s:b, s:s!}}, s:[s]}",
            "seed", &seed, "partial", &partial, "sweep", "r", &r, "variables", "x", "k", &k,
            "estimates", "area", "interval", &low, "wild", "value", "error", "interval", "reliable",
            &reliable, "reason", &reason, "warnings", &warning),
        0);
    ck_assert(seed == INT64_MAX && partial && !reliable && r == 0.1 && k == 11 && low == 3.13838);
    ck_assert_str_eq(warning, "cut \"short\" ?");
    json_decref(root);
    free(text);

    text = printed(&(struct result){.method = "sobol", .engine = "lcg"}, true);
    ASSERT_CONTAINS(text, "\"variables\": {}, \"estimates\": {}, \"warnings\": []}");
    free(text);
}
END_TEST

static const struct digits {
    double value;
    const char *text;
} shortest[] = {
    {0.1, "0.1"},       {0.1 + 0.2, "0.30000000000000004"}, {-2.5e-7, "-2.5e-7"}, {1e22, "1e22"},
    {5e-324, "5e-324"}, {0x1p53, "9007199254740992"},       {-0.0, "0"},          {NAN, "null"},
};

START_TEST(json_has_the_shortest_digits)
{
    struct result result = example();
    result.sweep = &(struct result_setting){"r", shortest[_i].value};
    char *text = printed(&result, true);
    char wanted[64];
    snprintf(wanted, sizeof wanted, "\"sweep\": {\"r\": %s}", shortest[_i].text);
    ASSERT_CONTAINS(text, wanted);
    free(text);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, values_are_rounded_to_their_errors, 0, COUNT_OF(roundings));
    tcase_add_test(tests, the_table_is_aligned);
    tcase_add_test(tests, a_long_vector_shows_its_ends);
    tcase_add_test(tests, json_is_one_exact_line);
    tcase_add_loop_test(tests, json_has_the_shortest_digits, 0, COUNT_OF(shortest));
}
