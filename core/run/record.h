/* A result as bytes: for checkpoints, for other ranks, and to outlive its run. */
#ifndef RUN_RECORD_H
#define RUN_RECORD_H

#include "base/archive.h"
#include "base/arena.h"
#include "estimate/result.h"

void record_save(const struct result *result, struct archive *archive);

/* All that the result points to is put in the arena. A failure is left in the archive. */
void record_load(struct result *result, struct archive *archive, struct arena *arena);

/* All that pictures hold while their run goes on. Saves or loads. */
void record_histories(struct pictures *pictures, struct archive *archive);

bool record_copy(struct result *copy, const struct result *result, struct arena *arena,
                 struct error *error);

#endif
