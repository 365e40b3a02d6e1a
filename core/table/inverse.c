#include "table/inverse.h"

#include "simd/math.h"
#include "table/table_kernels.h"

#include <math.h>

void inverse_draw(const struct inverse *table, size_t n, const uint64_t *words, double *x)
{
    SIMD_PICK(table_kernels)->draw(table, n, words, x);
}

void inverse_quantile(const struct inverse *table, enum variate_tail side, size_t n,
                      const double *p, double *x)
{
    SIMD_PICK(table_kernels)->quantile(table, side, n, p, x);
}

static double row_slope(const struct inverse_row *row, double t)
{
    double slope = 0;
    for (size_t k = INVERSE_TERMS - 1; k > 0; k--)
        slope = slope * t + (double)k * row->terms[k];
    return slope;
}

/* The t at which a row is this far from its outer end: Newton's method, kept within a bracket. */
static double solve_row(const struct inverse_row *row, double distance)
{
    double width = fabs(inverse_row_offset(row, 1));
    if (distance >= width)
        return 1;
    double low = 0;
    double high = 1;
    double t = distance / width;
    for (int step = 0; step < 60; step++) {
        double miss = fabs(inverse_row_offset(row, t)) - distance;
        double next = t - miss / fabs(row_slope(row, t));
        if (fabs(next - t) <= 1e-9 * t)
            return next;
        *(miss < 0 ? &low : &high) = t;
        t = low < next && next < high ? next : (low + high) / 2;
    }
    return t;
}

/* P(X <= x) for an x in the lower half, and P(X > x) for one in the upper. */
static double tail_in_half(const struct inverse *table, enum variate_tail side, double x)
{
    const struct inverse_half *half = &table->halves[side];
    size_t reached = half->first; /* past the rows that start further out than x */
    size_t unreached = half->first + half->count;
    while (reached < unreached) {
        size_t middle = (reached + unreached) / 2;
        double outer = table->rows[middle].terms[0];
        if (side == VARIATE_LOWER ? outer <= x : outer > x)
            reached = middle + 1;
        else
            unreached = middle;
    }
    if (reached == half->first)
        return 0;
    const struct inverse_row *row = &table->rows[reached - 1];
    double distance = fabs(x - row->terms[0]) + (table->discrete && side == VARIATE_LOWER ? 1 : 0);
    struct inverse_span span = table->spans[reached - 1];
    return fmin(span.outer + solve_row(row, distance) * (span.inner - span.outer), 1);
}

double inverse_log_tail(const struct inverse *table, enum variate_tail side, double x)
{
    if (isnan(x))
        return x;
    if (table->discrete)
        x = floor(x);
    enum variate_tail nearer = x < table->middle ? VARIATE_LOWER : VARIATE_UPPER;
    double tail = tail_in_half(table, nearer, x);
    return nearer == side ? math_log(tail) : math_log1p(-tail);
}

/* Of the rows from left to right: the mean density from one's outer end to the next row's, which
 * takes in any gap, and the middle of its own mass. */
static double density_of_row(const struct inverse *table, size_t rank, double *middle)
{
    bool upper = rank >= table->halves[VARIATE_LOWER].count;
    const struct inverse_half *half = &table->halves[upper ? VARIATE_UPPER : VARIATE_LOWER];
    size_t depth = upper ? half->first + half->count - 1 - rank : rank;
    const struct inverse_row *row = &table->rows[half->first + depth];
    struct inverse_span span = table->spans[half->first + depth];
    double offset = inverse_row_offset(row, 0.5);
    *middle = row->terms[0] + (table->discrete ? trunc(offset) : offset);
    double width =
        fabs((depth + 1 < half->count ? row[1].terms[0] : table->middle) - row->terms[0]);
    return (span.inner - span.outer) / (table->discrete ? fmax(width, 1) : width);
}

size_t inverse_modes(const struct inverse *table, size_t most, double *modes)
{
    size_t count = 0;
    bool rising = false;
    double turn = 0; /* the highest density since the last trough, or the lowest since a peak */
    for (size_t rank = 0; rank < table->halves[0].count + table->halves[1].count; rank++) {
        double middle;
        double density = density_of_row(table, rank, &middle);
        bool turns = rising ? 2 * density < turn : density > 2 * turn && count < most;
        if (!isfinite(density) || !(turns || (rising ? density > turn : density < turn)))
            continue;
        count += turns && !rising;
        rising ^= turns;
        turn = density;
        if (rising)
            modes[count - 1] = middle;
    }
    return count;
}
