/* The inner loops of formulas that work element by element. */
#ifndef FORMULA_FORMULA_KERNELS_H
#define FORMULA_FORMULA_KERNELS_H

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

    /* Of a map's kernel; SCALAR_END if it has none. */
    uint8_t (*scalar_opcode)(operation_kernel *kernel);
    /* On a few lines of draws, up to the first operation that ends or is the machine's: returns it.
     */
    const struct scalar_op *(*run_scalars)(size_t n, const struct scalar_op *op,
                                           const double *const *bases, double *memory);
};

SIMD_DECLARE(struct formula_kernels, formula_kernels);

#endif
