/* A file of samples that appears whole or not at all. */
#ifndef OUTPUT_SAMPLES_H
#define OUTPUT_SAMPLES_H

#include "output/file.h"
#include "output/format.h"

struct output_request {
    const char *path; /* "-" for standard output */
    const struct output_format *format;
    size_t column_count;
    const char *const *names; /* NULL for text with no header */
    uint64_t rows; /* expected; a file's header is put right at the end, a pipe's cannot be */

    /* Files that must not be replaced, under any name. */
    size_t input_count;
    const char *const *inputs;

    /* For a run that can resume: as in output_file_request. */
    bool resumable;
    struct output_mark resume;
};

/* Freeing the arena before output_commit discards what was written, and leaves an old file be. */
struct output_samples;
struct output_samples *output_open(const struct output_request *request, struct arena *arena,
                                   struct error *error);

bool output_write(struct output_samples *samples, const char *bytes, size_t size,
                  struct error *error);

/* Puts a resumable file's rows on the disk, and gives the mark that keeps them. */
bool output_sync(struct output_samples *samples, struct output_mark *mark, struct error *error);

/* Takes back every row, to start again. False if rows have already left, down a pipe. */
bool output_rewind(struct output_samples *samples);

bool output_commit(struct output_samples *samples, uint64_t rows, struct error *error);

/* The same, but an old file stays, and the rows then go to NAME.partial.EXT. `path` gets the name
 * that they took. */
bool output_commit_partial(struct output_samples *samples, uint64_t rows, const char **path,
                           struct error *error);

#endif
