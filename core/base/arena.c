#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CACHE_LINE = 64, SMALL_ALIGNMENT = 16, BLOCK_BYTES = 16 * 1024 };

/* AddressSanitizer only sees an overrun when each allocation is a block of its own. */
#ifdef __SANITIZE_ADDRESS__
enum { LARGEST_SHARED = 0 };
#else
enum { LARGEST_SHARED = BLOCK_BYTES / 4 };
#endif

struct arena_block {
    struct arena_block *next;
};

struct arena_cleanup {
    struct arena_cleanup *next;
    void (*release)(void *);
    void *resource;
};

static size_t padding(const char *address, size_t alignment)
{
    return -(uintptr_t)address & (alignment - 1);
}

static char *add_block(struct arena *arena, size_t bytes, bool zeroed, struct error *error)
{
    size_t whole = sizeof(struct arena_block) + CACHE_LINE + bytes;
    struct arena_block *block = zeroed ? calloc(1, whole) : malloc(whole);
    if (!block) {
        error_memory(error);
        return NULL;
    }
    block->next = arena->blocks;
    arena->blocks = block;
    arena->bytes += bytes;
    char *start = (char *)(block + 1);
    return start + padding(start, CACHE_LINE);
}

/* The first touch of a page is dear, so a shared block is zeroed only as it is given out. */
static void *allocate(struct arena *arena, size_t count, size_t size, bool zeroed,
                      struct error *error)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2) {
        error_memory(error);
        return NULL;
    }
    if (bytes > LARGEST_SHARED)
        return add_block(arena, bytes, zeroed, error);

    size_t skip = padding(arena->next, bytes < CACHE_LINE ? SMALL_ALIGNMENT : CACHE_LINE);
    if (skip + bytes >= arena->left) {
        char *block = add_block(arena, BLOCK_BYTES, false, error);
        if (!block)
            return NULL;
        arena->next = block;
        arena->left = BLOCK_BYTES;
        skip = 0;
    }
    char *memory = arena->next + skip;
    arena->next = memory + bytes;
    arena->left -= skip + bytes;
    return zeroed ? memset(memory, 0, bytes) : memory;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size, struct error *error)
{
    return allocate(arena, count, size, true, error);
}

void *arena_reserve(struct arena *arena, size_t count, size_t size, struct error *error)
{
    return allocate(arena, count, size, false, error);
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size,
                 struct error *error)
{
    void *copy = arena_reserve(arena, count, size, error);
    if (copy && count > 0)
        memcpy(copy, items, count * size);
    return copy;
}

char *arena_format(struct arena *arena, struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *text = ARENA_NEW(arena, char, size, error);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, size, format, arguments);
        va_end(arguments);
    }
    return text;
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t size, struct error *error)
{
    bool full = (count & (count - 1)) == 0;
    if (!full)
        return items;
    void *larger = arena_alloc(arena, count > 0 ? 2 * count : 1, size, error);
    if (larger && count > 0)
        memcpy(larger, items, count * size);
    return larger;
}

bool arena_defer(struct arena *arena, void (*release)(void *), void *resource, struct error *error)
{
    struct arena_cleanup *cleanup = ARENA_NEW(arena, struct arena_cleanup, 1, error);
    if (!cleanup) {
        release(resource);
        return false;
    }
    *cleanup = (struct arena_cleanup){arena->cleanups, release, resource};
    arena->cleanups = cleanup;
    return true;
}

void arena_free(struct arena *arena)
{
    for (struct arena_cleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->next)
        cleanup->release(cleanup->resource);
    struct arena_block *block = arena->blocks;
    *arena = (struct arena){0};
    while (block) {
        struct arena_block *next = block->next;
        free(block);
        block = next;
    }
}

static void free_inner(void *inner)
{
    arena_free(inner);
}

bool arena_adopt(struct arena *arena, struct arena *inner, struct error *error)
{
    return arena_defer(arena, free_inner, inner, error);
}

void *heap_large(size_t bytes, struct error *error)
{
    enum { TWO_HUGE_PAGES = 4 << 20 };
    char *memory = malloc(bytes);
    size_t skip = padding(memory, (size_t)getpagesize());
    if (!memory)
        error_memory(error);
    else if (bytes >= TWO_HUGE_PAGES)
        madvise(memory + skip, bytes - skip, MADV_HUGEPAGE);
    return memory;
}

void *heap_grow(void *items, size_t count, size_t *capacity, size_t size, struct error *error)
{
    if (count < *capacity)
        return items;
    size_t room = 2 * *capacity + 64;
    void *larger = realloc(items, room * size);
    if (larger)
        *capacity = room;
    else
        error_memory(error);
    return larger;
}
