/* xoshiro256++ (Blackman and Vigna 2021). A stream is RNG_BLOCK generators taken in turn, each
 * started at a hashed place in the period of 2^256 - 1. */
#include "rng/engine.h"
#include "rng/uniform.h"

struct xoshiro {
    uint64_t parts[4][RNG_BLOCK];
};

/* Two vectors of generators hide each other's latency, and still fit in AVX2's registers. */
enum { TOGETHER = 2 };

VECTOR_INLINE vword rotate_left(vword x, int bits)
{
    return x << bits | x >> (64 - bits);
}

VECTOR_INLINE vword next(vword s[4])
{
    vword result = rotate_left(s[0] + s[3], 23) + s[0];
    vword shifted = s[1] << 17;
    s[2] ^= s[0];
    s[3] ^= s[1];
    s[1] ^= s[2];
    s[0] ^= s[3];
    s[2] ^= shifted;
    s[3] = rotate_left(s[3], 45);
    return result;
}

VECTOR_INLINE void generate(struct xoshiro *state, size_t blocks, uint64_t *out, bool as_uniforms)
{
    for (size_t first = 0; first < RNG_BLOCK; first += (size_t)TOGETHER * VECTOR_LANES) {
        vword s[TOGETHER][4];
        FOR_UNROLLED (size_t v = 0; v < TOGETHER; v++)
            FOR_UNROLLED (size_t part = 0; part < 4; part++)
                s[v][part] = vword_load(state->parts[part] + first + v * VECTOR_LANES);
        for (size_t block = 0; block < blocks; block++)
            FOR_UNROLLED (size_t v = 0; v < TOGETHER; v++) {
                vword word = next(s[v]);
                vword_store(out + block * RNG_BLOCK + first + v * VECTOR_LANES,
                            as_uniforms ? (vword)vector_uniform(word) : word);
            }
        FOR_UNROLLED (size_t v = 0; v < TOGETHER; v++)
            FOR_UNROLLED (size_t part = 0; part < 4; part++)
                vword_store(state->parts[part] + first + v * VECTOR_LANES, s[v][part]);
    }
}

static void words(void *state, size_t blocks, void *out)
{
    generate(state, blocks, out, false);
}

static void uniforms(void *state, size_t blocks, double *out)
{
    generate(state, blocks, (void *)out, true);
}

static void key(void *state, struct rng_key name)
{
    rng_hash(name, 4, state);
}

/* The authors seed one generator from SplitMix64. */
static void seed(void *opaque, const struct rng_settings *settings)
{
    struct xoshiro *state = opaque;
    for (size_t part = 0; part < 4; part++)
        state->parts[part][0] = rng_splitmix(settings->seed, part);
}

static size_t outputs(void *state, uint64_t out[RNG_MOST_OUTPUTS])
{
    uint64_t blocks[RNG_MOST_OUTPUTS][RNG_BLOCK];
    words(state, RNG_MOST_OUTPUTS, blocks);
    for (size_t i = 0; i < RNG_MOST_OUTPUTS; i++)
        out[i] = blocks[i][0];
    return RNG_MOST_OUTPUTS;
}

const struct rng_engine SIMD_TABLE(xoshiro_engine) = {
    .name = "xoshiro256++",
    .help = "the default and the fastest; period 2^256 - 1",
    .state_size = sizeof(struct xoshiro),
    .key = key,
    .words = words,
    .uniforms = uniforms,
    .seed = seed,
    .outputs = outputs,
    .output_bytes = 8,
};
