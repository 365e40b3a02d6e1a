/* One interval, for the rules of interval.h. */
#ifndef FORMULA_SPAN_H
#define FORMULA_SPAN_H

#include "formula/interval.h"

#include <math.h>

struct span {
    double low;
    double high;
};

#define SPAN_EMPTY ((struct span){NAN, NAN})
#define SPAN_ALL ((struct span){-INFINITY, INFINITY})

static inline struct span span_of(const struct boxes *boxes, size_t operand, size_t box)
{
    return (struct span){boxes->operands[operand].low[box], boxes->operands[operand].high[box]};
}

static inline struct span span_of_result(const struct boxes *boxes, size_t box)
{
    return (struct span){boxes->low[box], boxes->high[box]};
}

static inline void span_store(const struct boxes *boxes, size_t box, struct span span)
{
    boxes->low[box] = span.low;
    boxes->high[box] = span.high;
}

/* Both skip NaN, as fmin and fmax do, but are inlined and say which zero they give. */
static inline double span_least(double a, double b)
{
    return a < b || isnan(b) ? a : b;
}

static inline double span_greatest(double a, double b)
{
    return a > b || isnan(b) ? a : b;
}

static inline struct span span_between(double a, double b)
{
    return (struct span){span_least(a, b), span_greatest(a, b)};
}

static inline struct span span_hull(struct span a, struct span b)
{
    return (struct span){span_least(a.low, b.low), span_greatest(a.high, b.high)};
}

static inline bool span_holds(struct span span, double x)
{
    return span.low <= x && x <= span.high;
}

static inline struct span span_magnitude(struct span a)
{
    struct span ends = span_between(fabs(a.low), fabs(a.high));
    return (struct span){span_holds(a, 0) ? 0 : ends.low, ends.high};
}

/* 0 times inf, and inf over inf, are no values; but next to such a corner lies a 0. */
static inline struct span span_of_corners(double a, double b, double c, double d)
{
    return span_hull(span_between(isnan(a) ? 0 : a, isnan(b) ? 0 : b),
                     span_between(isnan(c) ? 0 : c, isnan(d) ? 0 : d));
}

static inline struct span span_product(struct span a, struct span b)
{
    return span_of_corners(a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high);
}

/* A divisor that ends at 0 is taken to reach it from its own side. */
static inline struct span span_quotient(struct span a, struct span b)
{
    double low = b.low == 0 ? 0.0 : b.low;
    double high = b.high == 0 ? -0.0 : b.high;
    struct span corners = span_of_corners(a.low / low, a.low / high, a.high / low, a.high / high);
    bool crosses_pole = b.low < 0 && b.high > 0 && (a.low != 0 || a.high != 0);
    return crosses_pole ? SPAN_ALL : corners;
}

#endif
