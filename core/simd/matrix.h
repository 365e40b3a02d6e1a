/* A constant matrix times a tile (base/column.h): one product of matrix and vector for each draw.
 */
#ifndef SIMD_MATRIX_H
#define SIMD_MATRIX_H

#include <stddef.h>

/* Sums go stretch by stretch, so that the rounding of a million terms is that of a few thousand. */
enum { SUM_STRETCH = 1024 };

/* A view, so that neither a transpose nor a part needs a copy. */
struct matrix {
    const double *values;
    size_t rows, columns;
    size_t row_step, column_step;
};

/* Of values that go row by row. */
static inline struct matrix matrix_of(size_t rows, size_t columns, const double *values)
{
    return (struct matrix){values, rows, columns, columns, 1};
}

static inline struct matrix matrix_transposed(struct matrix m)
{
    return (struct matrix){m.values, m.columns, m.rows, m.column_step, m.row_step};
}

static inline struct matrix matrix_rows(struct matrix m, size_t first, size_t count)
{
    return (struct matrix){m.values + first * m.row_step, count, m.columns, m.row_step,
                           m.column_step};
}

static inline struct matrix matrix_columns(struct matrix m, size_t first, size_t count)
{
    return matrix_transposed(matrix_rows(matrix_transposed(m), first, count));
}

/* out = m x, for a tile x of n draws with an element for each column. They must not overlap. */
void matrix_multiply(size_t n, struct matrix m, const double *x, double *out);

/* out += m x, one term after another. */
void matrix_accumulate(size_t n, struct matrix m, const double *x, double *out);

#endif
