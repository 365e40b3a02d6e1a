#include "base/names.h"

#include "base/hash.h"

#include <string.h>

struct names_entry {
    const char *name;
    size_t index;
};

/* The entry that holds the name, or the empty one where it belongs. */
static struct names_entry *probe(const struct names *names, const char *name)
{
    uint64_t hash = hash_bytes(HASH_START, name, strlen(name));
    for (uint64_t slot = hash ^ (hash >> 32);; slot++) {
        struct names_entry *entry = &names->entries[slot & (names->capacity - 1)];
        if (!entry->name || strcmp(entry->name, name) == 0)
            return entry;
    }
}

static bool enlarge(struct names *names, struct arena *arena, struct error *error)
{
    struct names larger = {.count = names->count,
                           .capacity = names->capacity ? 2 * names->capacity : 16};
    larger.entries = ARENA_NEW(arena, struct names_entry, larger.capacity, error);
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < names->capacity; i++)
        if (names->entries[i].name)
            *probe(&larger, names->entries[i].name) = names->entries[i];
    *names = larger;
    return true;
}

bool names_put(struct names *names, const char *name, size_t index, struct arena *arena,
               struct error *error)
{
    if (2 * names->count >= names->capacity && !enlarge(names, arena, error))
        return false;
    struct names_entry *entry = probe(names, name);
    names->count += entry->name == NULL;
    *entry = (struct names_entry){name, index};
    return true;
}

bool names_find(const struct names *names, const char *name, size_t *index)
{
    const struct names_entry *entry = names->count > 0 ? probe(names, name) : NULL;
    if (!entry || !entry->name)
        return false;
    *index = entry->index;
    return true;
}
