#include "check/shared.h"

#include "base/hash.h"
#include "plugin/block.h"

#include <link.h>

/* A `setup` that allocates more often than this is watched only in part. */
enum { MOST_REGIONS = 256 };

struct watch {
    struct plugin plugin; /* first, so that a tile's plugin leads here */
    const struct plugin *original;
    struct variate_host host;
    size_t count;
    struct {
        const void *start;
        size_t bytes;
    } regions[MOST_REGIONS];
};

static struct watch *watch_of(const struct variate_tile *tile)
{
    return (struct watch *)tile->context->plugin;
}

static void *allocate(const struct variate_tile *tile, size_t count, size_t size)
{
    struct watch *watch = watch_of(tile);
    void *start = plugin_services.allocate(tile, count, size);
    if (start && watch->count < MOST_REGIONS) {
        watch->regions[watch->count].start = start;
        watch->regions[watch->count++].bytes = count * size;
    }
    return start;
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    struct watch *watch = watch_of(tile);
    struct variate_tile watched = *tile;
    watched.host = &watch->host;
    watch->original->declared.setup(&watched, instance);
}

const struct plugin *shared_watch(const struct plugin *plugin, struct arena *arena,
                                  struct error *error)
{
    struct watch *watch = ARENA_NEW(arena, struct watch, 1, error);
    if (!watch)
        return NULL;
    watch->plugin = *plugin;
    watch->plugin.declared.setup = plugin->declared.setup ? setup : NULL;
    watch->original = plugin;
    watch->host = plugin_services;
    watch->host.allocate = allocate;
    return &watch->plugin;
}

uint64_t shared_hash_state(const struct plugin *watched)
{
    const struct watch *watch = (const struct watch *)watched;
    uint64_t hash = HASH_START;
    for (size_t i = 0; i < watch->count; i++)
        hash = hash_bytes(hash, watch->regions[i].start, watch->regions[i].bytes);
    return hash;
}

struct globals {
    uintptr_t inside; /* any address in the plugin's file */
    uint64_t hash;
};

/* Reads the gaps between variables too, which a sanitizer would take for an overrun. */
__attribute__((no_sanitize("address"))) static int hash_file(struct dl_phdr_info *file, size_t size,
                                                             void *context)
{
    (void)size;
    struct globals *globals = context;
    const ElfW(Phdr) *end = file->dlpi_phdr + file->dlpi_phnum;
    bool found = false;
    for (const ElfW(Phdr) *part = file->dlpi_phdr; part < end; part++)
        found |= globals->inside - file->dlpi_addr - part->p_vaddr < part->p_memsz;
    for (const ElfW(Phdr) *part = file->dlpi_phdr; found && part < end; part++) {
        bool writable = part->p_type == PT_LOAD && (part->p_flags & PF_W);
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers. */
        const unsigned char *bytes = (const unsigned char *)(file->dlpi_addr + part->p_vaddr);
        for (size_t i = 0; writable && i < part->p_memsz; i++)
            globals->hash = hash_bytes(globals->hash, &(unsigned char){bytes[i]}, 1);
    }
    return found;
}

uint64_t shared_hash_globals(const struct plugin *watched)
{
    struct globals globals = {(uintptr_t)watched->code, HASH_START};
    dl_iterate_phdr(hash_file, &globals);
    return globals.hash;
}
