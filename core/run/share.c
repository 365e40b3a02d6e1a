#include "run/share.h"

#include "base/hash.h"
#include "config.h"
#include "run/cluster.h"
#include "run/point.h"
#include "run/record.h"

#include <stdlib.h>

enum order_kind { ORDER_END, ORDER_POINTS, ORDER_ROUND };

/* Sent as it is, which cannot fail. A round's order is followed by a message with the method's
 * state. */
struct order {
    uint64_t kind;
    uint64_t seed;
    uint64_t point;
    struct method_round round;
};

static void receive_from_leader(const struct run_cluster *cluster, void *data, size_t size)
{
    struct archive message = cluster_receive(cluster, 0);
    archive_bytes(&message, data, size);
    free(message.bytes);
}

static bool refuse_stranger(size_t rank, struct error *error)
{
    return error_run(error, NOWHERE,
                     "rank %zu runs another experiment; give every rank the same files", rank);
}

bool share_compare_jobs(const struct job *job, struct error *error)
{
    const struct run_cluster *cluster = job->options.cluster;
    uint64_t own = hash_bytes(job->fingerprint, PACKAGE_VERSION, sizeof PACKAGE_VERSION);
    uint64_t leaders = own;
    if (cluster && cluster->rank > 0) {
        receive_from_leader(cluster, &leaders, sizeof leaders);
        return leaders == own || refuse_stranger(cluster->rank, error);
    }
    for (size_t rank = 1; cluster && rank < cluster->size; rank++)
        cluster->send(cluster->context, rank, (const unsigned char *)&leaders, sizeof leaders);
    return true;
}

static void give_order(const struct job *job, struct order order, struct method *method)
{
    const struct run_cluster *cluster = job->options.cluster;
    order.seed = job->experiment.rng.seed;
    for (size_t rank = 1; rank < cluster->size; rank++) {
        cluster->send(cluster->context, rank, (const unsigned char *)&order, sizeof order);
        if (!method)
            continue;
        struct archive state = {0};
        method_archive(method, &state);
        cluster_send(cluster, rank, &state);
    }
}

/* Rank 0, while it gathers a round. */
struct gatherer {
    const struct run_cluster *cluster;
    const struct method *method;
    struct method_task *spare;
    uint64_t left;
    team_take *take;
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
        refuse_stranger(rank, &error);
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

void share_round(const struct job *job, size_t point, struct share_crew crew,
                 struct method_round round, team_take *take, void *context)
{
    const struct run_cluster *cluster = job->options.cluster;
    struct gatherer gatherer = {cluster, crew.method, crew.spare, round.end - round.first,
                                take,    context};
    give_order(job, (struct order){.kind = ORDER_ROUND, .point = point, .round = round},
               crew.method);
    team_run(crew.team, round, cluster->size, gather, &gatherer);
    cluster_dismiss(cluster);
}

/* Chains settle things between all their short rounds, which no network is quick enough for. */
bool share_by_points(const struct job *job)
{
    return job_ranks(job) > 1 &&
           (job->sweep.points >= job_ranks(job) || experiment_runs_chains(job->experiment.method));
}

bool share_by_tasks(const struct job *job)
{
    return job_ranks(job) > 1 && !share_by_points(job);
}

void share_order_points(const struct job *job, size_t first)
{
    give_order(job, (struct order){.kind = ORDER_POINTS, .point = first}, NULL);
}

bool share_receive_point(const struct job *job, size_t rank, struct result *result,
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

void share_end(const struct job *job)
{
    give_order(job, (struct order){.kind = ORDER_END}, NULL);
}

/* Another rank, between orders. */
struct server {
    struct job *job;
    struct arena arena; /* of the crew */
    struct share_crew crew;
    size_t point;
    uint64_t first; /* task of the last order; no later at the next if the run has started again */
};

static bool while_wanted(void *context, const struct run_progress *progress)
{
    (void)progress;
    return !cluster_is_dismissed(context);
}

static void serve_points(struct job *job, size_t first)
{
    const struct run_cluster *cluster = job->options.cluster;
    job->options.context = (void *)cluster;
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
}

static bool send_task(void *context, struct method_task *task, const struct error *failure)
{
    const struct server *server = context;
    const struct run_cluster *cluster = server->job->options.cluster;
    bool succeeded = !failure;
    struct error error = failure ? *failure : (struct error){0};

    struct archive message = {0};
    cluster_archive_outcome(&message, &succeeded, &error);
    if (task)
        method_archive_task(server->crew.method, task, &message);
    cluster_send(cluster, 0, &message);
    return succeeded && !cluster_is_dismissed(cluster);
}

static bool catch_up(struct server *server, const struct order *order, struct archive *state,
                     struct error *error)
{
    struct share_crew *crew = &server->crew;
    if (!crew->team || order->point != server->point || order->round.first <= server->first) {
        arena_free(&server->arena);
        *crew = (struct share_crew){.method =
                                        job_plan(server->job, order->point, &server->arena, error)};
        if (!crew->method)
            return false;
    }
    server->point = order->point;
    server->first = order->round.first;
    method_archive(crew->method, state);
    if (state->failed)
        return refuse_stranger(server->job->options.cluster->rank, error);
    if (!crew->team)
        crew->team = team_new(crew->method, server->job->options.threads, &server->arena, error);
    return crew->team != NULL;
}

static void serve_round(struct server *server, const struct order *order)
{
    const struct run_cluster *cluster = server->job->options.cluster;
    struct method_round own = {order->round.first + cluster->rank, order->round.end};
    struct error error;
    struct archive state = cluster_receive(cluster, 0);
    bool ready = catch_up(server, order, &state, &error);
    free(state.bytes);
    if (ready)
        team_run(server->crew.team, own, cluster->size, send_task, server);
    else
        send_task(server, NULL, &error);
}

void share_serve(struct job *job)
{
    struct server server = {.job = job};
    for (;;) {
        struct order order = {.kind = ORDER_END};
        receive_from_leader(job->options.cluster, &order, sizeof order);
        if (order.kind == ORDER_END)
            break;
        job->experiment.rng.seed = order.seed;
        if (order.kind == ORDER_POINTS)
            serve_points(job, order.point);
        else
            serve_round(&server, &order);
        cluster_finish_order(job->options.cluster);
    }
    arena_free(&server.arena);
}
