/* One element of a fixed elementwise law, as a scalar law. */
#ifndef LAW_ELEMENT_H
#define LAW_ELEMENT_H

#include "law/law.h"

/* For set-up only: unless the elements share a law, each call computes all of them. */
const struct law *law_element(const struct law *law, size_t element, struct arena *arena,
                              struct error *error);

/* Memory to draw a vector as a row of its common element's draws, however short the tiles are. */
struct law_work *law_element_start(const struct law *law, size_t capacity, struct arena *arena,
                                   struct error *error);

/* `count` is at most the capacity times the vector's length. */
bool law_element_draw(struct law_work *element, size_t count, struct rng_stream *stream, double *x,
                      struct error *error);

#endif
