/* Transforms from unconstrained space. Each value x has a coordinate u that may be any real number,
 * and chains make most of their moves in u. */
#ifndef MODEL_TRANSFORM_H
#define MODEL_TRANSFORM_H

#include "law/law.h"

/* A value beyond this has run away. No step grows past it either, so that squares stay finite. */
#define TRANSFORM_VAST 1e140

/* Over all the u that round to one bound, dx/du may have any law that adds up to their cell. This
 * rate of its fall is that of a pole which puts a few percent of the mass there, so u moves as
 * freely on the bound as beside it. */
#define TRANSFORM_CELL_RATE 0.1

enum transform_kind {
    TRANSFORM_IDENTITY,
    TRANSFORM_ABOVE,   /* x = lower + exp(u) */
    TRANSFORM_BELOW,   /* x = upper - exp(u) */
    TRANSFORM_BETWEEN, /* u is the log odds of x's place */
    TRANSFORM_FLOOR,   /* x = floor(u), so that integers move as real numbers do */
    TRANSFORM_SOFTMAX, /* x = exp(u) / sum(exp(u)); the spare direction has a normal law */
};

/* Of one column. */
struct transform {
    enum transform_kind kind;
    double lower, upper;
    size_t span; /* how many columns from here on it covers: 1 but for a simplex */

    /* From each bound to the next double inside, if x may round to that bound; else 0. */
    double steps[2];
    double log_cells[2]; /* log |dx/du| on each bound, less TRANSFORM_CELL_RATE times the log gap */
};

static inline bool transform_may_have_poles(const struct law *law)
{
    return law->elementwise && law->constraint == LAW_INTERVAL && !law->flat &&
           !law->support_varies;
}

/* Fills those of a law's elements. Without bounds (NULL), the density alone enforces them. */
void transform_choose(const struct law *law, const double *lower, const double *upper,
                      struct transform *transforms);

/* Some columns of a tile of n points. */
struct coordinates {
    size_t n;
    size_t first, count;
    bool apart; /* each has a column of log densities of its own; otherwise they share one */
};

/* Sets x from u, and adds log |dx/du| to `log_jacobian`. It is -inf where x is not strictly inside,
 * but for a bound that x may round to: see model/density_bound.h. */
void transform_constrain(const struct transform *transforms, struct coordinates coordinates,
                         const double *u, double *x, double *log_jacobian);

/* Sets u from x. On a bound it is infinite. An integer gets a random fraction. */
void transform_unconstrain(const struct transform *transforms, struct coordinates coordinates,
                           const double *x, struct rng_stream *stream, double *u);

/* Whether any of the first `count` values of one point has rounded to a bound. */
bool transform_is_on_bound(const struct transform *transforms, size_t count, const double *x);

/* Whether a value is within a few hundred doubles of a bound. */
bool transform_is_near_bound(const struct transform *transform, double x);

/* Whether a value lies where doubles give out, so that mass beyond it may have been lost. */
enum transform_strain {
    TRANSFORM_EASY,
    TRANSFORM_ROUNDING, /* to a bound, which may be a pole that model/density_bound.h weighs */
    TRANSFORM_STRAINED,
};
enum transform_strain transform_strain(const struct transform *transform, double x, double u);

#endif
