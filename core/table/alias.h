/* Draws from a list of weights in constant time, for one random word each (Walker 1977). */
#ifndef TABLE_ALIAS_H
#define TABLE_ALIAS_H

#include "rng/rng.h"

/* Const, and shared by threads. */
struct alias;

/* Draws first + j in proportion to weights[j], which are finite, not negative and not all zero.
 * Each probability is a whole multiple of 2^-63, and zero for a weight of zero. */
const struct alias *alias_new(size_t count, const double *weights, double first,
                              struct arena *arena, struct error *error);

/* Any n will do. */
void alias_draw(const struct alias *table, struct rng_stream *stream, size_t n, double *out);

/* What a word draws, for each of n words. */
void alias_look_up(const struct alias *table, size_t n, const uint64_t *words, double *out);

#endif
