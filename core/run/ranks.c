/* Rank 0 broadcasts an assignment, and every rank makes its share of the assignment's items, which
 * are a round's tasks or a sweep's points. Item i falls to rank (i - first) % size. Rank 0 takes
 * them in order, so the merges, and hence the bytes, are those of a single process. */
#include "run/ranks.h"

#include "base/hash.h"
#include "config.h"
#include "run/cluster.h"
#include "run/job.h"
#include "run/record.h"

#include <stdlib.h>

enum assignment_kind { ASSIGN_END, ASSIGN_POINTS, ASSIGN_ROUND };

/* Sent as it is, which cannot fail. A round's is followed by a message with the method's state. */
struct assignment {
    uint64_t kind;
    uint64_t seed;
    uint64_t resumes_older_run;
    uint64_t point;
    struct method_round round;
};

bool ranks_compare_jobs(const struct job *job, struct error *error)
{
    const struct variate_cluster *cluster = job->options.cluster;
    uint64_t own = hash_bytes(job->fingerprint, PACKAGE_VERSION, sizeof PACKAGE_VERSION);
    uint64_t leaders = own;
    if (cluster && cluster->rank > 0) {
        cluster_hear(cluster, 0, &leaders, sizeof leaders);
        return leaders == own || cluster_refuse_stranger(cluster->rank, error);
    }
    for (size_t rank = 1; cluster && rank < cluster->size; rank++)
        cluster->send(cluster->data, rank, (const unsigned char *)&leaders, sizeof leaders);
    return true;
}

static void broadcast(const struct job *job, struct assignment assignment, struct method *method)
{
    const struct variate_cluster *cluster = job->options.cluster;
    assignment.seed = job->experiment.rng.seed;
    assignment.resumes_older_run = job->experiment.resumes_older_run;
    for (size_t rank = 1; rank < cluster->size; rank++) {
        cluster->send(cluster->data, rank, (const unsigned char *)&assignment, sizeof assignment);
        if (!method)
            continue;
        struct archive state = {0};
        method_archive(method, &state);
        cluster_send(cluster, rank, &state);
    }
}

/* Rank 0, while it gathers a round. */
struct gatherer {
    const struct variate_cluster *cluster;
    const struct method *method;
    struct method_task *spare;
    uint64_t left;
    pool_take *take;
    void *context;
};

static bool take_from_rank(struct gatherer *gatherer, size_t rank)
{
    bool succeeded = false;
    struct error error;
    struct archive message = cluster_receive(gatherer->cluster, rank);
    cluster_archive_outcome(&message, &succeeded, &error);
    method_archive_task(gatherer->method, gatherer->spare, &message);
    free(message.bytes);

    if (message.failed && succeeded)
        cluster_refuse_stranger(rank, &error);
    return gatherer->take(gatherer->context, message.failed ? NULL : gatherer->spare,
                          succeeded && !message.failed ? NULL : &error);
}

/* Each of rank 0's own tasks is followed by one from every other rank. */
static bool gather(void *context, struct method_task *task, const struct error *failure)
{
    struct gatherer *gatherer = context;
    bool wanted = gatherer->take(gatherer->context, task, failure);
    for (size_t rank = 1; --gatherer->left > 0 && wanted && rank < gatherer->cluster->size; rank++)
        wanted = take_from_rank(gatherer, rank);
    return wanted;
}

void ranks_run_round(const struct job *job, size_t point, struct ranks_runner runner,
                     struct method_round round, pool_take *take, void *context)
{
    const struct variate_cluster *cluster = job->options.cluster;
    struct gatherer gatherer = {cluster, runner.method, runner.spare, round.end - round.first,
                                take,    context};
    broadcast(job, (struct assignment){.kind = ASSIGN_ROUND, .point = point, .round = round},
              runner.method);
    pool_run(runner.pool, round, cluster->size, gather, &gatherer);
    cluster_dismiss(cluster);
}

/* The rounds of chains are too short to wait for a network between them. */
bool ranks_share_points(const struct job *job)
{
    return job_ranks(job) > 1 &&
           (job->sweep.points >= job_ranks(job) || job->experiment.method->runs_chains);
}

bool ranks_share_tasks(const struct job *job)
{
    return job_ranks(job) > 1 && !ranks_share_points(job);
}

void ranks_start_points(const struct job *job, size_t first)
{
    broadcast(job, (struct assignment){.kind = ASSIGN_POINTS, .point = first}, NULL);
}

