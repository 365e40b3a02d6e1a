/* Runs a user's code, and gets control back if it crashes, aborts, throws or exits. */
#ifndef PLUGIN_GUARD_GUARD_H
#define PLUGIN_GUARD_GUARD_H

#include "plugin/guard/shared.h"

#include <setjmp.h>

/* For as long as the arena lives. `path` is blamed for a crash that happens in no call. */
bool guard_begin(const char *path, struct arena *arena, struct error *error);

/* What to bind a function such as exit to, in a plugin and its libraries; NULL for any other. */
const void *guard_stand_in(const char *symbol);

enum guard_end {
    GUARD_RETURNED,
    GUARD_PUT_OFF, /* just before a write to shared memory, as its task asked */
    GUARD_BAD_ACCESS,
    GUARD_ABORTED,
    GUARD_FAILED, /* in any other way */
};

struct guard_call {
    void (*function)(void *argument);
    void *argument;
    const char *name;
    void *library;         /* NULL while it is being loaded, when there is no way back */
    struct shared *shared; /* or NULL, if it is safe on threads */
    bool alone;            /* it is expected to write to that */

    /* What became of it. */
    enum guard_end end;
    enum shared_hold hold; /* by the end, that is */
    char cause[256];       /* completes "the plugin ..." */

    /* The guard's own. */
    struct guard_call *outer;
    sigjmp_buf way_back;
};

/* The caller sets the first six fields. */
enum guard_end guard_call(struct guard_call *call);

/* Work on one thread, to which calls report, since their callers may pass over an error. */
struct guard_task {
    bool may_put_off; /* the task will be run again if a call is about to write to shared memory */
    bool failed;      /* a call did not return, and no more should be made */
    struct error *error;
};

/* NULL for none. */
void guard_set_task(struct guard_task *task);
struct guard_task *guard_task(void);

/* Unless there is none, or it has failed already. */
void guard_fail_task(const struct error *error);

#endif
