#include "formula/element_kernels.h"

#include "formula/runs.h"
#include "simd/matrix.h"

enum { STRIP_VECTORS = 4 };

/* How the elements of each draw are combined. */
struct reduction {
    formula *term;
    formula *combine;
    double start;
    bool continues; /* from what `out` holds, and not from `start` */
};

/* Reduces the elements of a few vectors of draws, starting at draw i, in registers. */
VECTOR_INLINE void reduce_strip(size_t n, size_t width, double *out, struct column a,
                                struct column b, struct reduction how, size_t i, size_t vectors)
{
    size_t left = vectors > 1 ? VECTOR_LANES : n - i;
    for (size_t block = 0; block < width; block += SUM_STRETCH) {
        vdouble parts[STRIP_VECTORS];
        for (size_t k = 0; k < vectors; k++)
            parts[k] = how.continues ? vector_load_part(out + i + k * VECTOR_LANES, left, 0)
                                     : vector_of(how.start);
        size_t end = width - block < SUM_STRETCH ? width : block + SUM_STRETCH;
        for (size_t j = block; j < end; j++) {
            struct run first = run_at(&a, n, j);
            struct run second = run_at(&b, n, j);
            for (size_t k = 0; k < vectors; k++) {
                vdouble y = fetch(second, i + k * VECTOR_LANES, left);
                vdouble term = how.term(fetch(first, i + k * VECTOR_LANES, left), y, y);
                parts[k] = how.combine(parts[k], term, term);
            }
        }
        for (size_t k = 0; k < vectors; k++) {
            double *total = out + i + k * VECTOR_LANES;
            if (block > 0)
                parts[k] = how.combine(vector_load_part(total, left, 1), parts[k], parts[k]);
            vector_store_part(total, left, parts[k]);
        }
    }
}

VECTOR_INLINE void reduce_draws(size_t n, size_t width, double *out, struct column a,
                                struct column b, struct reduction how)
{
    size_t i = 0;
    FOR_UNROLLED (size_t vectors = STRIP_VECTORS; vectors > 1; vectors /= 2)
        for (; i + vectors * VECTOR_LANES <= n; i += vectors * VECTOR_LANES)
            reduce_strip(n, width, out, a, b, how, i, vectors);
    for (; i < n; i += VECTOR_LANES)
        reduce_strip(n, width, out, a, b, how, i, 1);
}

/* One operand at least varies, and a product's may change places. */
VECTOR_INLINE void reduce(size_t n, size_t width, double *out, const struct column *a,
                          const struct column *b, struct reduction how)
{
    struct column first = known_to_vary(a->varies ? *a : *b, true);
    struct column second = a->varies ? *b : *a;
    if (second.varies)
        reduce_draws(n, width, out, first, known_to_vary(second, true), how);
    else
        reduce_draws(n, width, out, first, known_to_vary(second, false), how);
}

#define REDUCTION(name, ...)                                                                       \
    KERNEL_HEAD(name)                                                                              \
    {                                                                                              \
        reduce(n, width, out, a, b, (struct reduction){__VA_ARGS__});                              \
    }

REDUCTION(sum, copy_lanes, add_lanes, .start = 0)
REDUCTION(sum_of_products, multiply_lanes, add_lanes, .start = 0)
REDUCTION(accumulate, copy_lanes, add_lanes, .continues = true)
REDUCTION(accumulate_products, multiply_lanes, add_lanes, .continues = true)
REDUCTION(product, copy_lanes, multiply_lanes, .start = 1)
REDUCTION(least_element, copy_lanes, least_lanes, .start = INFINITY)
REDUCTION(greatest_element, copy_lanes, greatest_lanes, .start = -INFINITY)

/* For a stretch of `count` draws that starts at draw i, whose greatest elements are in `out`. Their
 * terms, which are 1, are counted apart, so that the rest keep their digits. */
static void log_sum_stretch(size_t n, size_t width, double *out, const struct column *a, size_t i,
                            size_t count)
{
    _Alignas(64) double total[STRETCH];
    _Alignas(64) double ones[STRETCH];
    _Alignas(64) double part[STRETCH];
    _Alignas(64) double terms[STRETCH];
    _Alignas(64) double copies[STRETCH];
    EACH_VECTOR (k, count) { /* to clear them whole would be most of the work on a few draws */
        vector_store(total + k, vector_of(0));
        vector_store(ones + k, vector_of(0));
        vector_store(part + k, vector_of(0));
    }
    for (size_t block = 0; block < width; block += SUM_STRETCH) {
        for (size_t j = block; j < whole_min(width, block + SUM_STRETCH); j++) {
            const double *logs = stretch_of(run_at(a, n, j), i, count, copies);
            of_log_ratios(count, logs, out + i, MATH->exp, terms);
            for (size_t k = 0; k < count; k++) {
                double one = terms[k] == 1 ? 1 : 0;
                ones[k] += one;
                part[k] += terms[k] - one;
            }
        }
        for (size_t k = 0; k < count; k++) {
            total[k] += part[k];
            part[k] = 0;
        }
    }
    for (size_t k = 0; k < count; k++)
        total[k] += ones[k] - 1;
    MATH->log1p(count, total, total);
    for (size_t k = 0; k < count; k++)
        out[i + k] += total[k];
}

