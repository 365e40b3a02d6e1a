/* Runs every worked experiment, and holds it to its own comments: "# Known: NAME = VALUE", with a
 * value for each point of a sweep. Five errors give a false alarm about once in a million. */
#include "support/suite.h"
#include "variate/variate.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void check_known(const char *path, const variate_results *results, const char *name,
                        const char *values)
{
    for (size_t point = 0; point < variate_results_count(results); point++) {
        char *end = NULL;
        double truth = strtod(values, &end);
        ck_assert_msg(end != values, "%s: %s lacks a value", path, name);
        values = end + strspn(end, ", ");

        const variate_estimate *got =
            variate_find_estimate(variate_results_at(results, point), name);
        ck_assert_msg(got != NULL, "%s has no estimate %s", path, name);
        ck_assert_msg(!got->reason, "%s: %s is not reliable: %s", path, name, got->reason);
        ck_assert_msg(fabs(got->value - truth) <= 5 * got->error && got->error < 0.02 * fabs(truth),
                      "%s: %s is %.10g +- %.2g, not %.10g", path, name, got->value, got->error,
                      truth);
    }
}

static void check_file(const char *path)
{
    variate_error error;
    variate_results *results =
        variate_run_file(path, (const char *[]){"rng.seed=1", NULL}, 0, &error);
    ck_assert_msg(results != NULL, "%s: %s", path, error.message);

    size_t known = 0;
    FILE *file = fopen(path, "r");
    ck_assert_ptr_nonnull(file);
    for (char line[256]; fgets(line, sizeof line, file);) {
        char name[64];
        int length = 0;
        if (sscanf(line, "# Known: %63s = %n", name, &length) == 1 && length > 0) {
            check_known(path, results, name, line + length);
            known++;
        }
    }
    fclose(file);
    ck_assert_msg(known > 0, "%s states no known answer", path);
    variate_results_free(results);
}

START_TEST(every_worked_experiment_gives_its_known_answer)
{
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/configs/*.yaml", getenv("SOURCE_DIR"));
    glob_t files;
    ck_assert_int_eq(glob(pattern, 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++)
        check_file(files.gl_pathv[i]);
    globfree(&files);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_worked_experiment_gives_its_known_answer);
}
