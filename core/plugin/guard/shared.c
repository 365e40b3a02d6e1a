#include "plugin/guard/shared.h"

#include "plugin/guard/heap.h"
#include "plugin/guard/signals.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Readers are counted on many cache lines, so that threads do not fight over one. */
enum { COUNTERS = 64, TURNS_BETWEEN_OPENINGS = 64 };

struct region {
    struct span pages;
    const char *what;
    struct shared *owner;
    bool allocated;
    struct region *next, **link;
};

struct shared {
    struct {
        _Alignas(64) atomic_uint count;
    } readers[COUNTERS];
    atomic_bool open;

    pthread_mutex_t turn; /* guards the next two */
    bool contended;
    unsigned turns; /* since it was last tried whether it can open */

    /* Guarded by `lock`, as are the list of regions and their protection. */
    struct shared_writes writes;
    bool written; /* since it was last opened */
    struct heap_blocks heap;
    uint64_t heap_hash;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct region *regions;

struct shared *shared_new(struct arena *arena, struct error *error)
{
    struct shared *shared = ARENA_NEW(arena, struct shared, 1, error);
    if (shared)
        shared->turn = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    return shared;
}

struct shared *shared_common(void)
{
    static struct shared common = {.turn = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
    return &common;
}

/* -- With `lock` held -------------------------------------------------------------------------- */

static void set_open(struct shared *shared, bool open)
{
    for (const struct region *region = regions; region; region = region->next)
        if (region->owner == shared)
            mprotect(region->pages.start, region->pages.size, PROT_READ | (open ? 0 : PROT_WRITE));
    shared->open = open;
}

static const struct region *region_at(const void *address)
{
    const struct region *region = regions;
    while (region && (uintptr_t)address - (uintptr_t)region->pages.start >= region->pages.size)
        region = region->next;
    return region;
}

static void count_write(struct shared *shared, const char *plugin, const char *what)
{
    shared->writes.count++;
    snprintf(shared->writes.plugin, sizeof shared->writes.plugin, "%s", plugin);
    snprintf(shared->writes.what, sizeof shared->writes.what, "%s", what);
    shared->written = true;
}

static bool check_heap(struct shared *shared)
{
    if (shared->heap.count == 0 || heap_hash(&shared->heap) == shared->heap_hash)
        return true;
    count_write(shared, "", "memory that a global variable or its state points to");
    shared->heap.count = 0;
    return false;
}

static bool heap_is_steady(struct shared *shared)
{
    if (shared->heap.count > 0)
        return check_heap(shared);
    for (const struct region *region = regions; region; region = region->next)
        if (region->owner == shared)
            heap_find_blocks(&shared->heap, region->pages);
    shared->heap_hash = heap_hash(&shared->heap);
    return shared->heap.count == 0;
}

/* -- Calls ------------------------------------------------------------------------------------- */

static atomic_uint *own_counter(struct shared *shared)
{
    static atomic_uint threads;
    static _Thread_local unsigned number;
    if (number == 0)
        number = ++threads;
    return &shared->readers[number % COUNTERS].count;
}

enum shared_hold shared_enter(struct shared *shared)
{
    for (;;) {
        if (shared->open) {
            ++*own_counter(shared);
            if (shared->open)
                return SHARED_READING;
            --*own_counter(shared);
        }
        if (pthread_mutex_trylock(&shared->turn) != 0) {
            pthread_mutex_lock(&shared->turn);
            shared->contended = true;
        }
        if (!shared->open)
            return SHARED_WRITING;
        pthread_mutex_unlock(&shared->turn);
    }
}

enum shared_hold shared_enter_alone(struct shared *shared)
{
    pthread_mutex_lock(&shared->turn);
    bool was_open = atomic_exchange(&shared->open, false);
    for (size_t i = 0; was_open && i < COUNTERS; i++)
        while (shared->readers[i].count > 0)
            usleep(10);
    pthread_mutex_lock(&lock);
    if (was_open)
        set_open(shared, false);
    shared->heap.count = 0;
    pthread_mutex_unlock(&lock);
    return SHARED_WRITING;
}

/* Destructors write to globals, and by then the program may have put its own handlers back. */
static void give_way_at_exit(void)
{
    pthread_mutex_lock(&lock);
    for (const struct region *region = regions; region; region = region->next)
        if (region->owner->open)
            set_open(region->owner, false);
    pthread_mutex_unlock(&lock);
}

static bool try_to_open(struct shared *shared, bool even_if_written)
{
    static bool hooked;
    shared->contended = false;
    shared->turns = 0;
    pthread_mutex_lock(&lock);
    if (!shared->open && (even_if_written || !shared->written) && heap_is_steady(shared)) {
        hooked = hooked || atexit(give_way_at_exit) == 0;
        signals_reclaim();
        set_open(shared, true);
        shared->written = false;
    }
    pthread_mutex_unlock(&lock);
    return shared->open;
}

void shared_leave(struct shared *shared, enum shared_hold hold)
{
    if (hold == SHARED_READING)
        --*own_counter(shared);
    if (hold != SHARED_WRITING)
        return;
    if (shared->contended && ++shared->turns == TURNS_BETWEEN_OPENINGS)
        try_to_open(shared, false);
    pthread_mutex_unlock(&shared->turn);
}

bool shared_open(struct shared *shared)
{
    pthread_mutex_lock(&shared->turn);
    bool opened = try_to_open(shared, true);
    pthread_mutex_unlock(&shared->turn);
    return opened;
}

void shared_close(struct shared *shared)
{
    shared_leave(shared, shared_enter_alone(shared));
}

/* -- Writes ------------------------------------------------------------------------------------ */

struct shared_writes shared_writes(struct shared *shared)
{
    pthread_mutex_lock(&lock);
    check_heap(shared);
    struct shared_writes writes = shared->writes;
    pthread_mutex_unlock(&lock);
    return writes;
}

struct shared *shared_note_write(const void *address, const char *plugin)
{
    pthread_mutex_lock(&lock);
    const struct region *region = region_at(address);
    struct shared *owner = region ? region->owner : NULL;
    if (owner)
        count_write(owner, plugin, region->what);
    pthread_mutex_unlock(&lock);
    return owner;
}

void shared_give_way(struct shared *shared)
{
    pthread_mutex_lock(&lock);
    set_open(shared, false);
    pthread_mutex_unlock(&lock);
}

/* -- Regions ----------------------------------------------------------------------------------- */

static void remove_region(void *resource)
{
    struct region *region = resource;
    shared_enter_alone(region->owner);
    pthread_mutex_lock(&lock);
    *region->link = region->next;
    if (region->next)
        region->next->link = region->link;
    pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&region->owner->turn);
    if (region->allocated)
        munmap(region->pages.start, region->pages.size);
}

static bool add_region(struct region *region, struct arena *arena, struct error *error)
{
    shared_enter_alone(region->owner);
    pthread_mutex_lock(&lock);
    region->next = regions;
    region->link = &regions;
    if (regions)
        regions->link = &region->next;
    regions = region;
    region->owner->written = false; /* the writer may be a plugin that has gone */
    pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&region->owner->turn);
    return arena_defer(arena, remove_region, region, error);
}

