/* How the kernel files of this folder read their operands, and the formulas that both use. */
#ifndef FORMULA_RUNS_H
#define FORMULA_RUNS_H

#include "base/column.h"
#include "simd/passes.h"
#include "simd/vector_loop.h"

typedef vdouble formula(vdouble a, vdouble b, vdouble c);

/* A run of values, or one value for all of them. */
struct run {
    const double *values;
    bool varies;
    vdouble fixed;
};

VECTOR_INLINE struct run run_of(const double *values, bool varies)
{
    return (struct run){values, varies, vector_of(*values)};
}

VECTOR_INLINE vdouble fetch(struct run run, size_t i, size_t left)
{
    return run.varies ? vector_load_part(run.values + i, left, 1) : run.fixed;
}

/* The compiler makes a loop for each mix of operands that vary and operands that do not. */
VECTOR_INLINE void map_runs(size_t n, double *out, struct run a, struct run b, struct run c,
                            formula *f)
{
    size_t i = 0;
#pragma GCC unroll 2
    for (; i + VECTOR_LANES <= n; i += VECTOR_LANES)
        vector_store(out + i, f(fetch(a, i, VECTOR_LANES), fetch(b, i, VECTOR_LANES),
                                fetch(c, i, VECTOR_LANES)));
    size_t left = n - i;
    if (left > 0)
        vector_store_part(out + i, left,
                          f(fetch(a, i, left), fetch(b, i, left), fetch(c, i, left)));
}

VECTOR_INLINE struct run run_at(const struct column *operand, size_t n, size_t element)
{
    return run_of(column_at(operand, n, element), operand->varies);
}

/* One line of draws, from i on. */
VECTOR_INLINE void map_line(double *out, struct run a, struct run b, struct run c, size_t i,
                            formula *f)
{
    vdouble line[LINE_VECTORS];
    FOR_LINE (v) {
        size_t at = i + v * VECTOR_LANES;
        line[v] =
            f(fetch(a, at, VECTOR_LANES), fetch(b, at, VECTOR_LANES), fetch(c, at, VECTOR_LANES));
    }
    FOR_LINE (v)
        vector_store(out + i + v * VECTOR_LANES, line[v]);
}

/* The same operand, but the compiler knows whether it varies. */
VECTOR_INLINE struct column known_to_vary(struct column operand, bool varies)
{
    return (struct column){operand.values, operand.step, varies};
}

/* A run's values from `first` on; if it has one for all, then copies of that. */
static const double *stretch_of(struct run run, size_t first, size_t n, double *copies)
{
    if (run.varies)
        return run.values + first;
    for (size_t i = 0; i < n; i++)
        copies[i] = run.fixed[0];
    return copies;
}

VECTOR_INLINE vdouble nan_where(vmask mask, vdouble x)
{
    return vector_select(mask, vector_of(NAN), x);
}

/* -|a - b|, which is 0 for equal infinities too. */
VECTOR_INLINE vdouble log_ratio(vdouble a, vdouble b)
{
    return vector_select(a == b, vector_of(0), -vector_abs(a - b));
}

static void of_log_ratios(size_t n, const double *a, const double *b, unary_kernel *f, double *out)
{
    vector_map2(n, a, b, out, log_ratio);
    f(n, out, out);
}

#define UNUSED __attribute__((unused))

#define KERNEL_HEAD(name)                                                                          \
    static void name(size_t n, size_t width, double *out, const struct column *a,                  \
                     UNUSED const struct column *b, UNUSED const struct column *c)

/* Defines the formula `name_lanes` from an expression in a, b and c. */
#define LANES(name, expression)                                                                    \
    VECTOR_INLINE vdouble name##_lanes(vdouble a, UNUSED vdouble b, UNUSED vdouble c)              \
    {                                                                                              \
        return expression;                                                                         \
    }

LANES(copy, a)
LANES(add, a + b)
LANES(multiply, (a * b))
LANES(least, nan_where(vector_is_nan(a), vector_min(a, b)))
LANES(greatest, nan_where(vector_is_nan(a), vector_max(a, b)))

#endif
