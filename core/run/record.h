/* A result as bytes: for checkpoints, for other ranks, and to outlive its run. */
#ifndef RUN_RECORD_H
#define RUN_RECORD_H

#include "estimate/result.h"

void record_save(const struct result *result, struct archive *archive);

/* All that the result points to is put in the arena. A failure is left in the archive. */
void record_load(struct result *result, struct archive *archive, struct arena *arena);

bool record_copy(struct result *copy, const struct result *result, struct arena *arena,
                 struct error *error);

#endif
