/* A method as the scheduler sees it: rounds of independent tasks, a merge in task order, then one
 * decision. Threads, ranks and checkpoints all rest on this. */
#ifndef METHOD_METHOD_H
#define METHOD_METHOD_H

#include "method/collect.h"
#include "rng/sobol.h"

/* The tasks from `first` up to but not including `end`; none when the run is over. */
struct method_round {
    uint64_t first;
    uint64_t end;
};

/* What one task gives. Each method puts this first in its own. */
struct method_task {
    struct collect_part part;
};

/* One thread's memory. Each method puts this first in its own. */
struct method_worker {
    const struct method *method;
};

/* What the tasks merged so far amount to. A checkpoint may be saved at any of these. */
enum method_place {
    METHOD_MIDWAY,     /* replicates or chains are of unequal length */
    METHOD_READABLE,   /* a valid result */
    METHOD_REPEATABLE, /* the very result of a run that asks for this many samples */
};

struct method_slots {
    /* The decision between rounds. A round may be cut short after any merge: this then gives the
     * rest of it. */
    bool (*next_round)(struct method *method, struct method_round *round, struct error *error);

    struct method_worker *(*new_worker)(const struct method *method, struct arena *arena,
                                        struct error *error);
    struct method_task *(*new_task)(const struct method *method, struct arena *arena,
                                    struct error *error);

    /* Runs on any thread, and reads nothing that the merge of another task of its round writes. */
    bool (*run_task)(struct method_worker *worker, uint64_t index, struct method_task *task,
                     struct error *error);
    void (*merge)(struct method *method, const struct method_task *task);

    enum method_place (*place)(const struct method *method);

    /* Optional: after this task failed, whether the method has changed so that a new start may
     * succeed. Workers and tasks must then be made anew. */
    bool (*restart)(struct method *method, const struct method_task *failed, struct error *error);

    /* Fills in the result's variables and what else only the method knows. */
    bool (*describe)(const struct method *method, struct result *result, struct arena *arena,
                     struct error *error);

    /* Between rounds: searches the model for what the draws so far have missed. */
    bool (*seek_unseen)(const struct method *method, const struct unseen_request *request,
                        struct error *error);

    /* Optional: as in struct unseen_search. */
    bool (*has_weighed)(const struct method *method, const struct formula *source);

    /* Optional: what draws a random variable, given by its index. */
    const struct sampler *(*sampler)(const struct method *method, size_t variable);

    /* What a method adds to a task's common fields, for another rank. */
    void (*archive_task)(const struct method *method, struct method_task *task,
                         struct archive *archive);

    /* The contents of the method's section, and their newest version. It loads after the counts of
     * draws and tasks but before the statistics, so it may call collect_start with the design that
     * the run began with. Tasks may be running while it saves. */
    void (*archive)(struct method *method, struct archive *archive);
    uint64_t archive_version;
};

/* Each method puts this first in its own. */
struct method {
    const struct method_slots *slots;
    const struct model *model;
    struct collector *collector;
    uint64_t samples;  /* the draws that a whole run makes, or with `stop` its cap */
    uint64_t merged;   /* tasks so far */
    const char *doubt; /* why no estimate can be reliable; or NULL */
    bool goal_met;     /* of `stop` */
    double shortfall;  /* at the last look, as in struct estimate_verdict; it is not saved */
    double growth;     /* how many times as far the next repeatable place may be */
};

/* Replicates of a set of points in the unit cube. */
struct point_source {
    /* Each replicate is balanced at `unit` times every power of two. */
    const void *(*start)(size_t dimensions, uint64_t unit, uint64_t seed, struct arena *arena,
                         struct error *error);
    /* Writes one coordinate of each point, strictly between 0 and 1. */
    void (*fill)(const void *points, struct point_block block, size_t dimension, double *out);
    bool takes_unit; /* otherwise that is 1 */
};

/* The drivers. Independent draws come from streams, or else from the source. */
typedef struct method *method_driver(const struct model *model, struct collect_request request,
                                     const struct point_source *source, struct error *error);
method_driver independent_method, adaptive_method, chain_method;

/* The method that the model's experiment names. */
struct method *method_plan(const struct model *model, struct collect_request request,
                           struct error *error);

/* The search for what the draws have missed; see struct unseen_search for `most_draws`. */
struct unseen_search method_search(const struct method *method, double most_draws);

/* Ends a round, and sets `goal_met`. For a method's next_round. */
bool method_end_round(struct method *method, struct error *error);

/* With a goal, a method may also look before its statistics' first round is over, once it has so
 * many draws. An outcome of one draw in a hundred is then among them in 95% of runs. */
enum { METHOD_FIRST_LOOK = 300 };
bool method_look_early(struct method *method, struct error *error);

/* After a look that did not meet the goal: how many times the draws so far are worth the next. */
double method_growth_to_goal(const struct method *method);

/* result.c: the result of the draws merged so far, with its warnings. */
bool method_read(const struct method *method, struct result *result, struct arena *arena,
                 struct error *error);

void method_merge(struct method *method, const struct method_task *task);

/* The only way to add to a result's warnings. `warning` is NULL only if making it failed. */
bool method_warn(struct result *result, const char *warning, struct arena *arena,
                 struct error *error);

void method_archive_task(const struct method *method, struct method_task *task,
                         struct archive *archive);
void method_archive(struct method *method, struct archive *archive);

#endif
