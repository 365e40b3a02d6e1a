/* The inner loops of rejection. */
#ifndef SAMPLER_SAMPLER_KERNELS_H
#define SAMPLER_SAMPLER_KERNELS_H

#include "simd/dispatch.h"

#include <stddef.h>

/* Bounds on the chance of acceptance, which decide most candidates without the densities. Row i
 * serves the keys nearest to origin + i / scale, and the first and last all keys beyond. */
struct squeeze {
    const double *rows; /* each holds the high halves of two doubles: the floor, then the ceiling */
    size_t count;
    double origin;
    double scale;
    double log_k; /* that the chances were worked out for */
};

/* The verdict on a candidate. */
#define VERDICT_REJECTED 0.0
#define VERDICT_ACCEPTED 1.0
#define VERDICT_OPEN 2.0

struct sampler_kernels {
    /* A verdict for each key and its uniform u. */
    void (*sift)(const struct squeeze *squeeze, size_t n, const double *keys, const double *u,
                 double *verdicts);

    /* Accepts where target / (k proposal) > exp(-exponential). False if some ratio is NaN, or
     * above 1 by more than LOG_K_ROUNDING. */
    bool (*judge)(size_t n, const double *log_target, const double *log_proposal, double log_k,
                  const double *exponentials, double *verdicts);
};

/* By how much rounding may put a log ratio above log k. */
#define LOG_K_ROUNDING 1e-9

SIMD_DECLARE(struct sampler_kernels, sampler_kernels);

#endif
