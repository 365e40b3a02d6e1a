/* What the user sees and may do during a run: a progress bar, and Ctrl-C. */
#ifndef CLI_WATCH_H
#define CLI_WATCH_H

#include "run/run.h"

/* As run_experiment, but a signal asks the run to end (see interrupt.h), and a terminal gets a bar
 * unless `quiet`. The bar is erased before each result is delivered. `status` is the one to exit
 * with after a success. */
bool watch_run(const struct experiment *experiment, const struct run_options *options, bool quiet,
               int *status, struct error *error);

#endif
