/* Reads a job's experiment, and checks or runs it. */
#include "api/job.h"

#include "base/limits.h"
#include "run/cluster.h"

#include <inttypes.h>
#include <string.h>

/* A checkpoint's fingerprint depends on the order and the wording of these. */
static bool gather_overrides(const variate_job *job, struct prepared *into, struct error *error)
{
    struct arena *arena = &into->arena;
    struct text_list all = {0};
    bool added = true;
    for (size_t i = 0; added && i < job->settings.count; i++)
        added = job_list_add(&all, job->settings.items[i], arena, error);
    if (added && job->engine)
        added = job_list_add(&all, arena_format(arena, error, "rng.engine=%s", job->engine), arena,
                             error);
    if (added && job->has_samples)
        added = job_list_add(&all, arena_format(arena, error, "samples=%" PRIu64, job->samples),
                             arena, error);
    if (added && job->has_seed)
        added = job_list_add(&all, arena_format(arena, error, "rng.seed=%" PRIu64, job->seed),
                             arena, error);
    into->options.overrides = (struct experiment_overrides){.count = all.count,
                                                            .settings = all.items,
                                                            .output = job->output,
                                                            .array_count = job->array_count,
                                                            .arrays = job->arrays,
                                                            .kept_count = job->kept.count,
                                                            .kept = job->kept.items};
    return added;
}

/* They count as inputs, so that a checkpoint's fingerprint covers them. */
static bool add_plugins(const variate_job *job, struct experiment *experiment, struct arena *arena,
                        struct error *error)
{
    size_t count = job->plugins.count;
    struct experiment_text *plugins =
        ARENA_NEW(arena, struct experiment_text, experiment->plugin_count + count, error);
    const char **inputs = ARENA_NEW(arena, const char *, experiment->input_count + count, error);
    if (!plugins || !inputs)
        return false;
    for (size_t i = 0; i < experiment->plugin_count; i++)
        plugins[i] = experiment->plugins[i];
    for (size_t i = 0; i < experiment->input_count; i++)
        inputs[i] = experiment->inputs[i];
    for (size_t i = 0; i < count; i++)
        plugins[experiment->plugin_count++].text = inputs[experiment->input_count++] =
            job->plugins.items[i];
    experiment->plugins = plugins;
    experiment->inputs = inputs;
    return true;
}

static struct experiment *read_file(const variate_job *job, struct prepared *into,
                                    struct error *error)
{
    return experiment_read_file(job->source, into->options.overrides, &into->arena, error);
}

static struct experiment *read_text(const variate_job *job, struct prepared *into,
                                    struct error *error)
{
    struct experiment *experiment =
        experiment_read_text(job->source, strlen(job->source), "experiment",
                             into->options.overrides, &into->arena, error);
    if (experiment) { /* its first input is only a name */
        experiment->inputs++;
        experiment->input_count--;
    }
    return experiment;
}

static bool apply_to_law(const variate_job *job, struct experiment *experiment, struct error *error)
{
    if (job->settings.count > 0 || job->array_count > 0 || job->kept.count > 0 || job->report)
        return error_input(
            error, NOWHERE,
            "a lone law takes no settings or constants, keeps no draws and makes no report; "
            "write an experiment");
    if (job->has_samples && (job->samples < 1 || job->samples > (uint64_t)LIMIT_COUNT))
        return error_input(error, NOWHERE, "samples must be from 1 to 2^53");
    if (job->engine)
        experiment_name_engine(experiment, (struct experiment_text){job->engine, NOWHERE});
    experiment->samples = job->has_samples ? job->samples : experiment->samples;
    experiment->has_seed = job->has_seed;
    experiment->rng.seed = job->seed;
    experiment->output.text = job->output;
    return rng_check(&experiment->rng, error);
}

static struct experiment *read_law(const variate_job *job, struct prepared *into,
                                   struct error *error)
{
    struct experiment *experiment = experiment_of_law(job->source, NULL, 0, &into->arena, error);
    return experiment && apply_to_law(job, experiment, error) ? experiment : NULL;
}

static bool may_write(const variate_job *job, struct experiment_text path, struct error *error)
{
    return !path.text || strcmp(path.text, "-") != 0 || (job->flags & VARIATE_ALLOW_STDOUT) ||
           error_input(error, path.where,
                       "the library does not write to standard output; name a file");
}

