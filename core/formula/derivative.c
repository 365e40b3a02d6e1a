/* A rule writes a derivative as a product wherever it can, since factors cancel and sums do not.
 * Each form holds where the operation itself has saturated or overflowed. */
#include "formula/derivative.h"

#define MAKE(id, ...) OF(step->algebra, id, __VA_ARGS__)
#define CONSTANT(value) NUMBER(step->algebra, value)

static void times(const struct derivative_step *step, const struct formula *factor)
{
    monomial_multiply(step->algebra, step->adjoint, factor, 1);
}

static void over(const struct derivative_step *step, const struct formula *divisor)
{
    monomial_multiply(step->algebra, step->adjoint, divisor, -1);
}

static void times_power(const struct derivative_step *step, const struct formula *base,
                        double power)
{
    monomial_multiply(step->algebra, step->adjoint, base, power);
}

static void scale(const struct derivative_step *step, double number)
{
    monomial_scale(step->algebra, step->adjoint, number);
}

static void only_where(const struct derivative_step *step, const struct formula *condition)
{
    monomial_guard(step->algebra, step->adjoint, condition);
}

static const struct formula *one_plus(const struct derivative_step *step, const struct formula *x)
{
    return MAKE(OP_ADD, CONSTANT(1), x);
}

static const struct formula *one_minus(const struct derivative_step *step, const struct formula *x)
{
    return MAKE(OP_SUBTRACT, CONSTANT(1), x);
}

static const struct formula *negated(const struct derivative_step *step, const struct formula *x)
{
    return MAKE(OP_MULTIPLY, x, CONSTANT(-1));
}

static const struct formula *reduce(const struct derivative_step *step, enum operation_id id,
                                    const struct formula *elements)
{
    const struct rewriter *rewriter = &step->algebra->rewriter;
    return apply_reduction(rewriter->graph, id, elements, rewriter->error);
}

/* -- Arithmetic and choices -------------------------------------------------------------------- */

void derivative_of_sum(const struct derivative_step *step)
{
    (void)step;
}

void derivative_of_difference(const struct derivative_step *step)
{
    if (step->operand == 1)
        scale(step, -1);
}

/* The product of the other elements, which is not the whole over this one if some are 0. */
static void times_other_elements(const struct derivative_step *step)
{
    const struct formula *is_zero = MAKE(OP_NOT, step->x);
    const struct formula *nonzero = MAKE(OP_ADD, step->x, is_zero);
    times(step, reduce(step, OP_MULTIPLY, nonzero));
    over(step, nonzero);
    times(step, MAKE(OP_EQUAL, is_zero, reduce(step, OP_ADD, is_zero)));
}

/* Under a logarithm the other factors cancel, even where they are 0. */
void derivative_of_product(const struct derivative_step *step)
{
    if (monomial_power(step->adjoint, step->node) == -1) {
        monomial_remove(step->adjoint, step->node);
        over(step, step->x);
    } else if (step->node->kind == NODE_REDUCE) {
        times_other_elements(step);
    } else {
        times(step, step->other);
    }
    if (node_is_square(step->node))
        scale(step, step->operand == 0 ? 2 : 0);
}

void derivative_of_quotient(const struct derivative_step *step)
{
    if (step->operand == 0) {
        over(step, step->other);
        return;
    }
    times(step, step->node);
    over(step, step->x);
    scale(step, -1);
}

/* A term that has overflowed is all of the sum, and stays so. */
void derivative_of_share(const struct derivative_step *step)
{
    derivative_of_quotient(step);
    only_where(step, MAKE(OP_DIVIDE, CONSTANT(1), step->node->operands[1]));
}

/* For a node that is 0 only where its derivative is 0 / 0 or 0 times inf, and is best taken as 0.
 */
static void unless_node_is_zero(const struct derivative_step *step)
{
    if (monomial_power(step->adjoint, step->node) != 0)
        only_where(step, step->node);
}

void derivative_of_power(const struct derivative_step *step)
{
    times(step, step->node);
    unless_node_is_zero(step);
    if (step->operand == 1) {
        times(step, MAKE(OP_LOG, step->other));
        return;
    }
    times(step, step->other);
    over(step, step->x);
}

void derivative_of_small_power(const struct derivative_step *step)
{
    times_power(step, step->x, node_scalar(step->other) - 1);
    times(step, step->other);
}

void derivative_of_sqrt(const struct derivative_step *step)
{
    over(step, step->node);
    scale(step, 0.5);
}

void derivative_of_hypot(const struct derivative_step *step)
{
    over(step, step->node);
    unless_node_is_zero(step);
    times(step, step->x);
}

/* The sign is both x / |x| and |x| / x, which may cancel. */
void derivative_of_abs(const struct derivative_step *step)
{
    double held = monomial_power(step->adjoint, step->node);
    if (fabs(held) < 1) {
        times(step, MAKE(OP_SIGN, step->x));
        return;
    }
    times_power(step, step->node, -copysign(1, held));
    times_power(step, step->x, copysign(1, held));
}

void derivative_of_mod(const struct derivative_step *step)
{
    if (step->operand == 1)
        times(step, negated(step, MAKE(OP_FLOOR, MAKE(OP_DIVIDE, step->other, step->x))));
}

void derivative_of_if(const struct derivative_step *step)
{
    const struct formula *condition = step->node->operands[0];
    only_where(step, step->operand == 1 ? condition : MAKE(OP_NOT, condition));
}

