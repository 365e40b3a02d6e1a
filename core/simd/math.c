#include "simd/math.h"

#include "simd/math_kernels.h"
#include "simd/vector_math.h"

#define ARRAY(name, kernel)                                                                        \
    void name(size_t n, const double *x, double *out)                                              \
    {                                                                                              \
        SIMD_PICK(math_kernels)->kernel(n, x, out);                                                \
    }

/* One value is common for these, from a plugin's `draw_one`, and a kernel is slow to start. */
#define ARRAY_OR_ONE(name, kernel)                                                                 \
    void name(size_t n, const double *x, double *out)                                              \
    {                                                                                              \
        if (n == 1)                                                                                \
            *out = math_##kernel(*x);                                                              \
        else                                                                                       \
            SIMD_PICK(math_kernels)->kernel(n, x, out);                                            \
    }

/* NOLINTBEGIN(bugprone-macro-parentheses): `first` and `second` declare parameters */
#define ARRAY2(name, kernel, first, second)                                                        \
    void name(size_t n, const double first[], const double second[], double *out)                  \
    {                                                                                              \
        SIMD_PICK(math_kernels)->kernel(n, first, second, out);                                    \
    }

/* A scalar is one lane of a baseline vector, so its bits cannot differ from an array's. */
#define SCALAR(name, function)                                                                     \
    double name(double x)                                                                          \
    {                                                                                              \
        return function(vector_of(x))[0];                                                          \
    }

#define SCALAR2(name, function, first, second)                                                     \
    double name(double first, double second)                                                       \
    {                                                                                              \
        return function(vector_of(first), vector_of(second))[0];                                   \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

ARRAY(array_abs, abs)
ARRAY(array_sqrt, sqrt)
ARRAY(array_floor, floor)
ARRAY(array_ceil, ceil)
ARRAY(array_round, round)
ARRAY_OR_ONE(array_exp, exp)
ARRAY(array_expm1, expm1)
ARRAY_OR_ONE(array_log, log)
ARRAY_OR_ONE(array_log1p, log1p)
ARRAY(array_log2, log2)
ARRAY(array_log10, log10)
ARRAY(array_sin, sin)
ARRAY(array_cos, cos)
ARRAY(array_tan, tan)
ARRAY(array_asin, asin)
ARRAY(array_acos, acos)
ARRAY(array_atan, atan)
ARRAY(array_sinh, sinh)
ARRAY(array_cosh, cosh)
ARRAY(array_tanh, tanh)
ARRAY(array_erf, erf)
ARRAY(array_erfc, erfc)
ARRAY2(array_pow, pow, x, y)
ARRAY2(array_atan2, atan2, y, x)
ARRAY2(array_hypot, hypot, x, y)
ARRAY2(array_mod, mod, x, y)

SCALAR(math_exp, vector_exp)
SCALAR(math_expm1, vector_expm1)
SCALAR(math_log, vector_log)
SCALAR(math_log1p, vector_log1p)
SCALAR(math_log2, vector_log2)
SCALAR(math_log10, vector_log10)
SCALAR(math_sin, vector_sin)
SCALAR(math_cos, vector_cos)
SCALAR(math_tan, vector_tan)
SCALAR(math_asin, vector_asin)
SCALAR(math_acos, vector_acos)
SCALAR(math_atan, vector_atan)
SCALAR(math_sinh, vector_sinh)
SCALAR(math_cosh, vector_cosh)
SCALAR(math_tanh, vector_tanh)
SCALAR(math_erf, vector_erf)
SCALAR(math_erfc, vector_erfc)
SCALAR2(math_pow, vector_pow, x, y)
SCALAR2(math_atan2, vector_atan2, y, x)
SCALAR2(math_hypot, vector_hypot, x, y)
SCALAR2(math_mod, vector_mod, x, y)
