#include "plugin/guard/object.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* They are made for threads, and the host runs on them too. */
static const char *const RUNTIMES[] = {
    "ld-",      "ld64.",     "libc.",     "libm.",    "libmvec.", "libdl.",    "libpthread.",
    "librt.",   "libgcc_s.", "libstdc++", "libc++",   "libgomp.", "libomp.",   "libiomp5.",
    "libasan.", "libtsan.",  "libubsan.", "liblsan.", "libclang", "libunwind", "libvariate.",
};

static char *address_of(uintptr_t number)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers. */
    return (char *)number;
}

static const ElfW(Phdr) * segment_at(const struct object *object, const void *address)
{
    for (size_t i = 0; i < object->segment_count; i++) {
        const ElfW(Phdr) *segment = &object->segments[i];
        if (segment->p_type == PT_LOAD &&
            (uintptr_t)address - object->base - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

bool object_holds(const struct object *object, const void *address)
{
    return segment_at(object, address) != NULL;
}

struct query {
    const void *address;
    struct object *object;
};

static int try_object(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    const struct query *query = context;
    *query->object = (struct object){info->dlpi_name, info->dlpi_addr, info->dlpi_phdr,
                                     info->dlpi_phnum, query->object->order + 1};
    return object_holds(query->object, query->address);
}

bool object_find(const void *address, struct object *object)
{
    object->order = 0;
    return dl_iterate_phdr(try_object, &(struct query){address, object}) != 0;
}

static int has_path(struct dl_phdr_info *info, size_t size, void *path)
{
    (void)size;
    return strcmp(info->dlpi_name, path) == 0;
}

bool object_is_loaded(const char *path)
{
    return dl_iterate_phdr(has_path, (void *)path) != 0;
}

static struct span span_of_type(const struct object *object, ElfW(Word) type)
{
    for (size_t i = 0; i < object->segment_count; i++)
        if (object->segments[i].p_type == type)
            return (struct span){address_of(object->base + object->segments[i].p_vaddr),
                                 object->segments[i].p_memsz};
    return (struct span){0};
}

static const ElfW(Dyn) * dynamic_section(const struct object *object)
{
    return (const void *)span_of_type(object, PT_DYNAMIC).start;
}

static uintptr_t dynamic_value(const struct object *object, ElfW(Sxword) tag)
{
    const ElfW(Dyn) *entry = dynamic_section(object);
    while (entry->d_tag != tag && entry->d_tag != DT_NULL)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* Some loaders add the base to these entries, and others leave them as offsets. */
static const void *dynamic_table(const struct object *object, ElfW(Sxword) tag)
{
    uintptr_t value = dynamic_value(object, tag);
    return address_of(value < object->base ? object->base + value : value);
}

static bool is_runtime(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(RUNTIMES); i++)
        if (strncmp(name, RUNTIMES[i], strlen(RUNTIMES[i])) == 0)
            return true;
    return false;
}

bool object_is_fortran_runtime(const struct object *object)
{
    return strstr(object->path, "/libgfortran") || strstr(object->path, "/libquadmath");
}

static bool add_once(void *handle, struct object_list *list, struct arena *arena,
                     struct error *error)
{
    struct link_map *map;
    struct object object;
    if (dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0 || !object_find(map->l_ld, &object))
        return error_run(error, NOWHERE, "the loader has lost track of it");
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].base == object.base)
            return true;
    list->items = arena_grow(arena, list->items, list->count, sizeof object, error);
    if (list->items)
        list->items[list->count++] = object;
    return list->items != NULL;
}

bool object_list_linked(void *handle, struct object_list *list, struct arena *arena,
                        struct error *error)
{
    *list = (struct object_list){0};
    bool added = add_once(handle, list, arena, error);
    for (size_t i = 0; added && i < list->count; i++) {
        const char *names = dynamic_table(&list->items[i], DT_STRTAB);
        const ElfW(Dyn) *entry = dynamic_section(&list->items[i]);
        for (; added && entry->d_tag != DT_NULL; entry++) {
            if (entry->d_tag != DT_NEEDED)
                continue;
            const char *name = names + entry->d_un.d_val;
            void *needed =
                dlopen(name, RTLD_LAZY | RTLD_NOLOAD | (is_runtime(name) ? RTLD_NODELETE : 0));
            if (!needed)
                continue;
            added = is_runtime(name) || add_once(needed, list, arena, error);
            dlclose(needed);
        }
    }
    return added;
}

static char *page_below(const char *address)
{
    return address_of((uintptr_t)address & -(uintptr_t)getpagesize());
}

/* The pages that the loader makes read-only once it has filled them in. */
static struct span sealed_pages(const struct object *object)
{
    struct span relro = span_of_type(object, PT_GNU_RELRO);
    if (!relro.start)
        return relro;
    char *start = page_below(relro.start);
    return (struct span){start, (size_t)(page_below(relro.start + relro.size) - start)};
}

struct span object_variables(const struct object *object, size_t segment)
{
    const ElfW(Phdr) *header = &object->segments[segment];
    if (header->p_type != PT_LOAD || !(header->p_flags & PF_W))
        return (struct span){0};
    char *first = address_of(object->base + header->p_vaddr);
    char *start = page_below(first);
    char *end = first + header->p_memsz;
    end += end != page_below(end); /* for a pointer to the end of the last */
    struct span sealed = sealed_pages(object);
    start += sealed.start == start ? sealed.size : 0;
    return (struct span){start, start < end ? (size_t)(end - start) : 0};
}

/* A sanitizer keeps tables of its own among a file's variables, and forbids reading them. */
__attribute__((no_sanitize("address"))) static uintptr_t load(const char *place)
{
    uintptr_t word;
    __builtin_memcpy(&word, place, sizeof word);
    return word;
}

static bool store(const struct object *object, char *place, uintptr_t word, struct error *error)
{
    struct span sealed = sealed_pages(object);
    bool is_sealed = (uintptr_t)place - (uintptr_t)sealed.start < sealed.size;
    if (is_sealed && mprotect(sealed.start, sealed.size, PROT_READ | PROT_WRITE) != 0)
        return error_run(error, NOWHERE, "cannot bind its symbols: %m");
    memcpy(place, &word, sizeof word);
    if (is_sealed)
        mprotect(sealed.start, sealed.size, PROT_READ);
    return true;
}

/* Thread-local variables apart, a relocation that names a symbol stores its address plus an addend.
 */
bool object_rebind(const struct object *object, object_resolver *resolve, void *context,
                   struct error *error)
{
    static const ElfW(Sxword) tables[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);
    for (size_t t = 0; t < COUNT_OF(tables); t++) {
        const ElfW(Rela) *use = dynamic_table(object, tables[t][0]);
        for (size_t left = dynamic_value(object, tables[t][1]) / sizeof *use; left--; use++) {
            const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(use->r_info)];
            char *place = address_of(object->base + use->r_offset);
            if (!symbol->st_name || ELF64_ST_TYPE(symbol->st_info) == STT_TLS ||
                !(segment_at(object, place)->p_flags & PF_W))
                continue;
            const void *bound = address_of(load(place) - (uintptr_t)use->r_addend);
            const void *wanted = resolve(context, names + symbol->st_name, bound);
            if (wanted != bound &&
                !store(object, place, (uintptr_t)wanted + (uintptr_t)use->r_addend, error))
                return false;
        }
    }
    return true;
}
