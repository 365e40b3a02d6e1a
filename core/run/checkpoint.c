/* When a checkpoint is saved, and whether one may be resumed. A save replaces the file whole, after
 * the rows that it counts are on the disk, so a kill at any moment leaves a pair that agree. */
#include "run/checkpoint.h"

#include "base/clock.h"
#include "experiment/contents.h"
#include "output/file.h"
#include "output/path.h"
#include "plugin/witness.h"
#include "run/job.h"
#include "run/record.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The seconds between saves grow with the run, within these. */
#define SHORTEST_INTERVAL 0.25
#define LONGEST_INTERVAL 60.0

/* Saving may take this share of the time, and a kill may lose this share of the work. */
#define TOLERATED_SHARE 0.05

enum { FIRST_WITH_SECTIONS = 3 };

struct checkpoint {
    const struct job *job;
    const char *target;       /* its name, with links followed */
    struct record_file saved; /* owns its results; the point is the one that was read */
    struct archive migrated;  /* that point, if it was in an older format */
    double opened;
    double due;
};

static bool refuse(const struct checkpoint *checkpoint, struct error *error)
{
    error_prepend(error, "the checkpoint %s ", checkpoint->job->options.checkpoint);
    error_append(error, "; it is left as it is: name another file, or delete it to start afresh");
    return false;
}

bool checkpoint_refuse(const struct checkpoint *checkpoint, const struct archive *archive,
                       struct error *error)
{
    error_input(error, NOWHERE, "%s", archive->too_new ? "is a later version's" : "is damaged");
    return refuse(checkpoint, error);
}

static bool compare_functions(const struct checkpoint *checkpoint, struct archive *saved,
                              struct error *error)
{
    const struct job *job = checkpoint->job;
    for (size_t i = 0; i < job->options.function_count; i++) {
        bool same = true;
        saved->loading = true;
        if (job->witnesses[i] && !witness_compare(job->witnesses[i], saved, &same, error))
            return false;
        if (saved->failed)
            return checkpoint_refuse(checkpoint, saved, error);
        if (!same) {
            error_input(error, NOWHERE, "is from when %s gave other values",
                        job->options.functions[i].name);
            return refuse(checkpoint, error);
        }
    }
    return true;
}

/* Only the user knows for certain whether a function has changed. */
static bool note_resumption(struct job *job, struct error *error)
{
    if (job->options.function_count == 0)
        return true;
    job->resumption = arena_format(
        &job->arena, error, "resumed from the checkpoint %s, with the draws of an earlier run",
        job->options.checkpoint);
    return job->resumption != NULL;
}

static bool load(struct checkpoint *checkpoint, struct job *job, struct error *error)
{
    struct contents file;
    struct record_file saved;
    if (!contents_read(job->options.checkpoint, PTRDIFF_MAX, &file, &job->arena, error))
        return false;
    if (!record_decode(&saved, file.bytes, file.size, error))
        return refuse(checkpoint, error);
    uint64_t fingerprint = job->fingerprint;
    if (saved.format == 1 && !fingerprint_job(job, saved.format, &fingerprint, error))
        return false;
    /* Later saves of such a run are marked by a fingerprint with every bit flipped. */
    job->experiment.resumes_older_run =
        saved.format < FIRST_WITH_SECTIONS || saved.fingerprint == ~fingerprint;
    checkpoint->saved.fingerprint =
        job->experiment.resumes_older_run ? ~job->fingerprint : job->fingerprint;
    if (saved.fingerprint != fingerprint && saved.fingerprint != ~fingerprint) {
        error_input(error, NOWHERE,
                    "is from another experiment: its file, data, plugins or options differ");
        return refuse(checkpoint, error);
    }
    if (saved.finished > job->sweep.points)
        return checkpoint_refuse(checkpoint, &saved.results, error);
    if (!compare_functions(checkpoint, &saved.witnesses, error) || !note_resumption(job, error))
        return false;

    job->experiment.rng.seed = checkpoint->saved.seed = saved.seed;
    checkpoint->saved.format = saved.format;
    checkpoint->saved.point = saved.point;
    /* The results are written anew, since later ones will join them in today's format. */
    for (size_t i = 0; i < saved.finished; i++) {
        struct arena arena = {0};
        struct result result;
        (saved.format < FIRST_WITH_SECTIONS ? migrate_result : record_load)(&result, &saved.results,
                                                                            &arena);
        if (!saved.results.failed)
            checkpoint_add_result(checkpoint, &result);
        arena_free(&arena);
        if (saved.results.failed)
            return checkpoint_refuse(checkpoint, &saved.results, error);
    }
    return !checkpoint->saved.results.failed || error_memory(error);
}

