#include "formula/formula_kernels.h"

#include "formula/runs.h"
#include "simd/array_kernels.h"
#include "simd/vector_math.h"

/* Whether the operand is a whole tile or a single number, and so needs no loop over elements. */
VECTOR_INLINE bool is_flat(const struct column *operand)
{
    return operand->varies == (operand->step > 0);
}

VECTOR_INLINE struct run flat_run(const struct column *operand, size_t width)
{
    return run_of(operand->values, width == 1 ? operand->varies : operand->step > 0);
}

VECTOR_INLINE void map_lines(size_t n, size_t width, double *out, struct column a, struct column b,
                             struct column c, formula *f)
{
    EACH_LINE (i, n)
        for (size_t j = 0; j < width; j++)
            map_line(out + j * n, run_at(&a, n, j), run_at(&b, n, j), run_at(&c, n, j), i, f);
}

/* The compiler would test the operands in the loop, so each mix is spelt out. */
#define MIX(a_varies, b_varies, c_varies)                                                          \
    if (a.varies == (a_varies) && b.varies == (b_varies) && c.varies == (c_varies)) {              \
        map_lines(n, width, out, known_to_vary(a, a_varies), known_to_vary(b, b_varies),           \
                  known_to_vary(c, c_varies), f);                                                  \
        return;                                                                                    \
    }

/* Takes copies of the operands, which no store can change. */
VECTOR_INLINE void map_elements(size_t n, size_t width, double *out, struct column a,
                                struct column b, struct column c, formula *f)
{
    if (is_few_lines(n)) {
        MIX(true, true, true)
        MIX(true, true, false)
        MIX(true, false, true)
        MIX(true, false, false)
        MIX(false, true, true)
        MIX(false, true, false)
        MIX(false, false, true)
    }
    for (size_t j = 0; j < width; j++)
        map_runs(n, out + j * n, run_at(&a, n, j), run_at(&b, n, j), run_at(&c, n, j), f);
}

/* Whether all elements of all draws can be taken as one run. */
VECTOR_INLINE bool is_one_run(size_t n, size_t width, const struct column *a,
                              const struct column *b, const struct column *c)
{
    return width == 1 || n == 1 || (is_flat(a) && is_flat(b) && is_flat(c));
}

VECTOR_INLINE void map(size_t n, size_t width, double *out, const struct column *a,
                       const struct column *b, const struct column *c, formula *f,
                       operation_kernel *by_element)
{
    if (is_one_run(n, width, a, b, c))
        map_runs(n * width, out, flat_run(a, width), flat_run(b, width), flat_run(c, width), f);
    else
        by_element(n, width, out, a, b, c);
}

/* Defines a kernel from the formula of that name. The loop over elements is kept out of line, so
 * that the common case saves no registers: that is most of the cost on a tile of 16. */
