/* Angles. A plugin draws one in the turn around its mean, which makes it a proper law on the line.
 * Data, the range of a truncation and the target of a proposal may lie in any other turn. */
#ifndef LAW_ANGLE_H
#define LAW_ANGLE_H

#include "law/builtin.h"
#include "plugin/call.h"

/* The law of a VARIATE_ANGLE call, in the turn that the request wants. */
const struct law *angle_law(const struct law_request *request, const struct law *law,
                            const struct plugin_call *call, struct error *error);

/* Whether the range may have two ends; and whether that arc is always the whole circle. */
bool angle_is_arc(const struct law_range *range);
bool angle_is_circle(const struct law_range *arc);

/* Moves each angle that lies outside two finite ends into the turn that starts at the lower. */
void angle_turn_between(size_t n, const double *lower, const double *upper, const double *angles,
                        double *out);

#endif
