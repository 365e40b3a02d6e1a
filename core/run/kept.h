/* The draws that one point keeps in memory, gathered from its tasks in order. */
#ifndef RUN_KEPT_H
#define RUN_KEPT_H

#include "run/job.h"

/* Refuses at once if the draws of all the job's points are sure not to fit. */
struct kept *kept_new(const struct job *job, const struct method *method, struct arena *arena,
                      struct error *error);

bool kept_add(struct kept *kept, const struct collect_part *part, struct error *error);
void kept_clear(struct kept *kept);
void kept_archive(struct kept *kept, struct archive *archive);

/* They belong to the arena. */
struct result_draws *kept_finish(struct kept *kept);

#endif
