/* The leading 128 bits of each power of ten that writing a double needs, rounded up:
 * ceil(10^k * 2^(127 - floor(k log2 10))). tests/unit/number.c derives each of them again. */
#ifndef BASE_POWERS_OF_TEN_H
#define BASE_POWERS_OF_TEN_H

#include <stdint.h>

enum { POWERS_LEAST = -292, POWERS_MOST = 324 };

/* The high word, then the low one, for each k in turn. */
extern const uint64_t powers_of_ten[POWERS_MOST - POWERS_LEAST + 1][2];

#endif