#define KERNEL_OF(name)                                                                            \
    __attribute__((noinline)) KERNEL_HEAD(name##_by_element)                                       \
    {                                                                                              \
        map_elements(n, width, out, *a, *b, *c, name##_lanes);                                     \
    }                                                                                              \
    KERNEL_HEAD(name)                                                                              \
    {                                                                                              \
        map(n, width, out, a, b, c, name##_lanes, name##_by_element);                              \
    }

#define KERNEL(name, expression) LANES(name, expression) KERNEL_OF(name)

static void map_stretches(size_t n, double *out, struct run a, struct run b, binary_kernel *f)
{
    _Alignas(64) double copies[2][STRETCH];
    for (size_t done = 0; done < n; done += STRETCH) {
        size_t count = whole_min(n - done, STRETCH);
        f(count, stretch_of(a, done, count, copies[0]), stretch_of(b, done, count, copies[1]),
          out + done);
    }
}

/* A tile of `count` elements, from `first` on. */
static const double *tile_of_elements(size_t n, const struct column *operand, size_t first,
                                      size_t count, double *copies)
{
    const double *values = column_at(operand, n, first);
    if (operand->varies && operand->step == 1)
        return values;
    SIMD_TABLE(array_kernels).spread(n, count, values, operand->step, operand->varies, copies);
    return copies;
}

/* Several elements of a few draws make one stretch. */
static void map_short_elements(size_t n, size_t width, double *out, const struct column *a,
                               const struct column *b, binary_kernel *f)
{
    _Alignas(64) double copies[2][STRETCH];
    for (size_t j = 0; j < width; j += STRETCH / n) {
        size_t count = whole_min(width - j, STRETCH / n);
        f(count * n, tile_of_elements(n, a, j, count, copies[0]),
          tile_of_elements(n, b, j, count, copies[1]), out + j * n);
    }
}

static void map_long(size_t n, size_t width, double *out, const struct column *a,
                     const struct column *b, binary_kernel *f)
{
    if (is_one_run(n, width, a, b, b))
        map_stretches(n * width, out, flat_run(a, width), flat_run(b, width), f);
    else if (n <= STRETCH / 2)
        map_short_elements(n, width, out, a, b, f);
    else
        for (size_t j = 0; j < width; j++)
            map_stretches(n, out + j * n, run_at(a, n, j), run_at(b, n, j), f);
}

/* Defines a kernel from a long function of two stretches. */
#define LONG_KERNEL(name, function)                                                                \
    KERNEL_HEAD(name)                                                                              \
    {                                                                                              \
        map_long(n, width, out, a, b, function);                                                   \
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

static void real_powers(size_t n, const double *a, const double *b, double *out)
{
    _Alignas(64) double powers[STRETCH];
    MATH->pow(n, a, b, powers);
    for (size_t i = 0; i < n; i++) {
        bool undefined = isunordered(a[i], b[i]) | ((a[i] < 0) & (floor(b[i]) != b[i]));
        out[i] = undefined ? NAN : powers[i];
    }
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

static void log_sums(size_t n, const double *a, const double *b, double *out)
{
    _Alignas(64) double work[STRETCH];
    of_log_ratios(n, a, b, MATH->exp, work);
    for (size_t i = 0; i < n; i++)
        work[i] += 1;
    MATH->log(n, work, work);
    for (size_t i = 0; i < n; i++)
        out[i] = (a[i] > b[i] ? a[i] : b[i]) + work[i];
}

static void log_differences(size_t n, const double *a, const double *b, double *out)
{
    _Alignas(64) double work[STRETCH];
    of_log_ratios(n, a, b, MATH->expm1, work);
    for (size_t i = 0; i < n; i++)
        work[i] = -work[i];
    MATH->log(n, work, work);
    for (size_t i = 0; i < n; i++)
        out[i] = (a[i] > b[i] ? a[i] : b[i]) + work[i];
}

/* What rounding takes from 1 + e^-|a| is added back to its log. */
static void log1p_exps(size_t n, const double *a, const double *same, double *out)
{
    static const double zeros[STRETCH];
    _Alignas(64) double work[STRETCH];
    _Alignas(64) double rest[STRETCH];
    (void)same;
    of_log_ratios(n, a, zeros, MATH->exp, work);
    for (size_t i = 0; i < n; i++) {
        double sum = 1 + work[i];
        rest[i] = (a[i] > 0 ? a[i] : 0) + (work[i] - (sum - 1));
        work[i] = sum;
    }
    MATH->log(n, work, work);
    for (size_t i = 0; i < n; i++)
        out[i] = work[i] + rest[i];
}

VECTOR_INLINE vdouble capped_log_odds(vdouble a, vdouble b)
{
    const double most = 708; /* the reciprocal of its exp is still a normal double */
    return vector_select(a == b, vector_of(0), vector_select(a - b > most, vector_of(most), a - b));
}

static void capped_odds(size_t n, const double *a, const double *b, double *out)
{
    vector_map2(n, a, b, out, capped_log_odds);
    MATH->exp(n, out, out);
}

/* Signs seldom differ within a stretch, so one of the two is usually enough. */
static void log_signed_sums(size_t n, const double *agree, const double *a, const double *b,
                            double *out)
{
    size_t sums = 0;
    size_t differences = 0;
    for (size_t i = 0; i < n; i++) {
        sums += agree[i] == 1;
        differences += agree[i] == 0;
    }
    if (sums == n || differences == n) {
        (sums == n ? log_sums : log_differences)(n, a, b, out);
        return;
    }
    _Alignas(64) double sum[STRETCH];
    _Alignas(64) double difference[STRETCH];
    log_sums(n, a, b, sum);
    log_differences(n, a, b, difference);
    for (size_t i = 0; i < n; i++)
        out[i] = isnan(agree[i]) ? NAN : agree[i] == 0 ? difference[i] : sum[i];
}

static void log_signed_stretches(size_t n, double *out, struct run agree, struct run a,
                                 struct run b)
{
    _Alignas(64) double copies[3][STRETCH];
    for (size_t done = 0; done < n; done += STRETCH) {
        size_t count = whole_min(n - done, STRETCH);
        log_signed_sums(count, stretch_of(agree, done, count, copies[0]),
                        stretch_of(a, done, count, copies[1]),
                        stretch_of(b, done, count, copies[2]), out + done);
    }
}

KERNEL_HEAD(log_signed_sum)
{
    if (is_one_run(n, width, a, b, c)) {
        log_signed_stretches(n * width, out, flat_run(a, width), flat_run(b, width),
                             flat_run(c, width));
        return;
    }
    for (size_t j = 0; j < width; j++)
        log_signed_stretches(n, out + j * n, run_at(a, n, j), run_at(b, n, j), run_at(c, n, j));
}

KERNEL_OF(copy)
KERNEL_OF(add)
KERNEL(subtract, a - b)
KERNEL_OF(multiply)
KERNEL(divide, a / b)
LONG_KERNEL(power, real_powers)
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
LONG_KERNEL(angle, MATH->atan2)
LONG_KERNEL(modulo, MATH->mod)
KERNEL(hypotenuse, keep_nan(a, b, vector_hypot(a, b)))
KERNEL_OF(least)
KERNEL_OF(greatest)

KERNEL(sign, nan_where(vector_is_nan(a), vector_select(a < 0, vector_of(-1), vector_of(1))))
KERNEL(sign_power, sign_of_power(a, b))
KERNEL(log_power, keep_nan(a, b, vector_select((a == 0) | (b == 0), vector_of(0), (a * b))))
LONG_KERNEL(log_sum, log_sums)
LONG_KERNEL(log_difference, log_differences)
LONG_KERNEL(log1p_exp, log1p_exps)
LONG_KERNEL(odds, capped_odds)
KERNEL(share, vector_select((a == b) & (vector_abs(a) == INFINITY), vector_of(1), a / b))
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

/* The kernels that are short enough to be inlined in one loop, each with its opcode. */
/* clang-format off */
#define SCALAR_KERNELS(EACH)                                                                       \
    EACH(copy, 0) EACH(add, 1) EACH(subtract, 2) EACH(multiply, 3) EACH(divide, 4)                 \
    EACH(sum_plus, 5) EACH(sum_times, 6) EACH(difference_times, 7) EACH(difference_over, 8)        \
    EACH(product_plus, 9) EACH(product_minus, 10) EACH(product_times, 11) EACH(minus_product, 12)  \
    EACH(squared_difference, 13) EACH(less, 14) EACH(greater, 15) EACH(equal, 16)                  \
    EACH(choose, 17) EACH(least, 18) EACH(greatest, 19) EACH(sign, 20)
/* Those that are a long function of two stretches. */
#define SCALAR_LONG_KERNELS(EACH)                                                                  \
    EACH(log_sum, 21, log_sums) EACH(odds, 22, capped_odds) EACH(log1p_exp, 23, log1p_exps)
/* clang-format on */

static uint8_t scalar_opcode(operation_kernel *kernel)
{
#define FIND(name, number)                                                                         \
    if (kernel == (name))                                                                          \
        return SCALAR_COPY + (number);
#define FIND_LONG(name, number, function) FIND(name, number)
    SCALAR_KERNELS(FIND)
    SCALAR_LONG_KERNELS(FIND_LONG)
    return SCALAR_END;
}

VECTOR_INLINE struct run scalar_operand(const struct scalar_op *op, const double *const *bases,
                                        size_t k)
{
    return (struct run){bases[op->bases[k]] + op->offsets[k], true, {0}};
}

VECTOR_INLINE void map_scalar(size_t n, struct scalar_op op, const double *const *bases,
                              double *memory, formula *f)
{
    struct run a = scalar_operand(&op, bases, 0);
    struct run b = scalar_operand(&op, bases, 1);
    struct run c = scalar_operand(&op, bases, 2);
    EACH_LINE (i, n)
        map_line(memory + op.out, a, b, c, i, f);
}

static const struct scalar_op *run_scalars(size_t n, const struct scalar_op *op,
                                           const double *const *bases, double *memory)
{
#define RUN(name, number)                                                                          \
    case SCALAR_COPY + (number):                                                                   \
        map_scalar(n, *op, bases, memory, name##_lanes);                                           \
        break;
#define RUN_LONG(name, number, function)                                                           \
    case SCALAR_COPY + (number):                                                                   \
        function(n, scalar_operand(op, bases, 0).values, scalar_operand(op, bases, 1).values,      \
                 memory + op->out);                                                                \
        break;
    _Static_assert(FEW_LINES * LINE_LANES <= STRETCH, "a few lines must be one stretch");
    for (;; op++) {
        switch (op->opcode) {
            SCALAR_KERNELS(RUN)
            SCALAR_LONG_KERNELS(RUN_LONG)
        case SCALAR_FUNCTION:
            operations[op->offsets[1]].function(n, scalar_operand(op, bases, 0).values,
                                                memory + op->out);
            break;
        default:
            return op;
        }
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
            [OP_LOG_SIGNED_SUM] = log_signed_sum,
            [OP_LOG1P_EXP] = log1p_exp,
            [OP_LOG_LOGISTIC] = subtract,
            [OP_SHARE] = share,
            [OP_ODDS] = odds,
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
    .scalar_opcode = scalar_opcode,
    .run_scalars = run_scalars,
};
