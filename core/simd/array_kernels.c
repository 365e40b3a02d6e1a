#include "simd/array_kernels.h"

#include "base/column.h"
#include "simd/vector_loop.h"

#include <float.h>

static void fill(size_t n, double value, double *out)
{
    for (size_t i = 0; i < n; i++)
        out[i] = value;
}

VECTOR_INLINE void spread_lines(size_t n, size_t width, struct column column, double *out)
{
    EACH_LINE (i, n)
        for (size_t j = 0; j < width; j++) {
            const double *from = column_at(&column, n, j);
            FOR_LINE (v)
                vector_store(out + j * n + i + v * VECTOR_LANES,
                             column.varies ? vector_load(from + i + v * VECTOR_LANES)
                                           : vector_of(*from));
        }
}

static void spread(size_t n, size_t width, const double *values, size_t step, bool varies,
                   double *out)
{
    if (is_few_lines(n)) {
        if (varies)
            spread_lines(n, width, (struct column){values, step, true}, out);
        else
            spread_lines(n, width, (struct column){values, step, false}, out);
        return;
    }
    for (size_t j = 0; varies && j < width; j++)
        memcpy(out + j * n, values + j * step * n, n * sizeof *out);
    for (size_t j = 0; !varies && j < width; j++, out += n) {
        vdouble value = vector_of(values[j * step]);
        size_t i = 0;
#pragma GCC unroll 4
        for (; i + VECTOR_LANES <= n; i += VECTOR_LANES)
            vector_store(out + i, value);
        if (i < n)
            vector_store_part(out + i, n - i, value);
    }
}

static void add(size_t n, const double *x, const double *y, double *out)
{
    for (size_t i = 0; i < n; i++)
        out[i] = x[i] + y[i];
}

static void subtract(size_t n, const double *x, const double *y, double *out)
{
    for (size_t i = 0; i < n; i++)
        out[i] = x[i] - y[i];
}

static void multiply(size_t n, const double *x, const double *y, double *out)
{
    for (size_t i = 0; i < n; i++)
        out[i] = x[i] * y[i];
}

static void affine(size_t n, const double *x, double shift, double scale, double *out)
{
    for (size_t i = 0; i < n; i++)
        out[i] = shift + scale * x[i];
}

/* Of x y, or of x alone when y is NULL. */
VECTOR_INLINE double total(size_t n, const double *x, const double *y)
{
    vdouble sums[LOGICAL_VECTORS] = {{0}};
    size_t i = 0;
    for (; i + LOGICAL_LANES <= n; i += LOGICAL_LANES)
        for (size_t v = 0; v < LOGICAL_VECTORS; v++) {
            vdouble term = vector_load(x + i + v * VECTOR_LANES);
            sums[v] += y ? term * vector_load(y + i + v * VECTOR_LANES) : term;
        }
    for (size_t v = 0; v < LOGICAL_VECTORS && i < n; v++, i += VECTOR_LANES) {
        vdouble term = vector_load_part(x + i, n - i, 0);
        sums[v] += y ? term * vector_load_part(y + i, n - i, 0) : term;
    }
    return vector_total(sums);
}

static double sum(size_t n, const double *x)
{
    return total(n, x, NULL);
}

__attribute__((nonnull)) static double dot(size_t n, const double *x, const double *y)
{
    return total(n, x, y);
}

static double least(size_t n, const double *x, double sign)
{
    vdouble lanes = vector_of(INFINITY);
    for (size_t i = 0; i < n; i += VECTOR_LANES)
        lanes = vector_min(sign * vector_load_part(x + i, n - i, NAN), lanes);
    double best = INFINITY;
    FOR_LANES (lane)
        best = lanes[lane] < best ? lanes[lane] : best;
    return best;
}

/* A sum shows at half the cost of comparisons that there is no NaN; and if the range has all finite
 * numbers, that there is no infinity outside it. */
VECTOR_INLINE bool surely_inside(size_t n, const double *x, double lower, double upper,
                                 bool bounded)
{
    enum { TOGETHER = 4, STRIDE = TOGETHER * VECTOR_LANES };
    vdouble sums[TOGETHER] = {{0}};
    vdouble low = vector_of(lower);
    vdouble high = vector_of(upper);
    size_t i = 0;
    for (; i + STRIDE <= n; i += STRIDE) {
        vdouble v[TOGETHER];
        FOR_UNROLLED (size_t k = 0; k < TOGETHER; k++) {
            v[k] = vector_load(x + i + k * VECTOR_LANES);
            sums[k] += v[k];
        }
        if (bounded) {
            low = vector_min(low, vector_min(vector_min(v[0], v[1]), vector_min(v[2], v[3])));
            high = vector_max(high, vector_max(vector_max(v[0], v[1]), vector_max(v[2], v[3])));
        }
    }
    vdouble sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    vmask inside = bounded ? (low >= lower) & (high <= upper) & ~vector_is_nan(sum)
                           : (sum >= lower) & (sum <= upper);
    for (; i < n; i += VECTOR_LANES) {
        vdouble v = vector_load_part(x + i, n - i, lower);
        inside &= (v >= lower) & (v <= upper);
    }
    return mask_all(inside);
}

static size_t find_outside(size_t n, const double *x, double lower, double upper)
{
    if (lower <= -DBL_MAX && upper >= DBL_MAX ? surely_inside(n, x, lower, upper, false)
                                              : surely_inside(n, x, lower, upper, true))
        return n;
    size_t i = 0;
    while (i < n && x[i] >= lower && x[i] <= upper)
        i++;
    return i;
}

static size_t compress(size_t n, const double *x, const double *keep, double *out)
{
    size_t count = 0;
    size_t i = 0;
    for (; i + VECTOR_LANES <= n; i += VECTOR_LANES) {
        unsigned kept = mask_bits(vector_load(keep + i) != 0);
        count += vector_compress(out + count, vector_load(x + i), kept);
    }
    for (; i < n; i++) {
        bool kept = keep[i] != 0;
        out[count] = x[i];
        count += kept;
    }
    return count;
}

/* vector_to_integer is for smaller numbers, so this takes the high and the low part apart. */
VECTOR_INLINE vdouble integer_bits(vdouble x)
{
    vdouble high = x * 0x1p-32 + VECTOR_ROUNDER;
    vdouble low = x - (high - VECTOR_ROUNDER) * 0x1p32;
    return (vdouble)(((vword)high << 32) + (vword)vector_to_integer(low));
}

static void to_integers(size_t n, const double *x, int64_t *out)
{
    vector_map(n, x, (double *)out, integer_bits);
}

const struct array_kernels SIMD_TABLE(array_kernels) = {
    .fill = fill,
    .spread = spread,
    .add = add,
    .subtract = subtract,
    .multiply = multiply,
    .affine = affine,
    .to_integers = to_integers,
    .sum = sum,
    .dot = dot,
    .least = least,
    .find_outside = find_outside,
    .compress = compress,
};
