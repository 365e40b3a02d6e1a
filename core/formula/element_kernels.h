/* The inner loops of formulas that combine the elements of a value, or move them. */
#ifndef FORMULA_ELEMENT_KERNELS_H
#define FORMULA_ELEMENT_KERNELS_H

#include "base/shape.h"
#include "formula/operation.h"
#include "simd/dispatch.h"

struct element_kernels {
    /* These write one column, from `width` of them. One operand at least must vary. */
    operation_kernel *reduce[OP_COUNT];
    operation_kernel *sum_of_products;

    /* The sums again, of at most SUM_STRETCH terms, which go on from what the column holds. */
    operation_kernel *accumulate, *accumulate_products;

    operation_kernel *cumulative_sum;

    /* Copies the rows that `count` valid constant indices name. */
    void (*pick_fixed)(size_t n, size_t count, size_t columns, double *out,
                       const struct column *source, const double *indices);
    /* Copies one row for each draw, or NaN. Returns false if an index was out of range. */
    bool (*pick_drawn)(size_t n, struct shape shape, double *out, const struct column *source,
                       const double *indices);
    /* Adds `count` runs of `length` elements to `out`, each from the element that `starts` names.
     */
    void (*scatter_fixed)(size_t n, size_t count, size_t length, double *out,
                          const struct column *source, const double *starts);
};

SIMD_DECLARE(struct element_kernels, element_kernels);

#endif
