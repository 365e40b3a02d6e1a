#include "plugin/load.h"

#include "plugin/engine.h"
#include "plugin/guard/status.h"
#include "plugin/parameters.h"
#include "simd/dispatch.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static const char BUNDLED[] = "variate_bundled";

static void close_library(void *library)
{
    dlclose(library);
}

static void *open_trusted(const char *path, struct arena *arena, struct error *error)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        error_set(error, ERROR_INPUT, NOWHERE, "%s", dlerror());
        return NULL;
    }
    return arena_defer(arena, close_library, library, error) ? library : NULL;
}

static void *open_guarded(struct plugin *plugin, const struct image *image, struct arena *arena,
                          struct error *error)
{
    plugin->status = ARENA_NEW(arena, struct plugin_status, 1, error);
    if (!plugin->status || !(plugin->status->module = module_open(image, arena, error)))
        return NULL;
    return plugin->status->module->library;
}

static void *open_library(struct plugin *plugin, bool installed, struct arena *arena,
                          struct error *error)
{
    /* Bundled plugins stay loaded, and no other is loaded under its own name if it can be helped.
     */
    void *library = installed && object_is_loaded(plugin->path)
                        ? open_trusted(plugin->path, arena, error)
                        : NULL;
    if (library && dlsym(library, BUNDLED))
        return library;

    struct arena passing = {0};
    struct image image;
    library = NULL;
    if (image_read(plugin->path, &image, &passing, error))
        library = installed && image_defines(&image, BUNDLED)
                      ? open_trusted(plugin->path, arena, error)
                      : open_guarded(plugin, &image, arena, error);
    arena_free(&passing);
    return library;
}

static bool read_declaration(void *library, struct plugin *plugin, struct error *error)
{
    const struct variate_plugin *exported = dlsym(library, "variate_plugin");
    if (!exported)
        return error_input(error, NOWHERE,
                           "it is not a Variate plugin; its source must end with VARIATE_PLUGIN or "
                           "VARIATE_ENGINE");
    if (exported->abi > VARIATE_ABI || exported->size > sizeof plugin->declared)
        return error_input(error, NOWHERE,
                           "it is for a newer Variate (plugin ABI %u, and this one has %d); "
                           "upgrade Variate, or %s",
                           exported->abi, VARIATE_ABI, PLUGIN_REBUILD);

    memcpy(&plugin->declared, exported, exported->size);
    if (plugin->declared.abi == 0 || !plugin->declared.compiled_for)
        return error_input(error, NOWHERE, "its declaration was not made by VARIATE_PLUGIN");
    plugin->code = plugin->declared.compiled_for(simd_isa());
    return plugin_validate(&plugin->declared, error);
}

static bool open_into(struct plugin *plugin, const char *path, bool installed, struct arena *arena,
                      struct error *error)
{
    /* Given a bare name, dlopen would search the system's folders. */
    char *absolute = realpath(path, NULL);
    if (!absolute)
        return error_input(error, NOWHERE, "%m");
    if (!arena_defer(arena, free, absolute, error))
        return false;
    plugin->path = absolute;
    void *library = open_library(plugin, installed, arena, error);
    if (!library)
        return false;
    plugin->bundled = dlsym(library, BUNDLED) != NULL;
    const struct variate_engine_plugin *engine = dlsym(library, "variate_engine_plugin");
    return engine ? engine_read(engine, plugin, arena, error)
                  : read_declaration(library, plugin, error);
}

struct plugin *plugin_open(const char *path, bool installed, struct arena *arena,
                           struct error *error)
{
    struct plugin *plugin = ARENA_NEW(arena, struct plugin, 1, error);
    return plugin && open_into(plugin, path, installed, arena, error) ? plugin : NULL;
}

struct variate_range plugin_support(const struct variate_plugin *declared)
{
    struct variate_range support = plugin_declared_support(declared);
    if (!plugin_is_standard(declared))
        return support;
    bool shifted = parameter_count_marked(declared, VARIATE_LOCATION) > 0;
    support.lower = shifted || support.lower < 0 ? -INFINITY : 0;
    support.upper = shifted || support.upper > 0 ? INFINITY : 0;
    return support;
}

bool plugin_has_bounds(const struct variate_plugin *declared)
{
    if (declared->bounds || !plugin_is_standard(declared))
        return declared->bounds != NULL;
    struct variate_range of_z = plugin_declared_support(declared);
    struct variate_range of_x = plugin_support(declared);
    return of_z.lower != of_x.lower || of_z.upper != of_x.upper;
}
