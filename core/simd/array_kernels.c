#include "simd/array_kernels.h"

#include "simd/vector.h"

static void fill(size_t n, double value, double *out)
{
    for (size_t i = 0; i < n; i++)
        out[i] = value;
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

static size_t find_outside(size_t n, const double *x, double lower, double upper)
{
    size_t i = 0;
    for (; i + LOGICAL_LANES <= n; i += LOGICAL_LANES) {
        vmask inside = ~(vmask){0};
        for (size_t v = 0; v < LOGICAL_LANES; v += VECTOR_LANES) {
            vdouble values = vector_load(x + i + v);
            inside &= (values >= lower) & (values <= upper);
        }
        if (!mask_all(inside))
            break;
    }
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

const struct array_kernels SIMD_TABLE(array_kernels) = {
    .fill = fill,
    .add = add,
    .subtract = subtract,
    .multiply = multiply,
    .affine = affine,
    .sum = sum,
    .dot = dot,
    .least = least,
    .find_outside = find_outside,
    .compress = compress,
};
