/* PCG64 (O'Neill 2014): an LCG modulo 2^128 with the XSL-RR output function. A stream is one
 * generator with a hashed state and increment, computed RNG_BLOCK steps at a time. */
#include "rng/engine.h"
#include "rng/modular.h"
#include "simd/vector.h"

#define WIDE(high, low) ((wide)(high) << 64 | (low))
#define MULTIPLIER WIDE(0x2360ED051FC65DA4, 0x4385DF649FCCF645)

struct pcg {
    uint64_t high[RNG_BLOCK], low[RNG_BLOCK]; /* the states of the next outputs */
    wide multiplier, increment;               /* of RNG_BLOCK steps */
};

static void start(struct pcg *state, wide x, wide increment)
{
    state->multiplier = 1;
    state->increment = 0;
    for (size_t i = 0; i < RNG_BLOCK; i++) {
        x = x * MULTIPLIER + increment;
        state->high[i] = (uint64_t)(x >> 64);
        state->low[i] = (uint64_t)x;
        state->multiplier *= MULTIPLIER;
        state->increment = state->increment * MULTIPLIER + increment;
    }
}

/* The low half of x a + c, with the high half added to `high`. No partial sum can overflow. */
VECTOR_INLINE vword multiply_add(vword x, uint64_t a, uint64_t c, vword *high)
{
    vword a_low = vword_of(a);
    vword a_high = vword_of(a >> 32);
    vword first = vword_multiply_halves(x, a_low) + (c & UINT32_MAX);
    vword second = vword_multiply_halves(x >> 32, a_low) + (first >> 32) + (c >> 32);
    vword third = vword_multiply_halves(x, a_high) + (second & UINT32_MAX);
    *high += vword_multiply_halves(x >> 32, a_high) + (second >> 32) + (third >> 32);
    return third << 32 | (first & UINT32_MAX);
}

static void words(void *opaque, size_t blocks, void *out)
{
    struct pcg state = *(struct pcg *)opaque;
    uint64_t a_high = (uint64_t)(state.multiplier >> 64);
    uint64_t a_low = (uint64_t)state.multiplier;
    uint64_t *to = out;
    for (size_t block = 0; block < blocks; block++)
        FOR_UNROLLED (size_t i = 0; i < RNG_BLOCK; i += VECTOR_LANES, to += VECTOR_LANES) {
            vword high = vword_load(state.high + i);
            vword low = vword_load(state.low + i);
            vword folded = high ^ low;
            vword turn = high >> 58;
            vword_store(to, folded >> turn | folded << (-turn & 63));
            high = high * a_low + low * a_high + (uint64_t)(state.increment >> 64);
            low = multiply_add(low, a_low, (uint64_t)state.increment, &high);
            vword_store(state.high + i, high);
            vword_store(state.low + i, low);
        }
    *(struct pcg *)opaque = state;
}

static void key(void *state, struct rng_key name)
{
    uint64_t hash[RNG_BLOCK];
    rng_hash(name, 1, hash);
    start(state, WIDE(hash[0], hash[1]), WIDE(hash[2], hash[3]) | 1);
}

/* pcg64_srandom_r(seed, 54): that sequence is the one whose outputs the author publishes. */
static void seed(void *state, const struct rng_settings *settings)
{
    wide increment = 2 * 54 + 1;
    start(state, (increment + settings->seed) * MULTIPLIER + increment, increment);
}

static size_t outputs(void *state, uint64_t out[RNG_MOST_OUTPUTS])
{
    words(state, 1, out);
    return RNG_BLOCK;
}

const struct rng_engine SIMD_TABLE(pcg_engine) = {
    .name = "pcg64",
    .help = "PCG XSL-RR 128/64, as in NumPy; period 2^128",
    .state_size = sizeof(struct pcg),
    .key = key,
    .words = words,
    .seed = seed,
    .outputs = outputs,
    .output_bytes = 8,
};
