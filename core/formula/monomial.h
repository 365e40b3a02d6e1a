/* Products of powers of formulas, which make no node until their value is asked for.
 *
 * The chain rule multiplies many factors, of which most cancel, are constant, or are the same for
 * all elements. Kept apart, they cost no pass over a wide value: 1 / exp(x) times exp(x) is 1, and
 * a scalar factor waits until the elements have been summed. */
#ifndef FORMULA_MONOMIAL_H
#define FORMULA_MONOMIAL_H

#include "formula/rewrite.h"

enum { MOST_FACTORS = 8 };

struct factor {
    const struct formula *base; /* a scalar, or of the one shape that all wide factors have */
    double power;               /* a multiple of 1/2, and not 0 */
};

struct monomial {
    double coefficient;
    size_t count;
    struct factor factors[MOST_FACTORS];
    const struct formula *guard; /* optional: where it is 0, so is the product, even of NaN */
};

#define MONOMIAL_ONE ((struct monomial){.coefficient = 1})

struct algebra {
    struct rewriter rewriter;  /* its walk numbers the bases, so that no order rests on addresses */
    const struct walk *sealed; /* nodes that a program may be given: they are not looked into */
    bool failed;               /* a formula was NULL, and the rewriter has the error */
    size_t (*tallies)[2];      /* for each base of the walk; 0 between sums */
};

bool algebra_start(struct algebra *algebra, struct formula_graph *graph, const struct walk *sealed,
                   struct arena *scratch, struct error *error);

/* Multiplies by base^power. */
void monomial_multiply(struct algebra *algebra, struct monomial *product,
                       const struct formula *base, double power);
void monomial_scale(struct algebra *algebra, struct monomial *product, double number);

/* Makes the product 0 wherever the formula is. */
void monomial_guard(struct algebra *algebra, struct monomial *product, const struct formula *guard);

/* The power to which the product holds this very node, and the product without it. */
double monomial_power(const struct monomial *product, const struct formula *base);
void monomial_remove(struct monomial *product, const struct formula *base);

/* A scalar, if no factor is wide. */
const struct formula *monomial_value(struct algebra *algebra, const struct monomial *product);

/* A linear map acts on the wide factors alone. The first function takes them out and gives their
 * value, which is the rewriter's one if there are none. The second puts in their image. */
struct wide_part {
    const struct formula *value;
    bool guarded; /* its zeros stand for parts that were left out */
};
struct wide_part monomial_take_wide(struct algebra *algebra, struct monomial *product);
void monomial_put_wide(struct algebra *algebra, struct monomial *product, struct wide_part image);

/* The caller sets `term`. */
struct summand {
    struct monomial *term;
    double key;
    size_t order;
};

/* The sum of one or more terms, with common factors still apart. Overwrites the terms. */
struct monomial monomial_sum(struct algebra *algebra, size_t count, struct summand *terms);

#endif
