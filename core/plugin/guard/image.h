/* A plugin's file as bytes, and the private copy of it that is loaded.
 *
 * The loader serves a path or an inode that it already has, and a file that is overwritten changes
 * under the code that runs from it. A copy in memory has neither trouble. */
#ifndef PLUGIN_GUARD_IMAGE_H
#define PLUGIN_GUARD_IMAGE_H

#include "base/arena.h"

#define PLUGIN_REBUILD "build it again with cc -shared -fPIC $(pkg-config --cflags variate-plugin)"

struct image {
    const char *path; /* absolute */
    char *bytes;
    size_t size;
};

/* Refuses what is not a whole shared library for this processor. The bytes last as long as the
 * arena. */
bool image_read(const char *path, struct image *image, struct arena *arena, struct error *error);

bool image_defines(const struct image *image, const char *symbol);

/* Whether it is malloc, operator new or one of their kin, which all of a process must share. */
bool image_is_allocator(const char *symbol);

/* A descriptor of a copy in which the plugin's own symbols win over the process's, or -1 if the
 * system allows none. */
int image_copy(const struct image *image);

#endif
