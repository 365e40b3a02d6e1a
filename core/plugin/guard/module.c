#include "plugin/guard/module.h"

#include "plugin/guard/guard.h"
#include "variate/engine.h"

#include <dlfcn.h>
#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct entry {
    struct module module;
    struct arena arena;
    struct image image;
    int copy; /* its descriptor, or -1 */
    char copy_name[48];
    const char *name; /* that the loader was given */
    size_t users;
    atomic_bool retired;
    struct entry *next;
};

/* Held while loading or unloading, which waits for calls under way. Recursive, since a plugin's
 * constructor may use the library. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

/* Changing the list takes both locks, so that a plugin's call can read it with this one alone. */
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry *entries;

static void open_library(void *argument)
{
    struct entry *entry = argument;
    /* A library built with -Ofast turns on flush-to-zero as it loads. */
    fenv_t environment;
    fegetenv(&environment);
    entry->module.library = dlopen(entry->name, RTLD_NOW | RTLD_LOCAL);
    fesetenv(&environment);
}

static bool load(struct entry *entry, const char *name)
{
    entry->name = name;
    struct guard_call call = {open_library, entry, .name = entry->image.path};
    guard_call(&call);
    return entry->module.library != NULL;
}

/* The name holds the process's number, since a debugger opens it too. */
static bool load_copy(struct entry *entry)
{
    char process[16] = "";
    if (readlink("/proc/self", process, sizeof process - 1) <= 0 ||
        (entry->copy = image_copy(&entry->image)) < 0)
        return false;
    snprintf(entry->copy_name, sizeof entry->copy_name, "/proc/%s/fd/%d", process, entry->copy);
    return load(entry, entry->copy_name);
}

/* A plugin that asks where it is, to find its data, is told of the file and not of the copy. */
static int locate(const void *address, Dl_info *info)
{
    int found = dladdr(address, info);
    pthread_mutex_lock(&list_lock);
    for (const struct entry *entry = entries; found && entry; entry = entry->next)
        if (strcmp(info->dli_fname, entry->copy_name) == 0)
            info->dli_fname = entry->image.path;
    pthread_mutex_unlock(&list_lock);
    return found;
}

/* The kernel fails a read into read-only pages without a signal, so this writes there first. */
static size_t touch_and_read(void *to, size_t size, size_t count, FILE *file)
{
    volatile char *first = to;
    if (size > 0 && count > 0)
        *first = *first;
    return fread(to, size, count, file);
}

static const void *stand_in(const char *symbol)
{
    if (strcmp(symbol, "fread") == 0)
        return touch_and_read;
    return strcmp(symbol, "dladdr") == 0 ? (const void *)locate : guard_stand_in(symbol);
}

static void unload(void *resource)
{
    struct entry *entry = resource;
    if (entry->module.library)
        dlclose(entry->module.library);
    /* The next copy must not get the name of one that refuses to be unloaded. */
    if (entry->copy >= 0 && !object_is_loaded(entry->copy_name))
        close(entry->copy);
    linked_forget_unloaded();
}

static bool share_variables(struct entry *entry, struct object_list objects, const char *hazard,
                            struct error *error)
{
    const struct variate_plugin *declared = dlsym(entry->module.library, "variate_plugin");
    const struct variate_engine_plugin *engine =
        dlsym(entry->module.library, "variate_engine_plugin");
    if ((engine ? engine->flags : declared ? declared->flags : 0) & VARIATE_THREAD_SAFE)
        return true;
    struct arena *arena = &entry->arena;
    bool is_private = objects.count == 1 && entry->name == entry->copy_name;
    struct shared *shared = is_private ? shared_new(arena, error) : shared_common();
    entry->module.shared = shared;
    for (size_t i = 0; shared && i < objects.count; i++) {
        const struct object *object = &objects.items[i];
        struct shared_part part = {
            .kind = object_is_fortran_runtime(object) ? SHARED_RUNTIMES : SHARED_PLUGINS,
            .plugin = basename(entry->image.path),
            .what = i == 0 ? "a global or static variable"
                           : arena_format(arena, error, "a global variable of %s",
                                          basename(object->path)),
            .hazard = hazard};
        for (size_t k = 0; k < object->segment_count; k++) {
            part.memory = object_variables(object, k);
            if (!part.what || (part.memory.size > 0 && !shared_add(shared, part, arena, error)))
                return false;
        }
    }
    return shared != NULL;
}

static bool fill(struct entry *entry, const struct image *image, struct error *error)
{
    struct arena *arena = &entry->arena;
    entry->image =
        (struct image){arena_format(arena, error, "%s", image->path),
                       arena_copy(arena, image->bytes, image->size, 1, error), image->size};
    entry->copy = -1;
    if (!entry->image.path || !entry->image.bytes || !arena_defer(arena, unload, entry, error))
        return false;
    /* Where no copy can be loaded, a file that has changed is refused, as a library's would be. */
    if (!load_copy(entry) && !load(entry, entry->image.path))
        return error_input(error, NOWHERE, "%s", dlerror());

    struct object_list objects;
    const char *hazard = NULL;
    return object_list_linked(entry->module.library, &objects, arena, error) &&
           linked_bind(entry->module.library, objects, stand_in, &hazard, error) &&
           share_variables(entry, objects, hazard, error);
}

static void discard(struct entry *entry)
{
    arena_free(&entry->arena);
    free(entry);
}

static void release(void *resource)
{
    struct entry *entry = resource;
    pthread_mutex_lock(&lock);
    if (--entry->users == 0) {
        struct entry **link = &entries;
        while (*link != entry)
            link = &(*link)->next;
        pthread_mutex_lock(&list_lock);
        *link = entry->next;
        pthread_mutex_unlock(&list_lock);
        discard(entry);
    }
    pthread_mutex_unlock(&lock);
}

static bool is_current(const struct entry *entry, const struct image *image)
{
    return !entry->retired && entry->image.size == image->size &&
           strcmp(entry->image.path, image->path) == 0 &&
           memcmp(entry->image.bytes, image->bytes, image->size) == 0 && linked_are_unchanged();
}

static struct entry *find_or_load(const struct image *image, struct error *error)
{
    for (struct entry *entry = entries; entry; entry = entry->next)
        if (is_current(entry, image)) {
            entry->users++;
            return entry;
        }
    struct entry *entry = calloc(1, sizeof *entry);
    if (!entry) {
        error_memory(error);
        return NULL;
    }
    if (!fill(entry, image, error)) {
        discard(entry);
        return NULL;
    }
    entry->users = 1;
    entry->next = entries;
    pthread_mutex_lock(&list_lock);
    entries = entry;
    pthread_mutex_unlock(&list_lock);
    return entry;
}

struct module *module_open(const struct image *image, struct arena *arena, struct error *error)
{
    if (!guard_begin(image->path, arena, error))
        return NULL;
    pthread_mutex_lock(&lock);
    struct entry *entry = find_or_load(image, error);
    pthread_mutex_unlock(&lock);
    return entry && arena_defer(arena, release, entry, error) ? &entry->module : NULL;
}

void module_retire(struct module *module)
{
    ((struct entry *)module)->retired = true;
}
