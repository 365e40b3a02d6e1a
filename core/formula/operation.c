#include "formula/operation.h"

#include "formula/derivative.h"
#include "formula/formula_kernels.h"
#include "formula/interval.h"
#include "formula/rewrite.h"
#include "simd/math.h"
#include "simd/special.h"

#include <math.h>
#include <strings.h>

enum { OPERAND_A = 1 << 0, OPERAND_B = 1 << 1 };

const struct operation operations[OP_COUNT] = {
    [OP_ADD] = {"+", NULL, NULL, 2, .bound = interval_add, .derivative = derivative_of_sum,
                .ends = ends_of_sum, .logarithm = &logarithm_of_sum},
    [OP_SUBTRACT] = {"-", NULL, NULL, 2, .bound = interval_subtract,
                     .derivative = derivative_of_difference, .ends = ends_of_sum,
                     .logarithm = &logarithm_of_sum},
    [OP_MULTIPLY] = {"*", NULL, NULL, 2, .bound = interval_multiply,
                     .derivative = derivative_of_product, .ends = ends_of_product,
                     .logarithm = &logarithm_of_product},
    [OP_DIVIDE] = {"/", NULL, NULL, 2, .bound = interval_divide,
                   .derivative = derivative_of_quotient, .ends = ends_of_quotient,
                   .logarithm = &logarithm_of_product},
    [OP_POWER] = {"pow", "pow(x, y)", "x^y; a negative x needs a whole y", 2,
                  .bound = interval_power, .derivative = derivative_of_power, .ends = ends_of_power,
                  .logarithm = &logarithm_of_power},
    [OP_LESS] = {"<", NULL, NULL, 2, .bound = interval_less, .condition = true},
    [OP_AT_MOST] = {"<=", NULL, NULL, 2, .bound = interval_at_most, .condition = true},
    [OP_GREATER] = {">", NULL, NULL, 2, .bound = interval_greater, .condition = true},
    [OP_AT_LEAST] = {">=", NULL, NULL, 2, .bound = interval_at_least, .condition = true},
    [OP_EQUAL] = {"==", NULL, NULL, 2, .bound = interval_equal, .condition = true},
    [OP_UNEQUAL] = {"!=", NULL, NULL, 2, .bound = interval_unequal, .condition = true},
    [OP_AND] = {"and", NULL, NULL, 2, .bound = interval_and, .condition = true, .lazy = true,
                .chains = true},
    [OP_OR] = {"or", NULL, NULL, 2, .bound = interval_or, .condition = true, .lazy = true,
               .chains = true},
    [OP_NOT] = {"not", NULL, NULL, 1, .bound = interval_not, .condition = true},
    [OP_IF] = {"if", "if(c, a, b)", "a where c is not 0, else b", 3, .bound = interval_if,
               .derivative = derivative_of_if, .flat = OPERAND_A, .lazy = true, .branches = true},
    [OP_ABS] = {"abs", "abs(x)", "absolute value", 1, array_abs, .bound = interval_even,
                .derivative = derivative_of_abs, .logarithm = &logarithm_of_abs},
    [OP_SQRT] = {"sqrt", "sqrt(x)", "square root", 1, array_sqrt, .bound = interval_monotone,
                 .derivative = derivative_of_sqrt, .ends = ends_of_power,
                 .logarithm = &logarithm_of_sqrt, .domain = {0, INFINITY}},
    [OP_EXP] = {"exp", "exp(x)", "e^x", 1, array_exp, .bound = interval_monotone,
                .derivative = derivative_of_exp, .ends = ends_of_exp,
                .logarithm = &logarithm_of_exp},
    [OP_EXPM1] = {"expm1", "expm1(x)", "e^x - 1, accurate near 0", 1, array_expm1,
                  .bound = interval_monotone, .derivative = derivative_of_exp,
                  .ends = ends_of_expm1, .logarithm = &logarithm_of_expm1},
    [OP_LOG] = {"log", "log(x)", "natural logarithm", 1, array_log, .bound = interval_monotone,
                .derivative = derivative_of_log, .domain = {0, INFINITY}},
    [OP_LOG1P] = {"log1p", "log1p(x)", "log(1 + x), accurate near 0", 1, array_log1p,
                  .bound = interval_monotone, .derivative = derivative_of_log1p,
                  .ends = ends_of_log1p, .logarithm = &logarithm_of_log1p,
                  .domain = {-1, INFINITY}},
    [OP_LOG2] = {"log2", "log2(x)", "logarithm to base 2", 1, array_log2,
                 .bound = interval_monotone, .derivative = derivative_of_log,
                 .domain = {0, INFINITY}},
    [OP_LOG10] = {"log10", "log10(x)", "logarithm to base 10", 1, array_log10,
                  .bound = interval_monotone, .derivative = derivative_of_log,
                  .domain = {0, INFINITY}},
    [OP_LOGIT] = {"logit", "logit(p)", "log(p / (1 - p)), the log odds", 1, special_logit,
                  .bound = interval_monotone, .derivative = derivative_of_logit, .domain = {0, 1}},
    [OP_SIN] = {"sin", "sin(x)", "sine of x radians", 1, array_sin, .bound = interval_sin,
                .derivative = derivative_of_sin},
    [OP_COS] = {"cos", "cos(x)", "cosine of x radians", 1, array_cos, .bound = interval_cos,
                .derivative = derivative_of_cos},
    [OP_TAN] = {"tan", "tan(x)", "tangent of x radians", 1, array_tan, .bound = interval_tan,
                .derivative = derivative_of_tan},
    [OP_ASIN] = {"asin", "asin(x)", "inverse sine, from -pi/2 to pi/2", 1, array_asin,
                 .bound = interval_monotone, .derivative = derivative_of_asin, .domain = {-1, 1}},
    [OP_ACOS] = {"acos", "acos(x)", "inverse cosine, from 0 to pi", 1, array_acos,
                 .bound = interval_monotone, .derivative = derivative_of_asin, .domain = {-1, 1}},
    [OP_ATAN] = {"atan", "atan(x)", "inverse tangent", 1, array_atan, .bound = interval_monotone,
                 .derivative = derivative_of_atan},
    [OP_ATAN2] = {"atan2", "atan2(y, x)", "angle of the point (x, y), from -pi to pi", 2,
                  .bound = interval_atan2, .derivative = derivative_of_atan2, .jumps = true},
    [OP_SINH] = {"sinh", "sinh(x)", "hyperbolic sine", 1, array_sinh, .bound = interval_monotone,
                 .derivative = derivative_of_sinh, .logarithm = &logarithm_of_sinh},
    [OP_COSH] = {"cosh", "cosh(x)", "hyperbolic cosine", 1, array_cosh, .bound = interval_even,
                 .derivative = derivative_of_cosh, .logarithm = &logarithm_of_cosh},
    [OP_TANH] = {"tanh", "tanh(x)", "hyperbolic tangent", 1, array_tanh, .bound = interval_monotone,
                 .derivative = derivative_of_tanh, .ends = ends_of_tanh},
    [OP_ERF] = {"erf", "erf(x)", "error function", 1, array_erf, .bound = interval_monotone,
                .derivative = derivative_of_erf, .ends = ends_of_erf},
    [OP_ERFC] = {"erfc", "erfc(x)", "1 - erf(x), accurate for large x", 1, array_erfc,
                 .bound = interval_monotone, .derivative = derivative_of_erf, .ends = ends_of_erfc,
                 .logarithm = &logarithm_of_erfc},
    [OP_LGAMMA] = {"lgamma", "lgamma(x)", "log of |gamma(x)|; log n! is lgamma(n + 1)", 1,
                   special_log_gamma, .bound = interval_lgamma, .derivative = derivative_of_lgamma},
    [OP_FLOOR] = {"floor", "floor(x)", "rounds down", 1, array_floor, .bound = interval_monotone,
                  .flat = OPERAND_A, .branches = true, .jumps = true},
    [OP_CEIL] = {"ceil", "ceil(x)", "rounds up", 1, array_ceil, .bound = interval_monotone,
                 .flat = OPERAND_A, .branches = true, .jumps = true},
    [OP_ROUND] = {"round", "round(x)", "nearest integer, halves away from 0", 1, array_round,
                  .bound = interval_monotone, .flat = OPERAND_A, .branches = true, .jumps = true},
    [OP_MOD] = {"mod", "mod(x, y)", "remainder with the sign of y: mod(-1, 3) is 2", 2,
                .bound = interval_mod, .derivative = derivative_of_mod, .jumps = true},
    [OP_HYPOT] = {"hypot", "hypot(x, y, ...)", "sqrt(x^2 + y^2) without overflow", 2,
                  .bound = interval_hypot, .derivative = derivative_of_hypot, .chains = true},
    [OP_MIN] = {"min", "min(a, b, ...)", "least argument; min(v) is the least element", 2,
                .bound = interval_increasing, .derivative = derivative_of_extreme,
                .ends = ends_of_extreme, .logarithm = &logarithm_of_extreme, .chains = true,
                .branches = true},
    [OP_MAX] = {"max", "max(a, b, ...)", "greatest argument; max(v) is the greatest element", 2,
                .bound = interval_increasing, .derivative = derivative_of_extreme,
                .ends = ends_of_extreme, .logarithm = &logarithm_of_extreme, .chains = true,
                .branches = true},
    [OP_COPY] = {"copy", NULL, NULL, 1, .bound = interval_monotone,
                 .derivative = derivative_of_sum},
    [OP_SMALL_POWER] = {"pow", NULL, NULL, 2, .bound = interval_power,
                        .derivative = derivative_of_small_power, .ends = ends_of_power,
                        .logarithm = &logarithm_of_power},
    [OP_SIGN] = {"sign", NULL, NULL, 1, .bound = interval_monotone, .flat = OPERAND_A},
    [OP_SIGN_POWER] = {"sign of power", NULL, NULL, 2, .bound = interval_sign_power,
                       .flat = OPERAND_A | OPERAND_B},
    [OP_LOG_POWER] = {"log of power", NULL, NULL, 2, .bound = interval_multiply,
                      .derivative = derivative_of_log_power},
    [OP_LOG_SUM] = {"log of sum", NULL, NULL, 2, .bound = interval_increasing,
                    .derivative = derivative_of_log_sum},
    [OP_LOG_DIFFERENCE] = {"log of difference", NULL, NULL, 2, .bound = interval_log_difference,
                           .derivative = derivative_of_log_difference},
    [OP_SIGNED_LOG] = {"signed log", NULL, NULL, 2, .bound = interval_signed_log,
                       .derivative = derivative_of_sum, .flat = OPERAND_B},
    [OP_LOG_SIGNED_SUM] = {"log of signed sum", NULL, NULL, 3, .bound = interval_log_signed_sum,
                           .derivative = derivative_of_log_signed_sum, .flat = OPERAND_A},
    [OP_LOG1P_EXP] = {"log of 1 + exp", NULL, NULL, 1, .bound = interval_monotone,
                      .derivative = derivative_of_log1p_exp},
    [OP_LOG_LOGISTIC] = {"log of logistic", NULL, NULL, 2, .bound = interval_log_logistic,
                         .derivative = derivative_of_difference},
    [OP_NORMAL_LOG_CDF] = {"log of normal CDF", NULL, NULL, 1, special_normal_log_cdf,
                           .bound = interval_monotone, .derivative = derivative_of_normal_log_cdf},
    [OP_SHARE] = {"share", NULL, NULL, 2, .bound = interval_share,
                  .derivative = derivative_of_share, .logarithm = &logarithm_of_product},
    [OP_DIGAMMA] = {"digamma", NULL, NULL, 1, special_digamma, .bound = interval_unknown,
                    .derivative = derivative_of_digamma},
    [OP_INVERSE_MILLS] = {"inverse Mills ratio", NULL, NULL, 1, special_inverse_mills_ratio,
                          .bound = interval_monotone, .derivative = derivative_of_inverse_mills},
    [OP_ODDS] = {"odds", NULL, NULL, 2, .bound = interval_unknown,
                 .derivative = derivative_of_odds},
};

enum operation_id operation_find(const char *name)
{
    if (strcasecmp(name, "^") == 0)
        return OP_POWER;
    for (enum operation_id id = 0; id < OP_COPY; id++)
        if (strcasecmp(name, operations[id].name) == 0)
            return id;
    return OP_COUNT;
}

void operation_apply(enum operation_id id, size_t n, size_t width, double *out,
                     const struct column *const *operands)
{
    const struct operation *operation = &operations[id];
    if (operation->function) {
        operation->function(n * width, operands[0]->values, out);
        return;
    }
    const struct column *last = operands[operation->arity - 1];
    const struct column *second = operation->arity > 1 ? operands[1] : last;
    SIMD_PICK(formula_kernels)->map[id](n, width, out, operands[0], second, last);
}
