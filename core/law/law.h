/* One interface over every law: plugins, pdf and pmf, truncated, mixture, and tabled laws. */
#ifndef LAW_LAW_H
#define LAW_LAW_H

#include "base/column.h"
#include "formula/graph.h"
#include "rng/rng.h"

#include <variate/plugin.h>

enum law_constraint {
    LAW_INTERVAL, /* each element is a real number within its support */
    LAW_INTEGER,  /* each element is a whole number within its support */
    LAW_SIMPLEX,  /* positive elements that sum to 1 */
};

/* A law whose spread is 0 is one point there, and has no density. */
enum law_spread {
    LAW_SPREAD_POSITIVE,
    LAW_SPREAD_VARIES, /* it may be 0 in some draws, where `log_density` then fails */
    LAW_SPREAD_ZERO,   /* in some element or component */
};

/* One thread's memory for a law. Each kind of law puts this first in its own. */
struct law_work {
    const struct law *law;
};

struct law_node;

/* A slot that the law lacks is NULL. Values (x, p, u, lower, upper) are tiles of the law's shape.
 * Slots fail on a plugin's faults and on arguments that the law refuses, and name the law and the
 * values. On a quiet tile, those that take no stream give NaN where the arguments are refused. */
struct law_slots {
    struct law_work *(*start)(const struct law *law, size_t capacity, struct arena *arena,
                              struct error *error);

    bool (*draw)(struct law_work *work, struct tile tile, struct rng_stream *stream, double *x,
                 struct error *error);

    /* Optional: one trial at the law truncated to a range. It fails with NaN, or by missing it. */
    bool (*attempt_between)(struct law_work *work, struct tile tile, const double *lower,
                            const double *upper, struct rng_stream *stream, double *x,
                            struct error *error);

    /* One column, or one for each element of an elementwise law: see law_factors. -inf outside
     * the support. NaN is passed on, for the caller knows whether it lies amid the mass. */
    bool (*log_density)(struct law_work *work, struct tile tile, const double *x, double *out,
                        struct error *error);

    /* Optional: adds to one column the log density of some of the law_factors of one constant
     * value, such as data, and needs no tile of the law's shape. Factors come as the rows of
     * `add_rows` in formula/call.h do, but `data` is always the whole value. */
    bool (*log_likelihood)(struct law_work *work, struct tile tile, const double *data,
                           struct row_range factors, double *out, struct error *error);

    /* Only where the density itself was written, not its log: that value, at any x and laid out as
     * above. After a NaN log density, it tells a negative density from one that is NaN. */
    bool (*density)(struct law_work *work, struct tile tile, const double *x, double *out,
                    struct error *error);

    /* Never NULL. Both ends are included. */
    bool (*support)(struct law_work *work, struct tile tile, double *lower, double *upper,
                    struct error *error);

    /* Elementwise laws only. The quantile is the least x with P(X <= x) >= p, or P(X > x) <= p. */
    bool (*log_tail)(struct law_work *work, struct tile tile, enum variate_tail tail,
                     const double *x, double *out, struct error *error);
    bool (*quantile)(struct law_work *work, struct tile tile, enum variate_tail tail,
                     const double *p, double *x, struct error *error);

    /* Where there is no quantile: a draw as a function of law_uniforms uniforms. */
    bool (*from_uniforms)(struct law_work *work, struct tile tile, const double *u, double *x,
                          struct error *error);

    /* Bounds on the log density while x ranges over each of tile.n boxes, as formula_bound. */
    bool (*bound)(struct law_work *work, struct tile tile, const double *x_low,
                  const double *x_high, double *low, double *high, struct error *error);

    /* The same law, with the same `arguments`, and with whatever tables make many draws cheap. */
    const struct law *(*for_drawing)(const struct law *law, struct arena *arena,
                                     struct error *error);

    /* Optional: the log density and an end of the support as formulas. See law/smooth.h. */
    const struct formula *(*smooth_log_density)(struct law_node node, const struct formula *x,
                                                struct error *error);
    const struct formula *(*smooth_end)(struct law_node node, enum variate_tail end,
                                        struct error *error);

    /* Optional, for an elementwise law: that of the elements which a constant vector lists, from 1.
     * Each of its arguments is the node's in the same place, or those elements of it. */
    const struct law *(*of_elements)(struct law_node node, const struct formula *picks,
                                     struct error *error);
};

/* Const once built, and shared by threads. Each kind of law puts this first in its own. */
struct law {
    struct law_slots slots;
    const char *name;
    const char *variable; /* what a formula calls the value, for messages; or NULL */
    struct position where;
    struct shape shape;
    enum law_constraint constraint;

    /* What the law needs for each draw. Constants are inside it, so a fixed law has none. */
    struct formula_list arguments;
    struct formula_list whole_arguments; /* those of which each element reads all, as weights */

