#include "rng/stream.h"

const struct rng_family *rng_family_new(const struct rng_settings *settings, uint64_t variables,
                                        struct arena *arena, struct error *error)
{
    if (!rng_check(settings, error))
        return NULL;
    struct rng_family *family = ARENA_NEW(arena, struct rng_family, 1, error);
    if (!family)
        return NULL;
    family->settings = *settings;
    family->variables = variables > 0 ? variables : 1;
    if (!settings->engine->prepare)
        return family;
    family->shared = settings->engine->prepare(settings, arena, error);
    return family->shared ? family : NULL;
}

struct rng_stream *rng_stream_new(const struct rng_family *family, struct arena *arena,
                                  struct error *error)
{
    struct rng_stream *stream = ARENA_NEW(arena, struct rng_stream, 1, error);
    if (!stream)
        return NULL;
    stream->family = family;
    stream->engine = family->settings.engine;
    stream->kernels = SIMD_PICK(draw_kernels);
    stream->state = arena_alloc(arena, 1, stream->engine->state_size, error);
    return stream->state ? stream : NULL;
}

void rng_stream_key(struct rng_stream *stream, uint64_t variable, uint64_t chunk)
{
    struct rng_key key = {stream->family->settings.seed, variable, chunk, stream->family};
    stream->engine->key(stream->state, key);
    stream->spare_used = RNG_BLOCK;
}

struct rng_stream *rng_stream_single(struct rng_settings settings, uint64_t chunk,
                                     struct arena *arena, struct error *error)
{
    const struct rng_family *family = rng_family_new(&settings, 1, arena, error);
    struct rng_stream *stream = family ? rng_stream_new(family, arena, error) : NULL;
    if (stream)
        rng_stream_key(stream, 0, chunk);
    return stream;
}

bool rng_stream_exhausted(const struct rng_stream *stream)
{
    return stream->engine->exhausted && stream->engine->exhausted(stream->state);
}

bool rng_stream_is_sound(const struct rng_stream *stream, struct error *error)
{
    if (!rng_stream_exhausted(stream))
        return true;
    stream->engine->explain(&stream->family->settings, error);
    return false;
}

void rng_words(struct rng_stream *stream, size_t n, uint64_t *out)
{
    if (n >= RNG_BLOCK)
        stream->engine->words(stream->state, n / RNG_BLOCK, out);
    for (size_t i = n - n % RNG_BLOCK; i < n; i++)
        out[i] = rng_word(stream);
}

void rng_uniform(struct rng_stream *stream, size_t n, double *out)
{
    stream->kernels->uniform(stream, n, out);
}

void rng_normal(struct rng_stream *stream, size_t n, double *out)
{
    stream->kernels->normal(stream, n, out);
}

void rng_exponential(struct rng_stream *stream, size_t n, double *out)
{
    stream->kernels->exponential(stream, n, out);
}