static void release(void *resource)
{
    struct checkpoint *checkpoint = resource;
    free(checkpoint->saved.results.bytes);
    free(checkpoint->migrated.bytes);
}

struct checkpoint *checkpoint_open(struct job *job, struct error *error)
{
    const char *path = job->options.checkpoint;
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (strcmp(path, "-") == 0 || (exists && !S_ISREG(status.st_mode))) {
        error_input(error, NOWHERE,
                    "the checkpoint %s is a pipe, a device or a folder; name an ordinary file",
                    path);
        return NULL;
    }
    struct checkpoint *checkpoint = ARENA_NEW(&job->arena, struct checkpoint, 1, error);
    if (!checkpoint || !arena_defer(&job->arena, release, checkpoint, error))
        return NULL;
    checkpoint->job = job;
    checkpoint->saved.fingerprint = job->fingerprint;
    checkpoint->saved.seed = job->experiment.rng.seed;
    checkpoint->opened = clock_now();
    checkpoint->due = checkpoint->opened + SHORTEST_INTERVAL;
    checkpoint->target = path_follow(path, &job->arena, error);
    if (!checkpoint->target)
        return NULL;
    return !exists || load(checkpoint, job, error) ? checkpoint : NULL;
}

size_t checkpoint_finished(const struct checkpoint *checkpoint, struct archive *results)
{
    *results = checkpoint->saved.results;
    results->loading = true;
    return checkpoint->saved.finished;
}

struct record_point checkpoint_take_point(struct checkpoint *checkpoint,
                                          const struct method *method)
{
    struct record_point point = checkpoint->saved.point;
    checkpoint->saved.point = (struct record_point){0};
    if (point.method.size > 0 && checkpoint->saved.format < FIRST_WITH_SECTIONS) {
        migrate_state(method, &point.method, &checkpoint->migrated);
        point.method = checkpoint->migrated;
        point.method.loading = true;
    }
    return point;
}

void checkpoint_add_result(struct checkpoint *checkpoint, const struct result *result)
{
    record_save(result, &checkpoint->saved.results);
    checkpoint->saved.finished++;
}

bool checkpoint_is_due(const struct checkpoint *checkpoint)
{
    return clock_now() >= checkpoint->due;
}

bool checkpoint_save(struct checkpoint *checkpoint, const struct record_point *point,
                     struct error *error)
{
    const struct job *job = checkpoint->job;
    double began = clock_now();
    struct record_file saved = checkpoint->saved;
    saved.point = *point;
    for (size_t i = 0; i < job->options.function_count; i++)
        if (job->witnesses[i])
            witness_save(job->witnesses[i], &saved.witnesses);
    struct archive file = {0};
    record_encode(&saved, &file);
    free(saved.witnesses.bytes);

    struct output_file_request request = {.path = job->options.checkpoint,
                                          .input_count = job->experiment.input_count,
                                          .inputs = job->experiment.inputs,
                                          .durable = true};
    bool written = file.failed ? error_memory(error)
                               : output_file_save(&request, file.bytes, file.size, error);
    free(file.bytes);

    double now = clock_now();
    double interval = fmin(fmax(TOLERATED_SHARE * (now - checkpoint->opened), SHORTEST_INTERVAL),
                           LONGEST_INTERVAL);
    checkpoint->due = now + fmax(interval, (now - began) / TOLERATED_SHARE);
    return written;
}

void checkpoint_remove(const struct checkpoint *checkpoint)
{
    unlink(checkpoint->target);
}
