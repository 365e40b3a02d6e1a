/* How well chains have mixed, seen through one summand. */
#ifndef ESTIMATE_MIXING_H
#define ESTIMATE_MIXING_H

#include "estimate/batches.h"

/* The numbers are NaN for a summand that never varied. */
struct mixing {
    double ess;
    double rhat;
    bool frozen;        /* it never changed within most chains */
    const char *reason; /* any other fault, or NULL */
};

struct mixing mixing_of(const struct batches *batches, size_t summand);

#endif
