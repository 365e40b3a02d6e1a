/* Seeded random formulas in the world of support/formula.h, each with a tile of random inputs. */
#ifndef TESTS_SUPPORT_RANDOM_FORMULA_H
#define TESTS_SUPPORT_RANDOM_FORMULA_H

#include "support/formula.h"

enum { DRAWS = 37, VALUES = DRAWS * WORLD_COLUMNS };

/* The high bits of Knuth's MMIX generator. */
static inline double uniform(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (double)(*state >> 11) * 0x1p-53;
}

static inline size_t below(uint64_t *state, size_t count)
{
    return (size_t)(uniform(state) * (double)count);
}

#define PICK(state, array) (array)[below(state, COUNT_OF(array))]

struct trial {
    struct world world;
    char text[8192];
    const struct formula *formula;
    double tile[VALUES];
};

void for_each_trial(uint64_t seed, void (*check)(struct trial *trial, uint64_t *state));

#endif
