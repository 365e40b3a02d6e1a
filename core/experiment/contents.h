/* A whole input file in memory. */
#ifndef EXPERIMENT_CONTENTS_H
#define EXPERIMENT_CONTENTS_H

#include "base/arena.h"

#include <string.h>

struct contents {
    const char *bytes; /* a file's are followed by a terminator */
    size_t size;
};

/* A file of more than `most` bytes is refused, unread if its size is known. */
bool contents_read(const char *path, size_t most, struct contents *contents, struct arena *arena,
                   struct error *error);

/* Takes off a UTF-8 byte-order mark, and refuses what is not text: UTF-16 is full of zero bytes. */
static inline bool contents_as_text(struct contents *contents, struct error *error)
{
    if (memchr(contents->bytes, '\0', contents->size))
        return error_input(error, NOWHERE,
                           "this is UTF-16, a workbook or no text at all; save it as plain text or "
                           "CSV, in UTF-8");
    if (contents->size >= 3 && memcmp(contents->bytes, "\ufeff", 3) == 0)
        *contents = (struct contents){contents->bytes + 3, contents->size - 3};
    return true;
}

#endif
