/* What a few replicates of Sobol points cannot show of their own error.
 *
 * A replicate has about one point in each stratum, so one stratum can decide its error: the one
 * that holds a jump, or the last one of a long tail. If what matters there is rare, all the
 * replicates miss it, and they agree on a wrong value. Two things then put a floor under the error:
 * how the replicates differed when they had fewer points, and how the largest terms are spread. */
#ifndef ESTIMATE_REPLICATES_H
#define ESTIMATE_REPLICATES_H

#include "estimate/batches.h"

/* For sums that have just grown. It looks whenever every replicate has 2^k points. */
void replicates_watch(const struct sums *sums, struct frame *frame);

/* The floor under the error of a summand's total, in the units of its terms. It is 0 for draws that
 * are not replicates. */
double replicates_least_error(const struct batches *batches, const struct frame *frame,
                              size_t summand);

#endif
