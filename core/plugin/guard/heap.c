#include "plugin/guard/heap.h"

#include "base/hash.h"
#include "base/whole.h"

#include <unistd.h>

/* These keep the search and the comparison far quicker than a task. */
enum { MOST_ROOT_BYTES = 1 << 20, MOST_BLOCK_BYTES = 1024, MOST_CANDIDATES = 1024 };

/* Fails where plain reading would crash. */
static bool try_to_read(struct iovec from, void *to)
{
    struct iovec local = {to, from.iov_len};
    return process_vm_readv(getpid(), &local, 1, &from, 1, 0) == (ssize_t)from.iov_len;
}

static bool may_be_block(const char *word)
{
    uintptr_t address = (uintptr_t)word;
    return address % _Alignof(max_align_t) == 0 && address >> 20 != 0 && address >> 48 == 0;
}

/* glibc's malloc keeps a block's size, that of the header included, in the word before it. Of any
 * other block only the first word is known to be its own. 0 if nothing is mapped there. */
static size_t size_of_block(char *start)
{
    size_t word;
    if (!try_to_read((struct iovec){start, sizeof word}, &word))
        return 0;
    bool has_header = try_to_read((struct iovec){start - sizeof word, sizeof word}, &word);
    size_t size = word & ~(size_t)7;
    bool is_size = has_header && size >= 32 && size % 16 == 0 && size >> 32 == 0;
    return is_size ? size - 2 * sizeof word : sizeof word;
}

/* Reads the gaps between variables too, which a sanitizer would take for an overrun. */
__attribute__((no_sanitize("address", "thread"))) void heap_find_blocks(struct heap_blocks *blocks,
                                                                        struct span roots)
{
    char *const *words = (char *const *)(void *)roots.start;
    size_t count = whole_min(roots.size, MOST_ROOT_BYTES) / sizeof *words;
    size_t candidates = 0;
    for (size_t i = 0; i < count && candidates < MOST_CANDIDATES; i++) {
        struct object object;
        if (!may_be_block(words[i]) || blocks->count == HEAP_MOST_BLOCKS)
            continue;
        candidates++;
        size_t size = object_find(words[i], &object) ? 0 : size_of_block(words[i]);
        if (size > 0)
            blocks->items[blocks->count++] =
                (struct iovec){words[i], whole_min(size, MOST_BLOCK_BYTES)};
    }
}

uint64_t heap_hash(const struct heap_blocks *blocks)
{
    uint64_t hash = HASH_START;
    for (size_t i = 0; i < blocks->count; i++) {
        char bytes[MOST_BLOCK_BYTES];
        if (try_to_read(blocks->items[i], bytes))
            hash = hash_bytes(hash, bytes, blocks->items[i].iov_len);
    }
    return hash;
}
