/* variate run */
#include "cli/options.h"

#include <string.h>

struct request {
    const char *path;
    struct cli_whole samples, seed, threads;
    struct cli_list settings, plugins;
    const char *engine;
    const char *output;
    const char *report;
    const char *table;
    const char *checkpoint;
    bool json;
    bool quiet;
};

struct printer {
    const struct request *request;
    FILE *stream;
    size_t printed;
};

static void read_request(struct request *request, int argc, char **argv)
{
    const struct cli_option options[] = {
        {"samples", "N", "how many draws", 'n', .whole = &request->samples},
        {"seed", "S", "repeat the run that had this seed", .whole = &request->seed},
        {"engine", "E", "the random engine; 'variate list' shows them", .text = &request->engine},
        {"plugin", "FILE.so", "load a plugin, beside the file's", .list = &request->plugins},
        {"threads", "T", "how many threads (default: every core)", .whole = &request->threads},
        {"set", "PATH=VALUE", "change the experiment, as in rng.engine=pcg64",
         .list = &request->settings},
        {"output", "FILE", "write the samples: .csv, .tsv, .npy, .f64, or -", 'o',
         .text = &request->output},
        {"json", NULL, "print each result as a line of JSON", .flag = &request->json},
        {"table", "FILE.csv", "write the estimates for a spreadsheet", .text = &request->table},
        {"report", "FILE.html", "write a page with pictures of the run", .text = &request->report},
        {"checkpoint", "FILE", "save progress here, and resume from it",
         .text = &request->checkpoint},
        {"quiet", NULL, "print no table and no progress", 'q', .flag = &request->quiet},
    };
    const struct cli_syntax syntax = {"run", "FILE", "Run an experiment and print its estimates.",
                                      COUNT_OF(options), options};
    request->path = cli_parse(&syntax, argc, argv);
}

static bool print_result(const variate_result *result, void *data, variate_error *error)
{
    struct printer *printer = data;
    const struct request *request = printer->request;
    if (request->json || !request->quiet) {
        int table = cli_has_colour(printer->stream) ? VARIATE_AS_COLOUR_TABLE : VARIATE_AS_TABLE;
        char *text = variate_result_text(result, request->json ? VARIATE_AS_JSON : table, error);
        if (!text)
            return false;
        if (!request->json && printer->printed++ > 0)
            fputc('\n', printer->stream);
        fputs(text, printer->stream);
        variate_text_free(text);
    }
    return cli_flush(printer->stream, error);
}

static void apply(const struct request *request, variate_job *job)
{
    for (size_t i = 0; i < request->settings.count; i++)
        variate_job_set(job, request->settings.items[i]);
    for (size_t i = 0; i < request->plugins.count; i++)
        variate_job_add_plugin(job, request->plugins.items[i]);
    if (request->samples.given)
        variate_job_set_samples(job, request->samples.value);
    if (request->seed.given)
        variate_job_set_seed(job, request->seed.value);
    variate_job_set_engine(job, request->engine);
    variate_job_set_output(job, request->output);
    variate_job_set_report(job, request->report);
    variate_job_set_table(job, request->table);
    variate_job_set_checkpoint(job, request->checkpoint);
    bool prints = request->json || !request->quiet;
    variate_job_set_flags(job, VARIATE_ALLOW_STDOUT | (prints ? 0 : VARIATE_SKIP_SUMMARY));
}

static bool is_standard_output(const char *path)
{
    return path && (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0);
}

static int run(const struct request *request, variate_job *job)
{
    variate_error error;
    if (!variate_job_prepare(job, &error))
        return cli_fail(request->path, &error);
    bool samples_on_stdout = is_standard_output(variate_job_output(job));
    bool stdout_is_taken = samples_on_stdout || is_standard_output(request->report) ||
                           is_standard_output(request->table);
    struct printer printer = {.request = request, .stream = stdout_is_taken ? stderr : stdout};
    return watch_run(job, (struct watch_request){request->path, request->quiet || samples_on_stdout,
                                                 print_result, &printer});
}

int cli_run_shared(int argc, char **argv, const variate_cluster *cluster)
{
    struct request request = {0};
    read_request(&request, argc, argv);
    size_t threads = cli_threads(request.threads);
    variate_error error;
    variate_job *job = variate_job_from_file(request.path, &error);
    if (!job)
        return cli_fail(NULL, &error);
    variate_job_set_threads(job, threads);
    variate_job_set_cluster(job, cluster);
    apply(&request, job);
    int status = run(&request, job);
    variate_job_free(job);
    return status;
}

int cli_run(int argc, char **argv)
{
    return cli_run_shared(argc, argv, NULL);
}
