/* "Did you mean": offer each known name in turn, then add the closest to an error. */
#ifndef BASE_SUGGEST_H
#define BASE_SUGGEST_H

#include "base/error.h"

#include <stddef.h>

enum { SUGGEST_LONGEST = 63 };

/* Start from {.typed = name}. */
struct suggestion {
    const char *typed;
    char best[SUGGEST_LONGEST + 1]; /* empty until a name is close enough */
    size_t distance;
};

void suggest_offer(struct suggestion *suggestion, const char *known);

/* Appends "; did you mean 'best'?" if any name was close. Returns whether it did. */
bool suggest_append(const struct suggestion *suggestion, struct error *error);

#endif
