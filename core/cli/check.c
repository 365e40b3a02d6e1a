/* variate check */
#include "check/check.h"
#include "cli/cli.h"
#include "cli/options.h"
#include "output/path.h"
#include "run/run.h"

#include <stdlib.h>
#include <string.h>

struct tally {
    size_t checks;
    size_t faults;
};

static void begin_call(void *context, const char *call)
{
    (void)context;
    puts(call);
    fflush(stdout);
}

static void report(void *context, struct check_finding finding)
{
    struct tally *tally = context;
    tally->checks += finding.verdict != CHECK_SKIPPED;
    tally->faults += finding.verdict == CHECK_FAILED;
    const char *failed = cli_has_colour(stdout) ? "\033[1;31mFAIL\033[0m" : "FAIL";
    const char *marks[CHECK_VERDICTS] = {"ok  ", failed, "skip"};
    printf("  %s  %-13s  %s\n", marks[finding.verdict], finding.name, finding.text);
    fflush(stdout);
}

static int test_plugin(const char *path, const char *call)
{
    struct tally tally = {0};
    struct error error;
    if (!check_plugin(&(struct check_request){path, call, &tally, begin_call, report}, &error))
        return cli_fail(NULL, &error);
    if (tally.faults == 0) {
        printf("%s passed all %zu checks\n", path, tally.checks);
        return EXIT_SUCCESS;
    }
    error_run(&error, NOWHERE, "%s failed %zu of %zu checks", path, tally.faults, tally.checks);
    return cli_fail(NULL, &error);
}

static int test_experiment(const char *path)
{
    struct arena arena = {0};
    struct error error;
    const struct experiment *experiment =
        experiment_read_file(path, (struct experiment_overrides){0}, &arena, &error);
    bool sound = experiment && run_check(experiment, &error);
    arena_free(&arena);
    if (!sound)
        return cli_fail(path, &error);
    printf("%s is ready to run\n", path);
    return EXIT_SUCCESS;
}

int cli_check(int argc, char **argv)
{
    const char *call = NULL;
    const struct cli_option options[] = {
        {"call", "CALL", "test a plugin at these arguments, as in 'gamma(0.1, rate=2)'",
         .text = &call},
    };
    const struct cli_syntax syntax = {
        "check", "FILE",
        "Check an experiment without running it, or test a plugin's .so file against itself.",
        COUNT_OF(options), options};
    const char *path = cli_parse(&syntax, argc, argv);
    const char *extension = path_extension(path);
    if (strcmp(extension, ".so") == 0)
        return test_plugin(path, call);
    if (!call && strcmp(extension, ".c") != 0)
        return test_experiment(path);
    struct error error;
    error_input(&error, NOWHERE, "to test a plugin, build it and give its .so file, not %s", path);
    return cli_fail(NULL, &error);
}
