/* Joe and Kuo's direction numbers. */
#ifndef RNG_SOBOL_NUMBERS_H
#define RNG_SOBOL_NUMBERS_H

#include "rng/sobol.h"

/* One row a dimension, read as a number from its least significant part on. Part 0 is the primitive
 * polynomial. Then come m_2, m_3, ... up to its degree, each without its last bit, which is always
 * 1: so m_k takes k - 1 bits. */
extern const uint32_t sobol_numbers[SOBOL_DIMENSIONS][5];

#endif
