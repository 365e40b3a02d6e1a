/* What changes about a user's plugin while one registry has it loaded. */
#ifndef PLUGIN_GUARD_STATUS_H
#define PLUGIN_GUARD_STATUS_H

#include "plugin/guard/module.h"
#include "plugin/load.h"

#include <stdatomic.h>

struct plugin_status {
    struct module *module; /* NULL for a callback */
    unsigned hazards;      /* of its shared memory, when the run in hand began */
    char warning[512];     /* why that run kept to one thread, or empty */

    atomic_bool crashing; /* one thread has begun to fill in the next two */
    atomic_bool crashed;
    struct error crash;
    atomic_bool unusable; /* it may have left its globals half written, or a lock held */
};

/* NULL unless the plugin is watched. */
static inline struct shared *plugin_shared(const struct plugin *plugin)
{
    return plugin->status && !plugin->callback ? plugin->status->module->shared : NULL;
}

#endif
