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

/* Reads the header of the section at the cursor, and returns whether it has this tag. */
static bool load_header(struct archive *archive, const char *tag, uint64_t *version, size_t *end)
{
    size_t tag_length = 0;
    size_t length = 0;
    archive_count(archive, &tag_length, archive->size - archive->cursor);
    archive->failed |= tag_length > archive->size - archive->cursor;
    if (archive->failed)
        return false;
    const unsigned char *found = archive->bytes + archive->cursor;
    archive->cursor += tag_length;
    ARCHIVE(archive, version, 1);
    archive_count(archive, &length, PTRDIFF_MAX);
    *end = archive->cursor + length;
    return !archive->failed && tag && strlen(tag) == tag_length &&
           memcmp(found, tag, tag_length) == 0;
}

/* Moves into the next section with this tag, or else past all that are left. */
static bool seek(struct archive *archive, const char *tag, uint64_t *version, size_t *end)
{
    while (!archive->failed && archive->cursor < archive->size) {
        if (load_header(archive, tag, version, end))
            return true;
        archive->failed |= *end > archive->size;
        if (!archive->failed)
            archive->cursor = *end;
    }
    return false;
}

bool archive_has_section(const struct archive *archive, const char *tag)
{
    struct archive ahead = *archive;
    uint64_t version = 0;
    size_t end = 0;
    return !archive->loading || seek(&ahead, tag, &version, &end);
}

bool archive_is_at_section(const struct archive *archive, const char *tag)
{
    struct archive ahead = *archive;
    uint64_t version = 0;
    size_t end = 0;
    return ahead.loading && load_header(&ahead, tag, &version, &end);
}

struct archive_section archive_begin(struct archive *archive, const char *tag, uint64_t version)
{
    struct archive_section section = {.outer_size = archive->size,
                                      .outer_version = archive->version};
    archive->version = version;
    if (!archive->loading) {
        uint64_t tag_length = strlen(tag);
        uint64_t length = 0; /* archive_end fills it in */
        ARCHIVE(archive, &tag_length, 1);
        archive_bytes(archive, (char *)tag, tag_length);
        ARCHIVE(archive, &version, 1);
        ARCHIVE(archive, &length, 1);
        section.edge = archive->size;
    } else if (!seek(archive, tag, &archive->version, &section.edge)) {
        archive->failed = true;
    } else if (archive->version > version) {
        archive->failed = archive->too_new = true;
    } else if (section.edge < archive->size) {
        archive->size = section.edge;
    }
    return section;
}

void archive_end(struct archive *archive, struct archive_section section)
{
    if (archive->loading) {
        uint64_t version = 0;
        size_t end = 0;
        seek(archive, NULL, &version, &end);
        archive->failed |= archive->cursor != section.edge;
        archive->size = section.outer_size;
    } else if (!archive->failed) {
        uint64_t length = archive->size - section.edge;
        memcpy(archive->bytes + section.edge - sizeof length, &length, sizeof length);
    }
    archive->version = section.outer_version;
}
