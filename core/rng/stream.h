/* The inside of a stream, and the kernels that turn its words into draws. */
#ifndef RNG_STREAM_H
#define RNG_STREAM_H

#include "rng/engine.h"

typedef void draw_kernel(struct rng_stream *stream, size_t n, double *out);

struct draw_kernels {
    draw_kernel *uniform, *normal, *exponential;
};

SIMD_DECLARE(struct draw_kernels, draw_kernels);

/* Whole blocks go from the engine straight to the caller. Odd words come from a spare block. */
struct rng_stream {
    uint64_t spare[RNG_BLOCK];
    size_t spare_used;
    const struct rng_family *family;
    const struct rng_engine *engine;
    const struct draw_kernels *kernels;
    void *state;
};

static inline uint64_t rng_word(struct rng_stream *stream)
{
    if (stream->spare_used == RNG_BLOCK) {
        stream->engine->words(stream->state, 1, stream->spare);
        stream->spare_used = 0;
    }
    return stream->spare[stream->spare_used++];
}

#endif
