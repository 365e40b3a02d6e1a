/* What an engine supplies. Each is a kernel file that exports one descriptor. */
#ifndef RNG_ENGINE_H
#define RNG_ENGINE_H

#include "rng/rng.h"
#include "simd/dispatch.h"

enum { RNG_BLOCK = 16, RNG_MOST_OUTPUTS = 2 * RNG_BLOCK };

struct rng_family {
    struct rng_settings settings;
    uint64_t variables;
    const void *shared; /* from the engine's `prepare` */
};

/* Names one stream. Only an LCG looks at the family. */
struct rng_key {
    uint64_t seed, variable, chunk;
    const struct rng_family *family;
};

/* Writes blocks of words that are independent between keys, to fill an engine's state from. */
void rng_hash(struct rng_key key, size_t blocks, void *out);

/* The output of SplitMix64 that has this number, from 0. */
static inline uint64_t rng_splitmix(uint64_t seed, uint64_t number)
{
    uint64_t z = seed + (number + 1) * UINT64_C(0x9E3779B97F4A7C15);
    z = (z ^ z >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    z = (z ^ z >> 27) * UINT64_C(0x94D049BB133111EB);
    return z ^ z >> 31;
}

struct rng_engine {
    const char *name;
    const char *help;
    size_t state_size;

    void (*key)(void *state, struct rng_key key);
    /* Writes RNG_BLOCK 64-bit words for each block. */
    void (*words)(void *state, size_t blocks, void *out);

    /* The engine as it was published: its usual seeding, and its next few outputs in order, of
     * which it returns the number. */
    void (*seed)(void *state, const struct rng_settings *settings);
    size_t (*outputs)(void *state, uint64_t out[RNG_MOST_OUTPUTS]);
    size_t output_bytes; /* 0 if the modulus decides */

    /* The rest are optional. `uniforms` is `words` and vector_uniform() in one pass. */
    void (*uniforms)(void *state, size_t blocks, double *out);
    bool (*check)(const struct rng_settings *settings, struct error *error);
    const void *(*prepare)(const struct rng_settings *settings, struct arena *arena,
                           struct error *error);
    bool (*exhausted)(const void *state);
    void (*explain)(const struct rng_settings *settings,
                    struct error *error); /* with `exhausted` */
};

/* False, with the reason, once the stream is exhausted. */
bool rng_stream_is_sound(const struct rng_stream *stream, struct error *error);

/* The state of the philox engine, which is also the hash. */
struct philox {
    uint64_t key;
    uint64_t position, stream; /* the halves of the counter */
};

SIMD_DECLARE(struct rng_engine, xoshiro_engine);
SIMD_DECLARE(struct rng_engine, philox_engine);
SIMD_DECLARE(struct rng_engine, pcg_engine);
SIMD_DECLARE(struct rng_engine, twister_engine);
SIMD_DECLARE(struct rng_engine, lcg_engine);

#endif
