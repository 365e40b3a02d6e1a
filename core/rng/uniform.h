/* From words to uniforms, for kernel files. */
#ifndef RNG_UNIFORM_H
#define RNG_UNIFORM_H

#include "simd/vector.h"

/* (k + 1/2) / 2^52 for the top 52 bits k: never 0 or 1, and 1 - u is exact and as likely as u. */
VECTOR_INLINE vdouble vector_uniform(vword words)
{
    vdouble from_one_to_two = (vdouble)(words >> 12 | (vword)vector_of(1));
    return from_one_to_two - (1 - 0x1p-53);
}

#endif
