/* What a file's name leads to. */
#ifndef OUTPUT_PATH_H
#define OUTPUT_PATH_H

#include "base/arena.h"

#include <sys/stat.h>

/* Where the last part starts, and where its extension does: at the '.', or else at the end. */
const char *path_base(const char *path);
const char *path_extension(const char *path);

/* A name in the same folder. */
char *path_beside(const char *path, const char *name, struct arena *arena, struct error *error);

/* The end of a chain of symbolic links, which need not exist. */
const char *path_follow(const char *path, struct arena *arena, struct error *error);

static inline bool path_same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Whether two names mean one file, or would once it exists. */
bool path_same_file(const char *a, const char *b);

#endif
