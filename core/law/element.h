/* One element of a fixed elementwise law, as a scalar law. */
#ifndef LAW_ELEMENT_H
#define LAW_ELEMENT_H

#include "law/law.h"

/* For set-up only: unless the elements share a law, each call computes all of them. */
const struct law *law_element(const struct law *law, size_t element, struct arena *arena,
                              struct error *error);

#endif
