/* The array forms of math.h, built for each instruction set. */
#ifndef SIMD_MATH_KERNELS_H
#define SIMD_MATH_KERNELS_H

#include "simd/dispatch.h"

#include <stddef.h>

typedef void unary_kernel(size_t n, const double *x, double *out);
typedef void binary_kernel(size_t n, const double *x, const double *y, double *out);

/* Each defines a kernel from a function on vectors. */
#define UNARY_KERNEL(name, function)                                                               \
    static void name(size_t n, const double *x, double *out)                                       \
    {                                                                                              \
        vector_map(n, x, out, function);                                                           \
    }

#define BINARY_KERNEL(name, function)                                                              \
    static void name(size_t n, const double *x, const double *y, double *out)                      \
    {                                                                                              \
        vector_map2(n, x, y, out, function);                                                       \
    }

struct math_kernels {
    unary_kernel *abs, *sqrt, *floor, *ceil, *round;
    unary_kernel *exp, *expm1, *log, *log1p, *log2, *log10;
    unary_kernel *sin, *cos, *tan, *asin, *acos, *atan, *sinh, *cosh, *tanh;
    unary_kernel *erf, *erfc;
    binary_kernel *pow, *atan2, *hypot, *mod;
};

SIMD_DECLARE(struct math_kernels, math_kernels);

#endif
