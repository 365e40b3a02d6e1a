#include "simd/math_kernels.h"

#include "simd/vector_math.h"

/* A function is one long chain of steps, and a processor overlaps only as many chains as it can
 * hold. So the two commonest take a stretch of values in two passes, which saves a fifth. */
enum { STRETCH = 64, STRETCH_VECTORS = STRETCH / VECTOR_LANES };

VECTOR_INLINE bool exp_stretch(const double *x, double *out)
{
    vdouble steps[STRETCH_VECTORS];
    vdouble reduced[STRETCH_VECTORS];
    vmask ordinary = mask_first(VECTOR_LANES);
    for (size_t v = 0; v < STRETCH_VECTORS; v++) {
        vdouble value = vector_load(x + v * VECTOR_LANES);
        ordinary &= vector_abs(value) < EXP_ORDINARY;
        steps[v] = exp_steps(value);
        reduced[v] = exp_reduce(value, steps[v]);
    }
    if (!mask_all(ordinary))
        return false;
    for (size_t v = 0; v < STRETCH_VECTORS; v++)
        vector_store(out + v * VECTOR_LANES, exp_scale(exp_reduced(reduced[v]), steps[v]));
    return true;
}

VECTOR_INLINE bool log_stretch(const double *x, double *out)
{
    struct log_parts parts[STRETCH_VECTORS];
    vmask ordinary = mask_first(VECTOR_LANES);
    for (size_t v = 0; v < STRETCH_VECTORS; v++) {
        vdouble value = vector_load(x + v * VECTOR_LANES);
        ordinary &= log_is_ordinary(value);
        parts[v] = log_split(value);
    }
    if (!mask_all(ordinary))
        return false;
    for (size_t v = 0; v < STRETCH_VECTORS; v++)
        vector_store(out + v * VECTOR_LANES, log_natural(parts[v]));
    return true;
}

/* The first stretch with a value that is not ordinary leaves all the rest to the function. */
#define STRETCHED(name, stretch, function)                                                         \
    static void name(size_t n, const double *x, double *out)                                       \
    {                                                                                              \
        size_t done = 0;                                                                           \
        while (done + STRETCH <= n && stretch(x + done, out + done))                               \
            done += STRETCH;                                                                       \
        vector_map(n - done, x + done, out + done, function);                                      \
    }

STRETCHED(map_exp, exp_stretch, vector_exp)
STRETCHED(map_log, log_stretch, vector_log)
UNARY_KERNEL(map_abs, vector_abs)
UNARY_KERNEL(map_sqrt, vector_sqrt)
UNARY_KERNEL(map_floor, vector_floor)
UNARY_KERNEL(map_ceil, vector_ceil)
UNARY_KERNEL(map_round, vector_round)
UNARY_KERNEL(map_expm1, vector_expm1)
UNARY_KERNEL(map_log1p, vector_log1p)
UNARY_KERNEL(map_log2, vector_log2)
UNARY_KERNEL(map_log10, vector_log10)
UNARY_KERNEL(map_sin, vector_sin)
UNARY_KERNEL(map_cos, vector_cos)
UNARY_KERNEL(map_tan, vector_tan)
UNARY_KERNEL(map_asin, vector_asin)
UNARY_KERNEL(map_acos, vector_acos)
UNARY_KERNEL(map_atan, vector_atan)
UNARY_KERNEL(map_sinh, vector_sinh)
UNARY_KERNEL(map_cosh, vector_cosh)
UNARY_KERNEL(map_tanh, vector_tanh)
UNARY_KERNEL(map_erf, vector_erf)
UNARY_KERNEL(map_erfc, vector_erfc)
BINARY_KERNEL(map_pow, vector_pow)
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
