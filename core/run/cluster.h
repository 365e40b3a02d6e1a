/* A run shared among processes. Rank 0 gives orders; each other rank answers one with its share of
 * the items, which are a round's tasks or a sweep's points, in order. */
#ifndef RUN_CLUSTER_H
#define RUN_CLUSTER_H

#include "base/archive.h"
#include "base/error.h"

#include <stddef.h>

/* The transport, which the program supplies. Messages between two ranks keep their order. */
struct run_cluster {
    size_t rank;
    size_t size;
    void *context;
    /* Never waits for the receiver if the message is empty. */
    void (*send)(void *context, size_t to, const unsigned char *bytes, size_t size);
    /* The caller frees the bytes. */
    unsigned char *(*receive)(void *context, size_t from, size_t *size);
    bool (*has_message)(void *context, size_t from);
};

/* Sends what was saved in the archive, and empties it. */
void cluster_send(const struct run_cluster *cluster, size_t to, struct archive *message);

/* An archive to load from, whose bytes the caller frees. */
struct archive cluster_receive(const struct run_cluster *cluster, size_t from);

/* Receives plain bytes from rank 0. */
void cluster_hear_leader(const struct run_cluster *cluster, void *data, size_t size);

/* Says that a rank's experiment is not that of rank 0. Returns false. */
bool cluster_refuse_stranger(size_t rank, struct error *error);

/* Whether a step succeeded and, if not, its error. Starts every item. */
void cluster_archive_outcome(struct archive *message, bool *succeeded, struct error *error);

/* Called by every rank after a step that each took alone. True if all succeeded; otherwise all get
 * the error of the lowest rank that failed. */
bool cluster_agree(const struct run_cluster *cluster, bool succeeded, struct error *error);

/* Every order ends with an empty message each way. Rank 0 may send its own early, to cancel. */
void cluster_dismiss(const struct run_cluster *cluster);
bool cluster_is_dismissed(const struct run_cluster *cluster);
void cluster_finish_order(const struct run_cluster *cluster);

#endif
