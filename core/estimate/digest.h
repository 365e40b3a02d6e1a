/* Bins for one tail of a law that place themselves as the draws come, so that they follow it
 * however far it goes. As in the t-digest (Dunning and Ertl 2019), neighbours are joined when room
 * runs out, and those nearest the extreme last. A bin is a range, not a centroid, and is never
 * split, so the weight on each side of an edge is known.
 *
 * The bins rise and do not overlap, and the empty ones come last. */
#ifndef ESTIMATE_DIGEST_H
#define ESTIMATE_DIGEST_H

#include <stdbool.h>
#include <stddef.h>

struct bin {
    double minus_low; /* negated, so that both ends are kept by one maximum */
    double high;
    double mass;
};

#define BIN_EMPTY ((struct bin){-INFINITY, -INFINITY, 0})

struct digest {
    struct bin *bins;
    size_t room; /* at least 4 */
    bool upper;  /* the extreme draws are the greatest */
};

void digest_add(struct digest digest, double x, double weight);

/* `others` are the bins of a digest with the same room. One that lies across an edge gives half its
 * weight to each of its ends. That is the only loss, and most tasks' bins are single draws. */
void digest_merge(struct digest digest, const struct bin *others);

/* Moves the empty bins to the end, and returns the number of the others. */
size_t digest_pack(struct digest digest);

#endif
