/* Runs one point of a job, from its plan to its result and its sample file. Tasks are taken in
 * order, and only between two of them may the run be saved, interrupted or ended by the clock. So
 * time decides where a run pauses, but never what it draws. */
#include "run/job.h"

#include "base/clock.h"
#include "output/samples.h"
#include "plugin/guard/sharing.h"
#include "report/gather.h"
#include "run/checkpoint.h"
#include "run/cluster.h"
#include "run/kept.h"
#include "run/ranks.h"

#include <math.h>
#include <stdlib.h>

enum pause { RUNNING, SAVE_DUE, TIME_UP, INTERRUPTED, FAILED };

struct point {
    const struct job *job;
    size_t index;
    struct arena *arena;
    struct method *method;
    struct output_samples *samples; /* or NULL */
    struct pictures *pictures;      /* or NULL */
    struct kept *kept;              /* or NULL */
    double started;                 /* on the clock; earlier by the time before a checkpoint */
    bool interrupt_asked;

    enum pause pause; /* why the last round was cut short */
    const struct method_task *failed_task;
    struct error *error;
};

static bool open_samples(struct point *point, struct output_mark resume)
{
    const struct job *job = point->job;
    const struct experiment *experiment = &job->experiment;
    if (!experiment->output.text)
        return true;
    const struct columns *columns = &point->method->collector->columns;
    struct output_request request = {
        .path = sweep_file_name(&job->sweep, point->index, experiment->output.text, point->arena,
                                point->error),
        .format = job->options.format,
        .column_count = columns->count,
        .names = job->options.headless ? NULL : columns->names,
        .rows = point->method->samples,
        .input_count = job->spared_count,
        .inputs = job->spared,
        .resumable = job->checkpoint != NULL,
        .resume = resume,
    };
    point->samples = request.path ? output_open(&request, point->arena, point->error) : NULL;
    return point->samples || error_locate(point->error, experiment->output.where);
}

static bool open_pictures(struct point *point)
{
    if (!point->method->collector->observer)
        return true;
    point->pictures = ARENA_NEW(point->arena, struct pictures, 1, point->error);
    return point->pictures != NULL;
}

static bool open_kept(struct point *point)
{
    return point->method->collector->kept.count == 0 ||
           (point->kept = kept_new(point->job, point->method, point->arena, point->error));
}

static bool is_wanted(const struct point *point)
{
    const atomic_bool *abandoned = point->job->options.abandoned;
    return !abandoned || !*abandoned || error_run(point->error, NOWHERE, "the run was abandoned");
}

static void archive_state(struct point *point, struct archive *archive)
{
    method_archive(point->method, archive);
    if (point->pictures)
        pictures_archive_histories(point->pictures, archive);
    if (point->kept)
        kept_archive(point->kept, archive);
}

static bool save(struct point *point)
{
    struct record_point state = {.seconds = clock_now() - point->started};
    if (point->samples && !output_sync(point->samples, &state.samples, point->error))
        return false;
    archive_state(point, &state.method);
    bool saved = checkpoint_save(point->job->checkpoint, &state, point->error);
    free(state.method.bytes);
    return saved;
}

/* If the unfinished sample file has gone or changed, the point starts again, to the same bytes. */
static bool resume(struct point *point)
{
    struct checkpoint *checkpoint = point->job->checkpoint;
    struct record_point state =
        checkpoint ? checkpoint_take_point(checkpoint, point->method) : (struct record_point){0};
    if (state.method.failed)
        return checkpoint_refuse(checkpoint, &state.method, point->error);
    if (!open_samples(point, state.samples))
        return false;
    if (state.method.size == 0) /* saving at once finds a path that cannot be written */
        return !checkpoint || point->index > 0 || save(point);

    struct output_mark kept = {0};
    if (point->samples && !output_sync(point->samples, &kept, point->error))
        return false;
    if (kept.size != state.samples.size)
        return true;
    point->started -= state.seconds;
    archive_state(point, &state.method);
    return (!state.method.failed && state.method.cursor == state.method.size) ||
           checkpoint_refuse(checkpoint, &state.method, point->error);
}

static enum pause find_pause(struct point *point)
{
    const struct job *job = point->job;
    const struct method *method = point->method;
    struct variate_progress progress = {.point = point->index,
                                        .points = job->sweep.points,
                                        .draws = method->collector->draws,
                                        .seconds = clock_now() - point->started};
    double limit = job->experiment.max_seconds;
    progress.fraction = fmax((double)progress.draws / (double)method->samples,
                             limit > 0 ? fmin(progress.seconds / limit, 1) : 0);
    if (job->options.watch && !job->options.watch(job->options.context, &progress))
        point->interrupt_asked = true;

    enum method_place place = method->slots->place(method);
    if (progress.draws >= method->samples)
        return RUNNING;
    if (point->interrupt_asked && place >= METHOD_READABLE)
        return INTERRUPTED;
    if (limit > 0 && place == METHOD_REPEATABLE && progress.seconds * method->growth >= limit)
        return TIME_UP;
    return job->checkpoint && checkpoint_is_due(job->checkpoint) ? SAVE_DUE : RUNNING;
}

static bool store_rows(const struct point *point, const struct collect_part *part)
{
    return (!point->samples ||
            output_write(point->samples, part->rows, part->size, point->error)) &&
           (!point->kept || kept_add(point->kept, part, point->error));
}

