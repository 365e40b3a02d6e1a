/* The methods that run Markov chains. */
#ifndef METHOD_CHAIN_CHAIN_H
#define METHOD_CHAIN_CHAIN_H

#include "method/method.h"

/* Plans `metropolis` or `gibbs`, whichever the model's experiment names. */
struct method *chain_method(const struct model *model, struct collect_request request,
                            struct error *error);

#endif
