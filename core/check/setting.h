/* Constant values for a plugin's parameters: picked from its table of them, or read from a call. */
#ifndef CHECK_SETTING_H
#define CHECK_SETTING_H

#include "plugin/call.h"
#include "plugin/load.h"

struct setting {
    const struct plugin *plugin;
    size_t size;  /* asked of a joint plugin that has no length of its own; else 0 */
    size_t width; /* of the value */
    /* By parameter. Those of the way of writing the call that is not taken have no values. */
    struct plugin_argument arguments[VARIATE_MOST_PARAMETERS];
};

static inline bool is_copula(const struct variate_plugin *declared)
{
    return declared->flags & (VARIATE_COPULA | VARIATE_COPULA_OF_SCORES);
}

/* Algorithms tend to change with the size of a parameter, so one call is not enough. */
enum setting_size { SETTING_ORDINARY, SETTING_LARGE, SETTING_SMALL, SETTING_SIZES };

struct setting_request {
    enum setting_size size;
    enum call_form form;
    const struct setting *like; /* optional: its form and shapes are kept */
};

/* Tries values at random until the plugin accepts some. */
bool setting_pick(const struct plugin *plugin, struct setting_request wanted,
                  struct rng_stream *stream, struct setting *setting, struct arena *arena,
                  struct error *error);

bool setting_read(const struct plugin *plugin, const char *call, struct setting *setting,
                  struct arena *arena, struct error *error);

/* Whether the plugin takes these values; if so, sets the size and width. A fault is not a refusal:
 * it is left for a check to find. */
bool setting_try(struct setting *setting, struct rng_stream *stream, struct error *error);

/* The parameters with a bit in `varying` are left for each tile to supply. */
const struct plugin_call *setting_bind(const struct setting *setting, uint32_t varying,
                                       struct arena *arena, struct error *error);

/* As a user would write the call. */
const char *setting_text(const struct setting *setting, struct arena *arena, struct error *error);

#endif
