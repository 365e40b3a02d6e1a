/* A run as one HTML page, which needs no script and no network. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "estimate/result.h"
#include "output/file.h"

#include <stdio.h>

/* Opens the file, so that a path that cannot be written is found before the run. Freeing the arena
 * before report_commit leaves an old file as it was. */
struct report;
struct report *report_open(const struct output_file_request *file, struct arena *arena,
                           struct error *error);

/* For each point of the sweep, in order. */
bool report_add(struct report *report, const struct result *result, struct error *error);

/* What the results came from. */
struct report_origin {
    const char *path;
    const char *text; /* of the experiment */
    size_t length;
    const char *const *command; /* the words that repeat the run, ending in NULL; or NULL */
    bool partial;               /* the run was interrupted */
};

/* A partial page never replaces a file: `path` gets the name that the page took. */
bool report_commit(struct report *report, const struct report_origin *origin, const char **path,
                   struct error *error);

/* fragment.c: the tables of a run, or of a sweep's points, to be put in another page. */
void report_fragment(FILE *out, size_t count, const struct result *const *results);

#endif
