/* The batches that a callback is given: to make its call, and to take single cases out of one. */
#ifndef PLUGIN_BATCH_H
#define PLUGIN_BATCH_H

#include "base/arena.h"
#include "base/whole.h"
#include "variate/variate.h"

/* How many numbers a value has, given its shape as variate.h has it. */
static inline size_t batch_width(size_t rows, size_t columns)
{
    return whole_max(rows, 1) * whole_max(columns, 1);
}

bool batch_call(const variate_function *function, const variate_batch *batch, struct error *error);

/* Calls the function on a new batch, of some copies of one case. NULL on failure. */
const double *batch_repeat(const variate_function *function, const variate_batch *batch,
                           size_t index, size_t copies, struct arena *arena, struct error *error);

/* One number by which to order cases, from the elements of one of them in a tile of n. */
double batch_digest(size_t n, size_t width, const double *values, size_t index);

/* Whether two values differ by no more than this share of their size, or of `scale`. */
bool batch_agree(double a, double b, double share, double scale);

#endif
