/* The memory that the process can write to, as the kernel lists it. */
#ifndef PLUGIN_GUARD_WRITABLE_H
#define PLUGIN_GUARD_WRITABLE_H

#include "base/arena.h"

#include <stdint.h>

struct writable {
    struct writable_range {
        uintptr_t start, end;
    } * ranges; /* in order */
    size_t count;
};

bool writable_read(struct writable *writable, struct arena *arena);
bool writable_holds(const struct writable *writable, const void *address);

#endif
