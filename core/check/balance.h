/* A test that needs no integral, and so serves any dimension.
 *
 * Let x follow a density p, let y be proposed from it, and let w be the chance that Barker's rule
 * (1965) accepts y. That move leaves p as it is, so w (f(y) - f(x)) has mean 0 for any f. Given a
 * right proposal this tests the draws of x, and given right draws it tests the proposal. */
#ifndef CHECK_BALANCE_H
#define CHECK_BALANCE_H

#include "check/evidence.h"
#include "check/trial.h"

struct balance;
struct balance *balance_new(const struct trial *trial, struct arena *arena, struct error *error);

/* How many blocks of TRIAL_BLOCK cases the subject's share of work allows. */
size_t balance_blocks(const struct subject *subject);

/* A block is its starts, any number of proposals from each, and its end. `log_ratio` is that of
 * Metropolis and Hastings, and is overwritten. */
void balance_start(struct balance *balance, const double *x);
void balance_propose(struct balance *balance, const double *y, double *log_ratio);
void balance_end(struct balance *balance);

struct evidence balance_weigh(const struct balance *balance);

#endif
