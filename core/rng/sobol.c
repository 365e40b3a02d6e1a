#include "rng/sobol.h"

#include "rng/engine.h"
#include "rng/modular.h"
#include "rng/sobol_kernels.h"
#include "rng/sobol_numbers.h"

struct sobol {
    uint64_t seed;
    uint64_t directions[][SOBOL_BITS];
};

/* The recurrence of Sobol 1967, as Joe and Kuo 2008 write it, on reversed bits. */
void sobol_directions(size_t dimension, uint64_t directions[SOBOL_BITS])
{
    const uint32_t *row = sobol_numbers[dimension];
    uint32_t polynomial = row[0];
    int degree = 31 - __builtin_clz(polynomial);
    wide packed = 0;
    for (int part = 4; part > 0; part--)
        packed = packed << 32 | row[part];
    for (int k = 0; k < SOBOL_BITS; k++) {
        uint64_t direction = UINT64_C(1) << k;
        if (k < degree) {
            for (int bit = k - 1; bit >= 0; bit--, packed >>= 1)
                direction |= (uint64_t)(packed & 1) << bit;
        } else if (degree > 0) {
            direction = directions[k - degree] << degree;
            for (int back = 1; back <= degree; back++)
                direction ^= directions[k - back] & -(uint64_t)(polynomial >> (degree - back) & 1);
        }
        directions[k] = direction;
    }
}

const struct sobol *sobol_new(size_t dimensions, uint64_t seed, struct arena *arena,
                              struct error *error)
{
    if (dimensions > SOBOL_DIMENSIONS) {
        error_set(error, ERROR_INPUT, NOWHERE,
                  "sobol has %d dimensions, and this model needs %zu; use monte_carlo",
                  SOBOL_DIMENSIONS, dimensions);
        return NULL;
    }
    size_t size = sizeof(struct sobol) + dimensions * SOBOL_BITS * sizeof(uint64_t);
    struct sobol *sobol = arena_alloc(arena, 1, size, error);
    if (!sobol)
        return NULL;
    sobol->seed = seed;
    for (size_t d = 0; d < dimensions; d++)
        sobol_directions(d, sobol->directions[d]);
    return sobol;
}

void sobol_fill(const struct sobol *sobol, struct sobol_block block, size_t dimension, double *out)
{
    /* The complement keeps these keys apart from those of a run's streams. */
    struct rng_key key = {.seed = sobol->seed, .variable = ~dimension, .chunk = block.replicate};
    uint64_t random[RNG_BLOCK];
    rng_hash(key, 1, random);
    SIMD_PICK(sobol_kernels)->fill(sobol->directions[dimension], random, block, out);
}
