/* A generator of the library's caller, as one more row of the table of engines. It has no keys:
 * each of its streams goes on from where the generator stands. */
#ifndef RNG_SOURCE_H
#define RNG_SOURCE_H

#include "rng/pack.h"

/* Takes some outputs, and refuses a range that they do not fit or do not fill. */
const struct rng_engine *rng_engine_of_source(struct rng_source source, uint64_t min, uint64_t max,
                                              struct arena *arena, struct error *error);

#endif