static bool take(void *context, struct method_task *task, const struct error *failure)
{
    struct point *point = context;
    if (failure) {
        *point->error = *failure;
        point->failed_task = task;
        point->pause = FAILED;
    } else if (!is_wanted(point) || !store_rows(point, &task->part)) {
        point->pause = FAILED;
    } else {
        method_merge(point->method, task);
        bool read =
            !point->pictures || gather_readings(point->pictures, point->method, point->error);
        point->pause = read ? find_pause(point) : FAILED;
    }
    /* Other tasks go on meanwhile: to cut the round would throw their work away. */
    if (point->pause == SAVE_DUE)
        point->pause = save(point) ? RUNNING : FAILED;
    return point->pause == RUNNING;
}

/* A callback's draws may be costly, and the user can mend it without changing the experiment. So
 * the run is saved, to go on from there. */
static void save_before_failure(const struct point *point)
{
    struct error unused;
    struct point quiet = *point;
    quiet.error = &unused;
    if (point->failed_task && point->job->checkpoint && point->job->options.function_count > 0)
        save(&quiet);
}

static bool run_rounds(struct point *point, struct arena *arena)
{
    const struct job *job = point->job;
    struct method *method = point->method;
    struct ranks_runner runner = {.method = method,
                                  .pool = pool_new(method, job_threads(job), arena, point->error)};
    if (!runner.pool || (ranks_share_tasks(job) &&
                         !(runner.spare = method->slots->new_task(method, arena, point->error))))
        return false;

    for (point->pause = RUNNING; point->pause == RUNNING;) {
        struct method_round round;
        if (!method->slots->next_round(method, &round, point->error) ||
            !plugin_none_crashed(job->plugins, point->error))
            return false;
        if (round.first == round.end)
            break;
        if (runner.spare)
            ranks_run_round(job, point->index, runner, round, take, point);
        else
            pool_run(runner.pool, round, 1, take, point);
    }
    if (point->pause == INTERRUPTED && job->checkpoint)
        return save(point);
    save_before_failure(point);
    return point->pause != FAILED;
}

/* A failure stands unless the method has learnt from it and no biased row has left. */
static bool run_with_restarts(struct point *point)
{
    const struct method_slots *slots = point->method->slots;
    for (;;) {
        struct arena runner = {0};
        point->failed_task = NULL;
        bool succeeded = run_rounds(point, &runner);
        bool again = point->failed_task && slots->restart &&
                     slots->restart(point->method, point->failed_task, point->error) &&
                     (!point->samples || output_rewind(point->samples));
        arena_free(&runner);
        if (!again)
            return succeeded;
        if (point->kept)
            kept_clear(point->kept);
        /* The saved state must not outlive the rows that it counts. */
        if (point->job->checkpoint && !save(point))
            return false;
    }
}

static bool close_samples(const struct point *point, struct result *result)
{
    if (!point->samples)
        return true;
    uint64_t rows = result->samples - point->method->collector->dropped;
    if (point->pause != INTERRUPTED)
        return output_commit(point->samples, rows, point->error);

    /* A checkpoint's rows wait for the next run. Another rank's are dropped, as its result is. */
    const struct variate_cluster *cluster = point->job->options.cluster;
    if (point->job->checkpoint || (cluster && cluster->rank > 0))
        return true;
    const char *path = NULL;
    return output_commit_partial(point->samples, rows, &path, point->error) &&
           method_warn(
               result,
               arena_format(point->arena, point->error, "the samples so far are in %s", path),
               point->arena, point->error);
}

static enum result_end end_of(const struct point *point)
{
    if (point->pause == INTERRUPTED)
        return RESULT_INTERRUPTED;
    const struct experiment *experiment = &point->job->experiment;
    return experiment_has_goal(experiment) && !point->method->goal_met ? RESULT_CAPPED
                                                                       : RESULT_COMPLETE;
}

static bool conclude(const struct point *point, struct result *result)
{
    const struct sweep *sweep = &point->job->sweep;
    struct result_setting *settings =
        ARENA_NEW(point->arena, struct result_setting, sweep->count, point->error);
    if (!settings || !method_read(point->method, result, point->arena, point->error) ||
        !plugin_none_crashed(point->job->plugins, point->error) || !is_wanted(point))
        return false;
    for (size_t i = 0; i < sweep->count; i++)
        settings[i] = sweep_setting(sweep, point->index, i);
    const char *resumption = point->job->resumption;
    result->remark = resumption ? resumption : sharing_warning(point->job->plugins);
    result->sweep = settings;
    result->sweep_count = sweep->count;
    result->end = end_of(point);
    if (!close_samples(point, result))
        return false;
    result->seconds = clock_now() - point->started;
    result->pictures = point->pictures;
    result->draws = point->kept ? kept_finish(point->kept) : NULL;
    return !point->pictures ||
           gather_pictures(point->pictures, point->method, result, point->arena, point->error);
}

bool point_run(const struct job *job, size_t point, struct result *result, struct arena *arena,
               struct error *error)
{
    struct point self = {
        .job = job, .index = point, .arena = arena, .started = clock_now(), .error = error};
    self.method = job_plan(job, point, arena, error);
    bool succeeded = plugin_none_crashed(job->plugins, error) && self.method && is_wanted(&self) &&
                     open_pictures(&self) && open_kept(&self) && resume(&self) &&
                     run_with_restarts(&self) && conclude(&self, result);
    /* Of several crashes, that of the lowest task is reported, and not the earliest. */
    if (!self.failed_task && !plugin_none_crashed(job->plugins, error))
        succeeded = false;
    return succeeded || sweep_blame(&job->sweep, point, error);
}
