/* The curves over a variable's histogram: its density, and its sampler's envelope or proposal. */
#ifndef REPORT_CURVES_H
#define REPORT_CURVES_H

#include "method/method.h"
#include "report/sketch.h"

/* A curve that cannot be had is left out: a picture never fails a run that has its result. */
void curves_fill(struct picture_variable *picture, const struct sketch_column *column,
                 const struct method *method, const struct result *result);

#endif
