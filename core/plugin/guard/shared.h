/* The memory that all calls of a plugin share: its globals, those of its libraries, and its state.
 *
 * While it is closed, as it starts, calls take turns and may write to it. While it is open they run
 * side by side, and its pages are read-only. So a write is caught before it happens, whenever it
 * comes, and a plugin that makes none pays nothing. It never opens if a write could go unseen: to
 * memory elsewhere that it points to, or by a function of the C library. */
#ifndef PLUGIN_GUARD_SHARED_H
#define PLUGIN_GUARD_SHARED_H

#include "plugin/guard/object.h"

#define SHARED_MEND                                                                                \
    "use local variables or the host's services, or set VARIATE_THREAD_SAFE if calls cannot "      \
    "disturb one another"

struct shared;

struct shared *shared_new(struct arena *arena, struct error *error);

/* The one for all plugins that link libraries, since they may link the same. */
struct shared *shared_common(void);

enum shared_kind {
    SHARED_PLUGINS,  /* on pages of its own, which are watched */
    SHARED_RUNTIMES, /* likewise, but what they point to is under a language runtime's locks */
    SHARED_HOSTS,    /* constants, which are not watched, and which the others may point to */
};

struct shared_part {
    enum shared_kind kind;
    struct span memory;
    const char *plugin, *what; /* for messages */
    const char *hazard;        /* a symbol such as rand that its code uses, or NULL */
};

/* It belongs for as long as the arena lives. */
bool shared_add(struct shared *shared, struct shared_part part, struct arena *arena,
                struct error *error);

/* Zeroed pages for a plugin's state, which last as long as the arena. */
void *shared_allocate(struct shared *shared, const char *plugin, size_t count, size_t size,
                      struct arena *arena, struct error *error);

/* Around each call. Threads that keep waiting for their turns open it by themselves. */
enum shared_hold { SHARED_NOT_HELD, SHARED_READING, SHARED_WRITING };
enum shared_hold shared_enter(struct shared *shared);
void shared_leave(struct shared *shared, enum shared_hold hold);

/* Closes it once the calls under way have returned, and holds it for writing. */
enum shared_hold shared_enter_alone(struct shared *shared);

/* A failure counts as a hazard. */
void shared_open(struct shared *shared);
void shared_close(struct shared *shared);

/* How often it has been written to while open or has failed to open, and the last reason. */
struct shared_hazards {
    unsigned count;
    unsigned writes; /* those that are more than a suspicion */
    char plugin[128];
    char reason[160]; /* completes "the plugin ..." */
};
struct shared_hazards shared_hazards(struct shared *shared);

/* For the handler of SIGSEGV. Counts a write if the address is in anyone's shared memory, and
 * returns whose. The plugin is NULL if it is not known. */
struct shared *shared_note_write(const void *address, const char *plugin);

/* Lets a write through at once, for a thread that is in no call and so cannot wait its turn. */
void shared_give_way(struct shared *shared);

#endif
