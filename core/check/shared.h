/* The memory that a plugin's slots share between threads: its globals, and what `setup` allocates.
 * A race may well not show in a short run, but the writing that it needs always does. */
#ifndef CHECK_SHARED_H
#define CHECK_SHARED_H

#include "plugin/load.h"

/* The same plugin, but one that notes what each `setup` allocates. The hashes below take only such
 * a plugin, and its calls must live as long as the arena. */
const struct plugin *shared_watch(const struct plugin *plugin, struct arena *arena,
                                  struct error *error);

uint64_t shared_hash_globals(const struct plugin *watched);
uint64_t shared_hash_state(const struct plugin *watched);

#endif
