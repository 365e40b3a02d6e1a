/* integral(f) as a mean: of f over the density that its variables were drawn from. */
#ifndef METHOD_INTEGRAND_H
#define METHOD_INTEGRAND_H

#include "method/plan.h"

/* The `integrand` hook of an estimate_model whose context is a plan. Has the plan's samplers give
 * the densities that the integral needs. */
bool integrand_build(void *context, const struct syntax *call, const struct formula *f,
                     const struct syntax *over, struct estimate_integrand *integrand,
                     struct error *error);

#endif
