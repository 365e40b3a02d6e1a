#include "table/table_kernels.h"

#include "simd/vector.h"

enum { SERIES_VECTORS = SERIES_TERMS / VECTOR_LANES, BLOCK = 128 };

/* Clenshaw's recurrence. */
static void evaluate_series(const double *terms, const double *at, double *out)
{
    vdouble z[SERIES_VECTORS];
    vdouble last[SERIES_VECTORS] = {0};
    vdouble before[SERIES_VECTORS] = {0};
    for (size_t v = 0; v < SERIES_VECTORS; v++)
        z[v] = 1 - 2 * vector_load(at + v * VECTOR_LANES);
    for (size_t k = SERIES_TERMS - 1; k > 0; k--) {
        for (size_t v = 0; v < SERIES_VECTORS; v++) {
            vdouble next = 2 * z[v] * last[v] + (terms[k] - before[v]);
            before[v] = last[v];
            last[v] = next;
        }
    }
    for (size_t v = 0; v < SERIES_VECTORS; v++)
        vector_store(out + v * VECTOR_LANES, z[v] * last[v] + (terms[0] - before[v]));
}

/* The barycentric formula (Berrut and Trefethen 2004). Where a node is one of the places, a tiny
 * gap stands in for zero, and lets that value outweigh the rest. */
static void resample_series(const double *at, double *values)
{
    double weights[SERIES_TERMS];
    double resampled[SERIES_TERMS];
    for (size_t i = 0; i < SERIES_TERMS; i += VECTOR_LANES) {
        vdouble product = vector_of(1);
        for (size_t j = 0; j < SERIES_TERMS; j++) {
            vdouble gap = vector_load(at + i) - at[j];
            product *= vector_select(gap == 0, vector_of(1), gap);
        }
        vector_store(weights + i, 1 / product);
    }
    for (size_t i = 0; i < SERIES_TERMS; i += VECTOR_LANES) {
        vdouble sum = {0};
        vdouble total = {0};
        for (size_t j = 0; j < SERIES_TERMS; j++) {
            vdouble gap = vector_load(series_nodes + i) - at[j];
            vdouble weight = weights[j] / vector_select(gap == 0, vector_of(0x1p-200), gap);
            sum += weight * values[j];
            total += weight;
        }
        vector_store(resampled + i, sum / total);
    }
    memcpy(values, resampled, sizeof resampled);
}

/* A block of values, each as a row and a place in it. */
struct picks {
    const struct inverse_row *rows[BLOCK];
    double t[BLOCK];
};

VECTOR_INLINE vdouble evaluate_rows(const struct inverse_row *const *rows, vdouble t, bool discrete)
{
    vdouble terms[INVERSE_TERMS];
    for (size_t k = 0; k < INVERSE_TERMS; k += VECTOR_LANES) {
        FOR_LANES (lane)
            terms[k + lane] = vector_load(rows[lane]->terms + k);
        vector_transpose(terms + k);
    }
    vdouble square = t * t;
    vdouble high = (terms[4] + terms[5] * t) + (terms[6] + terms[7] * t) * square;
    vdouble offset = terms[1] * t + (terms[2] + terms[3] * t) * square + high * (square * square);
    if (discrete)
        offset = vector_copysign(vector_floor(vector_abs(offset)), offset);
    return terms[0] + offset;
}

VECTOR_INLINE void evaluate_picks(struct picks *picks, size_t n, bool discrete, double *x)
{
    for (size_t i = n; i % VECTOR_LANES != 0; i++) {
        picks->rows[i] = picks->rows[0];
        picks->t[i] = 0;
    }
    for (size_t i = 0; i < n; i += VECTOR_LANES) {
        vdouble values = evaluate_rows(picks->rows + i, vector_load(picks->t + i), discrete);
        vector_store_part(x + i, n - i, values);
    }
}

static void draw(const struct inverse *table, size_t n, const uint64_t *words, double *x)
{
    const struct inverse_column *columns = table->columns;
    const struct inverse_row *rows = table->rows;
    unsigned shift = table->column_shift;
    struct picks picks;
    for (size_t start = 0; start < n; start += BLOCK) {
        size_t count = n - start < BLOCK ? n - start : BLOCK;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            const struct inverse_column *column = &columns[words[start + i] >> shift];
            uint64_t distance = words[start + i] - column->cut;
            picks.rows[i] = &rows[column->rows[distance >> 63]];
            picks.t[i] = (double)(int64_t)distance * column->scales[distance >> 63];
        }
        evaluate_picks(&picks, count, table->discrete, x + start);
    }
}

/* The row of a half in which the probability from its end reaches p, and the place in that row. */
VECTOR_INLINE void pick_in_half(const struct inverse *table, const struct inverse_half *half,
                                double p, struct picks *picks, size_t i)
{
    const double *beyond = half->beyond;
    p = p < beyond[half->count] ? p : beyond[half->count];
    p = p > 0 ? p : 0;
    size_t row = half->guide[(int64_t)(p * table->guide_size)];
    row += beyond[row + 1] < p;
    while (beyond[row + 1] < p)
        row++;
    picks->rows[i] = &half->rows[row];
    picks->t[i] = (p - beyond[row]) / (beyond[row + 1] - beyond[row]) * INVERSE_LARGEST_T;
}

static void quantile(const struct inverse *table, enum inverse_side side, size_t n, const double *p,
                     double *x)
{
    const struct inverse_half *halves[2] = {&table->halves[side], &table->halves[1 - side]};
    double turn = halves[1]->count == 0   ? INFINITY
                  : halves[0]->count == 0 ? -INFINITY
                                          : halves[0]->beyond[halves[0]->count];
    struct picks picks;
    for (size_t start = 0; start < n; start += BLOCK) {
        size_t count = n - start < BLOCK ? n - start : BLOCK;
        for (size_t i = 0; i < count; i++) {
            double from_ends[2] = {p[start + i], 1 - p[start + i]};
            bool past = from_ends[0] > turn;
            pick_in_half(table, halves[past], from_ends[past], &picks, i);
        }
        evaluate_picks(&picks, count, table->discrete, x + start);
    }
}

const struct table_kernels SIMD_TABLE(table_kernels) = {
    .evaluate_series = evaluate_series,
    .resample_series = resample_series,
    .draw = draw,
    .quantile = quantile,
};
