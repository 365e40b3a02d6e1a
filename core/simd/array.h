/* Plain operations on arrays of any length and alignment. `out` may be an input. */
#ifndef SIMD_ARRAY_H
#define SIMD_ARRAY_H

#include "base/column.h"

void array_fill(size_t n, double value, double *out);
void array_add(size_t n, const double *x, const double *y, double *out);
void array_subtract(size_t n, const double *x, const double *y, double *out);
void array_multiply(size_t n, const double *x, const double *y, double *out);

/* Writes the first `width` elements of a column as a tile of n draws, which it must not overlap. */
void array_spread(size_t n, size_t width, struct column column, double *out);

/* out = shift + scale x */
void array_affine(size_t n, const double *x, double shift, double scale, double *out);

/* Of whole numbers, of at most 2^53 in size. */
void array_to_integers(size_t n, const double *x, int64_t *out);

/* Summed in an order that depends on n alone. */
double array_sum(size_t n, const double *x);
double array_dot(size_t n, const double *x, const double *y);

/* NaN is skipped; with no other value they give inf and -inf. */
double array_least(size_t n, const double *x);
double array_greatest(size_t n, const double *x);

/* The index of the first such value, or n. NaN is outside every interval; the ends are inside. */
size_t array_find_nan(size_t n, const double *x);
size_t array_find_outside(size_t n, const double *x, double lower, double upper);

/* Copies in order the x[i] whose keep[i] is not 0, and returns their number. All n places of `out`
 * may be written. */
size_t array_compress(size_t n, const double *x, const double *keep, double *out);

#endif
