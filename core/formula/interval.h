/* Each operation's rule for bounds. An interval with NaN at both ends is empty.
 *
 * Unless the operation is lazy, its rule may write anything for a box in which an operand is empty:
 * the caller empties the result. */
#ifndef FORMULA_INTERVAL_H
#define FORMULA_INTERVAL_H

#include "formula/bounds.h"
#include "formula/operation.h"

enum { SCRATCH_COLUMNS = 6 };

/* One element in each of n boxes. No two arrays overlap, except that operands may be the same. */
struct boxes {
    size_t n;
    enum operation_id operation;
    struct formula_range operands[MOST_OPERANDS];
    bool operands_are_one; /* as in x * x */
    double *low;
    double *high;
    double *scratch[SCRATCH_COLUMNS];
};

/* Arithmetic and logic, in interval.c. */
void interval_add(const struct boxes *boxes);
void interval_subtract(const struct boxes *boxes);
void interval_multiply(const struct boxes *boxes);
void interval_divide(const struct boxes *boxes);
void interval_less(const struct boxes *boxes);
void interval_at_most(const struct boxes *boxes);
void interval_greater(const struct boxes *boxes);
void interval_at_least(const struct boxes *boxes);
void interval_equal(const struct boxes *boxes);
void interval_unequal(const struct boxes *boxes);
void interval_and(const struct boxes *boxes);
void interval_or(const struct boxes *boxes);
void interval_not(const struct boxes *boxes);
void interval_if(const struct boxes *boxes);
void interval_sign_power(const struct boxes *boxes);
void interval_signed_log(const struct boxes *boxes);
void interval_unknown(const struct boxes *boxes); /* the whole line */

/* Rules that run the operation's own kernel on the ends, in interval_functions.c. */
void interval_monotone(const struct boxes *boxes);   /* of one operand, within its domain */
void interval_increasing(const struct boxes *boxes); /* in both operands */
void interval_even(const struct boxes *boxes);
void interval_hypot(const struct boxes *boxes);
void interval_sin(const struct boxes *boxes);
void interval_cos(const struct boxes *boxes);
void interval_tan(const struct boxes *boxes);
void interval_lgamma(const struct boxes *boxes);
void interval_power(const struct boxes *boxes);
void interval_atan2(const struct boxes *boxes);
void interval_mod(const struct boxes *boxes);
void interval_log_difference(const struct boxes *boxes);
void interval_log_signed_sum(const struct boxes *boxes);
void interval_log_logistic(const struct boxes *boxes);
void interval_share(const struct boxes *boxes);

#endif
