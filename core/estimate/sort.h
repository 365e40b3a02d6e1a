/* A stable sort of doubles, in linear time. */
#ifndef ESTIMATE_SORT_H
#define ESTIMATE_SORT_H

#include <stddef.h>

/* Values, none of them NaN, and the weights that move with them (or NULL). */
struct points {
    double *values;
    double *weights;
};

/* `spare` has as much room. n is below 2^32. */
void sort_points(size_t n, struct points points, struct points spare);

/* How many of n rising values lie below x. */
size_t sort_count_below(size_t n, const double *values, double x);

#endif
