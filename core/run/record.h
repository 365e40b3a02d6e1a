/* A run as bytes: its results, and its checkpoint file.
 *
 * The file starts with 24 bytes that name it. Then all numbers are little-endian and 64 bits wide:
 * the format; the other fields of `struct record_file` in order, each archive as its size and its
 * bytes; last, the FNV-1a hash of all that comes before. Since format 3 the two archives hold
 * sections (base/archive.h), so a change to what is saved raises only its own section's version. */
#ifndef RUN_RECORD_H
#define RUN_RECORD_H

#include "method/method.h"
#include "output/file.h"

/* A result, for checkpoints, for other ranks, and to outlive its run. */
void record_save(const struct result *result, struct archive *archive);

/* All that the result points to is put in the arena. A failure is left in the archive. */
void record_load(struct result *result, struct archive *archive, struct arena *arena);

/* The kept draws are too large to copy, so the result gives them up. */
bool record_copy(struct result *copy, const struct result *result, struct arena *arena,
                 struct error *error);

enum { CHECKPOINT_FORMAT = 3 };

/* The point that is under way; {0} before it starts. */
struct record_point {
    double seconds;
    struct output_mark samples;
    struct archive method;
};

struct record_file {
    uint64_t format;      /* of a file that was read */
    uint64_t fingerprint; /* of the experiment */
    uint64_t seed;
    size_t finished; /* points of the sweep */
    struct archive results;
    struct record_point point;
    struct archive witnesses; /* of callbacks; a file with none ends before it */
};

void record_encode(const struct record_file *saved, struct archive *file);

/* The archives that it fills in point into the bytes. The error says only what is wrong. */
bool record_decode(struct record_file *saved, const char *bytes, size_t size, struct error *error);

/* migrate.c: formats 1 and 2, which had no sections. `old` is an archive of such a file, with the
 * format as its version. A failure is left in the archive that is being read or written. */

/* Loads the next finished result, as record_load does. */
void migrate_result(struct result *result, struct archive *old, struct arena *arena);

/* Saves the state of the point under way in sections, for `method`, which has just been planned. */
void migrate_state(const struct method *method, struct archive *old, struct archive *state);

#endif
