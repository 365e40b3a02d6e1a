/* The inner loops of formulas. */
#ifndef FORMULA_FORMULA_KERNELS_H
#define FORMULA_FORMULA_KERNELS_H

#include "base/shape.h"
#include "formula/operation.h"
#include "simd/dispatch.h"

/* One map of one element, for scalar_code.c. Each value is an offset from one of a few bases. */
struct scalar_op {
    uint8_t opcode;
    uint8_t bases[MOST_OPERANDS];
    uint32_t out;
    uint32_t offsets[MOST_OPERANDS];
};

/* The opcodes of the other kernels follow. */
enum {
    SCALAR_END,
    SCALAR_INSTRUCTIONS, /* left to the machine: those from its first offset up to its second */
    SCALAR_FUNCTION,     /* the `function` of the operation that its second offset names */
    SCALAR_COPY,
    SCALAR_ADD,
};

struct formula_kernels {
    operation_kernel *map[OP_COUNT];

    /* Two operations in one pass, with the bits of two passes; NULL where there is no such kernel.
     * [0][f][g] is (a f b) g c, and [1][f][g] is c g (a f b). */
    operation_kernel *fused[2][OP_ARITHMETIC][OP_ARITHMETIC];
    operation_kernel *squared_difference;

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

    /* Of a map's kernel; SCALAR_END if it has none. */
    uint8_t (*scalar_opcode)(operation_kernel *kernel);
    /* On a few lines of draws, up to the first operation that ends or is the machine's: returns it.
     */
    const struct scalar_op *(*run_scalars)(size_t n, const struct scalar_op *op,
                                           const double *const *bases, double *memory);
};

SIMD_DECLARE(struct formula_kernels, formula_kernels);

#endif
