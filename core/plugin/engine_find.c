#include "plugin/engine.h"

static const struct rng_engine *adopt(const struct plugin *plugin, enum engine_use use,
                                      struct arena *arena, struct error *error)
{
    unsigned key_bits = ENGINE_AMPLE_BITS;
    if (!plugin->engine) {
        error_input(error, NOWHERE, "'%s' is not an engine; 'variate list' shows the engines",
                    plugin->declared.name);
        return NULL;
    }
    if (use == ENGINE_FOR_STREAMS && plugin->status && !engine_vet(plugin, &key_bits, error))
        return NULL;
    return engine_adapt(plugin, key_bits, arena, error);
}

static void refuse_unknown(struct plugin_registry *registry, const char *name, struct error *error)
{
    struct suggestion of_plugins = {.typed = name};
    struct suggestion suggestion = {.typed = name};
    const struct plugin *nearest;
    for (size_t i = 0; rng_engine_at(i); i++)
        suggest_offer(&suggestion, rng_engine_at(i)->name);
    plugin_suggest(registry, &of_plugins);
    if (of_plugins.best[0] && plugin_find(registry, of_plugins.best, &nearest, error) && nearest &&
        nearest->engine)
        suggest_offer(&suggestion, of_plugins.best);
    error_input(error, NOWHERE, "unknown engine '%s'", name);
    if (!suggest_append(&suggestion, error))
        error_append(error, "; 'variate list' shows the engines, and one of your own must be "
                            "loaded as a plugin");
}

const struct rng_engine *engine_find(struct plugin_registry *registry, const char *name,
                                     enum engine_use use, struct arena *arena, struct error *error)
{
    struct error unused;
    const struct rng_engine *built_in = rng_engine_find(name, &unused);
    const struct plugin *plugin;
    if (built_in || !plugin_find(registry, name, &plugin, error))
        return built_in;
    if (plugin)
        return adopt(plugin, use, arena, error);
    refuse_unknown(registry, name, error);
    return NULL;
}

const struct rng_engine *engine_find_shared(const struct plugin_registry *registry,
                                            const char *name, struct arena *arena,
                                            struct error *error)
{
    struct error unused;
    const struct rng_engine *built_in = rng_engine_find(name, &unused);
    if (built_in)
        return built_in;
    const struct plugin *own = registry ? plugin_own(registry, name) : NULL;
    if (own && own->engine)
        return adopt(own, ENGINE_FOR_STREAMS, arena, error);
    struct plugin_registry *installed = plugin_registry_new(arena, error);
    return installed ? engine_find(installed, name, ENGINE_FOR_STREAMS, arena, error) : NULL;
}
