/* The spectral test of a linear congruential generator (Knuth, volume 2, 3.3.4). */
#ifndef RNG_SPECTRAL_H
#define RNG_SPECTRAL_H

#include "rng/modular.h"

/* The least number of successive outputs, from 2 to 8, that lie on far fewer planes than they
 * could; 0 if there is none. */
unsigned spectral_poor_dimension(uint64_t a, wide m);

#endif
