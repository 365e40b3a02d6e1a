/* Exact draws from a density with one peak, for one random word and one table row each.
 *
 * Upright strips of equal area are packed under the density (Ahrens 1993; McFarland 2016). A word
 * picks one and a place in it. The few words that pick no strip go to rejection from boxes that
 * cover what the strips leave, tails and pole included. */
#ifndef TABLE_STRIPS_H
#define TABLE_STRIPS_H

#include "rng/rng.h"

/* Calls for fewer values than this do not repay a table. The density is never asked for more
 * points at once, so room for such a call is room enough. */
enum { STRIPS_BATCH = 128 };

/* Never decreases from `lower` to `mode`, and never increases from there to `upper`. */
struct strips_density {
    bool (*log_density)(void *context, size_t n, const double *x, double *out, struct error *error);
    void *context;
    double lower;
    double mode;
    double upper;
};

/* Belongs to one thread, and keeps a copy of the density. */
struct strips;

/* Takes some tens of microseconds and about 50 kB. A density that does not suit is not a failure,
 * and *built is then NULL: the mode is NaN or wrong, or doubles cannot resolve all the mass. */
bool strips_build(const struct strips_density *density, struct strips **built, struct arena *arena,
                  struct error *error);

/* Any n will do. */
bool strips_draw(struct strips *strips, struct rng_stream *stream, size_t n, double *x,
                 struct error *error);

#endif
