/* What all the bundled copulas share. Their slots are written in normal scores. */
#ifndef COPULA_H
#define COPULA_H

#include "../multivariate/joint.h"

#define COPULA_FLAGS                                                                               \
    (VARIATE_NORMALISED | VARIATE_JOINT | VARIATE_SIGNED_TAILS | VARIATE_COPULA_OF_SCORES)

/* In `setup`: as many elements as the host asks for, or else two. */
static inline size_t copula_dimension(const struct variate_tile *tile)
{
    return tile->dimension > 0 ? tile->dimension : 2;
}

#endif
