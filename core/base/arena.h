/* Memory that is freed all at once. An arena belongs to one thread at a time; {0} is empty. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/error.h"

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

struct arena {
    struct arena_block *blocks;
    struct arena_cleanup *cleanups;
    char *next;
    size_t left;
    size_t bytes; /* held in all */
};

/* Zeroed room for `count` items, on a cache line of its own when it fills one. NULL only with an
 * error, even for a count of 0. */
void *arena_alloc(struct arena *arena, size_t count, size_t size, struct error *error);
#define ARENA_NEW(arena, type, count, error)                                                       \
    ((type *)arena_alloc(arena, count, sizeof(type), error))

/* The same, but not zeroed: for a large buffer, of which only the pages that are used then cost. */
void *arena_reserve(struct arena *arena, size_t count, size_t size, struct error *error);

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size,
                 struct error *error);
char *arena_format(struct arena *arena, struct error *error, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Returns an array, which has `count` items and was made only by this function (or is NULL), with
 * room for one more. It moves when `count` is a power of two, so appending is linear overall. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t size, struct error *error);

/* Has arena_free call release(resource), latest first. On failure it is called at once. */
bool arena_defer(struct arena *arena, void (*release)(void *), void *resource, struct error *error);

/* Has arena_free also free `inner`, which must not move. */
bool arena_adopt(struct arena *arena, struct arena *inner, struct error *error);

/* Leaves the arena empty and usable. */
void arena_free(struct arena *arena);

/* As malloc, for an array that will soon be filled. A large one gets huge pages, since faults on
 * small ones cost more than the filling does. */
void *heap_large(size_t bytes, struct error *error);

/* As arena_grow, for an array from malloc with room for *capacity items. It suits a large list
 * whose old copies should not pile up. On failure the array is left as it was. */
void *heap_grow(void *items, size_t count, size_t *capacity, size_t size, struct error *error);

#endif
