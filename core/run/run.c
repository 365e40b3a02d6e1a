/* Takes a job's points in order, and delivers their results. */
#include "run/run.h"

#include "plugin/registry.h"
#include "run/checkpoint.h"
#include "run/cluster.h"
#include "run/job.h"
#include "run/ranks.h"
#include "run/record.h"

/* Delivers again what an earlier run finished, so that the whole output is an unbroken run's. */
static bool replay(const struct job *job, size_t *finished, struct error *error)
{
    struct archive results = {0};
    *finished = job->checkpoint ? checkpoint_finished(job->checkpoint, &results) : 0;
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < *finished; i++) {
        struct arena arena = {0};
        struct result result;
        record_load(&result, &results, &arena);
        result.remark = job->resumption;
        results.failed |= result.sweep_count != job->sweep.count;
        succeeded = results.failed ? checkpoint_refuse(job->checkpoint, &results, error)
                                   : job->options.deliver(job->options.context, &result, error);
        arena_free(&arena);
    }
    return succeeded;
}

/* A point of one task ends before it can be interrupted. */
static bool may_start(const struct job *job, size_t point)
{
    struct variate_progress progress = {.point = point, .points = job->sweep.points};
    return !job->options.watch || job->options.watch(job->options.context, &progress);
}

/* The run's last result is saved before it is delivered, so that a full disk cannot lose it. */
static bool finish_point(const struct job *job, size_t point, const struct result *result,
                         bool *interrupted, struct error *error)
{
    bool complete = result->end != RESULT_INTERRUPTED;
    bool last = point + 1 == job->sweep.points;
    *interrupted = !complete || (!last && !may_start(job, point + 1));
    bool saved = true;
    if (complete && job->checkpoint) {
        checkpoint_add_result(job->checkpoint, result);
        if (last || *interrupted || checkpoint_is_due(job->checkpoint))
            saved = checkpoint_save(job->checkpoint, &(struct record_point){0}, error);
    }
    return job->options.deliver(job->options.context, result, error) && saved;
}

static bool run_points(const struct job *job, size_t first, bool *interrupted, struct error *error)
{
    size_t ranks = ranks_share_points(job) ? job->options.cluster->size : 1;
    bool succeeded = true;
    for (size_t point = first; succeeded && !*interrupted && point < job->sweep.points; point++) {
        struct arena arena = {0};
        struct result result;
        size_t rank = (point - first) % ranks;
        succeeded = (rank == 0 ? point_run(job, point, &result, &arena, error)
                               : ranks_receive_point(job, rank, &result, &arena, error)) &&
                    finish_point(job, point, &result, interrupted, error);
        arena_free(&arena);
    }
    return succeeded;
}

static bool lead(struct job *job, struct error *error)
{
    size_t finished = 0;
    if (job->options.checkpoint && !(job->checkpoint = checkpoint_open(job, error)))
        return false;
    if (!replay(job, &finished, error))
        return false;

    bool interrupted = false;
    if (ranks_share_points(job))
        ranks_start_points(job, finished);
    bool succeeded = run_points(job, finished, &interrupted, error);
    if (ranks_share_points(job))
        cluster_dismiss(job->options.cluster);
    if (succeeded && job->options.conclude)
        succeeded = job->options.conclude(job->options.context, interrupted, error);
    if (succeeded && !interrupted && job->checkpoint)
        checkpoint_remove(job->checkpoint);
    return succeeded;
}

bool run_experiment(const struct experiment *experiment, const struct run_options *options,
                    struct error *error)
{
    struct job job;
    const struct variate_cluster *cluster = options->cluster;
    bool opened = job_open(&job, experiment, options, error);
    opened = plugin_none_crashed(job.plugins, error) && opened;
    if (job_ranks(&job) > 1) {
        size_t cores = cluster_share_cores(cluster);
        job.options.threads = options->threads > 0 ? options->threads : cores;
    }
    bool succeeded = cluster_agree(cluster, opened, error) &&
                     cluster_agree(cluster, ranks_compare_jobs(&job, error), error);
    if (succeeded && cluster && cluster->rank > 0) {
        ranks_serve(&job);
    } else if (succeeded) {
        succeeded = lead(&job, error);
        if (cluster)
            ranks_release(&job);
    }
    arena_free(&job.arena);
    return succeeded;
}

bool run_check(const struct experiment *experiment, const struct run_options *options,
               struct error *error)
{
    struct job job;
    struct run_options own = {.summarise = experiment->estimate_count == 0,
                              .function_count = options->function_count,
                              .functions = options->functions};
    bool succeeded = job_open(&job, experiment, &own, error);
    succeeded = plugin_none_crashed(job.plugins, error) && succeeded;
    for (size_t point = 0; succeeded && point < job.sweep.points; point++) {
        struct arena arena = {0};
        const struct method *method = job_plan(&job, point, &arena, error);
        succeeded = (plugin_none_crashed(job.plugins, error) && method) ||
                    sweep_blame(&job.sweep, point, error);
        arena_free(&arena);
    }
    arena_free(&job.arena);
    return succeeded;
}
