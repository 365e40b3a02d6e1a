/* What all the points of one run of an experiment share. */
#ifndef RUN_JOB_H
#define RUN_JOB_H

#include "method/method.h"
#include "run/run.h"
#include "run/sweep.h"

struct job {
    struct arena arena;
    struct experiment experiment; /* a copy, which has its seed */
    struct run_options options;   /* with the format filled in */
    struct plugin_registry *plugins;
    struct witness **witnesses; /* for each function; NULL for one that has none */
    struct sweep sweep;
    struct checkpoint *checkpoint; /* or NULL */
    const char *resumption;        /* a remark for its results, if it resumed with functions */
    uint64_t fingerprint;          /* only with a checkpoint or several ranks */

    /* The files that samples must not replace: the inputs, and the run's other outputs. */
    size_t spared_count;
    const char **spared;
};

/* Free the job's arena afterwards, also on failure. */
bool job_open(struct job *job, const struct experiment *experiment,
              const struct run_options *options, struct error *error);

size_t job_ranks(const struct job *job);

/* How many threads to ask of a pool. */
size_t job_threads(const struct job *job);

/* The method that makes one point's draws. */
struct method *job_plan(const struct job *job, size_t point, struct arena *arena,
                        struct error *error);

/* point.c */

/* The result lives in the arena. */
bool point_run(const struct job *job, size_t point, struct result *result, struct arena *arena,
               struct error *error);

/* fingerprint.c */

/* A hash of all that decides the bytes, but for a fresh seed. Threads and ranks do not.
 * `format` is that of the checkpoint that it is to be compared with. */
bool fingerprint_job(const struct job *job, uint64_t format, uint64_t *hash, struct error *error);

#endif
