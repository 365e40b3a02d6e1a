/* State as bytes, for checkpoints and for messages between ranks. One function describes an
 * object's fields for both directions, so saving and loading cannot drift apart. */
#ifndef BASE_ARCHIVE_H
#define BASE_ARCHIVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Raised by every change to what is saved. */
enum { ARCHIVE_FORMAT = 2 };

/* {0} saves, into memory that the caller frees. To load, set `loading`, `bytes` and `size`. */
struct archive {
    bool loading;
    bool failed; /* out of memory, or the bytes ran out or made no sense; later calls do nothing */
    unsigned char *bytes;
    size_t size;
    size_t capacity;
    size_t cursor;
    uint64_t format; /* of a checkpoint that is being loaded; otherwise 0 */
};

/* Whether the bytes have what came with this format. */
static inline bool archive_has(const struct archive *archive, uint64_t format)
{
    return archive->format == 0 || archive->format >= format;
}

/* For doubles and fixed-width integers only: never pointers, bools or structs with padding. */
void archive_bytes(struct archive *archive, void *data, size_t size);
#define ARCHIVE(archive, items, count) archive_bytes(archive, items, (count) * sizeof *(items))

/* A length or an index. Loaded bytes are not trusted: above `most` it fails and gives 0. */
void archive_count(struct archive *archive, size_t *count, size_t most);
void archive_flag(struct archive *archive, bool *flag);

#endif
