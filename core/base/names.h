/* A hash table from names to indices, so that large experiments take linear time. */
#ifndef BASE_NAMES_H
#define BASE_NAMES_H

#include "base/arena.h"

/* {0} is empty. */
struct names {
    struct names_entry *entries;
    size_t count;
    size_t capacity;
};

/* Adds the name, or changes its index. The name is borrowed, not copied. */
bool names_put(struct names *names, const char *name, size_t index, struct arena *arena,
               struct error *error);
bool names_find(const struct names *names, const char *name, size_t *index);

#endif