bool ranks_receive_point(const struct job *job, size_t rank, struct result *result,
                         struct arena *arena, struct error *error)
{
    bool succeeded = false;
    struct archive message = cluster_receive(job->options.cluster, rank);
    cluster_archive_outcome(&message, &succeeded, error);
    if (succeeded)
        record_load(result, &message, arena);
    free(message.bytes);
    return succeeded && (!message.failed || error_memory(error));
}

void ranks_release(const struct job *job)
{
    broadcast(job, (struct assignment){.kind = ASSIGN_END}, NULL);
}

/* What a rank keeps between assignments. */
struct server {
    struct job *job;
    struct arena arena; /* of the runner */
    struct ranks_runner runner;
    size_t point;
    /* The first task of the last round. If the next is no later, the run has started again. */
    uint64_t first;
};

/* Rank 0 cannot react to a signal while it waits for another rank's point, so that rank watches
 * for one too. */
static bool while_wanted(void *context, const struct variate_progress *progress)
{
    const struct run_options *own = context;
    return !cluster_is_dismissed(own->cluster) &&
           (!own->watch || own->watch(own->context, progress));
}

static void serve_points(struct job *job, size_t first)
{
    struct run_options own = job->options;
    const struct variate_cluster *cluster = own.cluster;
    job->options.context = &own;
    job->options.watch = while_wanted;
    bool succeeded = true;
    for (size_t point = first + cluster->rank;
         succeeded && point < job->sweep.points && !cluster_is_dismissed(cluster);
         point += cluster->size) {
        struct arena arena = {0};
        struct result result;
        struct error error;
        struct archive message = {0};
        succeeded = point_run(job, point, &result, &arena, &error);
        cluster_archive_outcome(&message, &succeeded, &error);
        if (succeeded)
            record_save(&result, &message);
        cluster_send(cluster, 0, &message);
        arena_free(&arena);
    }
    job->options = own;
}

static bool send_task(void *context, struct method_task *task, const struct error *failure)
{
    const struct server *server = context;
    const struct variate_cluster *cluster = server->job->options.cluster;
    bool succeeded = !failure;
    struct error error = failure ? *failure : (struct error){0};

    struct archive message = {0};
    cluster_archive_outcome(&message, &succeeded, &error);
    if (task)
        method_archive_task(server->runner.method, task, &message);
    cluster_send(cluster, 0, &message);
    return succeeded && !cluster_is_dismissed(cluster);
}

static bool catch_up(struct server *server, const struct assignment *assignment,
                     struct archive *state, struct error *error)
{
    struct ranks_runner *runner = &server->runner;
    if (!runner->pool || assignment->point != server->point ||
        assignment->round.first <= server->first) {
        arena_free(&server->arena);
        *runner = (struct ranks_runner){
            .method = job_plan(server->job, assignment->point, &server->arena, error)};
        if (!runner->method)
            return false;
    }
    server->point = assignment->point;
    server->first = assignment->round.first;
    method_archive(runner->method, state);
    if (state->failed)
        return cluster_refuse_stranger(server->job->options.cluster->rank, error);
    if (!runner->pool)
        runner->pool = pool_new(runner->method, job_threads(server->job), &server->arena, error);
    return runner->pool != NULL;
}

static void serve_round(struct server *server, const struct assignment *assignment)
{
    const struct variate_cluster *cluster = server->job->options.cluster;
    struct method_round own = {assignment->round.first + cluster->rank, assignment->round.end};
    struct error error;
    struct archive state = cluster_receive(cluster, 0);
    bool ready = catch_up(server, assignment, &state, &error);
    free(state.bytes);
    if (ready)
        pool_run(server->runner.pool, own, cluster->size, send_task, server);
    else
        send_task(server, NULL, &error);
}

void ranks_serve(struct job *job)
{
    struct server server = {.job = job};
    for (;;) {
        struct assignment assignment = {.kind = ASSIGN_END};
        cluster_hear(job->options.cluster, 0, &assignment, sizeof assignment);
        if (assignment.kind == ASSIGN_END)
            break;
        job->experiment.rng.seed = assignment.seed;
        job->experiment.resumes_older_run = assignment.resumes_older_run != 0;
        if (assignment.kind == ASSIGN_POINTS)
            serve_points(job, assignment.point);
        else
            serve_round(&server, &assignment);
        cluster_finish_assignment(job->options.cluster);
    }
    arena_free(&server.arena);
}
