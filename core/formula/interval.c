/* Interval arithmetic (Moore 1966) for the operators and logic. Ends are rounded to nearest, not
 * outwards, so a caller that needs a proof allows for rounding. Loops have no calls, and vectorise.
 */
#include "formula/span.h"

static inline __attribute__((always_inline)) void
each_box(const struct boxes *all, struct span (*rule)(struct span a, struct span b))
{
    struct boxes boxes = *all;
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (size_t i = 0; i < boxes.n; i++)
        span_store(&boxes, i, rule(span_of(&boxes, 0, i), span_of(&boxes, 1, i)));
}

/* Where inf meets -inf at one end, the other end is the only value. */
static struct span sum(struct span a, struct span b)
{
    return span_between(a.low + b.low, a.high + b.high);
}

static struct span difference(struct span a, struct span b)
{
    return sum(a, (struct span){-b.high, -b.low});
}

static struct span nothing(struct span a, struct span same)
{
    (void)a, (void)same;
    return (struct span){0, 0};
}

static struct span square(struct span a, struct span same)
{
    (void)same;
    struct span size = span_magnitude(a);
    return (struct span){size.low * size.low, size.high * size.high};
}

static struct span truth(bool may_fail, bool may_hold)
{
    return may_fail || may_hold ? (struct span){may_fail ? 0 : 1, may_hold ? 1 : 0} : SPAN_EMPTY;
}

static bool may_be_false(struct span a)
{
    return span_holds(a, 0);
}

static bool may_be_true(struct span a)
{
    return a.low < 0 || a.high > 0;
}

static struct span less(struct span a, struct span b)
{
    return truth(a.high >= b.low, a.low < b.high);
}

static struct span at_most(struct span a, struct span b)
{
    return truth(a.high > b.low, a.low <= b.high);
}

static struct span greater(struct span a, struct span b)
{
    return less(b, a);
}

static struct span at_least(struct span a, struct span b)
{
    return at_most(b, a);
}

static struct span equal(struct span a, struct span b)
{
    return truth(a.low < b.high || b.low < a.high, a.low <= b.high && b.low <= a.high);
}

static struct span opposite(struct span a, struct span same)
{
    (void)same;
    return truth(may_be_true(a), may_be_false(a));
}

static struct span unequal(struct span a, struct span b)
{
    return opposite(equal(a, b), b);
}

static struct span both(struct span a, struct span b)
{
    return truth(may_be_false(a) || may_be_false(b), may_be_true(a) && may_be_true(b));
}

static struct span either(struct span a, struct span b)
{
    return truth(may_be_false(a) && may_be_false(b), may_be_true(a) || may_be_true(b));
}

static struct span sign_power(struct span sign, struct span exponent)
{
    double first = ceil(exponent.low);
    double last = floor(exponent.high);
    bool odd = fabs(fmod(first, 2)) == 1;
    bool may_be_negative = sign.low < 0 && (first < last || (first == last && odd));
    bool may_be_positive = sign.high >= 0 || first < last || (first == last && !odd);
    return span_between(may_be_negative ? -1 : NAN, may_be_positive ? 1 : NAN);
}

static struct span signed_log(struct span size, struct span sign)
{
    if (sign.high >= 0)
        return size;
    return size.low == -INFINITY ? (struct span){-INFINITY, -INFINITY} : SPAN_EMPTY;
}

#define RULE(name, rule)                                                                           \
    void name(const struct boxes *boxes)                                                           \
    {                                                                                              \
        each_box(boxes, rule);                                                                     \
    }

RULE(interval_add, sum)
RULE(interval_divide, span_quotient)
RULE(interval_less, less)
RULE(interval_at_most, at_most)
RULE(interval_greater, greater)
RULE(interval_at_least, at_least)
RULE(interval_equal, equal)
RULE(interval_unequal, unequal)
RULE(interval_and, both)
RULE(interval_or, either)
RULE(interval_not, opposite)
RULE(interval_sign_power, sign_power)
RULE(interval_signed_log, signed_log)

void interval_subtract(const struct boxes *boxes)
{
    if (boxes->operands_are_one)
        each_box(boxes, nothing);
    else
        each_box(boxes, difference);
}

void interval_multiply(const struct boxes *boxes)
{
    if (boxes->operands_are_one)
        each_box(boxes, square);
    else
        each_box(boxes, span_product);
}

void interval_if(const struct boxes *boxes)
{
    for (size_t i = 0; i < boxes->n; i++) {
        struct span condition = span_of(boxes, 0, i);
        span_store(boxes, i,
                   span_hull(may_be_true(condition) ? span_of(boxes, 1, i) : SPAN_EMPTY,
                             may_be_false(condition) ? span_of(boxes, 2, i) : SPAN_EMPTY));
    }
}

void interval_unknown(const struct boxes *boxes)
{
    for (size_t i = 0; i < boxes->n; i++)
        span_store(boxes, i, (struct span){-INFINITY, INFINITY});
}
