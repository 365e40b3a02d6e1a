/* A file that appears whole or not at all. Links are followed and an old file's permissions kept.
 * What cannot be replaced, such as a pipe or a device, is written as a stream. */
#ifndef OUTPUT_FILE_H
#define OUTPUT_FILE_H

#include "base/arena.h"

/* How far an unfinished file had come. */
struct output_mark {
    uint64_t size;
    uint64_t checksum;
};

struct output_file_request {
    const char *path; /* "-" for standard output */

    /* Files that must not be replaced, under any name. They need not exist yet. */
    size_t input_count;
    const char *const *inputs;

    bool durable; /* it is on the disk before it takes its name, so it outlives a power cut */

    /* The unfinished file is PATH.unfinished and outlives a failure. It is kept up to `resume` if
     * it still holds those very bytes; otherwise it starts empty. */
    bool resumable;
    struct output_mark resume;
};

/* Freeing the arena before a commit discards what was written, and leaves an old file be. */
struct output_file;
struct output_file *output_file_open(const struct output_file_request *request, struct arena *arena,
                                     struct error *error);

bool output_file_write(struct output_file *file, const void *bytes, size_t size,
                       struct error *error);
uint64_t output_file_size(const struct output_file *file);

/* Puts a resumable file's bytes on the disk, and gives the mark that keeps them. */
bool output_file_sync(struct output_file *file, struct output_mark *mark, struct error *error);

/* Neither can be done to bytes that have left down a pipe. */
bool output_file_replace_start(struct output_file *file, const void *bytes, size_t size,
                               struct error *error);
bool output_file_clear(struct output_file *file);

bool output_file_commit(struct output_file *file, struct error *error);

/* The same, but an old file stays, and the new one is then NAME.partial.EXT. `path` gets the name
 * that it took. */
bool output_file_commit_partial(struct output_file *file, const char **path, struct error *error);

/* Opens, writes and commits. */
bool output_file_save(const struct output_file_request *request, const void *bytes, size_t size,
                      struct error *error);

#endif
