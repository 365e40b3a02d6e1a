#include "simd/array.h"

#include "simd/array_kernels.h"

#include <math.h>

void array_fill(size_t n, double value, double *out)
{
    SIMD_PICK(array_kernels)->fill(n, value, out);
}

void array_spread(size_t n, size_t width, struct column column, double *out)
{
    SIMD_PICK(array_kernels)->spread(n, width, column.values, column.step, column.varies, out);
}

void array_add(size_t n, const double *x, const double *y, double *out)
{
    SIMD_PICK(array_kernels)->add(n, x, y, out);
}

void array_subtract(size_t n, const double *x, const double *y, double *out)
{
    SIMD_PICK(array_kernels)->subtract(n, x, y, out);
}

void array_multiply(size_t n, const double *x, const double *y, double *out)
{
    SIMD_PICK(array_kernels)->multiply(n, x, y, out);
}

void array_affine(size_t n, const double *x, double shift, double scale, double *out)
{
    SIMD_PICK(array_kernels)->affine(n, x, shift, scale, out);
}

void array_to_integers(size_t n, const double *x, int64_t *out)
{
    SIMD_PICK(array_kernels)->to_integers(n, x, out);
}

double array_sum(size_t n, const double *x)
{
    return SIMD_PICK(array_kernels)->sum(n, x);
}

double array_dot(size_t n, const double *x, const double *y)
{
    return SIMD_PICK(array_kernels)->dot(n, x, y);
}

/* Whether 0 or -0 wins a tie depends on the vector width, so both give 0. */
double array_least(size_t n, const double *x)
{
    return 0 + SIMD_PICK(array_kernels)->least(n, x, 1);
}

double array_greatest(size_t n, const double *x)
{
    return 0 - SIMD_PICK(array_kernels)->least(n, x, -1);
}

size_t array_find_nan(size_t n, const double *x)
{
    return array_find_outside(n, x, -INFINITY, INFINITY);
}

size_t array_find_outside(size_t n, const double *x, double lower, double upper)
{
    return SIMD_PICK(array_kernels)->find_outside(n, x, lower, upper);
}

size_t array_compress(size_t n, const double *x, const double *keep, double *out)
{
    return SIMD_PICK(array_kernels)->compress(n, x, keep, out);
}
