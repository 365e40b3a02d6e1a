/* Tells whether two processes run the same job: before and after a checkpoint, or on two ranks. */
#ifndef RUN_FINGERPRINT_H
#define RUN_FINGERPRINT_H

#include "run/job.h"

/* A hash of all that decides the bytes, but for a fresh seed. Threads and ranks do not.
 * `format` is that of the checkpoint that it is to be compared with. */
bool fingerprint_job(const struct job *job, uint64_t format, uint64_t *hash, struct error *error);

#endif
