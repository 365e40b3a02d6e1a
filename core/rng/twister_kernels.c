/* The Mersenne Twister MT19937 (Matsumoto and Nishimura 1998). A stream is one generator whose
 * whole state is hashed. A word is two outputs, the earlier in its low half. */
#include "rng/engine.h"
#include "simd/vector.h"

enum { LENGTH = 624, MIDDLE = 397, WIDTH = 2 * VECTOR_LANES };

typedef uint32_t vhalves __attribute__((vector_size(8 * VECTOR_LANES)));

struct twister {
    /* A ring, with a copy of each new value LENGTH further on, so that no load wraps round. */
    uint32_t ring[2 * LENGTH];
    size_t position;
};

VECTOR_INLINE vhalves load(const uint32_t *from)
{
    vhalves x;
    memcpy(&x, from, sizeof x);
    return x;
}

VECTOR_INLINE vhalves twist(uint32_t *ring)
{
    vhalves joined = (load(ring) & 0x80000000) | (load(ring + 1) & 0x7FFFFFFF);
    vhalves x = load(ring + MIDDLE) ^ joined >> 1 ^ (-(joined & 1) & 0x9908B0DF);
    memcpy(ring, &x, sizeof x);
    memcpy(ring + LENGTH, &x, sizeof x);
    return x;
}

VECTOR_INLINE vhalves temper(vhalves x)
{
    x ^= x >> 11;
    x ^= x << 7 & 0x9D2C5680;
    x ^= x << 15 & 0xEFC60000;
    return x ^ x >> 18;
}

static void words(void *opaque, size_t blocks, void *out)
{
    struct twister *state = opaque;
    size_t position = state->position;
    for (size_t i = 0; i < blocks * RNG_BLOCK; i += VECTOR_LANES) {
        vword_store((uint64_t *)out + i, (vword)temper(twist(state->ring + position)));
        position = position + WIDTH == LENGTH ? 0 : position + WIDTH;
    }
    state->position = position;
}

static void key(void *opaque, struct rng_key name)
{
    struct twister *state = opaque;
    rng_hash(name, LENGTH / (2 * RNG_BLOCK) + 1, state->ring);
    state->position = 0;
}

/* init_genrand, which takes 32 bits, as std::mt19937 does. */
static void seed(void *opaque, const struct rng_settings *settings)
{
    struct twister *state = opaque;
    uint32_t *ring = state->ring;
    ring[0] = (uint32_t)settings->seed;
    for (uint32_t i = 1; i < LENGTH; i++)
        ring[i] = 1812433253 * (ring[i - 1] ^ ring[i - 1] >> 30) + i;
    /* Wider seeds must differ too. For those that fit, this changes nothing. */
    ring[1] ^= (uint32_t)(settings->seed >> 32);
    state->position = 0;
}

static size_t outputs(void *state, uint64_t out[RNG_MOST_OUTPUTS])
{
    uint32_t halves[RNG_MOST_OUTPUTS];
    words(state, 1, halves);
    for (size_t i = 0; i < RNG_MOST_OUTPUTS; i++)
        out[i] = halves[i];
    return RNG_MOST_OUTPUTS;
}

const struct rng_engine SIMD_TABLE(twister_engine) = {
    .name = "mt19937",
    .help = "the Mersenne Twister; period 2^19937 - 1",
    .state_size = sizeof(struct twister),
    .key = key,
    .words = words,
    .seed = seed,
    .outputs = outputs,
    .output_bytes = 4,
};
