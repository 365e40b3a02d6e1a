/* A patch of the result, a few rows by a few vectors of draws, stays in registers while its terms
 * go by (Goto and van de Geijn 2008). Each load then serves several products, and there are enough
 * sums to hide the latency of an addition. Every sum takes its terms in order, so no bit depends on
 * the size of a patch. */
#include "simd/matrix_kernels.h"

#include "simd/vector.h"

/* Twelve sums, two vectors of x, an entry and a product fill the sixteen registers of AVX2. */
enum { PATCH_ROWS = 6, PATCH_VECTORS = 2, PATCH_LANES = PATCH_VECTORS * VECTOR_LANES };

/* All but `lanes` are known when this is compiled. */
struct patch {
    size_t rows, vectors;
    size_t lanes; /* that are left for each vector */
};

VECTOR_INLINE void multiply_patch(size_t n, struct matrix m, const double *x,
                                  enum product_mode mode, double *out, struct patch patch)
{
    vdouble sums[PATCH_ROWS][PATCH_VECTORS] = {{{0}}};
    if (mode == PRODUCT_CONTINUE)
        FOR_UNROLLED (size_t r = 0; r < patch.rows; r++)
            FOR_UNROLLED (size_t v = 0; v < patch.vectors; v++)
                sums[r][v] = vector_load_part(out + r * n + v * VECTOR_LANES, patch.lanes, 0);
    for (size_t k = 0; k < m.columns; k++) {
        vdouble terms[PATCH_VECTORS];
        FOR_UNROLLED (size_t v = 0; v < patch.vectors; v++)
            terms[v] = vector_load_part(x + k * n + v * VECTOR_LANES, patch.lanes, 0);
        FOR_UNROLLED (size_t r = 0; r < patch.rows; r++)
            FOR_UNROLLED (size_t v = 0; v < patch.vectors; v++)
                sums[r][v] += m.values[r * m.row_step + k * m.column_step] * terms[v];
    }
    if (mode == PRODUCT_ADD)
        FOR_UNROLLED (size_t r = 0; r < patch.rows; r++)
            FOR_UNROLLED (size_t v = 0; v < patch.vectors; v++)
                sums[r][v] += vector_load_part(out + r * n + v * VECTOR_LANES, patch.lanes, 0);
    FOR_UNROLLED (size_t r = 0; r < patch.rows; r++)
        FOR_UNROLLED (size_t v = 0; v < patch.vectors; v++)
            vector_store_part(out + r * n + v * VECTOR_LANES, patch.lanes, sums[r][v]);
}

/* Of the matrix's first `rows` rows. */
VECTOR_INLINE void multiply_rows(size_t n, struct matrix m, const double *x, enum product_mode mode,
                                 double *out, size_t rows)
{
    size_t i = 0;
    for (; i + PATCH_LANES <= n; i += PATCH_LANES)
        multiply_patch(n, m, x + i, mode, out + i,
                       (struct patch){rows, PATCH_VECTORS, VECTOR_LANES});
    for (; i < n; i += VECTOR_LANES)
        multiply_patch(n, m, x + i, mode, out + i, (struct patch){rows, 1, n - i});
}

static void multiply(size_t n, const struct matrix *matrix, const double *x, enum product_mode mode,
                     double *out)
{
    struct matrix m = *matrix;
    for (; m.rows > PATCH_ROWS; out += PATCH_ROWS * n) {
        multiply_rows(n, m, x, mode, out, PATCH_ROWS);
        m = matrix_rows(m, PATCH_ROWS, m.rows - PATCH_ROWS);
    }
    FOR_UNROLLED (size_t rows = 1; rows <= PATCH_ROWS; rows++)
        if (rows == m.rows)
            multiply_rows(n, m, x, mode, out, rows);
}

const struct matrix_kernels SIMD_TABLE(matrix_kernels) = {.multiply = multiply};
