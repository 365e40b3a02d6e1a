/* What the user sees and may do during a run: a progress bar, and Ctrl-C. */
#ifndef CLI_WATCH_H
#define CLI_WATCH_H

#include "run/run.h"

struct watch_outcome {
    bool partial; /* a point was cut short, or never began */
    int status;   /* to exit with; as shells report it if a signal ended the run */
};

/* As run_experiment, but SIGINT and SIGTERM ask the run to end, and a terminal gets a bar unless
 * `quiet`. The bar is erased before each result is delivered. */
bool watch_run(const struct experiment *experiment, const struct run_options *options, bool quiet,
               struct watch_outcome *outcome, struct error *error);

#endif
