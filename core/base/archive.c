#include "base/archive.h"

#include <stdlib.h>
#include <string.h>

static bool save(struct archive *archive, const void *data, size_t size)
{
    if (size > archive->capacity - archive->size) {
        size_t capacity = 2 * archive->size + size;
        unsigned char *bytes = realloc(archive->bytes, capacity);
        if (!bytes)
            return false;
        archive->bytes = bytes;
        archive->capacity = capacity;
    }
    memcpy(archive->bytes + archive->size, data, size);
    archive->size += size;
    return true;
}

static bool load(struct archive *archive, void *data, size_t size)
{
    if (size > archive->size - archive->cursor)
        return false;
    memcpy(data, archive->bytes + archive->cursor, size);
    archive->cursor += size;
    return true;
}

void archive_bytes(struct archive *archive, void *data, size_t size)
{
    if (!archive->failed && size > 0)
        archive->failed =
            archive->loading ? !load(archive, data, size) : !save(archive, data, size);
}

void archive_count(struct archive *archive, size_t *count, size_t most)
{
    uint64_t word = *count;
    ARCHIVE(archive, &word, 1);
    if (archive->loading) {
        archive->failed |= word > most;
        *count = archive->failed ? 0 : (size_t)word;
    }
}

void archive_flag(struct archive *archive, bool *flag)
{
    size_t count = *flag;
    archive_count(archive, &count, 1);
    if (archive->loading)
        *flag = count == 1;
}
