#include "rng/sobol_kernels.h"

#include "rng/scramble.h"
#include "rng/uniform.h"

/* Point number i is the sum of the directions that its bits pick. */
static void fill(const uint64_t directions[SOBOL_BITS], const uint64_t *random,
                 struct point_block block, double *out)
{
    const int lane_bits = __builtin_ctz(VECTOR_LANES);
    uint64_t scrambling[SOBOL_SCRAMBLING_WORDS];
    memcpy(scrambling, random, sizeof scrambling);
    vword points = {0};
    for (uint64_t bits = block.first; bits; bits &= bits - 1)
        points ^= directions[__builtin_ctzll(bits)];
    for (int bit = 0; bit < lane_bits; bit++)
        points ^= directions[bit] & -(vword_lane_numbers() >> bit & 1);

    /* Counting up flips a run of low bits. */
    uint64_t flips[SOBOL_BITS];
    uint64_t flipped = 0;
    for (int bit = lane_bits; bit == lane_bits || block.n >> bit; bit++) {
        flipped ^= directions[bit];
        flips[bit] = flipped;
    }
    for (size_t i = 0; i < block.n; i += VECTOR_LANES) {
        vdouble u = vector_uniform(vword_reverse_bits(scramble(points, scrambling)));
        vector_store_part(out + i, block.n - i, u);
        points ^= flips[__builtin_ctzll(i + VECTOR_LANES)];
    }
}

static void fill_tails(const uint64_t directions[SOBOL_BLOCK_BITS], uint64_t first, size_t n,
                       double *out)
{
    const int lane_bits = __builtin_ctz(VECTOR_LANES);
    vword points = vword_of(first);
    for (int bit = 0; bit < lane_bits; bit++)
        points ^= directions[bit] & -(vword_lane_numbers() >> bit & 1);
    uint64_t flips[SOBOL_BLOCK_BITS];
    uint64_t flipped = 0;
    for (int bit = lane_bits; bit < SOBOL_BLOCK_BITS; bit++)
        flips[bit] = flipped ^= directions[bit];
    for (size_t i = 0; i < n; i += VECTOR_LANES) {
        vector_store_part(out + i, n - i, vector_uniform(points) - 0.5);
        points ^= flips[__builtin_ctzll(i + VECTOR_LANES)];
    }
}

const struct sobol_kernels SIMD_TABLE(sobol_kernels) = {fill, fill_tails};