static bool read_job(const variate_job *job, struct prepared *into, struct error *error)
{
    static struct experiment *(*const readers[])(const variate_job *, struct prepared *,
                                                 struct error *) = {
        [FROM_FILE] = read_file, [FROM_TEXT] = read_text, [FROM_LAW] = read_law};
    struct run_options *options = &into->options;
    if (job->failure.kind != ERROR_NONE)
        return error_memory(error);
    if (!gather_overrides(job, into, error) ||
        !(into->experiment = readers[job->kind](job, into, error)) ||
        !add_plugins(job, into->experiment, &into->arena, error) ||
        (job->format && !(options->format = output_format_named(job->format, error))))
        return false;
    if ((job->kind != FROM_FILE || job->format) &&
        !(options->identity = arena_format(&into->arena, error, "%s\n%s", job->source,
                                           job->format ? job->format : "")))
        return false;

    /* A checkpoint holds the summary in any case, so that it does not depend on the flag. */
    options->summarise =
        into->experiment->estimate_count == 0 &&
        (!(job->flags & VARIATE_SKIP_SUMMARY) || job->checkpoint || job->report || job->table);
    options->headless = job->kind == FROM_LAW;
    options->checkpoint = job->checkpoint;
    options->report = job->report;
    options->table = job->table;
    options->function_count = job->function_count;
    options->functions = job->functions;
    return may_write(job, into->experiment->output, error) &&
           may_write(job, (struct experiment_text){job->report, NOWHERE}, error) &&
           may_write(job, (struct experiment_text){job->table, NOWHERE}, error);
}

bool variate_job_check(variate_job *job, variate_error *error)
{
    struct boundary boundary;
    boundary_enter(&boundary);
    struct prepared scratch = {0};
    bool sound = read_job(job, &scratch, &boundary.error) &&
                 run_check(scratch.experiment, &scratch.options, &boundary.error);
    arena_free(&scratch.arena);
    return boundary_leave(&boundary, sound, error);
}

static bool prepare(variate_job *job, struct error *error)
{
    struct prepared *prepared = &job->prepared;
    if (prepared->experiment)
        return true;
    prepared->options.cluster = job->cluster.size > 0 ? &job->cluster : NULL;
    bool ready = read_job(job, prepared, error);
    prepared->reporter = (struct reporter){.experiment = prepared->experiment,
                                           .options = &prepared->options,
                                           .arena = &prepared->arena};
    if (ready && job->cluster.rank == 0)
        ready = reporter_open(&prepared->reporter, error);
    ready = cluster_agree(prepared->options.cluster, ready, error) && ready;
    if (!ready)
        job_unprepare(job);
    return ready;
}

bool variate_job_prepare(variate_job *job, variate_error *error)
{
    struct boundary boundary;
    boundary_enter(&boundary);
    return boundary_leave(&boundary, prepare(job, &boundary.error), error);
}

/* One run of a job. */
struct delivery {
    variate_job *job;
    variate_on_result *on_result;
    void *data;
    struct error refusal; /* of the first result that the caller could not take, or ERROR_NONE */
};

static bool watch(void *context, const variate_progress *progress)
{
    const variate_job *job = ((const struct delivery *)context)->job;
    if (job->on_progress)
        job->on_progress(progress, job->progress_data);
    return !job->interrupted;
}

static void hand_over(struct delivery *delivery, const struct result *result)
{
    struct arena arena = {0};
    struct result_view view;
    variate_error refusal = {VARIATE_RUN_FAILED, .message = "the caller refused a result"};
    if (result_view_of(&view, result, &arena, &delivery->refusal) &&
        !delivery->on_result(&view.shown, delivery->data, &refusal))
        boundary_import(&refusal, &delivery->refusal);
    arena_free(&arena);
}

static bool none_refused(const struct delivery *delivery, struct error *error)
{
    if (delivery->refusal.kind != ERROR_NONE)
        *error = delivery->refusal;
    return delivery->refusal.kind == ERROR_NONE;
}

/* A result that is lost must fail the run, or its checkpoint would go too. The signal behind an
 * interruption may have ended the reader, so then the failure waits until the report is saved. */
static bool deliver(void *context, const struct result *result, struct error *error)
{
    struct delivery *delivery = context;
    struct reporter *reporter = &delivery->job->prepared.reporter;
    if (delivery->refusal.kind == ERROR_NONE)
        hand_over(delivery, result);
    return (delivery->job->interrupted || none_refused(delivery, error)) &&
           reporter_add(reporter, result, error);
}

static bool conclude(void *context, bool partial, struct error *error)
{
    const struct delivery *delivery = context;
    variate_job *job = delivery->job;
    struct reporter_paths paths = {0};
    if (!reporter_finish(&job->prepared.reporter, partial, &paths, error))
        return false;
    job->partial =
        (struct reporter_paths){job_copy_text(job, paths.report), job_copy_text(job, paths.table)};
    return none_refused(delivery, error);
}

bool variate_job_run_each(variate_job *job, variate_on_result *on_result, void *data,
                          variate_error *error)
{
    struct boundary boundary;
    boundary_enter(&boundary);
    job->partial = (struct reporter_paths){0};
    bool succeeded = prepare(job, &boundary.error);
    if (succeeded) {
        struct delivery delivery = {.job = job, .on_result = on_result, .data = data};
        struct run_options options = job->prepared.options;
        options.threads = job->threads;
        options.abandoned = &job->abandoned;
        options.context = &delivery;
        options.watch = watch;
        options.deliver = deliver;
        options.conclude = conclude;
        succeeded = run_experiment(job->prepared.experiment, &options, &boundary.error);
    }
    job_unprepare(job);
    job->interrupted = job->abandoned = false;
    return boundary_leave(&boundary, succeeded, error);
}
