/* How well chains have mixed, seen through one summand. */
#ifndef ESTIMATE_MIXING_H
#define ESTIMATE_MIXING_H

#include "estimate/batches.h"

/* In shorter chains than this, healthy ones too can be frozen or seem to disagree. */
enum { MIXING_SHORT_CHAIN = 32 };

/* The numbers are NaN for a summand that never varied. */
struct mixing {
    double ess;
    double rhat;
    bool frozen;        /* it never changed within most chains */
    const char *reason; /* any other fault, or NULL */
    bool unmixed;       /* the fault is more than that the run is short */
};

struct mixing mixing_of(const struct batches *batches, size_t summand);

#endif
