/* fmin and fmax for sizes and counts. */
#ifndef BASE_WHOLE_H
#define BASE_WHOLE_H

#include <stdint.h>

static inline uint64_t whole_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t whole_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

#endif
