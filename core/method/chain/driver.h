/* The state of a run of chains, for the files that share it with chain.c. */
#ifndef METHOD_CHAIN_DRIVER_H
#define METHOD_CHAIN_DRIVER_H

#include "method/chain/stuck/stuck.h"
#include "method/chain/warmup.h"
#include "method/method.h"

enum {
    CHAIN_MOST_TASK_DRAWS = 256, /* of each chain: enough to hide the cost of a task */
    CHAIN_MOST_PILOT = 16384,    /* draws over all chains, as under the other methods */
};

/* What makes every estimate unreliable: a variable's index, or the number of variables. */
struct chain_doubts {
    size_t strained; /* it has run to the limits of doubles */
    size_t rounded;  /* rounding decides its density where the chains are */
};

struct chain_driver {
    struct method method;
    struct chain_plan plan;
    struct chain_groups groups;
    struct chain_warmup warmup;
    const struct rng_family *family;

    /* The collector's outputs, from the variables that they name. */
    struct density_variables named;
    const struct formula_program *outputs;

    /* Counts of kept draws of each chain: in a whole run, in a task, in the statistics' first
     * round, and when they next end one or a goal is next tested. */
    uint64_t length, task_length, pilot_length, next_check;

    uint64_t done, span; /* transitions before this round, and in it */
    uint64_t round_end;  /* in tasks */

    struct chain_visits visits;
    struct chain_stuck *stuck;
    struct chain_doubts doubts;
    char doubt[320];
};

static inline bool chain_is_sampling(const struct chain_driver *self)
{
    return self->warmup.frozen && self->done >= self->warmup.window_end;
}

/* chain.c: sizes the tasks and the longest pilot for the groups, and then starts the statistics. */
void chain_size_tasks(struct chain_driver *self);
bool chain_start_statistics(struct chain_driver *self, struct error *error);
/* Whether the counts that were loaded describe a run that will end. */
bool chain_is_consistent(const struct chain_driver *self);

/* start.c: fills the groups' x and u from chunk 0 of the streams, sets the density's transforms,
 * and checks the moves at the starts. */
bool chain_start(struct chain_plan *plan, const struct chain_groups *groups,
                 const struct rng_family *family, struct error *error);

/* describe.c: how each variable moved, and the warnings. */
bool chain_describe(const struct method *method, struct result *result, struct arena *arena,
                    struct error *error);
/* Sets the method's `doubt`. */
void chain_describe_doubts(struct chain_driver *self);
/* strain.c: a variable that some chain of the group has strained, as in struct chain_doubts. */
size_t chain_find_strained(const struct chain_plan *plan, const struct chain_group *group);
/* Fails if some value has run away in all of a group's chains. */
bool chain_check_divergence(const struct model_density *density, const struct chain_group *group,
                            struct error *error);

/* predictive.c */
bool chain_has_weighed(const struct method *method, const struct formula *source);
bool chain_warn_if_stuck(const struct chain_driver *self, struct result *result,
                         struct arena *arena, struct error *error);
bool chain_seek_unseen(const struct method *method, const struct unseen_request *request,
                       struct error *error);

/* checkpoint.c */
enum { CHAIN_ARCHIVE_VERSION = 2 };
void chain_archive(struct method *method, struct archive *archive);
/* While loading, gives the run the groups that it began with. Fails the archive if it cannot. */
void chain_regroup(struct chain_driver *self, size_t chains, size_t lanes, struct archive *archive);
void chain_archive_warmup(struct chain_warmup *warmup, struct archive *archive);
void chain_archive_progress(struct chain_driver *self, struct archive *archive);

/* migrate.c: loads version 0. */
void chain_migrate(struct chain_driver *self, struct archive *archive);

#endif
