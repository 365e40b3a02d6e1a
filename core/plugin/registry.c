#include "plugin/registry.h"

#include "base/names.h"
#include "plugin/guard/status.h"
#include "plugin/load.h"
#include "plugin/parameters.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct entry {
    const char *name; /* in lower case */
    const char *path; /* of the installed file, or NULL */
    const struct plugin *installed;
    const struct plugin *own; /* the user's */
    bool loading;
};

struct plugin_registry {
    struct arena *arena;
    struct names index;
    struct entry **entries; /* one may be in use while more are added */
    size_t count;
    bool complete; /* every folder has been listed */
    const struct plugin *guarded;
};

struct key {
    char text[SUGGEST_LONGEST + 1];
};

/* A name that is too long for a plugin gives the empty key. */
static struct key key_of(const char *name, size_t length)
{
    struct key key = {{0}};
    for (size_t i = 0; i < length && length <= SUGGEST_LONGEST; i++)
        key.text[i] = plugin_lower_case(name[i]);
    return key;
}

static struct entry *find_entry(const struct plugin_registry *registry, const char *name)
{
    size_t index;
    bool found = names_find(&registry->index, key_of(name, strlen(name)).text, &index);
    return found ? registry->entries[index] : NULL;
}

static struct entry *add_entry(struct plugin_registry *registry, struct key key,
                               struct error *error)
{
    struct arena *arena = registry->arena;
    const char *name = arena_copy(arena, key.text, strlen(key.text) + 1, 1, error);
    struct entry *entry = ARENA_NEW(arena, struct entry, 1, error);
    struct entry **entries =
        arena_grow(arena, registry->entries, registry->count, sizeof(struct entry *), error);
    if (!name || !entry || !entries ||
        !names_put(&registry->index, name, registry->count, arena, error))
        return NULL;
    registry->entries = entries;
    entries[registry->count++] = entry;
    entry->name = name;
    return entry;
}

static bool add_file(struct plugin_registry *registry, const char *folder, const char *file,
                     struct error *error)
{
    size_t stem = strcspn(file, ".");
    struct key key = key_of(file, stem);
    if (strcmp(file + stem, ".so") != 0 || !key.text[0] || find_entry(registry, key.text))
        return true;
    struct entry *entry = add_entry(registry, key, error);
    if (entry)
        entry->path = arena_format(registry->arena, error, "%s/%s", folder, file);
    return entry && entry->path;
}

struct search {
    struct plugin_registry *registry;
    struct key wanted;
    struct error *error;
    bool failed;
};

static bool add_folder(struct plugin_registry *registry, const char *folder, struct error *error)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return true;
    bool going = true;
    for (const struct dirent *file; going && (file = readdir(listing));)
        going = add_file(registry, folder, file->d_name, error);
    closedir(listing);
    return going;
}

/* Listing a folder costs far more than asking for one file, but finds a name in any case. */
static bool search_folder(void *context, const char *folder)
{
    struct search *search = context;
    const char *name = search->wanted.text;
    char path[PATH_MAX];
    bool is_there = name[0] && !strpbrk(name, "./") &&
                    snprintf(path, sizeof path, "%s/%s.so", folder, name) < PATH_MAX &&
                    access(path, F_OK) == 0;
    search->failed =
        is_there ? !add_file(search->registry, folder, path + strlen(folder) + 1, search->error)
                 : !add_folder(search->registry, folder, search->error);
    return !search->failed && !find_entry(search->registry, name);
}

/* Goes through the folders until one has the name; through all of them, if it is empty. */
static bool look_for(struct plugin_registry *registry, const char *name, struct error *error)
{
    struct search search = {registry, key_of(name, strlen(name)), error, false};
    if (!registry->complete && !find_entry(registry, name))
        registry->complete = plugin_each_folder(search_folder, &search);
    return !search.failed;
}

struct plugin_registry *plugin_registry_new(struct arena *arena, struct error *error)
{
    struct plugin_registry *registry = ARENA_NEW(arena, struct plugin_registry, 1, error);
    if (registry)
        registry->arena = arena;
    return registry;
}

bool plugin_find_names(struct plugin_registry *registry, struct error *error)
{
    return look_for(registry, "", error);
}

static const struct plugin *load_installed(struct plugin_registry *registry, struct entry *entry,
                                           struct error *error);

static bool can_be_used(const struct variate_plugin *declared)
{
    bool usable = declared->kind == VARIATE_LAW && !plugin_is_joint(declared) &&
                  declared->parameter_count <= COUNT_OF(((struct variate_call *)NULL)->parameters);
    for (size_t k = 0; k < declared->parameter_count; k++)
        usable = usable && parameter_is_number(&declared->parameters[k]);
    return usable;
}

/* An installed law comes first here, so that a user's `gamma` does not change the bundled beta. */
static bool find_uses(struct plugin_registry *registry, struct plugin *plugin, struct error *error)
{
    for (size_t i = 0; i < PLUGIN_MOST_USES && plugin->declared.uses[i]; i++) {
        const char *name = plugin->declared.uses[i];
        if (!look_for(registry, name, error))
            return false;
        struct entry *entry = find_entry(registry, name);
        if (!entry)
            return error_input(error, NOWHERE,
                               "it uses '%s', which is neither installed nor loaded before it",
                               name);
        plugin->uses[i] = entry->path ? load_installed(registry, entry, error) : entry->own;
        if (!plugin->uses[i])
            return false;
        if (!can_be_used(&plugin->uses[i]->declared))
            return error_input(error, NOWHERE, "it uses '%s', which is not a scalar law of numbers",
                               name);
    }
    return true;
}

