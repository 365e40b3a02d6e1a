/* What changes about a user's plugin while one registry has it loaded. */
#ifndef PLUGIN_GUARD_STATUS_H
#define PLUGIN_GUARD_STATUS_H

#include "plugin/guard/guard.h"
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

/* Readies a call of one of the plugin's slots that is not expected to write to shared memory. */
static inline void guard_aim(struct guard_call *call, const struct plugin *plugin,
                             void (*function)(void *), void *argument)
{
    call->function = function;
    call->argument = argument;
    call->name = plugin->declared.name;
    call->library = plugin->status->module->library;
    call->shared = plugin->status->module->shared;
    call->alone = false;
}

/* Only the first is kept. */
void status_record_failure(struct plugin_status *status, const struct error *error);

/* `hold` is that of the call which crashed. */
void status_record_crash(struct plugin_status *status, enum shared_hold hold,
                         const struct error *error);

#endif
