/* Every build of the product gives the bits of a plain loop. */
#include "simd/matrix.h"
#include "base/arena.h"
#include "simd/matrix_kernels.h"
#include "support/builds.h"
#include "support/suite.h"

enum { MOST_ROWS = 14, MOST_COLUMNS = 2 * SUM_STRETCH + 5, MOST_DRAWS = 35, BEFORE = 3 };

static double entries[MOST_ROWS * MOST_COLUMNS];
static double x[MOST_COLUMNS * MOST_DRAWS];
static double out[MOST_ROWS * MOST_DRAWS + 1];

static void fill_inputs(void)
{
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        entries[i] = ((double)(i * 37 % 101) - 50) / 7;
    for (size_t i = 0; i < COUNT_OF(x); i++)
        x[i] = ((double)(i * 53 % 97) - 40) / 3;
}

static double plain_sum(double sum, struct matrix m, size_t row, const double *draw, size_t n)
{
    for (size_t k = 0; k < m.columns; k++)
        sum += m.values[row * m.row_step + k * m.column_step] * draw[k * n];
    return sum;
}

static void check_kernel(int isa, size_t n, struct matrix m, enum product_mode mode)
{
    for (size_t i = 0; i < COUNT_OF(out); i++)
        out[i] = BEFORE;
    BUILD_FOR(matrix_kernels, isa)->multiply(n, &m, x, mode, out);
    size_t wrong = out[m.rows * n] != BEFORE;
    for (size_t i = 0; i < m.rows * n; i++) {
        double sum = plain_sum(mode == PRODUCT_CONTINUE ? BEFORE : 0, m, i / n, x + i % n, n);
        wrong += out[i] != (mode == PRODUCT_ADD ? sum + BEFORE : sum);
    }
    ck_assert_msg(wrong == 0, "%zu by %zu on %zu draws, in mode %d", m.rows, m.columns, n, mode);
}

START_TEST(patches_of_any_size_give_the_same_bits)
{
    FOR_BUILDS (isa)
        for (size_t rows = 1; rows <= MOST_ROWS; rows++)
            for (size_t n = 1; n <= MOST_DRAWS; n++) {
                size_t columns = 1 + (rows + n) % 9;
                enum product_mode mode = (enum product_mode)_i;
                check_kernel(isa, n, matrix_of(rows, columns, entries), mode);
                check_kernel(isa, n, matrix_transposed(matrix_of(columns, rows, entries)), mode);
            }
}
END_TEST

START_TEST(long_sums_go_by_stretches)
{
    enum { N = 9 };
    struct matrix m = matrix_transposed(matrix_of(MOST_COLUMNS, MOST_ROWS, entries));
    matrix_multiply(N, m, x, out);
    for (size_t i = 0; i < m.rows * N; i++) {
        double sum = 0;
        for (size_t first = 0; first < m.columns; first += SUM_STRETCH) {
            size_t count = m.columns - first < SUM_STRETCH ? m.columns - first : SUM_STRETCH;
            sum += plain_sum(0, matrix_columns(m, first, count), i / N, x + first * N + i % N, N);
        }
        ck_assert(out[i] == sum);
    }
}
END_TEST

START_TEST(a_sum_of_no_terms_is_zero)
{
    out[0] = out[1] = BEFORE;
    matrix_multiply(1, matrix_of(1, 0, entries), x, out);
    ck_assert(out[0] == 0 && out[1] == BEFORE);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, fill_inputs, NULL);
    tcase_add_loop_test(tests, patches_of_any_size_give_the_same_bits, 0, PRODUCT_CONTINUE + 1);
    tcase_add_test(tests, long_sums_go_by_stretches);
    tcase_add_test(tests, a_sum_of_no_terms_is_zero);
}
