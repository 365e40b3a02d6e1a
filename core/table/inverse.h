/* A table of the inverse CDF of a density: numerical inversion by piecewise polynomials, after
 * Derflinger, Hoermann and Leydold (2010). Const once built, and shared by threads. */
#ifndef TABLE_INVERSE_H
#define TABLE_INVERSE_H

#include "base/arena.h"
#include "table/density.h"

enum { INVERSE_TERMS = 8 };
enum inverse_side { INVERSE_LOWER, INVERSE_UPPER, INVERSE_SIDES };

/* x as a polynomial in t, the share of the row's probability that lies further out than x. The
 * first term is thus the row's outer end. For counts, what the other terms add is cut to a whole
 * number. One row fills a cache line. */
struct inverse_row {
    double terms[INVERSE_TERMS];
};

/* x less the outer end. */
static inline double inverse_row_offset(const struct inverse_row *row, double t)
{
    double offset = 0;
    for (size_t k = INVERSE_TERMS - 1; k > 0; k--)
        offset = (offset + row->terms[k]) * t;
    return offset;
}

/* Keeps t short of 1, where rounding could carry x into the next row's count, or into a gap. */
#define INVERSE_LARGEST_T (1 - 0x1p-46)

/* The rows from one end to the middle. Measured from its own end, each tail keeps its digits. */
struct inverse_half {
    size_t count;
    const struct inverse_row *rows;
    const double *beyond;  /* the probability further out than each row, then that of all */
    const uint32_t *guide; /* the first row that reaches each multiple of 1 / guide_size */
};

/* One of Walker's equally likely columns, shared by two rows. A word's top bits pick the column,
 * its side of the cut picks the row, and its distance from the cut, scaled, is t. So all 64 bits
 * count. */
struct inverse_column {
    uint64_t cut;
    uint32_t rows[2]; /* from the cut up, and below it */
    double scales[2];
};

struct inverse {
    bool discrete;
    bool passes_counts; /* a value can be past 2^53 in size, and is then meaningless */
    double log_normalizer;
    double u_error; /* the greatest error in the CDF, before x is rounded to a double */

    const struct inverse_row *rows; /* both halves */
    struct inverse_half halves[INVERSE_SIDES];
    double middle; /* where the upper half starts */
    double guide_size;

    const struct inverse_column *columns;
    unsigned column_shift;
};

/* Refuses what mass_find does. */
const struct inverse *inverse_build(const struct density *density, struct arena *arena,
                                    struct error *error);

/* One draw from each random word. It is not monotone in the word. */
void inverse_draw(const struct inverse *table, size_t n, const uint64_t *words, double *x);

/* The least x with P(X <= x) >= p from the lower side, or with P(X > x) <= p from the upper. `x`
 * may be `p`. */
void inverse_quantile(const struct inverse *table, enum inverse_side side, size_t n,
                      const double *p, double *x);

/* log P(X <= x) from the lower side, or log P(X > x) from the upper. */
double inverse_log_tail(const struct inverse *table, enum inverse_side side, double x);

#endif
