/* An engine's own words, from its usual seeding. */
#include "plugin/engine.h"

#include "api/api.h"
#include "base/whole.h"

#include <string.h>

struct variate_engine {
    struct arena arena;
    struct rng_settings settings;
    void *state;
    bool from_plugin;

    /* An engine makes several words at a time. These are made but not yet taken. */
    size_t next, end;
    uint64_t spare[RNG_MOST_OUTPUTS];
};

bool variate_fresh_seed(uint64_t *seed, variate_error *error)
{
    struct boundary boundary;
    boundary_enter(&boundary);
    return boundary_leave(&boundary, rng_fresh_seed(seed, &boundary.error), error);
}

static const struct rng_engine *find(const char *name, const char *const *plugins,
                                     struct arena *arena, struct error *error)
{
    struct plugin_registry *registry = plugin_registry_new(arena, error);
    for (size_t i = 0; registry && plugins && plugins[i]; i++)
        if (!plugin_load(registry, plugins[i], error))
            return NULL;
    if (!registry)
        return NULL;
    return name ? engine_find(registry, name, ENGINE_AS_IT_IS, arena, error)
                : rng_defaults().engine;
}

static bool is_sound(const variate_engine *self, struct error *error)
{
    const struct rng_engine *engine = self->settings.engine;
    if (!self->from_plugin || !engine->exhausted(self->state))
        return true;
    engine->explain(&self->settings, error);
    return false;
}

static bool start(variate_engine *self, struct rng_settings settings, struct error *error)
{
    struct error unused;
    if (!settings.engine || !rng_check(&settings, error))
        return false;
    self->from_plugin = !rng_engine_find(settings.engine->name, &unused);
    self->settings = settings;
    self->state = arena_alloc(&self->arena, 1, settings.engine->state_size, error);
    if (self->state)
        settings.engine->seed(self->state, &self->settings);
    return self->state && is_sound(self, error);
}

static variate_engine *new_engine(const char *name, const char *const *plugins,
                                  struct rng_settings settings, uint64_t seed, variate_error *error)
{
    struct boundary boundary;
    boundary_enter(&boundary);
    settings.seed = seed;
    variate_engine *self = BOUNDARY_NEW_HANDLE(variate_engine, &boundary.error);
    if (self)
        settings.engine = find(name, plugins, &self->arena, &boundary.error);
    bool started = self && start(self, settings, &boundary.error);
    return BOUNDARY_RETURN(&boundary, self, started, error);
}

variate_engine *variate_engine_new(const char *name, uint64_t seed, variate_error *error)
{
    return new_engine(name, NULL, rng_defaults(), seed, error);
}

variate_engine *variate_engine_from_plugins(const char *name, const char *const *plugins,
                                            uint64_t seed, variate_error *error)
{
    return new_engine(name, plugins, rng_defaults(), seed, error);
}

variate_engine *variate_engine_new_lcg(const uint64_t *a, const uint64_t *c, const uint64_t *m,
                                       uint64_t seed, variate_error *error)
{
    struct rng_settings settings = rng_defaults();
    settings.a = a ? *a : settings.a;
    settings.c = c ? *c : settings.c;
    settings.m = m ? *m : settings.m;
    return new_engine("lcg", NULL, settings, seed, error);
}

size_t variate_engine_word_bytes(const variate_engine *engine)
{
    if (engine->settings.engine->output_bytes)
        return engine->settings.engine->output_bytes;
    return engine->settings.m - 1 <= UINT32_MAX ? 4 : 8;
}

void variate_engine_fill(variate_engine *engine, uint64_t *words, size_t count)
{
    size_t (*outputs)(void *, uint64_t *) = engine->settings.engine->outputs;
    for (size_t done = 0; done < count;) {
        if (engine->next < engine->end) {
            size_t taken = whole_min(engine->end - engine->next, count - done);
            memcpy(words + done, engine->spare + engine->next, taken * sizeof *words);
            engine->next += taken;
            done += taken;
        } else if (count - done >= RNG_MOST_OUTPUTS) {
            done += outputs(engine->state, words + done);
        } else {
            engine->next = 0;
            engine->end = outputs(engine->state, engine->spare);
        }
    }
}

bool variate_engine_is_sound(const variate_engine *engine, variate_error *error)
{
    struct boundary boundary;
    boundary_enter(&boundary);
    return boundary_leave(&boundary, is_sound(engine, &boundary.error), error);
}

void variate_engine_free(variate_engine *engine)
{
    if (engine)
        arena_free(&engine->arena);
}
