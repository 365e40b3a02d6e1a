/* A noisy function draws random numbers of its own, so a call of it is a random variable that is
 * not among the graph's inputs. It is never folded, and no other call stands for it. It cannot be
 * drawn again to the same value, so whatever evaluates a formula twice must refuse it. */
#ifndef FORMULA_NOISE_H
#define FORMULA_NOISE_H

#include "formula/graph.h"

/* Whether a part of it is such a call. */
bool formula_is_noisy(const struct formula *formula);

/* From now on formula_lower refuses a noisy formula, in the name of `user`; or with NULL admits it.
 * Returns the last user, for the caller to put back. A new graph admits none. */
const char *formula_bar_noise(struct formula_graph *graph, const char *user);

/* Refuses a formula that is barred. */
bool formula_check_noise(const struct formula_graph *graph, const struct formula *formula,
                         struct error *error);

/* Refuses a graph that has any noisy call, since one may hide behind an input. */
bool formula_check_noiseless(const struct formula_graph *graph, const char *user,
                             struct error *error);

#endif
