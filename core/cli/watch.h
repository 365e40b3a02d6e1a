/* What the user sees and may do during a run: a progress bar, and Ctrl-C. */
#ifndef CLI_WATCH_H
#define CLI_WATCH_H

#include "run/run.h"

struct watch {
    bool has_bar;
    bool shown;
    double started;
    double drawn_at;
    double first_fraction; /* above 0 in a run that resumed */
    bool has_first;
};

/* From here on, SIGINT and SIGTERM ask the run to end. A bar is only ever drawn on a terminal. */
void watch_start(struct watch *watch, bool quiet);

/* For run_options' watch. */
bool watch_progress(struct watch *watch, const struct run_progress *progress);

/* Erases the bar, before something else is printed. */
void watch_clear(struct watch *watch);

/* The status, or as shells report it if a signal ended the run. */
int watch_status(int status);

#endif
