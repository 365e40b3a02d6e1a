/* A stack of memory for one thread, which stops allocating once it has reached its full height. */
#ifndef PLUGIN_SCRATCH_H
#define PLUGIN_SCRATCH_H

#include "base/arena.h"

struct scratch_mark {
    char *base;
    size_t used;
};

/* Start from {.arena = one that only this thread uses}. */
struct scratch {
    struct arena *arena;
    struct scratch_mark top; /* copy it to make a mark */
    size_t size;
};

/* On cache lines of its own, and not zeroed. */
void *scratch_take(struct scratch *scratch, size_t count, size_t size, struct error *error);

/* Gives back all that was taken since the mark. */
static inline void scratch_release(struct scratch *scratch, struct scratch_mark mark)
{
    scratch->top.used = scratch->top.base == mark.base ? mark.used : 0;
}

#endif
