/* The scrambling of a coordinate whose first binary digit is bit 0, for kernel files. */
#ifndef RNG_SCRAMBLE_H
#define RNG_SCRAMBLE_H

#include "rng/sobol_kernels.h"
#include "simd/vector.h"

/* Nested scrambling by a hash in which each bit depends only on those below it (Laine and Karras
 * 2011; Burley 2020). The first line alone gives any two points the joint law that Owen's (1995)
 * scrambling gives them, and so his variance. The rest bring the error's law close to normal. */
VECTOR_INLINE vword scramble(vword x, const uint64_t random[SOBOL_SCRAMBLING_WORDS])
{
    x = x * (random[0] | 1) + random[1];
    x ^= vword_multiply_halves(x, vword_of(random[2] << 1));
    x += random[3];
    return x ^ vword_multiply_halves(x, vword_of(random[4] << 1));
}

#endif
