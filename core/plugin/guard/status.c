#include "plugin/guard/status.h"

#include "plugin/guard/fatal.h"

void status_record_failure(struct plugin_status *status, const struct error *error)
{
    if (!atomic_exchange(&status->crashing, true)) {
        status->crash = *error;
        status->crashed = true;
    }
}

void status_record_crash(struct plugin_status *status, enum shared_hold hold,
                         const struct error *error)
{
    fatal_watch_over(error);
    module_retire(status->module);
    status_record_failure(status, error);
    if (hold != SHARED_READING)
        status->unusable = true;
}
