/* Finds a comma that was typed inside a number, as in max(x - 1,000, 0), among those that separate
 * the items of one bracket. Two things give it away: nobody writes an item as 000 or 050, and a
 * writer who puts a space after other commas meant something else by the one in 1,500. So [1,250]
 * and normal(5,100) are two items each. A list such as [0,5, 1,5] is taken to have decimal commas.
 */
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
    bool tight;                     /* some comma has none, and cannot mark thousands */

    struct thousands_comma decimal; /* the first that could be a decimal comma */
    size_t decimals, others;        /* how many could be, and how many have a space or end a line */
    bool in_decimal;                /* the latest could be */
    bool not_decimal;               /* the bracket is a call's, or a tight comma could not be */
};

void thousands_note(struct thousands *thousands, struct thousands_comma comma);
bool thousands_check(const struct thousands *thousands, struct error *error);

#endif
