#include "plugin/guard/sharing.h"

#include "plugin/guard/status.h"
#include "plugin/load.h"

#include <stdio.h>

static const struct plugin *watched_from(const struct plugin *plugin)
{
    while (plugin && !plugin->status->shared)
        plugin = plugin->next_guarded;
    return plugin;
}

static const struct plugin *first_watched(const struct plugin_registry *registry)
{
    return watched_from(plugin_first_guarded(registry));
}

static const struct plugin *next_watched(const struct plugin *plugin)
{
    return watched_from(plugin->next_guarded);
}

enum sharing sharing_begin(struct plugin_registry *registry)
{
    enum sharing sharing = first_watched(registry) ? SHARING_NOT_YET : SHARING_THREADS;
    for (const struct plugin *plugin = first_watched(registry); plugin;
         plugin = next_watched(plugin)) {
        struct plugin_status *status = plugin->status;
        status->writes = shared_writes(status->shared).count;
        status->warning[0] = '\0';
        if (!status->module->generator)
            continue;
        snprintf(status->warning, sizeof status->warning,
                 "%s calls %s, whose state is global, so the run kept to one thread; take random "
                 "numbers from the host",
                 plugin->declared.name, status->module->generator);
        sharing = SHARING_NEVER;
    }
    return sharing;
}

bool sharing_is_broken(struct plugin_registry *registry)
{
    for (const struct plugin *plugin = first_watched(registry); plugin;
         plugin = next_watched(plugin)) {
        struct plugin_status *status = plugin->status;
        struct shared_writes writes = shared_writes(status->shared);
        if (writes.count == status->writes)
            continue;
        snprintf(status->warning, sizeof status->warning,
                 "%s writes to %s, so the run kept to one thread; with local variables it could "
                 "use them all",
                 writes.plugin[0] ? writes.plugin : plugin->declared.name, writes.what);
        return true;
    }
    return false;
}

enum sharing sharing_try(struct plugin_registry *registry)
{
    if (sharing_is_broken(registry))
        return SHARING_NEVER;
    bool all_open = true;
    for (const struct plugin *plugin = first_watched(registry); plugin;
         plugin = next_watched(plugin)) {
        /* A second try in a row would find the heap unchanged, and prove nothing. */
        const struct plugin *first = first_watched(registry);
        while (first->status->shared != plugin->status->shared)
            first = next_watched(first);
        if (first == plugin)
            all_open &= shared_open(plugin->status->shared);
    }
    return all_open ? SHARING_THREADS : SHARING_NOT_YET;
}

void sharing_end(struct plugin_registry *registry)
{
    for (const struct plugin *plugin = first_watched(registry); plugin;
         plugin = next_watched(plugin))
        shared_close(plugin->status->shared);
}

const char *sharing_warning(const struct plugin_registry *registry)
{
    const struct plugin *plugin = first_watched(registry);
    while (plugin && !plugin->status->warning[0])
        plugin = next_watched(plugin);
    return plugin ? plugin->status->warning : NULL;
}
