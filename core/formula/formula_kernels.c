#include "formula/formula_kernels.h"

#include "simd/vector_math.h"

/* Sums go block by block, so that the rounding of a million terms is that of a few thousand. */
enum { SUM_BLOCK = 1024, SUM_STRIP = 4 };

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
    for (; i + VECTOR_LANES <= n; i += VECTOR_LANES)
        vector_store(out + i, f(fetch(a, i, VECTOR_LANES), fetch(b, i, VECTOR_LANES),
                                fetch(c, i, VECTOR_LANES)));
    size_t left = n - i;
    if (left > 0)
        vector_store_part(out + i, left,
                          f(fetch(a, i, left), fetch(b, i, left), fetch(c, i, left)));
}

/* Whether the operand is a whole tile or a single number, and so needs no loop over elements. */
VECTOR_INLINE bool is_flat(const struct operand *operand)
{
    return operand->varies == (operand->step > 0);
}

VECTOR_INLINE struct run run_at(const struct operand *operand, size_t n, size_t element, bool flat)
{
    return run_of(operand_column(operand, n, element), flat ? operand->step > 0 : operand->varies);
}

VECTOR_INLINE void map(size_t n, size_t width, double *out, const struct operand *a,
                       const struct operand *b, const struct operand *c, formula *f)
{
    bool flat = width > 1 && (n == 1 || (is_flat(a) && is_flat(b) && is_flat(c)));
    size_t length = flat ? n * width : n;
    size_t runs = flat ? 1 : width;
    struct operand first = *a, second = *b, third = *c; /* copies, which no store can change */
    for (size_t j = 0; j < runs; j++)
        map_runs(length, out + j * n, run_at(&first, n, j, flat), run_at(&second, n, j, flat),
                 run_at(&third, n, j, flat), f);
}

#define UNUSED __attribute__((unused))

