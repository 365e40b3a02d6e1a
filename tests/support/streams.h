/* Streams for tests. They last until the arena is freed. */
#ifndef TESTS_SUPPORT_STREAMS_H
#define TESTS_SUPPORT_STREAMS_H

#include "rng/rng.h"
#include "support/suite.h"

enum { ENGINE_COUNT = 5 };

static inline struct rng_settings engine_settings(int engine, uint64_t seed)
{
    struct rng_settings settings = rng_defaults();
    settings.engine = rng_engine_at((size_t)engine);
    settings.seed = seed;
    return settings;
}

static inline struct rng_settings lcg_settings(uint64_t a, uint64_t c, uint64_t m)
{
    struct error error;
    return (struct rng_settings){rng_engine_find("lcg", &error), 1, a, c, m};
}

/* Keyed to the first variable of the first chunk. */
static inline struct rng_stream *open_stream(struct rng_settings settings, uint64_t variables,
                                             struct arena *arena)
{
    struct error error;
    const struct rng_family *family = rng_family_new(&settings, variables, arena, &error);
    ASSERT_OK(family, error);
    struct rng_stream *stream = rng_stream_new(family, arena, &error);
    ASSERT_OK(stream, error);
    rng_stream_key(stream, 0, 0);
    return stream;
}

#endif
