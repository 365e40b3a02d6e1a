/* The --report of `variate run`. */
#ifndef CLI_REPORTER_H
#define CLI_REPORTER_H

#include "experiment/contents.h"
#include "run/run.h"

struct reporter {
    const struct experiment *experiment;
    const struct run_options *options;
    struct contents source; /* the experiment's text */
    struct arena *arena;

    struct report *report;
    uint64_t seed;
    uint64_t samples; /* of the latest point */
};

/* Before the run, with the first four fields set. */
bool reporter_open(struct reporter *reporter, struct error *error);
bool reporter_add(struct reporter *reporter, const struct result *result, struct error *error);
bool reporter_finish(const struct reporter *reporter, bool partial, struct error *error);

#endif
