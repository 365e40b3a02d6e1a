/* Runs an experiment: every point of its sweep, on threads or ranks, to its end or its `stop`. */
#ifndef RUN_RUN_H
#define RUN_RUN_H

#include "experiment/experiment.h"
#include "output/format.h"
#include "variate/variate.h"

#include <stdatomic.h>

/* The callbacks are called on the caller's thread. */
struct run_options {
    size_t threads;                     /* 0 for the cores that the process may use */
    const struct output_format *format; /* of the samples; NULL to go by the file's name */
    bool headless;                      /* text samples get no header */
    bool summarise;                     /* every variable, whatever else is asked */

    /* Optional. A checkpoint, or another rank, must match the experiment's files, the `overrides`
     * that it was read with, and `identity`: whatever else decides the bytes and is in no file. */
    const char *checkpoint;
    struct experiment_overrides overrides;
    const char *identity;

    /* Optional: where the caller will write a report. Results then have pictures: all of a short
     * sweep's, and of a longer one's the first, the middle and the last. */
    const char *report;
    const char *table; /* optional: where the caller will write the estimates */

    size_t function_count;
    const struct variate_function *functions; /* the caller's own, which formulas may call */

    const struct variate_cluster *cluster; /* optional; the other ranks call only watch */

    /* Optional. Once it is set, the run fails at its next chance, and writes nothing more. */
    const atomic_bool *abandoned;

    void *context;
    /* Optional, and called often. Returning false interrupts the run. */
    bool (*watch)(void *context, const struct variate_progress *progress);
    /* Called for each point, in order. The result is valid until it returns. */
    bool (*deliver)(void *context, const struct result *result, struct error *error);
    /* Optional, and called last, while a checkpoint still holds the results. `partial` if a point
     * was cut short or never began. */
    bool (*conclude)(void *context, bool partial, struct error *error);
};

bool run_experiment(const struct experiment *experiment, const struct run_options *options,
                    struct error *error);

/* Everything that a run does before its first draw, for each point. Writes nothing. Of the
 * options, it takes only the functions. */
bool run_check(const struct experiment *experiment, const struct run_options *options,
               struct error *error);

/* Loads the plugins that an experiment names. */
struct plugin_registry *run_plugins(const struct experiment *experiment, struct arena *arena,
                                    struct error *error);

#endif
