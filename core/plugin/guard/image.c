#include "plugin/guard/image.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const char NOT_A_LIBRARY[] = "it is not a shared library; " PLUGIN_REBUILD;

/* The header of the file that this code was loaded from. */
static const ElfW(Ehdr) * own_header(void)
{
    Dl_info info;
    return dladdr(NOT_A_LIBRARY, &info) ? info.dli_fbase : NULL;
}

/* NULL unless they lie within the file, and are aligned. */
static void *items_at(const struct image *image, uint64_t offset, uint64_t count, size_t size)
{
    bool inside = offset <= image->size && count <= (image->size - offset) / size;
    return inside && (size == 1 || offset % sizeof(ElfW(Addr)) == 0) ? image->bytes + offset : NULL;
}

static ElfW(Ehdr) * header_of(const struct image *image)
{
    return items_at(image, 0, 1, sizeof(ElfW(Ehdr)));
}

static ElfW(Phdr) * segments_of(const struct image *image)
{
    const ElfW(Ehdr) *header = header_of(image);
    return items_at(image, header->e_phoff, header->e_phnum, sizeof(ElfW(Phdr)));
}

static const ElfW(Shdr) * sections_of(const struct image *image)
{
    const ElfW(Ehdr) *header = header_of(image);
    return items_at(image, header->e_shoff, header->e_shnum, sizeof(ElfW(Shdr)));
}

/* The loader maps segments without looking at the file's length, and then dies of SIGBUS. */
static bool is_whole(const struct image *image)
{
    const ElfW(Phdr) *segments = segments_of(image);
    for (size_t i = 0; segments && i < header_of(image)->e_phnum; i++)
        if (!items_at(image, segments[i].p_offset, segments[i].p_filesz, 1))
            return false;
    return segments && sections_of(image);
}

static bool check_contents(const struct image *image, struct error *error)
{
    if (image->size >= SELFMAG && memcmp(image->bytes, ELFMAG, SELFMAG) != 0)
        return error_input(error, NOWHERE, NOT_A_LIBRARY);
    const ElfW(Ehdr) *header = header_of(image);
    const ElfW(Ehdr) *own = own_header();
    if (header && own &&
        (header->e_machine != own->e_machine ||
         header->e_ident[EI_CLASS] != own->e_ident[EI_CLASS]))
        return error_input(error, NOWHERE, "it is for another kind of processor; " PLUGIN_REBUILD);
    if (!header || !is_whole(image))
        return error_input(error, NOWHERE, "the file is truncated; " PLUGIN_REBUILD);
    return header->e_type == ET_DYN || error_input(error, NOWHERE, NOT_A_LIBRARY);
}

static void unmap(void *resource)
{
    const struct image *image = resource;
    munmap(image->bytes, image->size);
}

static bool map_file(int file, struct image *image, struct arena *arena, struct error *error)
{
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return error_input(error, NOWHERE, "it is not a file");
    image->size = (size_t)status.st_size;
    if (image->size == 0)
        return true;
    struct image *kept = ARENA_NEW(arena, struct image, 1, error);
    if (!kept)
        return false;
    image->bytes = mmap(NULL, image->size, PROT_READ, MAP_PRIVATE, file, 0);
    if (image->bytes == MAP_FAILED)
        return error_input(error, NOWHERE, "%m");
    *kept = *image;
    return arena_defer(arena, unmap, kept, error);
}

bool image_read(const char *path, struct image *image, struct arena *arena, struct error *error)
{
    *image = (struct image){.path = path};
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return error_input(error, NOWHERE, "%m");
    bool mapped = map_file(file, image, arena, error);
    close(file);
    return mapped && check_contents(image, error);
}

/* A section of entries whose names are offsets into a section of strings. */
struct table {
    void *entries;
    size_t count;
    const char *names;
    size_t names_size;
    ElfW(Addr) names_address;
};

/* Empty if the file has no sound one. */
static struct table find_table(const struct image *image, ElfW(Word) type, size_t entry_size)
{
    const ElfW(Shdr) *sections = sections_of(image);
    size_t section_count = header_of(image)->e_shnum;
    for (size_t i = 0; i < section_count; i++) {
        if (sections[i].sh_type != type || sections[i].sh_link >= section_count)
            continue;
        const ElfW(Shdr) *strings = &sections[sections[i].sh_link];
        size_t count = sections[i].sh_size / entry_size;
        void *entries = items_at(image, sections[i].sh_offset, count, entry_size);
        const char *names = items_at(image, strings->sh_offset, strings->sh_size, 1);
        if (entries && names && strings->sh_size > 0 && !names[strings->sh_size - 1])
            return (struct table){entries, count, names, strings->sh_size, strings->sh_addr};
    }
    return (struct table){0};
}

static const char *name_in(struct table table, size_t offset)
{
    return offset < table.names_size ? table.names + offset : "";
}

bool image_defines(const struct image *image, const char *symbol)
{
    struct table table = find_table(image, SHT_DYNSYM, sizeof(ElfW(Sym)));
    const ElfW(Sym) *symbols = table.entries;
    for (size_t i = 0; i < table.count; i++)
        if (symbols[i].st_shndx != SHN_UNDEF &&
            strcmp(name_in(table, symbols[i].st_name), symbol) == 0)
            return true;
    return false;
}

