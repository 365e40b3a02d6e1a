/* Elementary functions that give the same bits on every machine, unlike the C library's.
 * Kernel files have them on vectors too, in vector_math.h.
 *
 * Special values are as in C. `round` takes halves away from zero, and `mod` has the sign of its
 * second argument. Errors are about 1 ulp, but up to 3.5 for tan, atan, atan2 and the hyperbolic
 * functions, and 5 for erfc. For lgamma see special.h. */
#ifndef SIMD_MATH_H
#define SIMD_MATH_H

#include <stddef.h>

/* On arrays of any length and alignment. `out` may be an input. */
void array_abs(size_t n, const double *x, double *out);
void array_sqrt(size_t n, const double *x, double *out);
void array_floor(size_t n, const double *x, double *out);
void array_ceil(size_t n, const double *x, double *out);
void array_round(size_t n, const double *x, double *out);
void array_exp(size_t n, const double *x, double *out);
void array_expm1(size_t n, const double *x, double *out);
void array_log(size_t n, const double *x, double *out);
void array_log1p(size_t n, const double *x, double *out);
void array_log2(size_t n, const double *x, double *out);
void array_log10(size_t n, const double *x, double *out);
void array_sin(size_t n, const double *x, double *out);
void array_cos(size_t n, const double *x, double *out);
void array_tan(size_t n, const double *x, double *out);
void array_asin(size_t n, const double *x, double *out);
void array_acos(size_t n, const double *x, double *out);
void array_atan(size_t n, const double *x, double *out);
void array_sinh(size_t n, const double *x, double *out);
void array_cosh(size_t n, const double *x, double *out);
void array_tanh(size_t n, const double *x, double *out);
void array_erf(size_t n, const double *x, double *out);
void array_erfc(size_t n, const double *x, double *out);
void array_pow(size_t n, const double *x, const double *y, double *out);
void array_atan2(size_t n, const double *y, const double *x, double *out);
void array_hypot(size_t n, const double *x, const double *y, double *out);
void array_mod(size_t n, const double *x, const double *y, double *out);

/* On one value, with the same bits. The C library's fabs, sqrt, floor, ceil and round are exact. */
double math_exp(double x);
double math_expm1(double x);
double math_log(double x);
double math_log1p(double x);
double math_log2(double x);
double math_log10(double x);
double math_sin(double x);
double math_cos(double x);
double math_tan(double x);
double math_asin(double x);
double math_acos(double x);
double math_atan(double x);
double math_sinh(double x);
double math_cosh(double x);
double math_tanh(double x);
double math_erf(double x);
double math_erfc(double x);
double math_pow(double x, double y);
double math_atan2(double y, double x);
double math_hypot(double x, double y);
double math_mod(double x, double y);

#endif
