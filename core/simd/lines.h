/* A tile of chains is a few cache lines wide, which is too short for a loop over its draws to repay
 * its start. Kernels then go down the elements, with one line of draws at a time. */
#ifndef SIMD_LINES_H
#define SIMD_LINES_H

#include <stdbool.h>
#include <stddef.h>

enum { LINE_LANES = 8, FEW_LINES = 8 };

static inline bool is_few_lines(size_t n)
{
    return n > 0 && n % LINE_LANES == 0 && n / LINE_LANES <= FEW_LINES;
}

#endif
