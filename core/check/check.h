/* Tests a plugin against itself: whatever two of its slots both imply, they must agree on. */
#ifndef CHECK_CHECK_H
#define CHECK_CHECK_H

#include "base/error.h"

enum check_verdict { CHECK_PASSED, CHECK_FAILED, CHECK_SKIPPED, CHECK_VERDICTS };

struct check_finding {
    const char *name;
    enum check_verdict verdict;
    const char *text; /* what was found to hold, the fault, or why it cannot be checked */
};

struct check_request {
    const char *path;
    const char *call; /* such as "gamma(2, rate=3)"; NULL to have several picked */

    void *context;
    void (*begin_call)(void *context, const char *call);
    void (*report)(void *context, struct check_finding finding);
};

/* A fault is a finding. This fails only if there is nothing to test: the file cannot be loaded, or
 * no call of it is accepted. The seed is fixed, and a sound plugin fails once in a million. */
bool check_plugin(const struct check_request *request, struct error *error);

#endif
