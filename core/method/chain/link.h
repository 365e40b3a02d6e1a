/* Each value x has a coordinate u that may be any real number, and most moves are made in u. */
#ifndef METHOD_CHAIN_LINK_H
#define METHOD_CHAIN_LINK_H

#include "law/law.h"

enum chain_link_kind {
    CHAIN_IDENTITY,
    CHAIN_ABOVE,   /* x = lower + exp(u) */
    CHAIN_BELOW,   /* x = upper - exp(u) */
    CHAIN_BETWEEN, /* u is the log odds of x's place */
    CHAIN_FLOOR,   /* x = floor(u), so that integers move as real numbers do */
    CHAIN_SOFTMAX, /* x = exp(u) / sum(exp(u)); the spare direction has a normal law */
};

struct chain_link {
    enum chain_link_kind kind;
    double lower, upper;
    size_t span; /* how many columns from here on it covers: 1 but for a simplex */
};

/* Fills the links of a law's elements. Without bounds (NULL), the density alone enforces them. */
void chain_link_choose(const struct law *law, const double *lower, const double *upper,
                       struct chain_link *links);

/* Some columns of a tile of n chains. */
struct chain_columns {
    size_t n;
    size_t first, count;
    bool apart; /* each has a column of log densities of its own; otherwise they share one */
};

/* Sets x from u, and adds log |dx/du| to `log_jacobian`: -inf where x is not strictly inside. */
void chain_constrain(const struct chain_link *links, struct chain_columns columns, const double *u,
                     double *x, double *log_jacobian);

/* Sets u from x. On a bound it is infinite. */
void chain_unconstrain(const struct chain_link *links, struct chain_columns columns,
                       const double *x, struct rng_stream *stream, double *u);

/* Whether a value lies where doubles give out, so that mass beyond it may have been lost. */
bool chain_link_is_strained(const struct chain_link *link, double x, double u);

#endif
