/* How rank 0 shares a job out among the ranks, and gathers what they make. */
#ifndef RUN_SHARE_H
#define RUN_SHARE_H

#include "run/job.h"
#include "run/pool.h"

/* Called by every rank. Fails on one whose files or options are not those of rank 0. */
bool share_compare_jobs(const struct job *job, struct error *error);

/* What the ranks share out: whole points of the sweep, or the tasks of each point. Neither, for a
 * single process. */
bool share_by_points(const struct job *job);
bool share_by_tasks(const struct job *job);

struct share_runner {
    struct method *method;
    struct pool *pool;
    struct method_task *spare; /* receives the other ranks' tasks */
};

/* As pool_run, with every rank's threads. A task that a rank could not even start is NULL. */
void share_round(const struct job *job, size_t point, struct share_runner runner,
                 struct method_round round, pool_take *take, void *context);

/* Sets the other ranks to their points from `first` on. End the order with cluster_dismiss. */
void share_order_points(const struct job *job, size_t first);
bool share_receive_point(const struct job *job, size_t rank, struct result *result,
                         struct arena *arena, struct error *error);

/* Lets the other ranks go. */
void share_end(const struct job *job);

#endif
