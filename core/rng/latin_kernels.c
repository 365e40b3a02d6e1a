#include "rng/latin_kernels.h"

#include "rng/scramble.h"
#include "rng/uniform.h"

/* Each step is one to one on words of so many bits: products carry digits up, and shifts down. */
VECTOR_INLINE vword permute(vword x, int bits, const uint64_t random[LATIN_SHUFFLING_WORDS])
{
    FOR_UNROLLED (size_t i = 0; i + 1 < LATIN_SHUFFLING_WORDS; i += 2) {
        x = (x * (random[i] | 1) + random[i + 1]) & ((UINT64_C(1) << bits) - 1);
        x ^= x >> (bits + 1) / 2;
    }
    return x;
}

/* A number that lands past the batch's end is permuted again (Black and Rogaway 2002). Lanes that
 * begin there might never come back, so they take the first number. */
VECTOR_INLINE vword shuffle(const struct latin_batch *batch, uint64_t size, uint64_t first)
{
    int bits = 64 - __builtin_clzll((size - 1) | 1);
    vmask last = (vmask)vword_of(size - 1);
    vword x = vword_lane_numbers() + first;
    x = permute(vword_select((vmask)x > last, vword_of(0), x), bits, batch->shuffling);
    while (mask_any((vmask)x > last))
        x = vword_select((vmask)x > last, permute(x, bits, batch->shuffling), x);
    return x;
}

/* SplitMix64, as rng_splitmix. */
VECTOR_INLINE vword hash(uint64_t seed, vword number)
{
    vword z = seed + (number + 1) * UINT64_C(0x9E3779B97F4A7C15);
    z = (z ^ z >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    z = (z ^ z >> 27) * UINT64_C(0x94D049BB133111EB);
    return z ^ z >> 31;
}

/* The turn makes each point exactly uniform, whatever the permutation's flaws. A point lies
 * anywhere in its stratum, so the outer ones reach as far into the tails as plain draws do. */
static void fill(const struct latin_batch *shared, uint64_t first, size_t n, double *out)
{
    const struct latin_batch batch = *shared;
    const uint64_t size = batch.cells * batch.each;
    const uint64_t turn = batch.shuffling[LATIN_SHUFFLING_WORDS - 1] % size;
    for (size_t i = 0; i < n; i += VECTOR_LANES) {
        vword number = shuffle(&batch, size, first + i) + turn;
        number -= size & (vword)((vmask)number >= (vmask)vword_of(size));
        vword cell = number >> __builtin_ctzll(batch.each);
        vword digits = (batch.before + (number & (batch.each - 1))) ^
                       hash(batch.placing[LATIN_PLACING_WORDS - 1], cell);
        vdouble within = vector_uniform(vword_reverse_bits(scramble(digits, batch.placing)));
        vdouble u = (__builtin_convertvector((vmask)cell, vdouble) + within) / (double)batch.cells;
        vector_store_part(out + i, n - i, vector_min(u, vector_of(1 - 0x1p-53)));
    }
}

const struct latin_kernels SIMD_TABLE(latin_kernels) = {fill};
