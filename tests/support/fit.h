/* Checks a scalar law, continuous or discrete, against an independent oracle.
 *
 * Draws are counted below and between some 80 cuts, from the 1e-6 quantile to the 1 - 1e-6. Each
 * count is binomial, and fails when Chernoff's bound on its tail is below 1e-9, so one comparison
 * raises a false alarm less than once in 3 million. FIT_EFFORT=N in the environment multiplies the
 * number of draws. */
#ifndef TESTS_SUPPORT_FIT_H
#define TESTS_SUPPORT_FIT_H

#include "support/law.h"

struct fit_row {
    const char *call; /* in the names a, b, c and d */
    /* P(X > x) if `upper`, else P(X <= x), for any finite x. */
    double (*oracle)(double x, const double *p, bool upper);
    double p[TRIAL_NAMES];
};

/* Whether the draws agree with the oracle, under constant parameters or under ones that the law
 * cannot know to be the same in every lane. */
bool fit_draws_agree(const struct fit_row *row, bool constant);

/* Fails the test unless both do, also with the parameters of every other row that has the same
 * call in neighbouring lanes, and unless the density, tails and quantile agree with the oracle. */
void fit_check(const struct fit_row *rows, size_t count, size_t index);

/* Fails the test unless engines of all-zero and of all-one words give finite draws. */
void fit_check_stub_engines(const struct fit_row *row);

/* Takes each name log-uniformly from its range, with either sign if `least` is negative, both as a
 * constant and afresh for each draw. Fails the test on a draw outside the support, on NaN from any
 * slot, or on a quantile that its tail does not bear out. */
struct fit_sweep {
    const char *call;
    struct {
        double least, most;
    } sizes[TRIAL_NAMES];
};

void fit_check_sweep(const struct fit_sweep *sweep);

/* The same on a sixth as many parameters, for a law whose tails are slow. */
void fit_check_short_sweep(const struct fit_sweep *sweep);

#endif
