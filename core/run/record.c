#include "run/record.h"

#include "base/hash.h"
#include "base/limits.h"
#include "estimate/draws.h"
#include "report/pictures.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void archive_record(struct result *result, struct archive *archive, struct arena *arena)
{
    struct archive_section section = archive_begin(archive, "result", RESULT_VERSION);
    result_archive(result, archive, arena);
    archive_end(archive, section);
    section = archive_begin(archive, "pictures", PICTURES_VERSION);
    pictures_archive(result, archive, arena);
    archive_end(archive, section);
    if (archive->loading ? !archive_is_at_section(archive, "draws") : !result->draws)
        return;
    section = archive_begin(archive, "draws", 1);
    result->draws = result_draws_archive(result->draws, archive, arena);
    archive_end(archive, section);
}

void record_save(const struct result *result, struct archive *archive)
{
    struct result fields = *result;
    archive_record(&fields, archive, NULL);
}

void record_load(struct result *result, struct archive *archive, struct arena *arena)
{
    *result = (struct result){0};
    archive_record(result, archive, arena);
}

bool record_copy(struct result *copy, const struct result *result, struct arena *arena,
                 struct error *error)
{
    struct archive archive = {0};
    struct result without_draws = *result;
    without_draws.draws = NULL;
    record_save(&without_draws, &archive);
    archive.loading = true;
    record_load(copy, &archive, arena);
    free(archive.bytes);
    if (archive.failed)
        return error_memory(error);
    return !result->draws || (copy->draws = result_draws_move(result->draws, arena, error));
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "numbers are saved as they lie in memory");

struct header {
    char magic[24];
    uint64_t version;
};

static const struct header current = {"Variate checkpoint\n", CHECKPOINT_FORMAT};

static void archive_block(struct archive *file, struct archive *block)
{
    archive_count(file, &block->size, file->size);
    if (!file->loading) {
        file->failed |= block->failed;
        ARCHIVE(file, block->bytes, block->size);
    } else if (file->failed || block->size > file->size - file->cursor) {
        file->failed = true;
    } else {
        *block = (struct archive){.loading = true,
                                  .bytes = file->bytes + file->cursor,
                                  .size = block->size,
                                  .version = file->version};
        file->cursor += block->size;
    }
}

static void archive_file(struct archive *file, struct record_file *saved)
{
    ARCHIVE(file, &saved->fingerprint, 1);
    ARCHIVE(file, &saved->seed, 1);
    archive_count(file, &saved->finished, LIMIT_SWEEP_POINTS);
    archive_block(file, &saved->results);
    ARCHIVE(file, &saved->point.seconds, 1);
    file->failed |= !isfinite(saved->point.seconds);
    ARCHIVE(file, &saved->point.samples, 1);
    archive_block(file, &saved->point.method);
    if (file->loading ? file->cursor < file->size : saved->witnesses.size > 0)
        archive_block(file, &saved->witnesses);
}

void record_encode(const struct record_file *saved, struct archive *file)
{
    struct header header = current;
    struct record_file fields = *saved;
    ARCHIVE(file, &header, 1);
    archive_file(file, &fields);
    uint64_t checksum = hash_bytes(HASH_START, file->bytes, file->size);
    ARCHIVE(file, &checksum, 1);
}

bool record_decode(struct record_file *saved, const char *bytes, size_t size, struct error *error)
{
    struct header header = {0};
    uint64_t checksum = 0;
    if (size < sizeof header + sizeof checksum)
        return error_input(error, NOWHERE, "is damaged: it is cut short");
    struct archive file = {
        .loading = true, .bytes = (unsigned char *)bytes, .size = size - sizeof checksum};
    ARCHIVE(&file, &header, 1);
    memcpy(&checksum, bytes + file.size, sizeof checksum);

    if (memcmp(header.magic, current.magic, sizeof header.magic) != 0)
        return error_input(error, NOWHERE, "is damaged, or is some other kind of file");
    if (checksum != hash_bytes(HASH_START, bytes, file.size))
        return error_input(error, NOWHERE, "is damaged: its checksum is wrong");
    if (header.version < 1 || header.version > CHECKPOINT_FORMAT)
        return error_input(error, NOWHERE, "has format %" PRIu64 ", which is a later version's",
                           header.version);
    file.version = header.version;
    *saved = (struct record_file){.format = header.version};
    archive_file(&file, saved);
    return (!file.failed && file.cursor == file.size) || error_input(error, NOWHERE, "is damaged");
}
