/* For work that only some lanes of a tile need. */
#ifndef LANES_H
#define LANES_H

#include <stddef.h>

/* Turns a flag of 0 or 1 for each lane into a list of the flagged lanes, and returns their number.
 */
static inline size_t list_flagged(size_t n, size_t *flags)
{
    size_t count = 0;
    for (size_t i = 0; i < n; i++) {
        size_t flag = flags[i];
        flags[count] = i;
        count += flag;
    }
    return count;
}

#endif
