/* The methods whose draws follow a plan: monte_carlo, and sobol. */
#ifndef METHOD_INDEPENDENT_H
#define METHOD_INDEPENDENT_H

#include "method/method.h"

struct method *independent_monte_carlo(const struct model *model, struct collect_request request,
                                       struct error *error);
struct method *independent_sobol(const struct model *model, struct collect_request request,
                                 struct error *error);

#endif
