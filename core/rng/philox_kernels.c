/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw 2011): a keyed permutation of a 128-bit counter.
 * A block holds the low halves of eight counters' results, then their high halves. */
#include "rng/engine.h"
#include "simd/vector.h"

enum { ROUNDS = 10, COUNTERS = RNG_BLOCK / 2, TOGETHER = 4 };

/* Four 32-bit parts, each in the low half of a lane. The high halves hold rubbish, which neither
 * the products nor the result ever read. */
struct counter {
    vword part[4];
};

VECTOR_INLINE struct counter mix(struct counter in, vword key_low, vword key_high)
{
    vword first = vword_multiply_halves(in.part[0], vword_of(0xD2511F53));
    vword second = vword_multiply_halves(in.part[2], vword_of(0xCD9E8D57));
    return (struct counter){
        {second >> 32 ^ in.part[1] ^ key_low, second, first >> 32 ^ in.part[3] ^ key_high, first}};
}

VECTOR_INLINE vword join(vword low, vword high)
{
    return (low & UINT32_MAX) | high << 32;
}

/* Works on `count` vectors of counters at once, from number `first` of this call on. */
VECTOR_INLINE void encrypt(struct philox state, size_t first, size_t count, uint64_t *out)
{
    struct counter counters[TOGETHER];
    FOR_UNROLLED (size_t v = 0; v < count; v++) {
        vword position = state.position + first + v * VECTOR_LANES + vword_lane_numbers();
        vword stream = vword_of(state.stream);
        counters[v] = (struct counter){{position, position >> 32, stream, stream >> 32}};
    }
    vword key_low = vword_of(state.key);
    vword key_high = key_low >> 32;
    FOR_UNROLLED (int round = 0; round < ROUNDS; round++) {
        FOR_UNROLLED (size_t v = 0; v < count; v++)
            counters[v] = mix(counters[v], key_low, key_high);
        key_low += 0x9E3779B9;
        key_high += 0xBB67AE85;
    }
    FOR_UNROLLED (size_t v = 0; v < count; v++) {
        size_t number = first + v * VECTOR_LANES;
        uint64_t *to = out + number / COUNTERS * RNG_BLOCK + number % COUNTERS;
        vword_store(to, join(counters[v].part[0], counters[v].part[1]));
        vword_store(to + COUNTERS, join(counters[v].part[2], counters[v].part[3]));
    }
}

static void words(void *opaque, size_t blocks, void *out)
{
    struct philox *state = opaque;
    size_t total = blocks * COUNTERS;
    size_t stride = (size_t)TOGETHER * VECTOR_LANES;
    size_t done = 0;
    for (; done + stride <= total; done += stride)
        encrypt(*state, done, TOGETHER, out);
    for (; done < total; done += VECTOR_LANES)
        encrypt(*state, done, 1, out);
    state->position += total;
}

/* A seed, a variable and a chunk are too wide for a key and half a counter, so one encryption
 * first turns them into those 128 bits. */
static void key(void *state, struct rng_key name)
{
    uint64_t block[RNG_BLOCK];
    encrypt((struct philox){name.seed, name.chunk, name.variable}, 0, 1, block);
    *(struct philox *)state = (struct philox){.key = block[0], .stream = block[COUNTERS]};
}

static void seed(void *state, const struct rng_settings *settings)
{
    *(struct philox *)state = (struct philox){.key = settings->seed};
}

static size_t outputs(void *state, uint64_t out[RNG_MOST_OUTPUTS])
{
    uint64_t block[RNG_BLOCK];
    words(state, 1, block);
    for (size_t i = 0; i < RNG_MOST_OUTPUTS; i++)
        out[i] = (uint32_t)(block[i / 4 + i / 2 % 2 * COUNTERS] >> (i % 2 * 32));
    return RNG_MOST_OUTPUTS;
}

const struct rng_engine SIMD_TABLE(philox_engine) = {
    .name = "philox",
    .help = "Philox4x32-10, a counter-based generator",
    .state_size = sizeof(struct philox),
    .key = key,
    .words = words,
    .seed = seed,
    .outputs = outputs,
    .output_bytes = 4,
};
