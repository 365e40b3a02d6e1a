/* The product of matrix.h, built for each instruction set. */
#ifndef SIMD_MATRIX_KERNELS_H
#define SIMD_MATRIX_KERNELS_H

#include "simd/dispatch.h"
#include "simd/matrix.h"

/* What becomes of the values that `out` held. */
enum product_mode {
    PRODUCT_SET,
    PRODUCT_ADD,      /* the finished sums are added to them */
    PRODUCT_CONTINUE, /* the sums start from them */
};

struct matrix_kernels {
    void (*multiply)(size_t n, const struct matrix *m, const double *x, enum product_mode mode,
                     double *out);
};

SIMD_DECLARE(struct matrix_kernels, matrix_kernels);

#endif
