#include "plugin/scratch.h"

enum { CACHE_LINE = 64 };

void *scratch_take(struct scratch *scratch, size_t count, size_t size, struct error *error)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 8) {
        error_memory(error);
        return NULL;
    }
    bytes = (bytes / CACHE_LINE + 1) * CACHE_LINE;

    /* The outgrown block stays in the arena, for what is still in use there. */
    if (bytes > scratch->size - scratch->top.used) {
        size_t larger = 2 * scratch->size + bytes;
        char *base = arena_alloc(scratch->arena, larger, 1, error);
        if (!base)
            return NULL;
        scratch->top = (struct scratch_mark){base, 0};
        scratch->size = larger;
    }
    char *memory = scratch->top.base + scratch->top.used;
    scratch->top.used += bytes;
    return memory;
}
