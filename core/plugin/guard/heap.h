/* The blocks of the heap that a plugin's globals point to, as a static std::vector does. They share
 * their pages with other data, so a write to one can be seen only by comparing. */
#ifndef PLUGIN_GUARD_HEAP_H
#define PLUGIN_GUARD_HEAP_H

#include "plugin/guard/object.h"

#include <sys/uio.h>

enum { HEAP_MOST_BLOCKS = 64 };

struct heap_blocks {
    size_t count;
    struct iovec items[HEAP_MOST_BLOCKS];
};

/* Adds those that words of this memory point to, as far as there is room. */
void heap_find_blocks(struct heap_blocks *blocks, struct span roots);

/* Of the start of each block. They need not be there any longer. */
uint64_t heap_hash(const struct heap_blocks *blocks);

#endif
