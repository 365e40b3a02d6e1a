/* The elementwise operators and functions. Each is one row of a table. */
#ifndef FORMULA_OPERATION_H
#define FORMULA_OPERATION_H

#include "base/column.h"

enum operation_id {
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_POWER,
    OP_LESS,
    OP_AT_MOST,
    OP_GREATER,
    OP_AT_LEAST,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_AND,
    OP_OR,
    OP_NOT,
    OP_IF,
    OP_ABS,
    OP_SQRT,
    OP_EXP,
    OP_EXPM1,
    OP_LOG,
    OP_LOG1P,
    OP_LOG2,
    OP_LOG10,
    OP_LOGIT,
    OP_SIN,
    OP_COS,
    OP_TAN,
    OP_ASIN,
    OP_ACOS,
    OP_ATAN,
    OP_ATAN2,
    OP_SINH,
    OP_COSH,
    OP_TANH,
    OP_ERF,
    OP_ERFC,
    OP_LGAMMA,
    OP_FLOOR,
    OP_CEIL,
    OP_ROUND,
    OP_MOD,
    OP_HYPOT,
    OP_MIN,
    OP_MAX,
    /* No formula can name the rest: rewriting makes them. */
    OP_COPY,
    OP_SMALL_POWER,    /* a^b by products and a root, for a small constant multiple b of 1/2 */
    OP_SIGN,           /* -1 below 0, else 1 */
    OP_SIGN_POWER,     /* the sign of x^b from the sign a of x; NaN if x^b is not real */
    OP_LOG_POWER,      /* log x^b from a = log x: a b, except that 0 times inf is 0 */
    OP_LOG_SUM,        /* log(e^a + e^b) */
    OP_LOG_DIFFERENCE, /* log|e^a - e^b| */
    OP_SIGNED_LOG,     /* log x from a = log|x| and the sign b of x */
    OP_LOG_SIGNED_SUM, /* log(e^b + e^c) where a is not 0, else log|e^b - e^c| */
    OP_LOG1P_EXP,      /* log(1 + e^a), accurate near 0 */
    OP_LOG_LOGISTIC,   /* a - b for b = log(1 + e^a): it is bounded as a function of a alone */
    OP_NORMAL_LOG_CDF, /* log P(Z <= a) */
    OP_SHARE,          /* a / b for a term a of the sum b, which is 1 where a has overflowed */
    OP_DIGAMMA,
    OP_INVERSE_MILLS, /* the derivative of log P(Z <= a) */
    OP_ODDS,          /* e^(a - b), but finite; it is 1 for equal infinities too */
    OP_COUNT,
    OP_ARITHMETIC = OP_DIVIDE + 1, /* how many of the first are + - * and / */
};

enum { MOST_OPERANDS = 3, LARGEST_SMALL_POWER = 16 };

/* Reads `width` elements of n draws. Operands that it does not use repeat the last that it does. */
typedef void operation_kernel(size_t n, size_t width, double *out, const struct column *a,
                              const struct column *b, const struct column *c);

struct boxes;
struct derivative_step;
struct ends_step;

struct operation {
    const char *name;
    const char *form; /* NULL if a formula cannot call it */
    const char *help;
    size_t arity;
    /* Of one argument. Without it, the operation has its own kernel in formula_kernels.c. */
    void (*function)(size_t n, const double *x, double *out);
    void (*bound)(const struct boxes *boxes);
    /* See derivative.h. Only an operation that is flat in all its operands has none. */
    void (*derivative)(const struct derivative_step *step);
    unsigned flat; /* a bit for each operand in which it is piecewise constant; a condition is */
    /* Optional: its forms near the ends of its range, and in logarithms. See rewrite.h. */
    void (*ends)(const struct ends_step *step);
    const struct logarithm_rule *logarithm;
    struct {
        double low, high;
    } domain;       /* of a monotone function that is not defined everywhere */
    bool condition; /* gives 0, 1 or NaN */
    bool jumps;     /* is not continuous, though not a condition */
    bool branches;  /* is flat over a range of some operand, though not a condition */
    bool lazy;      /* may not need an operand, and then hides its NaN */
    bool chains;    /* takes any number of arguments, two at a time */
};

extern const struct operation operations[OP_COUNT];

/* In any letter case; OP_COUNT if there is none. */
enum operation_id operation_find(const char *name);

/* Applies an operation to as many operands as it takes. `out` may be one that is as wide. */
void operation_apply(enum operation_id id, size_t n, size_t width, double *out,
                     const struct column *const *operands);

#endif
