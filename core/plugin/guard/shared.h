/* The memory that all calls of a plugin share: its globals, those of its libraries, and its state.
 *
 * While it is closed, as it starts, calls take turns and may write to it. While it is open they run
 * side by side, and its pages are read-only. So a write is caught before it happens, whenever it
 * comes, and a plugin that makes none pays nothing. */
#ifndef PLUGIN_GUARD_SHARED_H
#define PLUGIN_GUARD_SHARED_H

#include "plugin/guard/object.h"

struct shared;

struct shared *shared_new(struct arena *arena, struct error *error);

/* The one for all plugins that link libraries, since they may link the same. */
struct shared *shared_common(void);

/* Whole pages, which belong to it for as long as the arena lives. `what` names them in messages. */
bool shared_add(struct shared *shared, struct span pages, const char *what, struct arena *arena,
                struct error *error);

/* Zeroed pages for a plugin's state, which last as long as the arena. */
void *shared_allocate(struct shared *shared, size_t count, size_t size, struct arena *arena,
                      struct error *error);

/* Has state that came from malloc watched, as any block is that a global points to. */
bool shared_point_to(struct shared *shared, const void *block, struct arena *arena,
                     struct error *error);

/* Around each call. Threads that keep waiting for their turns open it by themselves. */
enum shared_hold { SHARED_NOT_HELD, SHARED_READING, SHARED_WRITING };
enum shared_hold shared_enter(struct shared *shared);
void shared_leave(struct shared *shared, enum shared_hold hold);

/* Closes it once the calls under way have returned, and holds it for writing. */
enum shared_hold shared_enter_alone(struct shared *shared);

/* Fails if there is heap to compare and nothing to compare it with yet: make more calls, and try
 * again. It also fails if the heap has changed, which counts as a write. */
bool shared_open(struct shared *shared);
void shared_close(struct shared *shared);

/* How many writes it has had while open, and the last of them. */
struct shared_writes {
    unsigned count;
    char plugin[128]; /* empty if it is not known */
    char what[128];
};
struct shared_writes shared_writes(struct shared *shared);

/* For the handler of SIGSEGV. Counts a write if the address is in anyone's shared memory, and
 * returns whose. */
struct shared *shared_note_write(const void *address, const char *plugin);

/* Lets a write through at once, for a thread that is in no call and so cannot wait its turn. */
void shared_give_way(struct shared *shared);

#endif