    enum law_spread spread;
    bool copies;     /* every draw is the value of its only argument, as in empirical([x]) */
    bool determined; /* the arguments leave an element one value: normal(x, 0), uniform(x, x) */
    bool constant;   /* every draw is the same, which is also its quantile */
    bool circular;   /* an angle, which takes the turn that its request asks for */
    bool has_angle;  /* it is an angle, or is made from one */

    bool elementwise;    /* the elements are independent scalar laws; true of any scalar law */
    bool normalised;     /* the density integrates to 1 */
    bool improper;       /* it is flat, and has an infinite end */
    bool flat;           /* the density is the same all over the support */
    bool unimodal;       /* whatever the arguments, each element's density never dips */
    bool smooth;         /* its author promises no narrow spike or jump, except at `points` */
    bool spike_free;     /* it has no narrow peak that a coarse search from `points` would miss */
    bool jump_free;      /* a formula with no branch, so only its arithmetic can make a jump */
    bool slow_quantile;  /* a table of the quantile is far quicker, and worth building */
    bool signed_tails;   /* `from_uniforms` takes those too (simd/special.h) */
    bool support_varies; /* the support may depend on `arguments` */

    /* Of an elementwise law whose elements all have one law: that law, as a scalar with the same
     * `arguments`. A scalar law is its own. Otherwise NULL. */
    const struct law *element;

    /* Places where a search for the mass should look. */
    size_t point_count;
    const double *points;

    /* Of a tabled law, else NaN: the log of the integral of the density as written, which has been
     * divided out, and the table's measured error. */
    double log_normalizer;
    double u_error;

    /* Of a law that runs a program for each draw, as a process does; else zeros. */
    struct law_program {
        size_t uniforms; /* that `from_uniforms` takes, whatever the law's shape */
        size_t batch;    /* a fixed law gains from drawing up to so many at once, past a tile */
        double draw_work, map_work; /* of one draw, in arithmetic operations */
        bool opaque;                /* it calls a user's function */
    } program;
};

static inline bool law_is_program(const struct law *law)
{
    return law->program.uniforms > 0;
}

/* How many columns law_map reads. */
static inline size_t law_uniforms(const struct law *law)
{
    return law_is_program(law) ? law->program.uniforms : shape_width(law->shape);
}

/* How many columns log_density writes. The joint log density is their sum. */
static inline size_t law_factors(const struct law *law)
{
    return law->elementwise ? shape_width(law->shape) : 1;
}

/* The tile of a law that has no arguments. */
static inline struct tile law_fixed_tile(size_t n)
{
    return tile_of(n, NULL);
}

static inline bool law_is_fixed(const struct law *law)
{
    return law->arguments.count == 0;
}

static inline bool law_is_discrete(const struct law *law)
{
    return law->constraint == LAW_INTEGER;
}

/* Whether some value may have a chance above 0. */
static inline bool law_may_have_atoms(const struct law *law)
{
    return law_is_discrete(law) || !law->slots.log_density;
}

static inline struct law_work *law_start(const struct law *law, size_t capacity,
                                         struct arena *arena, struct error *error)
{
    return law->slots.start(law, capacity, arena, error);
}

/* The same law with a quick `draw`, tabled if need be. Refuses by name one that cannot have it. */
const struct law *law_for_drawing(const struct law *law, struct arena *arena, struct error *error);

/* The same for law_map, which makes each draw a function of uniforms. */
const struct law *law_for_mapping(const struct law *law, struct arena *arena, struct error *error);
bool law_map(struct law_work *work, struct tile tile, const double *u, double *x,
             struct error *error);

/* Fails if one of a discrete law's values is past 2^53, or makes NaN of it if `quiet`. */
bool law_check_counts(const struct law *law, bool quiet, size_t n, double *x, struct error *error);

/* On a quiet tile, makes NaN of each of `count` results where `from` has one. */
void law_pass_nan(struct tile tile, size_t count, const double *from, double *out);

/* The log density of a fixed law, as a callback whose context is the law's work. */
bool law_fixed_log_density(void *work, size_t n, const double *x, double *out, struct error *error);

/* A table of the law, or the law itself if a table would be costly, coarse or refused. */
const struct law *law_table_if_better(const struct law *law, struct arena *arena,
                                      struct error *error);

/* Adds all the columns of a tile to its first. */
void law_join_columns(size_t n, size_t columns, double *tile);

/* Appends to `into->points` where the mass of `law` is known to lie. */
bool law_add_landmarks(struct law *into, const struct law *law, struct arena *arena,
                       struct error *error);

/* The double halfway between two others by count, so that a bisection ends within 64 steps. */
double law_midpoint(double a, double b);

#endif