/* Defines the kernel `name`, and its formula `lanes`, from an expression in a, b and c. */
#define KERNEL(name, expression)                                                                   \
    VECTOR_INLINE vdouble name##_lanes(vdouble a, UNUSED vdouble b, UNUSED vdouble c)              \
    {                                                                                              \
        return expression;                                                                         \
    }                                                                                              \
    static void name(size_t n, size_t width, double *out, const struct operand *a,                 \
                     const struct operand *b, const struct operand *c)                             \
    {                                                                                              \
        map(n, width, out, a, b, c, name##_lanes);                                                 \
    }

VECTOR_INLINE vdouble nan_where(vmask mask, vdouble x)
{
    return vector_select(mask, vector_of(NAN), x);
}

VECTOR_INLINE vdouble keep_nan(vdouble a, vdouble b, vdouble result)
{
    return nan_where(vector_is_nan(a), nan_where(vector_is_nan(b), result));
}

VECTOR_INLINE vdouble truth(vmask holds, vdouble a, vdouble b)
{
    return keep_nan(a, b, vector_select(holds, vector_of(1), vector_of(0)));
}

/* One operand alone can settle `and` or `or`, whatever the other is. */
VECTOR_INLINE vdouble settle(vmask a_settles, vmask b_settles, double result, vdouble a, vdouble b)
{
    vdouble unsettled = keep_nan(a, b, vector_of(1 - result));
    return vector_select(a_settles, vector_of(result),
                         vector_select(b_settles, vector_of(result), unsettled));
}

VECTOR_INLINE vdouble real_power(vdouble a, vdouble b)
{
    return nan_where((a < 0) & (vector_floor(b) != b), keep_nan(a, b, vector_pow(a, b)));
}

VECTOR_INLINE vdouble multiply_out(vdouble base, double exponent)
{
    unsigned halves = (unsigned)(2 * fabs(exponent));
    vdouble power = halves & 1 ? vector_sqrt(base) : vector_of(1);
    for (unsigned whole = halves / 2; whole > 0; whole /= 2) {
        if (whole & 1)
            power *= base;
        base *= base;
    }
    return exponent < 0 ? 1 / power : power;
}

VECTOR_INLINE vdouble sign_of_power(vdouble sign, vdouble exponent)
{
    vmask even = vector_floor(exponent / 2) * 2 == exponent;
    vdouble if_negative = nan_where(vector_floor(exponent) != exponent,
                                    vector_select(even, vector_of(1), vector_of(-1)));
    return keep_nan(sign, exponent, vector_select(sign < 0, if_negative, vector_of(1)));
}

/* -|a - b|, which is 0 for equal infinities too. */
VECTOR_INLINE vdouble log_ratio(vdouble a, vdouble b)
{
    return vector_select(a == b, vector_of(0), -vector_abs(a - b));
}

KERNEL(copy, a)
KERNEL(add, a + b)
KERNEL(subtract, a - b)
KERNEL(multiply, (a * b))
KERNEL(divide, a / b)
KERNEL(power, real_power(a, b))
KERNEL(small_power, multiply_out(a, b[0]))
KERNEL(less, truth(a < b, a, b))
KERNEL(at_most, truth(a <= b, a, b))
KERNEL(greater, truth(a > b, a, b))
KERNEL(at_least, truth(a >= b, a, b))
KERNEL(equal, truth(a == b, a, b))
KERNEL(unequal, truth(a != b, a, b))
KERNEL(both, settle(a == 0, b == 0, 0, a, b))
KERNEL(either, settle(vector_abs(a) > 0, vector_abs(b) > 0, 1, a, b))
KERNEL(opposite, truth(a == 0, a, a))
KERNEL(choose, nan_where(vector_is_nan(a), vector_select(a == 0, c, b)))
KERNEL(angle, vector_atan2(a, b))
KERNEL(modulo, vector_mod(a, b))
KERNEL(hypotenuse, keep_nan(a, b, vector_hypot(a, b)))
KERNEL(least, nan_where(vector_is_nan(a), vector_min(a, b)))
KERNEL(greatest, nan_where(vector_is_nan(a), vector_max(a, b)))

KERNEL(sign, nan_where(vector_is_nan(a), vector_select(a < 0, vector_of(-1), vector_of(1))))
KERNEL(sign_power, sign_of_power(a, b))
KERNEL(log_power, keep_nan(a, b, vector_select((a == 0) | (b == 0), vector_of(0), (a * b))))
KERNEL(log_sum, vector_max(a, b) + vector_log1p(vector_exp(log_ratio(a, b))))
KERNEL(log_difference, vector_max(a, b) + vector_log(-vector_expm1(log_ratio(a, b))))
KERNEL(signed_log, nan_where(vector_is_nan(b) | ((b < 0) & (a > -INFINITY)), a))

KERNEL(sum_plus, (a + b) + c)
KERNEL(sum_times, (a + b) * c)
KERNEL(difference_times, (a - b) * c)
KERNEL(difference_over, (a - b) / c)
KERNEL(product_plus, (a * b) + c)
KERNEL(product_minus, (a * b) - c)
KERNEL(product_times, (a * b) * c)
KERNEL(minus_product, c - (a * b))
KERNEL(squared_difference, (a - b) * (a - b))

/* Sums the elements of a few vectors of draws, starting at draw i, in registers. */
VECTOR_INLINE void sum_strip(size_t n, size_t width, double *out, struct operand a,
                             struct operand b, formula *term, size_t i, size_t vectors, size_t left)
{
    vdouble totals[SUM_STRIP] = {0};
    for (size_t block = 0; block < width; block += SUM_BLOCK) {
        vdouble sums[SUM_STRIP] = {0};
        size_t end = width - block < SUM_BLOCK ? width : block + SUM_BLOCK;
        for (size_t j = block; j < end; j++) {
            struct run first = run_at(&a, n, j, false);
            struct run second = run_at(&b, n, j, false);
            for (size_t k = 0; k < vectors; k++) {
                vdouble y = fetch(second, i + k * VECTOR_LANES, left);
                sums[k] += term(fetch(first, i + k * VECTOR_LANES, left), y, y);
            }
        }
        for (size_t k = 0; k < vectors; k++)
            totals[k] += sums[k];
    }
    for (size_t k = 0; k < vectors; k++)
        vector_store_part(out + i + k * VECTOR_LANES, left, totals[k]);
}

VECTOR_INLINE void sum_terms(size_t n, size_t width, double *out, const struct operand *a,
                             const struct operand *b, formula *term)
{
    size_t strip = (size_t)SUM_STRIP * VECTOR_LANES;
    size_t i = 0;
    for (; i + strip <= n; i += strip)
        sum_strip(n, width, out, *a, *b, term, i, SUM_STRIP, VECTOR_LANES);
    for (; i < n; i += VECTOR_LANES)
        sum_strip(n, width, out, *a, *b, term, i, 1, n - i);
}

static void sum(size_t n, size_t width, double *out, const struct operand *a,
                const struct operand *b, UNUSED const struct operand *c)
{
    sum_terms(n, width, out, a, b, copy_lanes);
}

static void sum_of_products(size_t n, size_t width, double *out, const struct operand *a,
                            const struct operand *b, UNUSED const struct operand *c)
{
    sum_terms(n, width, out, a, b, multiply_lanes);
}

static void cumulative_sum(size_t n, size_t width, double *out, const struct operand *a,
                           UNUSED const struct operand *b, UNUSED const struct operand *c)
{
    const double *terms = a->values;
    memcpy(out, terms, n * sizeof *out);
    for (size_t j = 1; j < width; j++) {
        struct run before = run_of(out + (j - 1) * n, true);
        map_runs(n, out + j * n, before, run_of(terms + j * n, true), before, add_lanes);
    }
}

const struct formula_kernels SIMD_TABLE(formula_kernels) = {
    .map =
        {
            [OP_ADD] = add,
            [OP_SUBTRACT] = subtract,
            [OP_MULTIPLY] = multiply,
            [OP_DIVIDE] = divide,
            [OP_POWER] = power,
            [OP_LESS] = less,
            [OP_AT_MOST] = at_most,
            [OP_GREATER] = greater,
            [OP_AT_LEAST] = at_least,
            [OP_EQUAL] = equal,
            [OP_UNEQUAL] = unequal,
            [OP_AND] = both,
            [OP_OR] = either,
            [OP_NOT] = opposite,
            [OP_IF] = choose,
            [OP_ATAN2] = angle,
            [OP_MOD] = modulo,
            [OP_HYPOT] = hypotenuse,
            [OP_MIN] = least,
            [OP_MAX] = greatest,
            [OP_COPY] = copy,
            [OP_SMALL_POWER] = small_power,
            [OP_SIGN] = sign,
            [OP_SIGN_POWER] = sign_power,
            [OP_LOG_POWER] = log_power,
            [OP_LOG_SUM] = log_sum,
            [OP_LOG_DIFFERENCE] = log_difference,
            [OP_SIGNED_LOG] = signed_log,
        },
    .fused =
        {
            [0][OP_ADD][OP_ADD] = sum_plus,
            [1][OP_ADD][OP_ADD] = sum_plus,
            [0][OP_ADD][OP_MULTIPLY] = sum_times,
            [1][OP_ADD][OP_MULTIPLY] = sum_times,
            [0][OP_SUBTRACT][OP_MULTIPLY] = difference_times,
            [1][OP_SUBTRACT][OP_MULTIPLY] = difference_times,
            [0][OP_SUBTRACT][OP_DIVIDE] = difference_over,
            [0][OP_MULTIPLY][OP_ADD] = product_plus,
            [1][OP_MULTIPLY][OP_ADD] = product_plus,
            [0][OP_MULTIPLY][OP_SUBTRACT] = product_minus,
            [1][OP_MULTIPLY][OP_SUBTRACT] = minus_product,
            [0][OP_MULTIPLY][OP_MULTIPLY] = product_times,
            [1][OP_MULTIPLY][OP_MULTIPLY] = product_times,
        },
    .squared_difference = squared_difference,
    .sum = sum,
    .sum_of_products = sum_of_products,
    .cumulative_sum = cumulative_sum,
};
