/* Some telling cases of a callback, with the values that it gave. A checkpoint cannot hold a
 * callback's code, so it holds these, and a run that resumes asks for them again. */
#ifndef PLUGIN_WITNESS_H
#define PLUGIN_WITNESS_H

#include "base/archive.h"
#include "base/arena.h"
#include "variate/variate.h"

struct witness;
struct witness *witness_new(const variate_function *function, struct arena *arena,
                            struct error *error);

/* From any thread, after each call that succeeds. */
void witness_note(struct witness *witness, const variate_batch *batch);

void witness_save(struct witness *witness, struct archive *archive);

/* Calls the function on what was saved. Bytes that make no sense fail the archive instead. */
bool witness_compare(struct witness *witness, struct archive *archive, bool *same,
                     struct error *error);

#endif
