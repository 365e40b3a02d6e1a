/* Poles at a bound other than 0, where doubles are too coarse for the mass.
 *
 * Under beta(1.1, 0.05) a sixth of all values round to 1. Chains hold such a value as the bound
 * itself, as every other method gives it, and its density is then the mean over all that rounds to
 * it. That is known wherever the law is a power of the gap, and is measured from the law's own
 * density further in, so it serves any law. Elsewhere the bound has no density. */
#ifndef MODEL_DENSITY_BOUND_H
#define MODEL_DENSITY_BOUND_H

#include "law/node.h"
#include "model/density.h"

/* As density_log_terms, for a variable's own values x, which may lie on a bound. */
bool density_terms_to_bounds(const struct transform *transforms, struct density_conditional law,
                             const double *x, double *terms, struct error *error);

/* The same as a node of the density program. */
const struct formula *density_node_terms(const struct model_density *density, struct law_node law,
                                         const struct density_variable *variable,
                                         struct error *error);

/* Whether those of a variable's values that lie within rounding of a bound lose no mass by it: its
 * law has such a pole there, and its children hardly change on the way. */
bool density_rests_on_poles(const struct model_density *density,
                            const struct density_variable *variable,
                            struct density_position position);

#endif
