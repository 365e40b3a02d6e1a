#include "simd/math_kernels.h"

#include "simd/passes.h"
#include "simd/vector_math.h"

/* Defines a kernel that reduces its arguments to `parts` in one pass and finishes them in another.
 * A stretch with a value that is not ordinary is left to the whole function. */
#define TWO_PASS_KERNEL(name, parts, reduce, finish, function)                                     \
    VECTOR_INLINE void name##_stretch(size_t n, const double *x, double *out)                      \
    {                                                                                              \
        struct parts reduced[STRETCH_VECTORS];                                                     \
        vmask ordinary = mask_first(VECTOR_LANES);                                                 \
        for (size_t v = 0; v < n / VECTOR_LANES; v++)                                              \
            reduced[v] = reduce(vector_load(x + v * VECTOR_LANES), &ordinary);                     \
        size_t done = mask_all(ordinary) ? n - n % VECTOR_LANES : 0;                               \
        for (size_t v = 0; v < done / VECTOR_LANES; v++)                                           \
            vector_store(out + v * VECTOR_LANES, finish(reduced[v]));                              \
        vector_map(n - done, x + done, out + done, function);                                      \
    }                                                                                              \
    UNARY_BY_STRETCH(name, name##_stretch)

VECTOR_INLINE struct exp_parts reduce_for_exp(vdouble x, vmask *ordinary)
{
    *ordinary &= vector_abs(x) < EXP_ORDINARY;
    return exp_split(x);
}

VECTOR_INLINE struct log_parts reduce_for_log(vdouble x, vmask *ordinary)
{
    *ordinary &= log_is_ordinary(x);
    return log_split(x);
}

VECTOR_INLINE struct log1p_parts reduce_for_log1p(vdouble x, vmask *ordinary)
{
    *ordinary &= log_is_ordinary(1 + x);
    return log1p_split(x);
}

VECTOR_INLINE struct angle reduce_angle(vdouble x, vmask *ordinary)
{
    struct angle angle = angle_of(x);
    *ordinary &= angle_is_ordinary(angle);
    return angle;
}

VECTOR_INLINE void pow_stretch(size_t n, const double *x, const double *y, double *out)
{
    struct log_parts parts[STRETCH_VECTORS];
    struct vector_sum sums[STRETCH_VECTORS];
    vdouble steps[STRETCH_VECTORS];
    vmask ordinary = mask_first(VECTOR_LANES);
    for (size_t v = 0; v < n / VECTOR_LANES; v++)
        parts[v] = reduce_for_log(vector_load(x + v * VECTOR_LANES), &ordinary);
    size_t vectors = mask_all(ordinary) ? n / VECTOR_LANES : 0;
    for (size_t v = 0; v < vectors; v++)
        sums[v] = log_precise(parts[v]);
    for (size_t v = 0; v < vectors; v++) {
        struct vector_sum exponent = pow_exponent(sums[v], vector_load(y + v * VECTOR_LANES));
        ordinary &= vector_abs(exponent.high) < EXP_ORDINARY;
        steps[v] = exp_steps(exponent.high);
        sums[v] = exp_reduce_sum(exponent, steps[v]);
    }
    size_t done = mask_all(ordinary) ? vectors * VECTOR_LANES : 0;
    for (size_t v = 0; v < done / VECTOR_LANES; v++)
        vector_store(out + v * VECTOR_LANES, exp_scale(exp_reduced_sum(sums[v]), steps[v]));
    vector_map2(n - done, x + done, y + done, out + done, vector_pow);
}

TWO_PASS_KERNEL(map_exp, exp_parts, reduce_for_exp, exp_ordinary, vector_exp)
TWO_PASS_KERNEL(map_log, log_parts, reduce_for_log, log_natural, vector_log)
TWO_PASS_KERNEL(map_log2, log_parts, reduce_for_log, log_binary, vector_log2)
TWO_PASS_KERNEL(map_log10, log_parts, reduce_for_log, log_decimal, vector_log10)
TWO_PASS_KERNEL(map_log1p, log1p_parts, reduce_for_log1p, log1p_ordinary, vector_log1p)
TWO_PASS_KERNEL(map_sin, angle, reduce_angle, angle_sin, vector_sin)
TWO_PASS_KERNEL(map_cos, angle, reduce_angle, angle_cos, vector_cos)
TWO_PASS_KERNEL(map_tan, angle, reduce_angle, angle_tan, vector_tan)
BINARY_BY_STRETCH(map_pow, pow_stretch)
UNARY_KERNEL(map_abs, vector_abs)
UNARY_KERNEL(map_sqrt, vector_sqrt)
UNARY_KERNEL(map_floor, vector_floor)
UNARY_KERNEL(map_ceil, vector_ceil)
UNARY_KERNEL(map_round, vector_round)
UNARY_KERNEL(map_expm1, vector_expm1)
UNARY_KERNEL(map_asin, vector_asin)
UNARY_KERNEL(map_acos, vector_acos)
UNARY_KERNEL(map_atan, vector_atan)
UNARY_KERNEL(map_sinh, vector_sinh)
UNARY_KERNEL(map_cosh, vector_cosh)
UNARY_KERNEL(map_tanh, vector_tanh)
UNARY_KERNEL(map_erf, vector_erf)
UNARY_KERNEL(map_erfc, vector_erfc)
BINARY_KERNEL(map_atan2, vector_atan2)
BINARY_KERNEL(map_hypot, vector_hypot)
BINARY_KERNEL(map_mod, vector_mod)

const struct math_kernels SIMD_TABLE(math_kernels) = {
    .abs = map_abs,
    .sqrt = map_sqrt,
    .floor = map_floor,
    .ceil = map_ceil,
    .round = map_round,
    .exp = map_exp,
    .expm1 = map_expm1,
    .log = map_log,
    .log1p = map_log1p,
    .log2 = map_log2,
    .log10 = map_log10,
    .sin = map_sin,
    .cos = map_cos,
    .tan = map_tan,
    .asin = map_asin,
    .acos = map_acos,
    .atan = map_atan,
    .sinh = map_sinh,
    .cosh = map_cosh,
    .tanh = map_tanh,
    .erf = map_erf,
    .erfc = map_erfc,
    .pow = map_pow,
    .atan2 = map_atan2,
    .hypot = map_hypot,
    .mod = map_mod,
};
