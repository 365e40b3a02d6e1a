/* What a formula of several statistics hides from a linear error: its bias, and its steps.
 *
 * By the wild bootstrap (Wu 1986): each resample makes all the batches' moves at once, with random
 * signs. They come in opposite pairs, so that only the formula's curvature shifts their mean. */
#ifndef ESTIMATE_BOOTSTRAP_H
#define ESTIMATE_BOOTSTRAP_H

#include "estimate/result.h"

enum { BOOTSTRAP_RESAMPLES = 32, BOOTSTRAP_BYTES = BOOTSTRAP_RESAMPLES * sizeof(double) };

/* 1 or -1, as good as at random. */
double bootstrap_sign(size_t number);

struct bootstrap {
    const double *values;  /* of the formula, in each resample */
    double jackknife_bias; /* for when a resample has left the formula's domain */
    double rounding;       /* differences below this mean nothing */
    double freedom;
};

/* The value stays what was written. */
void bootstrap_widen(struct bootstrap bootstrap, struct result_estimate *estimate);

#endif