/* Elements that tie share the adjoint. Of two operands, the first takes it. */
void derivative_of_extreme(const struct derivative_step *step)
{
    const struct formula *const *operands = step->node->operands;
    if (step->node->kind == NODE_REDUCE) {
        const struct formula *chosen = MAKE(OP_EQUAL, step->x, step->node);
        over(step, reduce(step, OP_ADD, chosen));
        only_where(step, chosen);
        return;
    }
    enum operation_id order = step->node->operation == OP_MIN ? OP_AT_MOST : OP_AT_LEAST;
    const struct formula *first = MAKE(order, operands[0], operands[1]);
    only_where(step, step->operand == 0 ? first : MAKE(OP_NOT, first));
}

/* -- Exponentials and logarithms --------------------------------------------------------------- */

/* Of expm1 too. */
void derivative_of_exp(const struct derivative_step *step)
{
    times(step, MAKE(OP_EXP, step->x));
}

void derivative_of_log(const struct derivative_step *step)
{
    enum operation_id id = step->node->operation;
    over(step, step->x);
    scale(step, id == OP_LOG2 ? M_LOG2E : id == OP_LOG10 ? M_LOG10E : 1);
}

void derivative_of_log1p(const struct derivative_step *step)
{
    over(step, one_plus(step, step->x));
}

void derivative_of_logit(const struct derivative_step *step)
{
    over(step, step->x);
    over(step, one_minus(step, step->x));
}

/* Counts of 0 are common in data, and their probabilities may be 0 too. */
void derivative_of_log_power(const struct derivative_step *step)
{
    times(step, step->other);
    if (step->other->values)
        only_where(step, step->other);
}

void derivative_of_odds(const struct derivative_step *step)
{
    times(step, step->node);
    derivative_of_difference(step);
}

/* The shares of e^a and sign e^b in their sum come from one exp and one division, and neither needs
 * the logarithm. */
static void times_share(const struct derivative_step *step, const struct formula *sign)
{
    const struct formula *const *logs = step->node->operands + step->node->count - 2;
    const struct formula *odds = MAKE(OP_MULTIPLY, MAKE(OP_ODDS, logs[1], logs[0]), sign);
    over(step, one_plus(step, odds));
    if (step->operand == step->node->count - 1)
        times(step, odds);
}

void derivative_of_log_sum(const struct derivative_step *step)
{
    if (step->node->kind == NODE_REDUCE)
        times(step, MAKE(OP_ODDS, step->x, step->node));
    else
        times_share(step, CONSTANT(1));
}

void derivative_of_log_signed_sum(const struct derivative_step *step)
{
    times_share(step, MAKE(OP_IF, step->node->operands[0], CONSTANT(1), CONSTANT(-1)));
}

void derivative_of_log_difference(const struct derivative_step *step)
{
    over(step, MAKE(OP_EXPM1, MAKE(OP_SUBTRACT, step->other, step->x)));
    scale(step, -1);
}

void derivative_of_log1p_exp(const struct derivative_step *step)
{
    over(step, one_plus(step, MAKE(OP_EXP, negated(step, step->x))));
}

/* -- Angles ------------------------------------------------------------------------------------ */

void derivative_of_sin(const struct derivative_step *step)
{
    times(step, MAKE(OP_COS, step->x));
}

void derivative_of_cos(const struct derivative_step *step)
{
    times(step, MAKE(OP_SIN, step->x));
    scale(step, -1);
}

void derivative_of_tan(const struct derivative_step *step)
{
    times(step, one_plus(step, MAKE(OP_MULTIPLY, step->node, step->node)));
}

/* Of acos too. */
void derivative_of_asin(const struct derivative_step *step)
{
    times_power(step, MAKE(OP_MULTIPLY, one_minus(step, step->x), one_plus(step, step->x)), -0.5);
    scale(step, step->node->operation == OP_ASIN ? 1 : -1);
}

void derivative_of_atan(const struct derivative_step *step)
{
    over(step, one_plus(step, MAKE(OP_MULTIPLY, step->x, step->x)));
}

void derivative_of_atan2(const struct derivative_step *step)
{
    times(step, step->other);
    times_power(step, MAKE(OP_HYPOT, step->node->operands[0], step->node->operands[1]), -2);
    derivative_of_difference(step);
}

void derivative_of_sinh(const struct derivative_step *step)
{
    times(step, MAKE(OP_COSH, step->x));
}

void derivative_of_cosh(const struct derivative_step *step)
{
    times(step, MAKE(OP_SINH, step->x));
}

void derivative_of_tanh(const struct derivative_step *step)
{
    times_power(step, MAKE(OP_COSH, step->x), -2);
}

/* -- Special functions ------------------------------------------------------------------------- */

/* Of erfc too. */
void derivative_of_erf(const struct derivative_step *step)
{
    times(step, MAKE(OP_EXP, negated(step, MAKE(OP_MULTIPLY, step->x, step->x))));
    scale(step, step->node->operation == OP_ERF ? M_2_SQRTPI : -M_2_SQRTPI);
}

void derivative_of_normal_log_cdf(const struct derivative_step *step)
{
    times(step, MAKE(OP_INVERSE_MILLS, step->x));
}

void derivative_of_lgamma(const struct derivative_step *step)
{
    times(step, MAKE(OP_DIGAMMA, step->x));
}

/* The next two serve only a derivative of a derivative, which needs fewer digits. */

void derivative_of_inverse_mills(const struct derivative_step *step)
{
    times(step, step->node);
    times(step, MAKE(OP_ADD, step->x, step->node));
    scale(step, -1);
}

void derivative_of_digamma(const struct derivative_step *step)
{
    const struct formula *h = MAKE(OP_MULTIPLY, step->x, CONSTANT(0x1p-20));
    times(step, MAKE(OP_SUBTRACT, MAKE(OP_DIGAMMA, MAKE(OP_ADD, step->x, h)),
                     MAKE(OP_DIGAMMA, MAKE(OP_SUBTRACT, step->x, h))));
    over(step, h);
    scale(step, 0.5);
}
