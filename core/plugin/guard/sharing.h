/* Whether a run may call its plugins from several threads.
 *
 * The first task runs alone, so a plugin may fill its tables then. After that the plugins' shared
 * memory is open, and a task that is about to write to it is put off. Nothing has changed, so from
 * there on one thread can do just what it would have done by itself. A run that was given one
 * thread never opens it. */
#ifndef PLUGIN_GUARD_SHARING_H
#define PLUGIN_GUARD_SHARING_H

#include "plugin/registry.h"

enum sharing { SHARING_NOT_YET, SHARING_THREADS, SHARING_NEVER };

enum sharing sharing_begin(struct plugin_registry *registry, size_t threads);

/* Under SHARING_NOT_YET, after the first task. */
enum sharing sharing_try(struct plugin_registry *registry);

/* Under SHARING_THREADS, before a task's result is used: if so, it is not to be. */
bool sharing_is_broken(struct plugin_registry *registry);

/* Once no task is running. */
void sharing_end(struct plugin_registry *registry);

/* Why the last run had to keep to one thread; or NULL. */
const char *sharing_warning(const struct plugin_registry *registry);

#endif
