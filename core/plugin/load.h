/* From a file to a plugin that is known to be well formed. */
#ifndef PLUGIN_LOAD_H
#define PLUGIN_LOAD_H

#include "plugin/registry.h"

#include <variate/plugin.h>

enum { PLUGIN_MOST_USES = COUNT_OF(((struct variate_plugin *)NULL)->uses) };

/* The kind of a plugin made by VARIATE_ENGINE. Of `declared` it has only the name and the help. */
#define PLUGIN_ENGINE ((enum variate_kind)(VARIATE_FUNCTION + 1))

struct plugin {
    struct variate_plugin declared;      /* with zeros for what an older header lacked */
    const struct variate_compiled *code; /* its slots, for this processor */
    const struct plugin *uses[PLUGIN_MOST_USES];
    const char *path; /* absolute, with no links */
    bool bundled;     /* it came with Variate */

    const struct variate_engine_plugin *engine; /* NULL unless it is one */
    const struct plugin_in_logs *in_logs; /* NULL unless it stands for another's density in logs */

    const struct plugin_callback *callback; /* NULL unless it is the calling program's function */

    /* NULL for a plugin that is trusted, and so called with no guard. */
    struct plugin_status *status;
    const struct plugin *next_guarded; /* in its registry */
};

/* Leaves `uses` for the caller to fill. The file stays loaded for as long as the arena lives. Only
 * a bundled plugin that was found among the installed ones is trusted. */
struct plugin *plugin_open(const char *path, bool installed, struct arena *arena,
                           struct error *error);

/* Whether a plugin or a parameter may have this name. */
bool plugin_is_name(const char *text);

/* Refuses a declaration that breaks the rules of variate/plugin.h. */
bool plugin_validate(const struct variate_plugin *declared, struct error *error);

static inline bool plugin_is_joint(const struct variate_plugin *declared)
{
    return (declared->flags & VARIATE_JOINT) || declared->dimension > 0;
}

static inline bool plugin_is_standard(const struct variate_plugin *declared)
{
    return declared->flags & VARIATE_STANDARD;
}

/* Whether a parameter marked as the location or the scale is a mean or a standard deviation. */
static inline bool plugin_is_moment(const struct variate_plugin *declared, size_t index)
{
    return declared->standard.sd > 0 && index < declared->parameter_count &&
           declared->parameters[index].instead_of;
}

/* The declared support, or what one that was left as zeros stands for. */
static inline struct variate_range plugin_declared_support(const struct variate_plugin *declared)
{
    if (declared->support.lower != 0 || declared->support.upper != 0)
        return declared->support;
    if (declared->constraint == VARIATE_SIMPLEX)
        return (struct variate_range)VARIATE_FROM_TO(0, 1);
    return (struct variate_range)VARIATE_BETWEEN(-INFINITY, INFINITY);
}

/* What holds the support of x for all parameters, and whether they narrow it. */
struct variate_range plugin_support(const struct variate_plugin *declared);
bool plugin_has_bounds(const struct variate_plugin *declared);

static inline bool plugin_has_density(const struct variate_plugin *declared)
{
    return declared->log_density || declared->log_density_at;
}

static inline bool plugin_has_draw(const struct variate_plugin *declared)
{
    return declared->draw || declared->attempt;
}

/* The host adds one to those of a standard law: the log of its scale. */
static inline size_t plugin_density_columns(const struct variate_plugin *declared)
{
    return declared->prepare_density.columns + plugin_is_standard(declared);
}

static inline size_t plugin_column_count(const struct variate_plugin *declared)
{
    return declared->parameter_count + declared->prepare.columns + declared->prepare_draw.columns +
           plugin_density_columns(declared);
}

#endif