bool shared_add(struct shared *shared, struct span pages, const char *what, struct arena *arena,
                struct error *error)
{
    struct region given = {.pages = pages, .what = what, .owner = shared};
    struct region *region = arena_copy(arena, &given, 1, sizeof given, error);
    return region && add_region(region, arena, error);
}

void *shared_allocate(struct shared *shared, size_t count, size_t size, struct arena *arena,
                      struct error *error)
{
    struct region *region = ARENA_NEW(arena, struct region, 1, error);
    size_t bytes;
    void *start = MAP_FAILED;
    if (region && !__builtin_mul_overflow(count, size, &bytes) && bytes < SIZE_MAX)
        start = mmap(NULL, ++bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) {
        error_memory(error);
        return NULL;
    }
    *region = (struct region){.pages = {start, bytes},
                              .what = "its state from setup",
                              .owner = shared,
                              .allocated = true};
    return add_region(region, arena, error) ? start : NULL;
}

bool shared_point_to(struct shared *shared, const void *block, struct arena *arena,
                     struct error *error)
{
    pthread_mutex_lock(&lock);
    bool is_watched = region_at(block) != NULL;
    pthread_mutex_unlock(&lock);
    if (is_watched)
        return true;
    const void **pointer = shared_allocate(shared, 1, sizeof block, arena, error);
    if (pointer)
        *pointer = block;
    return pointer != NULL;
}
