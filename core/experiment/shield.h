/* Lets formulas go unquoted. YAML would cut {x: normal(0, 1)} at the comma, and stumble over
 * [v[1], y], [1, 2] * x and `output: -`. So before it reads the text, each sign that belongs to a
 * formula is swapped for one of Unicode's noncharacters, and afterwards swapped back. Columns stay
 * as they were, and a needless swap, in a comment or between quotes, does no harm. */
#ifndef EXPERIMENT_SHIELD_H
#define EXPERIMENT_SHIELD_H

#include "base/arena.h"

/* Returns a terminated copy, laid out with plain spaces, and changes `length` to its own. */
char *shield_formulas(const char *text, size_t *length, struct arena *arena, struct error *error);

/* Swaps the signs back, in place. */
void shield_remove(char *text);

#endif
