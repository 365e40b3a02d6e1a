/* Where chains start: at `init`, or else dispersed, and always where the density is positive. */
#ifndef METHOD_CHAIN_START_H
#define METHOD_CHAIN_START_H

#include "method/chain/density.h"

/* Writes the chains' x one after the other, and their u likewise, and sets the target's links.
 * `density` holds one chain. */
bool chain_start(struct chain_density *density, size_t chains, struct rng_stream *stream, double *x,
                 double *u, struct arena *scratch, struct error *error);

#endif
