/* A table of the inverse CDF of a density: numerical inversion by piecewise polynomials, after
 * Derflinger, Hoermann and Leydold (2010). Const once built, and shared by threads. */
#ifndef TABLE_INVERSE_H
#define TABLE_INVERSE_H

#include "table/alias.h"
#include "table/density.h"

#include <variate/plugin.h>

enum { INVERSE_TERMS = 8 };
enum { INVERSE_SIDES = 2 }; /* one for each tail */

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

/* The probability further out than a row's outer end, and than its inner end. */
struct inverse_span {
    double outer, inner;
};

/* The rows from one end to the middle. Measured from its own end, each tail keeps its digits. */
struct inverse_half {
    size_t first, count;
    double probability;
};

struct inverse {
    bool discrete;
    bool passes_counts; /* a value can be past 2^53 in size, and is then meaningless */
    double log_normalizer;
    double u_error; /* the greatest error in the CDF, before x is rounded to a double */

    const struct inverse_row *rows;
    const struct inverse_span *spans;
    struct inverse_half halves[INVERSE_SIDES];
    double middle; /* where the upper half starts */

    /* For quantiles: in each half in turn, the first row to reach 0, 1 / guide_size, ... 1. */
    const uint32_t *guide;
    size_t guide_size;

    const struct alias *alias; /* of the rows, for draws */
};

/* Refuses what mass_find does. */
const struct inverse *inverse_build(const struct density *density, struct arena *arena,
                                    struct error *error);

/* One draw from each random word, of which 52 bits count besides those that pick an alias cell. It
 * is not monotone in the word. */
void inverse_draw(const struct inverse *table, size_t n, const uint64_t *words, double *x);

/* The least x with P(X <= x) >= p from the lower side, or with P(X > x) <= p from the upper. `x`
 * may be `p`. */
void inverse_quantile(const struct inverse *table, enum variate_tail side, size_t n,
                      const double *p, double *x);

/* Writes up to `most` modes, from the left, and returns their number. Between two of them the
 * density falls to under half of each. */
size_t inverse_modes(const struct inverse *table, size_t most, double *modes);

/* log P(X <= x) from the lower side, or log P(X > x) from the upper. */
double inverse_log_tail(const struct inverse *table, enum variate_tail side, double x);

#endif
