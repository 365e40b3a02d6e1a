/* A scalar law, restricted to a range. truncated.c builds it and draws; truncated_tails.c has all
 * that follows from the base law's tails, and truncated_smooth.c the same as formulas. */
#ifndef LAW_TRUNCATED_H
#define LAW_TRUNCATED_H

#include "law/builtin.h"
#include "law/integral.h"
#include "law/subset.h"

/* Its arguments begin with the base law's, so one tile serves both. */
struct truncated {
    struct law law;
    const struct law *base;
    struct law_range range;
    struct argument fixed_cut; /* of a fixed law with tails: its cut, for one draw */
    bool too_deep;             /* holds too many others to measure by their tails */
    bool may_be_empty;         /* a range with no mass makes a chain's point impossible */
    bool redraws;              /* the base law can draw */
    bool mostly_kept;          /* fixed, with one element law, and redraws beat a table */
};

/* NULL for any other law. */
const struct truncated *law_as_truncated(const struct law *law);

/* The mass between two points, measured in the nearer tail so that nothing cancels far out. Each
 * field is a tile of the law's shape, and they lie one after another. */
struct truncated_cut {
    double *log_mass;
    double *log_whole; /* of the tail that begins at the inner point */
    double *log_rest;  /* of the part of it beyond the outer point */
    double *above;     /* 1 for upper tails, 0 for lower ones */
};

enum { TRUNCATED_CUT_TILES = 4, TRUNCATED_SCRATCH_TILES = 6 };

struct truncated_work {
    struct law_work work;
    struct law_work *base;
    struct law_work *element;      /* of the base, if mostly_kept */
    struct law_integral *integral; /* of the base, if it has a density */

    double *lower, *upper;
    double *cut_tiles, *part_tiles;
    size_t measured; /* the n for which a fixed law's cut is in cut_tiles, or 0 */
    double *scratch[TRUNCATED_SCRATCH_TILES];
    struct law_subset pending;
    double *candidates, *levels;
};

static inline const struct truncated *truncated_of(const struct truncated_work *work)
{
    return (const struct truncated *)work->work.law;
}

/* Also fills the work's `lower` and `upper`. With `atoms`, mass at `lower` itself is counted.
 * Refuses a range with no mass, unless the law is fixed or may_be_empty. */
bool truncated_measure(struct truncated_work *work, struct tile tile, bool atoms,
                       struct truncated_cut *cut, struct error *error);

/* Says that the range of this value in the tile holds no mass. Returns false. */
bool truncated_refuse_empty(const struct truncated_work *work, size_t at, enum error_kind kind,
                            struct error *error);

/* The base law's mass beyond that end of the range, over the mass within: the greatest among the
 * elements, and 1 if it varies. A quantile near that end is found from the sum of the two. */
double truncated_odds_beyond(const struct truncated *law, enum variate_tail end);

bool truncated_log_tail(struct law_work *work, struct tile tile, enum variate_tail tail,
                        const double *x, double *out, struct error *error);
bool truncated_quantile(struct law_work *work, struct tile tile, enum variate_tail tail,
                        const double *p, double *x, struct error *error);

const struct formula *truncated_smooth_log_density(struct law_node node, const struct formula *x,
                                                   struct error *error);
const struct formula *truncated_smooth_end(struct law_node node, enum variate_tail end,
                                           struct error *error);

#endif
