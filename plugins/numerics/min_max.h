/* Unlike fmin and fmax, these vectorise. If either operand is NaN, they give the second. */
#ifndef MIN_MAX_H
#define MIN_MAX_H

static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

#endif
