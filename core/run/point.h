/* Runs one point of a job, from its plan to its result and its sample file. */
#ifndef RUN_POINT_H
#define RUN_POINT_H

#include "run/job.h"

/* The result lives in the arena. */
bool point_run(const struct job *job, size_t point, struct result *result, struct arena *arena,
               struct error *error);

#endif
