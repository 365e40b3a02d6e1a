#include "run/fingerprint.h"

#include "base/hash.h"
#include "base/limits.h"
#include "base/names.h"
#include "experiment/contents.h"
#include "plugin/registry.h"

#include <string.h>
#include <sys/stat.h>

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return text ? hash_bytes(hash, text, strlen(text) + 1) : hash;
}

static bool hash_file(uint64_t *hash, const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_input(
            error, NOWHERE,
            "a run with a checkpoint or several ranks must be able to read %s again; "
            "save it as a file",
            path);
    struct arena arena = {0};
    struct contents contents;
    bool read = contents_read(path, LIMIT_DATA_BYTES, &contents, &arena, error);
    if (read)
        *hash = hash_bytes(*hash, contents.bytes, contents.size);
    arena_free(&arena);
    return read;
}

/* Only a plan shows which plugins a job calls by name; if it fails, so will the run. The bundled
 * ones are left out, so that a later version can resume. */
static bool hash_added_plugins(const struct job *job, uint64_t *hash, struct error *error)
{
    struct arena arena = {0};
    struct error unused;
    job_plan(job, 0, &arena, &unused);
    arena_free(&arena);
    for (size_t i = 0; plugin_name_at(job->plugins, i); i++) {
        const char *path = plugin_added_file_at(job->plugins, i);
        uint64_t own = HASH_START;
        if (path && !hash_file(&own, path, error))
            return false;
        *hash += path ? own : 0; /* a sum, since the names come in no order */
    }
    return true;
}

/* Format 1 hashed a file once for each constant that named it. */
static bool hash_inputs(const struct experiment *experiment, uint64_t format, uint64_t *hash,
                        struct error *error)
{
    struct arena arena = {0};
    struct names seen = {0};
    bool hashed = true;
    for (size_t i = 0; hashed && i < experiment->input_count; i++) {
        const char *path = experiment->inputs[i];
        size_t unused;
        if (format == 1 || !names_find(&seen, path, &unused))
            hashed = hash_file(hash, path, error) && names_put(&seen, path, i, &arena, error);
    }
    arena_free(&arena);
    return hashed;
}

bool fingerprint_job(const struct job *job, uint64_t format, uint64_t *hash, struct error *error)
{
    const struct experiment_overrides *overrides = &job->options.overrides;
    *hash = hash_bytes(HASH_START, &job->options.summarise, sizeof job->options.summarise);
    *hash = hash_text(*hash, job->options.report ? "with pictures" : NULL);
    *hash = hash_text(*hash, overrides->output);
    for (size_t i = 0; i < overrides->count; i++)
        *hash = hash_text(*hash, overrides->settings[i]);
    return hash_inputs(&job->experiment, format, hash, error) &&
           hash_added_plugins(job, hash, error);
}
