/* The Cholesky factor and its derivative, for tiles of n square matrices. */
#ifndef FORMULA_CHOLESKY_KERNELS_H
#define FORMULA_CHOLESKY_KERNELS_H

#include "simd/dispatch.h"

#include <stddef.h>

/* In units of a correlation. Text with 12 digits leaves a symmetric matrix within the first, and a
 * singular one's pivots within it too. What is left beside such a pivot is then within its root. */
#define NEGLIGIBLE 1e-11
#define NEGLIGIBLE_BESIDE 1e-5

/* A pivot below this share of its diagonal element is rounding, which a division would magnify. */
#define VANISHING 1e-14

struct cholesky_kernels {
    /* Gives NaN unless the matrix is symmetric and positive semi-definite. */
    void (*factor)(size_t n, size_t order, const double *matrix, double *factor);
    /* Turns the adjoint of the factor into that of the matrix, which is symmetric. */
    void (*pull_back)(size_t n, size_t order, const double *factor, double *adjoint);
};

SIMD_DECLARE(struct cholesky_kernels, cholesky_kernels);

#endif
