/* The functions of array.h, built for each instruction set. */
#ifndef SIMD_ARRAY_KERNELS_H
#define SIMD_ARRAY_KERNELS_H

#include "simd/dispatch.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct array_kernels {
    void (*fill)(size_t n, double value, double *out);
    void (*spread)(size_t n, size_t width, const double *values, size_t step, bool varies,
                   double *out);
    void (*add)(size_t n, const double *x, const double *y, double *out);
    void (*subtract)(size_t n, const double *x, const double *y, double *out);
    void (*multiply)(size_t n, const double *x, const double *y, double *out);
    void (*affine)(size_t n, const double *x, double shift, double scale, double *out);
    void (*to_integers)(size_t n, const double *x, int64_t *out);
    double (*sum)(size_t n, const double *x);
    double (*dot)(size_t n, const double *x, const double *y);
    double (*least)(size_t n, const double *x, double sign); /* of sign x */
    size_t (*find_outside)(size_t n, const double *x, double lower, double upper);
    size_t (*compress)(size_t n, const double *x, const double *keep, double *out);
};

SIMD_DECLARE(struct array_kernels, array_kernels);

#endif
