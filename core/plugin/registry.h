/* Finds plugins by name and keeps them loaded for as long as its arena lives. */
#ifndef PLUGIN_REGISTRY_H
#define PLUGIN_REGISTRY_H

#include "base/arena.h"
#include "base/suggest.h"

struct plugin;
struct plugin_registry;

/* Visits each folder where plugins are looked for, until a visit returns false: those of
 * VARIATE_PLUGIN_PATH, the one beside the executable, then the installed one. Some may not exist.
 */
bool plugin_each_folder(bool (*visit)(void *context, const char *folder), void *context);

struct plugin_registry *plugin_registry_new(struct arena *arena, struct error *error);

/* Loads a user's file, whose name then wins over an installed one. */
const struct plugin *plugin_load(struct plugin_registry *registry, const char *path,
                                 struct error *error);

/* The same for one that has no file, and that the registry borrows. */
bool plugin_add(struct plugin_registry *registry, struct plugin *plugin, struct error *error);

/* In any letter case. No such plugin is not a failure: *found is then NULL. */
bool plugin_find(struct plugin_registry *registry, const char *name, const struct plugin **found,
                 struct error *error);

/* The user's of this name, or NULL. It changes nothing, so threads may ask at once. */
const struct plugin *plugin_own(const struct plugin_registry *registry, const char *name);

/* The installed one, even if a user's has its name. */
const struct plugin *plugin_installed(struct plugin_registry *registry, const char *name,
                                      struct error *error);

/* Offers every name that plugin_find would find, without loading anything. */
void plugin_suggest(struct plugin_registry *registry, struct suggestion *suggestion);

/* For listing: those names, in no order, once they have been found. NULL past the last. */
bool plugin_find_names(struct plugin_registry *registry, struct error *error);
const char *plugin_name_at(const struct plugin_registry *registry, size_t index);

/* The file of that name, if plugin_find has loaded it and it is not bundled; otherwise NULL. */
const char *plugin_added_file_at(const struct plugin_registry *registry, size_t index);

/* The users' plugins that have been loaded, as a list. Here and below, the registry may be
 * NULL. */
const struct plugin *plugin_first_guarded(const struct plugin_registry *registry);

/* A search or a chain may pass over an error, so whoever began the work asks this at its end. The
 * crash then takes the place of any error that followed from it. */
bool plugin_none_crashed(const struct plugin_registry *registry, struct error *error);

#endif
