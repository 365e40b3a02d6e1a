/* Adaptive scaling of a proposal, by the stochastic approximation of Robbins and Monro:
 *
 *     log scale += gain (accepted - target acceptance)
 *
 * Each chain tunes its own scales after each proposal, so that one far from the mass can climb at
 * its own pace. When warm-up ends, all chains take the same. A move's scales are its columns. */
#ifndef METHOD_CHAIN_SCALE_H
#define METHOD_CHAIN_SCALE_H

#include "method/chain/kernel.h"

struct chain_scaling {
    double target_acceptance;
    double largest_scale;
};

/* After chain_end_trial, for `count` scales with a flag each. Does nothing once warm-up is over. */
void chain_scale_update(const struct chain_work *work, struct chain_scaling rule, size_t count,
                        double *scales);

/* For a kernel's `adapt`. `initial` holds the value of each of the move's columns until the move
 * has been made. */
void chain_scale_adapt(const struct chain_move *move, const struct chain_window *window,
                       const double *initial);

/* The geometric mean, since a chain's own scale reflects where it happened to be. */
double chain_scale_of_leaders(const struct chain_move *move, const struct chain_groups *groups,
                              size_t column);
void chain_scale_set(const struct chain_move *move, const struct chain_groups *groups,
                     size_t column, double scale);

#endif
