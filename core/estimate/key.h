/* Integers that are ordered as doubles are. They grow evenly within each power of two, so their
 * differences serve as a cheap, exact logarithm. */
#ifndef ESTIMATE_KEY_H
#define ESTIMATE_KEY_H

#include <stdint.h>
#include <string.h>

enum { KEY_FRACTION_BITS = 52 };

static inline int64_t key_of(double x)
{
    int64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits ^ (int64_t)((uint64_t)(bits >> 63) >> 1);
}

static inline double key_value(int64_t key)
{
    int64_t bits = key ^ (int64_t)((uint64_t)(key >> 63) >> 1);
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

#endif
