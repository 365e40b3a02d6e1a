/* An engine that gives one word for ever, to show that samplers survive the extremes. */
#ifndef TESTS_SUPPORT_STUB_ENGINE_H
#define TESTS_SUPPORT_STUB_ENGINE_H

#include "rng/engine.h"

#include <string.h>

static inline void stub_engine_key(void *state, struct rng_key key)
{
    *(uint64_t *)state = key.seed;
}

static inline void stub_engine_words(void *state, size_t blocks, void *out)
{
    for (size_t i = 0; i < blocks * RNG_BLOCK; i++)
        memcpy((uint64_t *)out + i, state, sizeof(uint64_t));
}

static inline struct rng_settings stub_engine_settings(uint64_t word)
{
    static const struct rng_engine engine = {
        .name = "stub",
        .state_size = sizeof(uint64_t),
        .key = stub_engine_key,
        .words = stub_engine_words,
    };
    return (struct rng_settings){.engine = &engine, .seed = word};
}

#endif