KERNEL_HEAD(log_sum_of_elements)
{
    greatest_element(n, width, out, a, a, a);
    for (size_t i = 0; i < n; i += STRETCH)
        log_sum_stretch(n, width, out, a, i, whole_min(n - i, STRETCH));
}

KERNEL_HEAD(cumulative_sum)
{
    const double *terms = a->values;
    for (size_t i = 0; i < n; i += VECTOR_LANES) {
        vdouble total = {0};
        for (size_t at = i; at < width * n; at += n) {
            total += vector_load_part(terms + at, n - i, 0);
            vector_store_part(out + at, n - i, total);
        }
    }
}

static void pick_fixed(size_t n, size_t count, size_t columns, double *out,
                       const struct column *source, const double *indices)
{
    struct column rows = *source;
    if (columns == 1 && rows.varies && is_few_lines(n)) {
        EACH_LINE (i, n)
            for (size_t k = 0; k < count; k++) {
                struct run row = {rows.values + ((size_t)(int64_t)indices[k] - 1) * n, true, {0}};
                map_line(out + k * n, row, row, row, i, copy_lanes);
            }
        return;
    }
    for (size_t k = 0; k < count; k++) {
        size_t first = ((size_t)(int64_t)indices[k] - 1) * columns;
        for (size_t j = 0; j < columns; j++, out += n) {
            struct run column = run_at(&rows, n, first + j);
            map_runs(n, out, column, column, column, copy_lanes);
        }
    }
}

static bool pick_drawn(size_t n, struct shape shape, double *out, const struct column *source,
                       const double *indices)
{
    const double *values = source->values;
    size_t length = source->varies ? n : 1;
    vword own_draw = source->varies ? vword_lane_numbers() : vword_of(0);
    vmask refused = {0};
    for (size_t i = 0; i < n; i += VECTOR_LANES) {
        vdouble index = vector_load_part(indices + i, n - i, NAN);
        vmask valid = (vector_floor(index) == index) & (index >= 1) & (index <= (double)shape.rows);
        refused |= ~(valid | vector_is_nan(index));
        vword row = (vword)vector_to_integer((index - 1) * (double)(shape.columns * length));
        vword place = (row + own_draw + (source->varies ? i : 0)) & (vword)valid;
        for (size_t j = 0; j < shape.columns; j++)
            vector_store_part(out + j * n + i, n - i,
                              nan_where(~valid, vector_gather(values + j * length, place)));
    }
    return !mask_any(refused);
}

static void scatter_fixed(size_t n, size_t count, size_t length, double *out,
                          const struct column *source, const double *starts)
{
    struct column values = *source;
    if (length == 1 && values.varies && is_few_lines(n)) {
        for (size_t k = 0; k < count; k++) {
            double *sums = out + ((size_t)(int64_t)starts[k] - 1) * n;
            struct run terms = {column_at(&values, n, k), true, {0}};
            EACH_LINE (i, n)
                map_line(sums, (struct run){sums, true, {0}}, terms, terms, i, add_lanes);
        }
        return;
    }
    for (size_t k = 0; k < count; k++) {
        double *sums = out + ((size_t)(int64_t)starts[k] - 1) * n;
        for (size_t j = 0; j < length; j++, sums += n) {
            struct run terms = run_at(&values, n, k * length + j);
            map_runs(n, sums, (struct run){sums, true, {0}}, terms, terms, add_lanes);
        }
    }
}

const struct element_kernels SIMD_TABLE(element_kernels) = {
    .reduce =
        {
            [OP_ADD] = sum,
            [OP_MULTIPLY] = product,
            [OP_MIN] = least_element,
            [OP_MAX] = greatest_element,
            [OP_LOG_SUM] = log_sum_of_elements,
        },
    .sum_of_products = sum_of_products,
    .accumulate = accumulate,
    .accumulate_products = accumulate_products,
    .cumulative_sum = cumulative_sum,
    .pick_fixed = pick_fixed,
    .pick_drawn = pick_drawn,
    .scatter_fixed = scatter_fixed,
};
