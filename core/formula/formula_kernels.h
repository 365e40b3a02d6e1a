/* The inner loops of formulas. */
#ifndef FORMULA_FORMULA_KERNELS_H
#define FORMULA_FORMULA_KERNELS_H

#include "formula/operation.h"
#include "simd/dispatch.h"

struct formula_kernels {
    operation_kernel *map[OP_COUNT];

    /* Two operations in one pass, with the bits of two passes; NULL where there is no such kernel.
     * [0][f][g] is (a f b) g c, and [1][f][g] is c g (a f b). */
    operation_kernel *fused[2][OP_ARITHMETIC][OP_ARITHMETIC];
    operation_kernel *squared_difference;

    /* These write one column, from `width` of them. */
    operation_kernel *sum;
    operation_kernel *sum_of_products;

    operation_kernel *cumulative_sum;
};

SIMD_DECLARE(struct formula_kernels, formula_kernels);

#endif
