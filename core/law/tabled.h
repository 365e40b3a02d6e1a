/* Gives a law that has only a density a table of its inverse CDF. */
#ifndef LAW_TABLED_H
#define LAW_TABLED_H

#include "law/law.h"
#include "table/density.h"

/* A table gives a tail down to this size to about eight digits. */
#define LAW_LOG_LEAST_TABLED (-28.0)

/* A quantile gains less from the digits of its tail, so the table gives it down to this one. */
#define LAW_LEAST_TABLED_QUANTILE 1e-19

/* Whether the law is elementwise with a density, and has no arguments that vary. Elements that
 * differ get a table each, so there may be at most 256 of those. */
bool law_can_table(const struct law *law);

/* The same law, normalised, with a draw, tails and a quantile. Refuses a density that is negative,
 * NaN amid its mass, zero everywhere or not integrable, with the place.
 *
 * The table ends at a probability near 1e-22. Tails and quantiles near that end and past it are
 * found by quadrature, which is slow, so truncate a law first and table it afterwards. */
const struct law *law_table(const struct law *law, struct arena *arena, struct error *error);

/* As inverse_modes, for one element; 0 if the law is not tabled. */
size_t law_table_modes(const struct law *law, size_t element, size_t most, double *modes);

/* One element of a law that can be tabled, as callbacks for one thread. */
bool law_as_density(const struct law *whole, size_t element, struct density *density,
                    struct arena *arena, struct error *error);

#endif
