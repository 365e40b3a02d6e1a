/* A whole input file in memory. */
#ifndef EXPERIMENT_CONTENTS_H
#define EXPERIMENT_CONTENTS_H

#include "base/arena.h"

struct contents {
    const char *bytes;
    size_t size;
};

/* A file of more than `most` bytes is refused, unread if its size is known. */
bool contents_read(const char *path, size_t most, struct contents *contents, struct arena *arena,
                   struct error *error);

#endif
