/* The methods whose draws follow a plan: monte_carlo, and sobol. */
#ifndef METHOD_INDEPENDENT_H
#define METHOD_INDEPENDENT_H

#include "method/method.h"

struct method *independent_method(const struct model *model, struct collect_request request,
                                  struct error *error);

#endif
