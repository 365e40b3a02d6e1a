/* The separate places at which a law declares mass: the components of a mixture, and the modes that
 * a table has found. */
#ifndef LAW_COMPONENTS_H
#define LAW_COMPONENTS_H

#include "law/law.h"

/* Whether the law is a mixture, perhaps truncated. */
bool law_is_mixed(const struct law *law);

/* Whether it is tabled, and some element has more than one mode. */
bool law_has_modes(const struct law *law);

/* Each is one value of the law's shape. An element that has no such place is NaN. */
struct law_places {
    size_t count;
    const double **items;
};

/* Appends each mode, or a draw of each component that can give one, for a tile of one draw. */
bool law_add_places(struct law_places *places, const struct law *law, struct tile tile,
                    struct rng_stream *stream, struct arena *arena, struct error *error);

#endif
