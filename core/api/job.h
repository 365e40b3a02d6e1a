/* A job holds only what its caller has set. Preparing it reads the experiment into an arena of its
 * own, which is freed by the run and by any change. */
#ifndef API_JOB_H
#define API_JOB_H

#include "api/api.h"
#include "api/reporter.h"

#include <stdatomic.h>

enum source_kind { FROM_FILE, FROM_TEXT, FROM_LAW };

struct prepared {
    struct arena arena;
    struct experiment *experiment; /* NULL until the job is prepared */
    struct run_options options;
    struct reporter reporter; /* with no files unless this process writes them */
};

struct text_list {
    size_t count;
    const char **items;
};

struct variate_job {
    struct arena arena;
    struct error failure; /* of a setter that had no memory, or ERROR_NONE */

    enum source_kind kind;
    const char *source; /* the path, the YAML or the law */
    struct text_list plugins, settings, kept;
    bool has_samples, has_seed;
    uint64_t samples, seed;
    const char *engine, *output, *format, *report, *table, *checkpoint;
    size_t array_count, function_count;
    struct experiment_array *arrays; /* whose values are from malloc */
    variate_function *functions;
    size_t threads;
    unsigned flags;
    variate_cluster cluster; /* its size is 0 if there is none */
    variate_on_progress *on_progress;
    void *progress_data;

    atomic_bool interrupted, abandoned;
    struct prepared prepared;
    struct reporter_paths partial;
};

void job_unprepare(variate_job *job);

/* `text` is NULL if making it failed. */
bool job_list_add(struct text_list *list, const char *text, struct arena *arena,
                  struct error *error);

/* NULL for NULL. A lack of memory is left in the job's `failure`. */
const char *job_copy_text(variate_job *job, const char *text);

/* job_run.c has the calls that read, check and run a job. */

#endif
