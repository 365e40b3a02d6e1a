/* State as bytes, for checkpoints and for messages between ranks. One function describes an
 * object's fields for both directions, so saving and loading cannot drift apart.
 *
 * What goes into a checkpoint lies in sections, which may nest. A section is its tag's length, the
 * tag, its version, its length and its contents. A reader cannot run past the end of its section
 * and must use all of its fields, so a layout that has changed fails and is never misread. To
 * change a section, raise its version, and go on reading the older ones by `archive->version`. */
#ifndef BASE_ARCHIVE_H
#define BASE_ARCHIVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* {0} saves, into memory that the caller frees. To load, set `loading`, `bytes` and `size`. */
struct archive {
    bool loading;
    bool failed;  /* out of memory, or the bytes ran out or made no sense; later calls do nothing */
    bool too_new; /* it failed on a section whose version is a later release's */
    unsigned char *bytes;
    size_t size; /* while loading, the end of the innermost section */
    size_t capacity;
    size_t cursor;
    uint64_t version; /* of the innermost section */
};

/* For doubles and fixed-width integers only: never pointers, bools or structs with padding. */
void archive_bytes(struct archive *archive, void *data, size_t size);
#define ARCHIVE(archive, items, count) archive_bytes(archive, items, (count) * sizeof *(items))

/* A length or an index. Loaded bytes are not trusted: above `most` it fails and gives 0. */
void archive_count(struct archive *archive, size_t *count, size_t most);
void archive_flag(struct archive *archive, bool *flag);

/* What archive_end needs to know. */
struct archive_section {
    size_t edge; /* where the contents start when saving, and where they end when loading */
    size_t outer_size;
    uint64_t outer_version;
};

/* Opens a section, whose newest version is `version`. Sections load in the order in which they
 * were saved, and those that are no longer asked for are passed over. One that is missing fails. */
struct archive_section archive_begin(struct archive *archive, const char *tag, uint64_t version);
void archive_end(struct archive *archive, struct archive_section section);

/* For a section that may be missing: whether archive_begin would find it. True when saving. */
bool archive_has_section(const struct archive *archive, const char *tag);

/* The same while loading, but only if it is the very next. */
bool archive_is_at_section(const struct archive *archive, const char *tag);

#endif
