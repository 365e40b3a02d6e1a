/* Many arrays of doubles of one length, as a thread's work needs. */
#ifndef BASE_TILES_H
#define BASE_TILES_H

#include "base/arena.h"

/* Points each of the `count` pointers at `length` zeros of its own. */
static inline bool tiles_new(size_t count, double **const *tiles, size_t length,
                             struct arena *arena, struct error *error)
{
    for (size_t i = 0; i < count; i++)
        if (!(*tiles[i] = ARENA_NEW(arena, double, length, error)))
            return false;
    return true;
}

#endif
