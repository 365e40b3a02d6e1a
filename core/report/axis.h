/* A chart's range of numbers, and its round ticks. */
#ifndef REPORT_AXIS_H
#define REPORT_AXIS_H

#include "base/number.h"

#include <math.h>

struct axis {
    double low, high;
    bool logarithmic;
    bool whole; /* ticks are at integers */
};

#define AXIS_EMPTY ((struct axis){INFINITY, -INFINITY, false, false})

/* Passes over what is not finite, and on a logarithmic axis what is not positive. */
void axis_include(struct axis *axis, double value);

/* Whether its numbers are positive, and far enough apart for a logarithmic scale. */
bool axis_spans_decades(const struct axis *axis);

/* Adds this share of its length at each end, and gives a length to an axis that has none. */
void axis_pad(struct axis *axis, double below, double above);

/* From 0 at its low end to 1 at its high end. */
double axis_share(const struct axis *axis, double value);

enum { AXIS_MOST_TICKS = 12 };

struct ticks {
    size_t count;
    double values[AXIS_MOST_TICKS];
    struct number_text labels[AXIS_MOST_TICKS];
    size_t longest; /* label, in characters */
};

/* With about `gaps` between them, or fewer. */
struct ticks axis_ticks(const struct axis *axis, int gaps);

#endif
