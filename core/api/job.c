/* Makes a job, and sets its options. */
#include "api/job.h"

#include "base/limits.h"
#include "base/whole.h"

#include <stdlib.h>
#include <string.h>

void job_unprepare(variate_job *job)
{
    arena_free(&job->prepared.arena);
    job->prepared = (struct prepared){0};
}

const char *job_copy_text(variate_job *job, const char *text)
{
    return text ? arena_copy(&job->arena, text, strlen(text) + 1, 1, &job->failure) : NULL;
}

bool job_list_add(struct text_list *list, const char *text, struct arena *arena,
                  struct error *error)
{
    const char **items = arena_grow(arena, list->items, list->count, sizeof *items, error);
    if (!items || !text)
        return false;
    list->items = items;
    items[list->count++] = text;
    return true;
}

static variate_job *new_job(enum source_kind kind, const char *source, const char *const *plugins,
                            variate_error *error)
{
    struct boundary boundary;
    boundary_enter(&boundary);
    variate_job *job = BOUNDARY_NEW_HANDLE(variate_job, &boundary.error);
    if (job) {
        job->kind = kind;
        job->source = job_copy_text(job, source);
        for (size_t i = 0; plugins && plugins[i]; i++)
            job_list_add(&job->plugins, job_copy_text(job, plugins[i]), &job->arena, &job->failure);
    }
    return BOUNDARY_RETURN(&boundary, job, job != NULL, error);
}

variate_job *variate_job_from_file(const char *path, variate_error *error)
{
    return new_job(FROM_FILE, path, NULL, error);
}

variate_job *variate_job_from_text(const char *yaml, variate_error *error)
{
    return new_job(FROM_TEXT, yaml, NULL, error);
}

variate_job *variate_job_from_law(const char *law, const char *const *plugins, variate_error *error)
{
    return new_job(FROM_LAW, law, plugins, error);
}

void variate_job_free(variate_job *job)
{
    if (!job)
        return;
    job_unprepare(job);
    for (size_t i = 0; i < job->array_count; i++)
        free((void *)job->arrays[i].values);
    arena_free(&job->arena);
}

void variate_job_add_plugin(variate_job *job, const char *path)
{
    job_list_add(&job->plugins, job_copy_text(job, path), &job->arena, &job->failure);
    job_unprepare(job);
}

void variate_job_set(variate_job *job, const char *setting)
{
    job_list_add(&job->settings, job_copy_text(job, setting), &job->arena, &job->failure);
    job_unprepare(job);
}

void variate_job_set_samples(variate_job *job, uint64_t samples)
{
    job->has_samples = true;
    job->samples = samples;
    job_unprepare(job);
}

void variate_job_set_seed(variate_job *job, uint64_t seed)
{
    job->has_seed = true;
    job->seed = seed;
    job_unprepare(job);
}

static void set_text(variate_job *job, const char **field, const char *text)
{
    *field = job_copy_text(job, text);
    job_unprepare(job);
}

void variate_job_set_engine(variate_job *job, const char *engine)
{
    set_text(job, &job->engine, engine);
}

void variate_job_set_output(variate_job *job, const char *path)
{
    set_text(job, &job->output, path);
}

void variate_job_set_format(variate_job *job, const char *format)
{
    set_text(job, &job->format, format);
}

void variate_job_set_report(variate_job *job, const char *path)
{
    set_text(job, &job->report, path);
}

void variate_job_set_table(variate_job *job, const char *path)
{
    set_text(job, &job->table, path);
}

void variate_job_set_checkpoint(variate_job *job, const char *path)
{
    set_text(job, &job->checkpoint, path);
}

/* The job's constant of that name, which it gains if need be. */
static struct experiment_array *find_array(variate_job *job, const char *name)
{
    for (size_t i = 0; i < job->array_count; i++)
        if (strcmp(job->arrays[i].name, name) == 0)
            return &job->arrays[i];
    struct experiment_array *arrays =
        arena_grow(&job->arena, job->arrays, job->array_count, sizeof *arrays, &job->failure);
    if (!arrays || !(arrays[job->array_count].name = job_copy_text(job, name)))
        return NULL;
    job->arrays = arrays;
    return &arrays[job->array_count++];
}

static void set_array(variate_job *job, const char *name, const double *values, struct shape shape)
{
    job_unprepare(job);
    struct experiment_array *array = find_array(job, name);
    if (!array)
        return;
    free((void *)array->values);
    array->shape = shape;
    array->values = NULL;
    if (shape.rows == 0 || shape.columns == 0 ||
        shape.rows > LIMIT_DATA_BYTES / sizeof *values / shape.columns)
        return;
    size_t bytes = shape_width(shape) * sizeof *values;
    double *copy = heap_large(bytes, &job->failure);
    array->values = copy ? memcpy(copy, values, bytes) : NULL;
}

void variate_job_set_number(variate_job *job, const char *name, double value)
{
    set_array(job, name, &value, SHAPE_SCALAR);
}

void variate_job_set_vector(variate_job *job, const char *name, const double *values, size_t length)
{
    set_array(job, name, values, shape_vector(length));
}

void variate_job_set_matrix(variate_job *job, const char *name, const double *values, size_t rows,
                            size_t columns)
{
    set_array(job, name, values, shape_matrix(rows, columns));
}

void variate_job_set_function(variate_job *job, const variate_function *function)
{
    job_unprepare(job);
    size_t i = 0;
    while (i < job->function_count && strcmp(job->functions[i].name, function->name) != 0)
        i++;
    const char *name = job_copy_text(job, function->name);
    variate_function *functions =
        i < job->function_count
            ? job->functions
            : arena_grow(&job->arena, job->functions, i, sizeof *functions, &job->failure);
    if (!name || !functions)
        return;
    functions[i] = *function;
    functions[i].name = name;
    job->functions = functions;
    job->function_count = whole_max(job->function_count, i + 1);
}

void variate_job_keep(variate_job *job, const char *name)
{
    if (name)
        job_list_add(&job->kept, job_copy_text(job, name), &job->arena, &job->failure);
    else
        job->kept = (struct text_list){0};
    job_unprepare(job);
}

void variate_job_set_threads(variate_job *job, size_t threads)
{
    job->threads = threads;
}

void variate_job_set_flags(variate_job *job, unsigned flags)
{
    job->flags = flags;
    job_unprepare(job);
}

void variate_job_set_cluster(variate_job *job, const variate_cluster *cluster)
{
    job->cluster = cluster ? *cluster : (variate_cluster){0};
    job_unprepare(job);
}

void variate_job_set_progress(variate_job *job, variate_on_progress *on_progress, void *data)
{
    job->on_progress = on_progress;
    job->progress_data = data;
}

void variate_job_interrupt(variate_job *job)
{
    job->interrupted = true;
}

void variate_job_abandon(variate_job *job)
{
    job->abandoned = true;
}

const char *variate_job_output(const variate_job *job)
{
    return job->prepared.experiment ? job->prepared.experiment->output.text : NULL;
}

const char *variate_job_partial_report(const variate_job *job)
{
    return job->partial.report;
}

const char *variate_job_partial_table(const variate_job *job)
{
    return job->partial.table;
}
