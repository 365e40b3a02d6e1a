/* variate run */
#include "base/limits.h"
#include "cli/cli.h"
#include "cli/interrupt.h"
#include "cli/options.h"
#include "cli/reporter.h"
#include "cli/watch.h"
#include "output/print.h"
#include "run/cluster.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

struct request {
    const char *path;
    struct cli_whole samples, seed, threads;
    struct cli_list settings;
    const char *output;
    const char *report;
    const char *checkpoint;
    bool json;
    bool quiet;
};

struct audience {
    const struct request *request;
    FILE *stream;
    struct reporter reporter; /* with no report unless this process writes one */
    size_t delivered;
    struct error loss; /* of the first result that could not be printed */
};

static void read_request(struct request *request, int argc, char **argv)
{
    const struct cli_option options[] = {
        {"samples", "N", "how many draws", 'n', .whole = &request->samples},
        {"seed", "S", "repeat the run that had this seed", .whole = &request->seed},
        {"threads", "T", "how many threads (default: every core)", .whole = &request->threads},
        {"set", "PATH=VALUE", "change the experiment, as in rng.engine=pcg64",
         .list = &request->settings},
        {"output", "FILE", "write the samples: .csv, .tsv, .npy, .f64, or -", 'o',
         .text = &request->output},
        {"json", NULL, "print each result as a line of JSON", .flag = &request->json},
        {"report", "FILE.html", "write a page with pictures of the run", .text = &request->report},
        {"checkpoint", "FILE", "save progress here, and resume from it",
         .text = &request->checkpoint},
        {"quiet", NULL, "print no table and no progress", 'q', .flag = &request->quiet},
    };
    const struct cli_syntax syntax = {"run", "FILE", "Run an experiment and print its estimates.",
                                      COUNT_OF(options), options};
    request->path = cli_parse(&syntax, argc, argv);
}

static bool add_setting(struct experiment_overrides *overrides, const char **settings,
                        const char *setting)
{
    settings[overrides->count++] = setting;
    return setting != NULL;
}

static bool gather_overrides(const struct request *request, struct experiment_overrides *overrides,
                             struct arena *arena, struct error *error)
{
    const char **settings = ARENA_NEW(arena, const char *, request->settings.count + 2, error);
    if (!settings)
        return false;
    memcpy(settings, request->settings.items, request->settings.count * sizeof *settings);
    *overrides = (struct experiment_overrides){
        .count = request->settings.count, .settings = settings, .output = request->output};
    return (!request->samples.given ||
            add_setting(overrides, settings,
                        arena_format(arena, error, "samples=%" PRIu64, request->samples.value))) &&
           (!request->seed.given ||
            add_setting(overrides, settings,
                        arena_format(arena, error, "rng.seed=%" PRIu64, request->seed.value)));
}

static bool print_result(struct audience *audience, const struct result *result,
                         struct error *error)
{
    const struct request *request = audience->request;
    if (request->json && !output_json(audience->stream, result, error))
        return false;
    if (!request->json && !request->quiet) {
        if (audience->delivered > 0)
            fputc('\n', audience->stream);
        output_table(audience->stream, result, cli_has_colour(audience->stream));
    }
    audience->delivered++;
    return cli_flush(audience->stream, error);
}

static bool has_lost_nothing(const struct audience *audience, struct error *error)
{
    if (audience->loss.kind)
        *error = audience->loss;
    return !audience->loss.kind;
}

/* A result that is lost must fail the run, or its checkpoint would go too. After a signal, which
 * may have ended the reader or the terminal, the failure waits until the report has been saved. */
static bool deliver(void *context, const struct result *result, struct error *error)
{
    struct audience *audience = context;
    if (interrupt_is_asked())
        signal(SIGPIPE, SIG_IGN);
    if (!audience->loss.kind)
        print_result(audience, result, &audience->loss);
    if (audience->loss.kind && !interrupt_is_asked())
        return has_lost_nothing(audience, error);
    return !audience->reporter.report || reporter_add(&audience->reporter, result, error);
}

static bool conclude(void *context, bool partial, struct error *error)
{
    const struct audience *audience = context;
    return (!audience->reporter.report || reporter_finish(&audience->reporter, partial, error)) &&
           has_lost_nothing(audience, error);
}

/* The text is kept for the report: the file may be a pipe, or change during the run. */
static const struct experiment *prepare(struct audience *audience, struct run_options *options,
                                        struct arena *arena, struct error *error)
{
    const struct request *request = audience->request;
    struct contents source;
    if (!cli_threads(request->threads, &options->threads, error) ||
        !gather_overrides(request, &options->overrides, arena, error) ||
        !contents_read(request->path, LIMIT_EXPERIMENT_BYTES, &source, arena, error))
        return NULL;
    const struct experiment *experiment = experiment_read_text(
        source.bytes, source.size, request->path, options->overrides, arena, error);
    if (!experiment)
        return NULL;

    /* A checkpoint holds the summary in any case, so that it does not depend on --quiet. */
    options->summarise =
        experiment->estimate_count == 0 &&
        (request->json || !request->quiet || request->checkpoint || request->report);
    options->checkpoint = request->checkpoint;
    options->report = request->report;
    options->context = audience;
    options->deliver = deliver;
    options->conclude = conclude;

    audience->reporter = (struct reporter){
        .experiment = experiment, .options = options, .source = source, .arena = arena};
    bool reports = request->report && (!options->cluster || options->cluster->rank == 0);
    return !reports || reporter_open(&audience->reporter, error) ? experiment : NULL;
}

static bool is_standard_output(const char *path)
{
    return path && (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0);
}

static int run(const struct request *request, struct run_options options, struct arena *arena)
{
    struct error error;
    struct audience audience = {.request = request};
    const struct experiment *experiment = prepare(&audience, &options, arena, &error);
    if (!cluster_agree(options.cluster, experiment != NULL, &error) || !experiment)
        return cli_fail(request->path, &error);

    bool samples_on_stdout = is_standard_output(experiment->output.text);
    audience.stream = samples_on_stdout || is_standard_output(request->report) ? stderr : stdout;
    int status;
    if (!watch_run(experiment, &options, request->quiet || samples_on_stdout, &status, &error))
        return cli_fail(request->path, &error);
    return status;
}

int cli_run_shared(int argc, char **argv, const struct run_cluster *cluster, size_t threads)
{
    struct request request = {0};
    struct arena arena = {0};
    read_request(&request, argc, argv);
    int status =
        run(&request, (struct run_options){.threads = threads, .cluster = cluster}, &arena);
    arena_free(&arena);
    return status;
}

int cli_run(int argc, char **argv)
{
    return cli_run_shared(argc, argv, NULL, 0);
}
