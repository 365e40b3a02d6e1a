#include "plugin/load.h"

#include "base/whole.h"
#include "simd/dispatch.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fenv.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char REBUILD[] = "build it again with cc -shared -fPIC $(pkg-config --cflags variate)";

/* The header of the file that this code was loaded from. */
static const ElfW(Ehdr) * own_header(void)
{
    Dl_info info;
    return dladdr(REBUILD, &info) ? info.dli_fbase : NULL;
}

static bool read_at(int file, void *item, size_t size, uint64_t offset)
{
    return pread(file, item, size, (off_t)offset) == (ssize_t)size;
}

/* The loader maps segments without looking at the file's length, and then dies of SIGBUS. */
static bool is_whole(int file, const ElfW(Ehdr) * header, uint64_t length)
{
    ElfW(Phdr) segments[16];
    for (size_t first = 0; first < header->e_phnum; first += COUNT_OF(segments)) {
        size_t count = whole_min(header->e_phnum - first, COUNT_OF(segments));
        if (!read_at(file, segments, count * sizeof *segments,
                     header->e_phoff + first * sizeof *segments))
            return false;
        for (size_t i = 0; i < count; i++)
            if (segments[i].p_filesz > length ||
                segments[i].p_offset > length - segments[i].p_filesz)
                return false;
    }
    return header->e_shoff + (uint64_t)header->e_shnum * header->e_shentsize <= length;
}

static bool check_contents(int file, struct error *error)
{
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return error_input(error, NOWHERE, "it is not a file");

    ElfW(Ehdr) header = {0};
    bool has_header = read_at(file, &header, sizeof header, 0);
    if (status.st_size > 0 && memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return error_input(error, NOWHERE, "it is not a shared library; %s", REBUILD);

    const ElfW(Ehdr) *own = own_header();
    if (has_header && own &&
        (header.e_machine != own->e_machine || header.e_ident[EI_CLASS] != own->e_ident[EI_CLASS]))
        return error_input(error, NOWHERE, "it is for another kind of processor; %s", REBUILD);
    if (!has_header || !is_whole(file, &header, (uint64_t)status.st_size))
        return error_input(error, NOWHERE, "the file is truncated; %s", REBUILD);
    if (header.e_type != ET_DYN)
        return error_input(error, NOWHERE, "it is not a shared library; %s", REBUILD);
    return true;
}

static bool check_file(const char *path, struct error *error)
{
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return error_input(error, NOWHERE, "%m");
    bool sound = check_contents(file, error);
    close(file);
    return sound;
}

static void close_library(void *library)
{
    dlclose(library);
}

static void *open_library(const char *path, struct arena *arena, struct error *error)
{
    /* A library built with -Ofast turns on flush-to-zero as it loads. */
    fenv_t environment;
    fegetenv(&environment);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    fesetenv(&environment);
    if (!library) {
        error_set(error, ERROR_INPUT, NOWHERE, "%s", dlerror());
        return NULL;
    }
    return arena_defer(arena, close_library, library, error) ? library : NULL;
}

static bool read_declaration(void *library, struct plugin *plugin, struct error *error)
{
    const struct variate_plugin *exported = dlsym(library, "variate_plugin");
    if (!exported)
        return error_input(error, NOWHERE,
                           "it is not a Variate plugin; its source must end with VARIATE_PLUGIN");
    if (exported->abi > VARIATE_ABI || exported->size > sizeof plugin->declared)
        return error_input(error, NOWHERE,
                           "it is for a newer Variate (plugin ABI %u, and this one has %d); "
                           "upgrade Variate, or %s",
                           exported->abi, VARIATE_ABI, REBUILD);

    memcpy(&plugin->declared, exported, exported->size);
    if (plugin->declared.abi == 0 || !plugin->declared.compiled_for)
        return error_input(error, NOWHERE, "its declaration was not made by VARIATE_PLUGIN");
    plugin->code = plugin->declared.compiled_for(simd_isa());
    plugin->bundled = dlsym(library, "variate_bundled") != NULL;
    return plugin_validate(&plugin->declared, error);
}

static bool open_into(struct plugin *plugin, const char *path, struct arena *arena,
                      struct error *error)
{
    /* Given a bare name, dlopen would search the system's folders. */
    char *absolute = realpath(path, NULL);
    if (!absolute)
        return error_input(error, NOWHERE, "%m");
    if (!arena_defer(arena, free, absolute, error) || !check_file(absolute, error))
        return false;
    plugin->path = absolute;
    void *library = open_library(absolute, arena, error);
    return library && read_declaration(library, plugin, error);
}

struct plugin *plugin_open(const char *path, struct arena *arena, struct error *error)
{
    struct plugin *plugin = ARENA_NEW(arena, struct plugin, 1, error);
    return plugin && open_into(plugin, path, arena, error) ? plugin : NULL;
}
