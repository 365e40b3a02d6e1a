/* Finds a comma that was typed inside a number, as in max(x - 1,000, 0), among those that separate
 * the items of one bracket. Two things give it away: nobody writes an item as 000 or 050, and a
 * writer who puts a space after other commas meant something else by the one in 1,500. So [1,250]
 * and normal(5,100) are two items each. */
#ifndef FORMULA_THOUSANDS_H
#define FORMULA_THOUSANDS_H

#include "base/error.h"

#include <stddef.h>

struct thousands_comma {
    const char *before; /* `length` bytes that end with the item before it */
    size_t length;
    const char *after; /* starts with the item after it */
    enum { THOUSANDS_TIGHT, THOUSANDS_SPACED, THOUSANDS_AT_LINE_END } layout;
    struct position where;
};

/* What a bracket's commas have shown so far. Start from {0}. */
struct thousands {
    struct thousands_comma suspect; /* `before` is NULL if there is none */
    bool zero_padded;               /* the suspect is followed by such digits as 000 */
    bool spaced;                    /* some comma has a space after it */
    bool tight;                     /* some comma has none, and cannot be inside a number */
};

void thousands_note(struct thousands *thousands, struct thousands_comma comma);
bool thousands_check(const struct thousands *thousands, struct error *error);

#endif
