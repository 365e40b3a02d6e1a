/* The log likelihood of constant data, where there is a quicker way than one value at a time. */
#ifndef LAW_LIKELIHOOD_H
#define LAW_LIKELIHOOD_H

#include "law/node.h"

/* law_node_log_density, or its smooth form. */
typedef const struct formula *law_weigher(struct law_node node, const struct formula *x,
                                          struct error *error);

/* The data are one value of the law, or one in each row. *sum is one number; or NULL, if there is
 * no such way. */
bool law_node_likelihood(struct law_node node, const struct formula *data, law_weigher *weigh,
                         const struct formula **sum, struct error *error);

#endif
