/* An importance proposal may miss part of its target's mass. That is the very point of it for a
 * rare event, whose formula is 0 there, and a silent bias for any other. */
#ifndef METHOD_COVERAGE_H
#define METHOD_COVERAGE_H

#include "method/plan.h"

/* Tries the estimates' formulas on what is missed, in tiles of n. If it counts, the run is refused,
 * or the statistics that it harms are distrusted. If it harms all, *doubt says why. */
bool coverage_check(const struct plan *plan, size_t n, const char **doubt, struct error *error);

#endif