static const struct plugin *load_file(struct plugin_registry *registry, const char *path,
                                      bool installed, struct error *error)
{
    struct plugin *plugin = plugin_open(path, installed, registry->arena, error);
    if (plugin && plugin->status) {
        plugin->next_guarded = registry->guarded;
        registry->guarded = plugin;
    }
    if (plugin && find_uses(registry, plugin, error))
        return plugin;
    error_prepend(error, "cannot load the plugin %s: ", path);
    return NULL;
}

static const struct plugin *load_installed(struct plugin_registry *registry, struct entry *entry,
                                           struct error *error)
{
    if (entry->installed)
        return entry->installed;
    if (entry->loading) {
        error_set(error, ERROR_INPUT, NOWHERE, "'%s' uses itself, in a circle", entry->name);
        return NULL;
    }
    entry->loading = true;
    const struct plugin *plugin = load_file(registry, entry->path, true, error);
    entry->loading = false;
    if (plugin && !plugin_same_name(plugin->declared.name, entry->name)) {
        error_set(error, ERROR_INPUT, NOWHERE, "the plugin in %s is named '%s'; rename one of them",
                  entry->path, plugin->declared.name);
        return NULL;
    }
    entry->installed = plugin;
    return plugin;
}

static bool give_name(struct plugin_registry *registry, const struct plugin *plugin,
                      const char *path, struct error *error)
{
    const char *name = plugin->declared.name;
    struct entry *entry = find_entry(registry, name);
    if (!entry && !(entry = add_entry(registry, key_of(name, strlen(name)), error)))
        return false;
    if (entry->own && entry->own->callback)
        return error_input(error, NOWHERE,
                           "functions are called in any letter case, so %s and %s are one name; "
                           "rename one",
                           entry->own->declared.name, name);
    if (entry->own && strcmp(entry->own->path, plugin->path) != 0)
        return error_input(error, NOWHERE, "both %s and %s define '%s'; leave one out",
                           entry->own->path, path, name);
    entry->own = plugin;
    return true;
}

const struct plugin *plugin_load(struct plugin_registry *registry, const char *path,
                                 struct error *error)
{
    const struct plugin *plugin = load_file(registry, path, false, error);
    bool named = plugin && look_for(registry, plugin->declared.name, error) &&
                 give_name(registry, plugin, path, error);
    return named ? plugin : NULL;
}

bool plugin_add(struct plugin_registry *registry, struct plugin *plugin, struct error *error)
{
    plugin->next_guarded = registry->guarded;
    registry->guarded = plugin;
    return look_for(registry, plugin->declared.name, error) &&
           give_name(registry, plugin, plugin->path, error);
}

bool plugin_find(struct plugin_registry *registry, const char *name, const struct plugin **found,
                 struct error *error)
{
    *found = NULL;
    if (!look_for(registry, name, error))
        return false;
    struct entry *entry = find_entry(registry, name);
    if (entry)
        *found = entry->own ? entry->own : load_installed(registry, entry, error);
    return !entry || *found;
}

const struct plugin *plugin_own(const struct plugin_registry *registry, const char *name)
{
    const struct entry *entry = find_entry(registry, name);
    return entry ? entry->own : NULL;
}

const struct plugin *plugin_installed(struct plugin_registry *registry, const char *name,
                                      struct error *error)
{
    if (!look_for(registry, name, error))
        return NULL;
    struct entry *entry = find_entry(registry, name);
    if (entry && entry->path)
        return load_installed(registry, entry, error);
    error_set(error, ERROR_INPUT, NOWHERE, "the plugin '%s' is not installed", name);
    return NULL;
}

void plugin_suggest(struct plugin_registry *registry, struct suggestion *suggestion)
{
    struct error unused; /* the names found so far will do */
    plugin_find_names(registry, &unused);
    for (size_t i = 0; i < registry->count; i++)
        suggest_offer(suggestion, registry->entries[i]->name);
}

const char *plugin_name_at(const struct plugin_registry *registry, size_t index)
{
    return index < registry->count ? registry->entries[index]->name : NULL;
}

const char *plugin_added_file_at(const struct plugin_registry *registry, size_t index)
{
    const struct plugin *plugin = registry->entries[index]->installed;
    return plugin && !plugin->bundled ? plugin->path : NULL;
}

const struct plugin *plugin_first_guarded(const struct plugin_registry *registry)
{
    return registry ? registry->guarded : NULL;
}

bool plugin_none_crashed(const struct plugin_registry *registry, struct error *error)
{
    const struct plugin *plugin = plugin_first_guarded(registry);
    while (plugin && !plugin->status->crashed)
        plugin = plugin->next_guarded;
    if (plugin)
        *error = plugin->status->crash;
    return !plugin;
}
