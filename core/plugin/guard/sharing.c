#include "plugin/guard/sharing.h"

#include "plugin/guard/status.h"
#include "plugin/load.h"

#include <stdio.h>

static const struct plugin *watched_from(const struct plugin *plugin)
{
    while (plugin && !plugin_shared(plugin))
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

enum sharing sharing_begin(struct plugin_registry *registry, size_t threads)
{
    for (const struct plugin *plugin = first_watched(registry); plugin;
         plugin = next_watched(plugin)) {
        plugin->status->hazards = shared_hazards(plugin_shared(plugin)).count;
        plugin->status->warning[0] = '\0';
    }
    if (!first_watched(registry))
        return SHARING_THREADS;
    return threads > 1 ? SHARING_NOT_YET : SHARING_NEVER;
}

bool sharing_is_broken(struct plugin_registry *registry)
{
    for (const struct plugin *plugin = first_watched(registry); plugin;
         plugin = next_watched(plugin)) {
        struct plugin_status *status = plugin->status;
        struct shared_hazards hazards = shared_hazards(plugin_shared(plugin));
        if (hazards.count == status->hazards)
            continue;
        snprintf(status->warning, sizeof status->warning,
                 "%s %s, so the run kept to one thread; " SHARED_MEND, hazards.plugin,
                 hazards.reason);
        return true;
    }
    return false;
}

enum sharing sharing_try(struct plugin_registry *registry)
{
    for (const struct plugin *plugin = first_watched(registry); plugin;
         plugin = next_watched(plugin))
        shared_open(plugin_shared(plugin));
    if (!sharing_is_broken(registry))
        return SHARING_THREADS;
    sharing_end(registry);
    return SHARING_NEVER;
}

void sharing_end(struct plugin_registry *registry)
{
    for (const struct plugin *plugin = first_watched(registry); plugin;
         plugin = next_watched(plugin))
        shared_close(plugin_shared(plugin));
}

const char *sharing_warning(const struct plugin_registry *registry)
{
    const struct plugin *plugin = first_watched(registry);
    while (plugin && !plugin->status->warning[0])
        plugin = next_watched(plugin);
    return plugin ? plugin->status->warning : NULL;
}
