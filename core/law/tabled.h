/* Gives a law that has only a density a table of its inverse CDF. */
#ifndef LAW_TABLED_H
#define LAW_TABLED_H

#include "law/law.h"

/* Whether the law is elementwise with a density, and has no arguments that vary. */
bool law_can_table(const struct law *law);

/* The same law, normalised, with a draw, tails and a quantile. Refuses a density that is negative,
 * NaN amid its mass, zero everywhere or not integrable, with the place. */
const struct law *law_table(const struct law *law, struct arena *arena, struct error *error);

#endif
