/* Each operation's rule for its derivative, and the differences that stand in for a call's. */
#ifndef FORMULA_DERIVATIVE_H
#define FORMULA_DERIVATIVE_H

#include "formula/monomial.h"

/* A row's `derivative` multiplies the adjoint by the partial derivative of the node in one operand.
 * If the operation is also a reduction, so may the node be. */
struct derivative_step {
    struct algebra *algebra;
    const struct formula *node;
    size_t operand;
    const struct formula *x;     /* that operand */
    const struct formula *other; /* of the last two operands; x, if there is only one */
    struct monomial *adjoint;
};

typedef void derivative_rule(const struct derivative_step *step);

derivative_rule derivative_of_sum, derivative_of_difference, derivative_of_product,
    derivative_of_quotient, derivative_of_power, derivative_of_small_power, derivative_of_if,
    derivative_of_extreme, derivative_of_abs, derivative_of_sqrt, derivative_of_hypot,
    derivative_of_mod, derivative_of_share;
derivative_rule derivative_of_exp, derivative_of_log, derivative_of_log1p, derivative_of_logit,
    derivative_of_log_power, derivative_of_log_sum, derivative_of_log_difference,
    derivative_of_log_signed_sum, derivative_of_log1p_exp, derivative_of_odds;
derivative_rule derivative_of_sin, derivative_of_cos, derivative_of_tan, derivative_of_asin,
    derivative_of_atan, derivative_of_atan2, derivative_of_sinh, derivative_of_cosh,
    derivative_of_tanh;
derivative_rule derivative_of_erf, derivative_of_normal_log_cdf, derivative_of_inverse_mills,
    derivative_of_lgamma, derivative_of_digamma;

/* difference.c: what a function's `pull_back` would give for one operand, by central differences.
 */
const struct formula *difference_pull_back(struct formula_pullback call, size_t operand,
                                           struct error *error);

#endif
