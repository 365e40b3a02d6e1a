/* Many numbers as text at once. */
#ifndef OUTPUT_TEXT_KERNELS_H
#define OUTPUT_TEXT_KERNELS_H

#include "simd/dispatch.h"

#include <stddef.h>

enum { TEXT_BATCH = 64 };

struct text_kernels {
    /* Gives the very bytes of number_write for up to TEXT_BATCH values, each followed by its byte
     * of `endings`, and returns the end. */
    char *(*write)(char *out, size_t count, const double *values, const char *endings);
};

SIMD_DECLARE(struct text_kernels, text_kernels);

#endif
