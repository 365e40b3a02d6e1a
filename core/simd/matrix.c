#include "simd/matrix.h"

#include "base/whole.h"
#include "simd/array.h"
#include "simd/matrix_kernels.h"

void matrix_multiply(size_t n, struct matrix m, const double *x, double *out)
{
    if (m.columns == 0)
        array_fill(m.rows * n, 0, out);
    for (size_t first = 0; first < m.columns; first += SUM_STRETCH) {
        struct matrix stretch = matrix_columns(m, first, whole_min(m.columns - first, SUM_STRETCH));
        SIMD_PICK(matrix_kernels)
            ->multiply(n, &stretch, x + first * n, first == 0 ? PRODUCT_SET : PRODUCT_ADD, out);
    }
}

void matrix_accumulate(size_t n, struct matrix m, const double *x, double *out)
{
    SIMD_PICK(matrix_kernels)->multiply(n, &m, x, PRODUCT_CONTINUE, out);
}
