/* variate sample */
#include "base/limits.h"
#include "cli/cli.h"
#include "cli/options.h"
#include "cli/watch.h"
#include "run/law_experiment.h"

#include <inttypes.h>
#include <string.h>

enum { DEFAULT_DRAWS = 10 };

struct request {
    const char *law;
    struct cli_whole draws, seed, threads;
    struct cli_list plugins;
    const char *engine;
    const char *format;
    const char *output;
};

static void read_request(struct request *request, int argc, char **argv)
{
    *request = (struct request){.draws.value = DEFAULT_DRAWS, .output = "-"};
    const struct cli_option options[] = {
        {"samples", "N", "how many draws (default: 10)", 'n', .whole = &request->draws},
        {"seed", "S", "repeat the draws that had this seed", .whole = &request->seed},
        {"engine", "E", "the random engine; 'variate list' shows them", .text = &request->engine},
        {"threads", "T", "how many threads (default: every core)", .whole = &request->threads},
        {"plugin", "FILE.so", "load a plugin", .list = &request->plugins},
        {"format", "F", "csv, tsv, npy or f64 (default: by the file's name)",
         .text = &request->format},
        {"output", "FILE", "write here, not to standard output", 'o', .text = &request->output},
    };
    const struct cli_syntax syntax = {
        "sample", "LAW", "Draw from one law, such as 'normal(0, 1)' or 'pdf(exp(-x^4))'.",
        COUNT_OF(options), options};
    request->law = cli_parse(&syntax, argc, argv);
}

static bool apply(const struct request *request, struct experiment *experiment,
                  struct run_options *options, struct error *error)
{
    if (request->draws.value < 1 || request->draws.value > (uint64_t)LIMIT_COUNT)
        return error_input(error, NOWHERE, "-n must be from 1 to 2^53");
    if (request->engine && !(experiment->rng.engine = rng_engine_find(request->engine, error)))
        return false;
    if (request->format && !(options->format = output_format_named(request->format, error)))
        return false;
    experiment->samples = request->draws.value;
    experiment->has_seed = request->seed.given;
    experiment->rng.seed = request->seed.value;
    experiment->output.text = request->output;
    return cli_threads(request->threads, &options->threads, error) &&
           rng_check(&experiment->rng, error);
}

static bool deliver(void *context, const struct result *result, struct error *error)
{
    (void)error;
    const struct request *request = context;
    if (!request->seed.given)
        fprintf(stderr, "variate: seed %" PRIu64 "\n", result->seed);
    for (size_t i = 0; i < result->warning_count; i++)
        fprintf(stderr, "variate: warning: %s\n", result->warnings[i]);
    return true;
}

static int sample(struct request *request, struct arena *arena)
{
    struct error error;
    int status;
    struct run_options options = {.headless = true, .context = request, .deliver = deliver};
    struct experiment *experiment =
        law_experiment(request->law, request->plugins.items, request->plugins.count, arena, &error);
    if (!experiment || !apply(request, experiment, &options, &error) ||
        !watch_run(experiment, &options, strcmp(request->output, "-") == 0, &status, &error))
        return cli_fail(NULL, &error);
    return status;
}

int cli_sample(int argc, char **argv)
{
    struct request request;
    struct arena arena = {0};
    read_request(&request, argc, argv);
    int status = sample(&request, &arena);
    arena_free(&arena);
    return status;
}
