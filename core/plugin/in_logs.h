/* A plugin's `log_density_in_logs`, presented as a plugin of its own that has only a density. Its
 * parameters are the columns that the slot reads, so it is bound and run as any other is. */
#ifndef PLUGIN_IN_LOGS_H
#define PLUGIN_IN_LOGS_H

#include "plugin/call.h"

enum column_form { AS_GIVEN, AS_LOG, AS_LOG_COMPLEMENT };

struct plugin_in_logs {
    struct plugin plugin;
    const struct plugin_call *call; /* of the original */
    struct {
        size_t parameter; /* of the original */
        enum column_form form;
    } sources[VARIATE_MOST_PARAMETERS];
};

/* For one call of a plugin that has the slot. */
const struct plugin_in_logs *plugin_in_logs(const struct plugin_call *call, struct arena *arena,
                                            struct error *error);

/* The argument that the original call gave for a column's parameter, under the column's name. Its
 * label is NULL for the way of writing the call that was not taken. */
struct plugin_argument plugin_in_logs_source(const struct plugin_in_logs *in_logs, size_t column);

/* `arguments` has one for each column, and those without a label are left out. */
const struct plugin_call *plugin_in_logs_bind(const struct plugin_in_logs *in_logs,
                                              const struct plugin_argument *arguments,
                                              struct arena *arena, struct error *error);

/* Says that a column is out of range, in terms of the parameter that the user wrote. */
void plugin_in_logs_refuse(const struct plugin_in_logs *in_logs, size_t column, double value,
                           struct position where, struct error *error);

/* Whether the way that the call is written has a parameter that is taken as its logarithm. */
static inline bool plugin_takes_logs(const struct plugin_call *call)
{
    return plugin_find_marked(call, VARIATE_LOG) < call->plugin->declared.parameter_count;
}

#endif
