#include "experiment/contents.h"

#include <stdio.h>
#include <sys/stat.h>

/* A pipe or a device does not tell its size. Pages that are never filled cost nothing. */
enum { MOST_FROM_STREAM = 256 << 20 };

static bool unreadable(const char *path, struct error *error)
{
    return error_input(error, NOWHERE, "cannot read %s: %m", path);
}

static bool too_large(const char *path, size_t most, struct error *error)
{
    return error_input(error, NOWHERE, "%s is too large: the limit is %zu MB", path, most >> 20);
}

static bool read_all(FILE *file, const char *path, size_t most, struct contents *contents,
                     struct arena *arena, struct error *error)
{
    struct stat status;
    if (fstat(fileno(file), &status) != 0)
        return unreadable(path, error);
    if ((size_t)status.st_size > most)
        return too_large(path, most, error);
    size_t room = most < MOST_FROM_STREAM ? most : MOST_FROM_STREAM;
    if (S_ISREG(status.st_mode))
        room = (size_t)status.st_size;

    char *bytes = ARENA_NEW(arena, char, room + 1, error);
    if (!bytes)
        return false;
    *contents = (struct contents){bytes, fread(bytes, 1, room + 1, file)};
    if (ferror(file))
        return unreadable(path, error);
    if (contents->size > room && S_ISREG(status.st_mode))
        return error_input(error, NOWHERE, "%s grew while it was read; try again", path);
    return contents->size <= room || too_large(path, room, error);
}

bool contents_read(const char *path, size_t most, struct contents *contents, struct arena *arena,
                   struct error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return unreadable(path, error);
    bool read = read_all(file, path, most, contents, arena, error);
    fclose(file);
    return read;
}