bool image_is_allocator(const char *symbol)
{
    static const char *const functions[] = {"malloc",       "calloc",         "realloc",
                                            "reallocarray", "free",           "aligned_alloc",
                                            "memalign",     "posix_memalign", "malloc_usable_size"};
    static const char *const operators[] = {"_Znw", "_Zna", "_Zdl", "_Zda"};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        found = found || strcmp(symbol, functions[i]) == 0;
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        found = found || strncmp(symbol, operators[i], strlen(operators[i])) == 0;
    return found;
}

/* As -Bsymbolic and -fno-gnu-unique would have. It is done before loading, for the constructors'
 * sake. A unique symbol would be shared with an older build, and keep both loaded for ever. */
static void protect_symbols(const struct image *copy)
{
    struct table table = find_table(copy, SHT_DYNSYM, sizeof(ElfW(Sym)));
    for (size_t i = 0; i < table.count; i++) {
        ElfW(Sym) *symbol = (ElfW(Sym) *)table.entries + i;
        if (symbol->st_shndx == SHN_UNDEF || image_is_allocator(name_in(table, symbol->st_name)))
            continue;
        if (ELF64_ST_VISIBILITY(symbol->st_other) == STV_DEFAULT)
            symbol->st_other |= STV_PROTECTED;
        if (ELF64_ST_BIND(symbol->st_info) == STB_GNU_UNIQUE)
            symbol->st_info = ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(symbol->st_info));
    }
}

/* Appends a text to the copy, as a segment that takes the place of a note. Returns its address, or
 * 0. */
static ElfW(Addr) append_segment(const struct image *copy, int file, const char *text)
{
    ElfW(Phdr) *segments = segments_of(copy);
    ElfW(Phdr) *note = NULL;
    ElfW(Addr) end = 0;
    for (size_t i = 0; i < header_of(copy)->e_phnum; i++) {
        if (segments[i].p_type == PT_NOTE)
            note = &segments[i];
        if (segments[i].p_type == PT_LOAD) {
            end = segments[i].p_vaddr + segments[i].p_memsz;
            note = NULL; /* segments must be listed in the order of their addresses */
        }
    }
    size_t page = (size_t)getpagesize();
    size_t size = strlen(text) + 1;
    size_t offset = (copy->size / page + 1) * page;
    if (!note || pwrite(file, text, size, (off_t)offset) != (ssize_t)size)
        return 0;
    *note = (ElfW(Phdr)){.p_type = PT_LOAD,
                         .p_flags = PF_R,
                         .p_offset = offset,
                         .p_vaddr = (end / page + 1) * page,
                         .p_filesz = size,
                         .p_memsz = size,
                         .p_align = page};
    return note->p_vaddr;
}

/* The caller frees it. */
static char *expand_origin(const char *text, const char *path)
{
    char *expanded = NULL;
    size_t size;
    FILE *stream = open_memstream(&expanded, &size);
    if (!stream)
        return NULL;
    while (*text) {
        size_t token = strncmp(text, "$ORIGIN", 7) == 0     ? 7
                       : strncmp(text, "${ORIGIN}", 9) == 0 ? 9
                                                            : 0;
        if (token)
            fwrite(path, 1, (size_t)(strrchr(path, '/') - path), stream);
        else
            fputc(*text, stream);
        text += token ? token : 1;
    }
    fclose(stream);
    return expanded;
}

/* $ORIGIN in a search path must go on meaning the folder of the file itself. */
static bool fix_origin(const struct image *copy, int file)
{
    struct table table = find_table(copy, SHT_DYNAMIC, sizeof(ElfW(Dyn)));
    for (size_t i = 0; i < table.count; i++) {
        ElfW(Dyn) *entry = (ElfW(Dyn) *)table.entries + i;
        const char *text = name_in(table, entry->d_un.d_val);
        if ((entry->d_tag != DT_RUNPATH && entry->d_tag != DT_RPATH) || !strchr(text, '$'))
            continue;
        char *expanded = expand_origin(text, copy->path);
        ElfW(Addr) address = expanded ? append_segment(copy, file, expanded) : 0;
        free(expanded);
        entry->d_un.d_val = address - table.names_address;
        return address != 0;
    }
    return table.count > 0;
}

static bool fill_copy(const struct image *image, int file)
{
    if (write(file, image->bytes, image->size) != (ssize_t)image->size)
        return false;
    struct image copy = *image;
    copy.bytes = mmap(NULL, copy.size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (copy.bytes == MAP_FAILED)
        return false;
    protect_symbols(&copy);
    bool filled = fix_origin(&copy, file);
    unmap(&copy);
    return filled;
}

int image_copy(const struct image *image)
{
    /* A limit on the size of files holds for the copy too, and passing it raises SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur / 2 < image->size)
        return -1;
    int file = memfd_create(strrchr(image->path, '/') + 1, MFD_CLOEXEC);
    if (file < 0 || fill_copy(image, file))
        return file;
    close(file);
    return -1;
}
